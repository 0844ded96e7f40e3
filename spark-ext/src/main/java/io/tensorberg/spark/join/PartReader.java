package io.tensorberg.spark.join;

import io.tensorberg.plan.Slice;
import io.tensorberg.plan.Tile;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;

/** Reads one side of a tile, a block at a time. */
final class PartReader {
  /** Opens the pieces of a side. */
  interface Source {
    scala.collection.Iterator<InternalRow> open(int piece);
  }

  private final Source source;
  private final int[] pieces;
  private final Slice slice;
  private final SideRows.Splitter splitter;
  private final SQLMetric rowsRead;
  private final TaskContext context = TaskContext.get();
  private scala.collection.@Nullable Iterator<InternalRow> rows;
  private int next;
  private long ordinal;

  PartReader(Source source, Tile.Part part, SideRows.Splitter splitter, SQLMetric rowsRead) {
    this.source = source;
    this.pieces = part.pieces();
    this.slice = part.slice();
    this.splitter = splitter;
    this.rowsRead = rowsRead;
  }

  /** Starts where another reader of the same part stands. */
  void skipTo(PartReader other) {
    next = other.next;
    ordinal = other.ordinal;
  }

  /** Fills a block, up to a limit and to what can be reserved. Returns false if no row was left. */
  boolean load(Loaded block, Reservation reservation, long limit) {
    while (next < pieces.length
        && (block.bytes() == 0 || (block.bytes() < limit && reservation.covers(block.bytes())))) {
      scala.collection.Iterator<InternalRow> open = open();
      if (open.hasNext()) {
        InternalRow row = take(open);
        if (slice.has(ordinal)) {
          splitter.add(row, Loaded.place(pieces[next], ordinal), block);
        }
        ordinal++;
      } else {
        rows = null;
        next++;
        ordinal = 0;
      }
    }
    reservation.trim(block.bytes());
    return block.bytes() > 0;
  }

  /**
   * Lets go of the open piece, and will open it again to go on. A scan closes a task's last reader
   * when that task opens another, and other operators free their memory only at their end.
   */
  void park() {
    for (scala.collection.Iterator<InternalRow> open = rows; open != null && open.hasNext(); ) {
      take(open);
    }
    rows = null;
  }

  private scala.collection.Iterator<InternalRow> open() {
    scala.collection.Iterator<InternalRow> open = rows;
    if (open == null) {
      open = source.open(pieces[next]);
      for (long skipped = 0; skipped < ordinal && open.hasNext(); skipped++) {
        take(open);
      }
      rows = open;
    }
    return open;
  }

  private InternalRow take(scala.collection.Iterator<InternalRow> open) {
    context.killTaskIfInterrupted();
    rowsRead.add(1L);
    return open.next();
  }
}
