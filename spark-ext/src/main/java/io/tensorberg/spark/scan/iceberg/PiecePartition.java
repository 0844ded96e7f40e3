package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.plan.Piece;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.FileScanTask;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One of Iceberg's partitions, which on the driver also tells the join what it holds. */
public final class PiecePartition implements InputPartition {
  private static final long serialVersionUID = 1L;

  private final UUID scan;
  private final InputPartition delegate;
  private final transient Piece piece;
  private final @Nullable SketchedColumn sketches;
  private transient @Nullable List<Rows> selected;

  /** Some rows of a piece, by their positions in its file. */
  public record Rows(PiecePartition piece, RoaringBitmap positions) implements Serializable {}

  PiecePartition(
      UUID scan, InputPartition delegate, Piece piece, @Nullable SketchedColumn sketches) {
    this.scan = scan;
    this.delegate = delegate;
    this.piece = piece;
    this.sketches = sketches;
  }

  public Piece piece() {
    return piece;
  }

  /** What the pieces of one scan in one query share. */
  public UUID scan() {
    return scan;
  }

  /** The column by which its rows may be screened. */
  public @Nullable SketchedColumn sketches() {
    return sketches;
  }

  /**
   * Makes this partition read just some rows, of any pieces of its scan. The rows then pass through
   * the operators above the scan as usual. It is for a task's own copy, before that is read.
   */
  public void select(List<Rows> rows) {
    selected = rows;
  }

  /** The reader of the selected rows, or null if all are wanted. */
  @Nullable PartitionReader<InternalRow> lateReader() {
    return selected == null || sketches == null
        ? null
        : new LateReader(IcebergInternals.get().read(delegate), sketches, selected);
  }

  FileScanTask task() {
    return IcebergInternals.get().tasks(delegate).get(0);
  }

  static InputPartition unwrap(InputPartition partition) {
    return partition instanceof PiecePartition wrapped ? wrapped.delegate : partition;
  }
}
