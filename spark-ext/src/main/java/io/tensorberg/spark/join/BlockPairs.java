package io.tensorberg.spark.join;

import io.tensorberg.plan.Tile;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;

/**
 * Walks a task's tiles in bounded memory. A block of one side is held while the other side streams
 * past it, block by block. The smaller side is held, or in a NEAREST join the queries.
 */
final class BlockPairs {

  private static final long SAMPLE_BYTES = 4 << 20;

  private final JoinWork work;
  private final Iterator<Tile> tiles;
  private final PartReader.Source leftSource;
  private final PartReader.Source rightSource;
  private final SideRows.Splitter leftSplitter;
  private final SideRows.Splitter rightSplitter;
  private final Reservation heldMemory = new Reservation(TaskContext.get(), 2.5);
  private final Reservation streamedMemory = new Reservation(TaskContext.get(), 1.5);
  private @Nullable Walk walk;
  private Loaded held;
  private Loaded streamed;
  private long neighbourWidth = -1;

  BlockPairs(JoinWork work, List<Tile> tiles, PartReader.Source left, PartReader.Source right) {
    this.work = work;
    this.tiles = tiles.iterator();
    held = new Loaded(work.spec());
    streamed = held;
    leftSource = left;
    rightSource = right;
    leftSplitter = work.left().new Splitter();
    rightSplitter = work.spec().self() ? leftSplitter : work.right().new Splitter();
  }

  /** The state within one tile. */
  private final class Walk {
    final Tile tile;
    final boolean holdsLeft;
    final PartReader holding;
    @Nullable PartReader streaming;

    Walk(Tile tile) {
      this.tile = tile;
      holdsLeft = work.spec().neighbours() > 0 || tile.left().bytes() <= tile.right().bytes();
      holding = reader(holdsLeft);
    }

    PartReader reader(boolean left) {
      return left
          ? new PartReader(leftSource, tile.left(), leftSplitter, work.metrics().read())
          : new PartReader(rightSource, tile.right(), rightSplitter, work.metrics().read());
    }
  }

  /** Moves to the next held block, which may be in the next tile. */
  boolean nextHeld() {

    while (true) {
      held = new Loaded(work.spec(), work.spec().neighbours(), Math.max(0, neighbourWidth));
      streamed = held;
      streamedMemory.trim(0);
      heldMemory.trim(0);
      if (walk != null && walk.holding.load(held, heldMemory, work.memory() * 2 / 3)) {
        walk.holding.park();
        walk.streaming = null;
        notePeak(held.bytes());
        return true;
      }
      if (!tiles.hasNext()) {
        walk = null;
        return false;
      }
      walk = new Walk(tiles.next());
      if (neighbourWidth < 0 && work.spec().neighbours() > 0 && work.right().hasVaryingWidth()) {
        neighbourWidth = meanWidth(walk.reader(false));
      }
    }
  }

  /** Neighbours outlive their blocks, so the queries need room for them. The first rows tell. */
  private long meanWidth(PartReader data) {
    Loaded sample = new Loaded(work.spec());
    data.load(sample, streamedMemory, Math.min(SAMPLE_BYTES, work.memory() / 3));
    data.park();
    return (long) sample.rows.stream().mapToInt(UnsafeRow::getSizeInBytes).average().orElse(-1);
  }

  /** Moves to the next block that the held one has to meet. On a diagonal it meets itself first. */
  boolean nextStreamed() {
    Walk current = walk;
    if (current == null) {
      return false;
    }
    if (current.streaming == null) {
      current.streaming = current.reader(!current.holdsLeft);
      if (current.tile.diagonal()) {
        current.streaming.skipTo(current.holding);
        return true;
      }
    }
    streamed = new Loaded(work.spec());
    streamedMemory.trim(0);
    long limit = Math.max(work.memory() / 3, work.memory() - held.bytes());
    boolean more = current.streaming.load(streamed, streamedMemory, limit);
    notePeak(held.bytes() + streamed.bytes());
    return more;
  }

  private void notePeak(long bytes) {
    SQLMetric peak = work.metrics().peakMemory();
    peak.set(Math.max(peak.value(), bytes));
  }

  Loaded left() {
    return walk == null || walk.holdsLeft ? held : streamed;
  }

  Loaded right() {
    return walk == null || walk.holdsLeft ? streamed : held;
  }
}
