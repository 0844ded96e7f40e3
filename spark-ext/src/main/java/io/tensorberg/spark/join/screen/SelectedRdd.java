package io.tensorberg.spark.join.screen;

import io.tensorberg.plan.Piece;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.join.exec.ClusterResources;
import io.tensorberg.spark.join.exec.Pieces;
import io.tensorberg.spark.scan.iceberg.PiecePartition;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * The selected rows of a scan. A partition is either one of the scan's own, or the few rows of
 * several, which one reader then fetches side by side.
 */
final class SelectedRdd extends RDD<InternalRow> {
  private static final long serialVersionUID = 1L;

  /** A piece of which a greater share is selected is read whole. */
  private static final double MAX_SHARE = 0.5;

  /**
   * The most that a partition's rows are expected to take in a task, and the most pieces in one.
   */
  private static final long MAX_BYTES = 32 << 20;

  private static final int MAX_PIECES = 256;

  private final RDD<InternalRow> scan;
  private final transient List<Part> parts;

  /**
   * A partition.
   *
   * @param parent the scan's partition through which its rows come
   * @param rows the rows that take the place of the parent's own, or null to keep those
   */
  private record Part(
      int index,
      Partition parent,
      @Nullable List<PiecePartition.Rows> rows,
      long rowCount,
      long bytes)
      implements Partition, Pieces.Described {
    /** It has no extent, as a cache may hand these partitions to a join on another column. */
    @Override
    public Piece piece() {
      return new Piece(rowCount, bytes, null);
    }
  }

  static SelectedRdd of(RDD<InternalRow> scan, List<PiecePartition> pieces, Selection selection) {
    List<Part> parts = new ArrayList<>();
    IntArrayList partial = new IntArrayList();
    long[] counts = new long[pieces.size()];
    long[] bytes = new long[pieces.size()];
    for (int p = 0; p < pieces.size(); p++) {
      Piece piece = pieces.get(p).piece();
      counts[p] = selection.positions(p).getLongCardinality();
      if (selection.hasWhole(p) || counts[p] > MAX_SHARE * piece.rows()) {
        parts.add(new Part(parts.size(), scan.partitions()[p], null, piece.rows(), piece.bytes()));
      } else if (counts[p] > 0) {
        partial.add(p);
        bytes[p] = piece.bytes() / piece.rows() * counts[p];
      }
    }
    ClusterResources cluster = ClusterResources.of(scan.context());
    double share = (double) Arrays.stream(bytes).sum() / cluster.slots();
    double wanted = Math.min(share, (double) Math.min(MAX_BYTES, cluster.taskMemory() / 8));
    for (int[] run :
        SketchedSide.runs(
            pieces,
            partial.toIntArray(),
            p -> Math.max((double) bytes[p], wanted / MAX_PIECES),
            wanted)) {
      parts.add(
          new Part(
              parts.size(),
              scan.partitions()[run[0]],
              Arrays.stream(run)
                  .mapToObj(p -> new PiecePartition.Rows(pieces.get(p), selection.positions(p)))
                  .toList(),
              Arrays.stream(run).mapToLong(p -> counts[p]).sum(),
              Arrays.stream(run).mapToLong(p -> bytes[p]).sum()));
    }
    return new SelectedRdd(scan, parts);
  }

  private SelectedRdd(RDD<InternalRow> scan, List<Part> parts) {
    super(scan.context(), Scala.seqOf(new Parents(scan, parts)), Scala.tag(InternalRow.class));
    this.scan = scan;
    this.parts = parts;
  }

  /** The rows that are read, before the scan's filters. */
  long rowCount() {
    return parts.stream().mapToLong(Part::rowCount).sum();
  }

  @Override
  public Partition[] getPartitions() {
    return parts.toArray(Partition[]::new);
  }

  @Override
  public scala.collection.Iterator<InternalRow> compute(Partition partition, TaskContext context) {
    Part part = (Part) partition;
    if (part.rows() != null) {
      Pieces.scanned(part.parent()).orElseThrow().select(part.rows());
    }
    return scan.iterator(part.parent(), context);
  }

  private static final class Parents extends NarrowDependency<InternalRow> {
    private static final long serialVersionUID = 1L;

    private final transient List<Part> parts;

    Parents(RDD<InternalRow> scan, List<Part> parts) {
      super(scan);
      this.parts = parts;
    }

    @Override
    public Seq<Object> getParents(int part) {
      return Scala.seqOf(parts.get(part).parent().index());
    }
  }
}
