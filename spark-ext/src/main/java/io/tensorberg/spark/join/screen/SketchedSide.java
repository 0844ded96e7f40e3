package io.tensorberg.spark.join.screen;

import io.tensorberg.cost.RouteCosts;
import io.tensorberg.prune.Extent;
import io.tensorberg.spark.join.exec.ClusterResources;
import io.tensorberg.spark.join.exec.Pieces;
import io.tensorberg.spark.scan.iceberg.Layout;
import io.tensorberg.spark.scan.iceberg.PiecePartition;
import io.tensorberg.tensor.TensorType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The rows of a scan whose sketches can be read by themselves, as the driver sees them. */
final class SketchedSide {
  /** A task of a pass reads at most about this many sketches, if there are pieces enough. */
  private static final long ROWS_PER_TASK = 8 << 20;

  private final RDD<InternalRow> rows;
  private final TensorType type;

  /** One for each partition of the rows. */
  private final List<PiecePartition> pieces;

  /** The pieces that may have rows of interest. */
  private final int[] live;

  /** Makes the pass of one task. */
  interface Start<T> extends Supplier<T>, Serializable {}

  private SketchedSide(
      RDD<InternalRow> rows, TensorType type, List<PiecePartition> pieces, int[] live) {
    this.rows = rows;
    this.type = type;
    this.pieces = pieces;
    this.live = live;
  }

  /** The side, if the planner has marked its scans for screening. */
  static Optional<SketchedSide> of(RDD<InternalRow> rows) {
    List<PiecePartition> pieces =
        Arrays.stream(rows.partitions())
            .flatMap(partition -> Pieces.scanned(partition).stream())
            .toList();
    return pieces.stream()
        .map(PiecePartition::sketches)
        .filter(column -> column != null && pieces.size() == rows.getNumPartitions())
        .findFirst()
        .map(
            column ->
                new SketchedSide(
                    rows, column.type(), pieces, IntStream.range(0, pieces.size()).toArray()));
  }

  /** The same without the pieces whose extents fail a test. */
  SketchedSide filter(Predicate<@Nullable Extent> test) {
    return new SketchedSide(
        rows,
        type,
        pieces,
        Arrays.stream(live).filter(p -> test.test(pieces.get(p).piece().extent())).toArray());
  }

  TensorType type() {
    return type;
  }

  SparkContext context() {
    return rows.context();
  }

  /** Its rows before any filter. */
  long rowCount() {
    return Arrays.stream(live).mapToLong(p -> pieces.get(p).piece().rows()).sum();
  }

  /** What it takes to read a row in full, in nanoseconds. */
  double nanosPerRow() {
    double bytes = (double) Arrays.stream(live).mapToLong(p -> pieces.get(p).piece().bytes()).sum();
    double values =
        (bytes / Math.max(1, rowCount()) - Layout.Pieces.ROW_BYTES) / Layout.Pieces.VALUE_BYTES;
    return RouteCosts.tiledReads(1, Math.max(1, values), false);
  }

  Selection everything() {
    Selection all = new Selection();
    Arrays.stream(live).forEach(all::addWhole);
    return all;
  }

  /** The selected rows, after the scan's own filters and projections. */
  SelectedRdd select(Selection selection) {
    return SelectedRdd.of(rows, pieces, selection);
  }

  /** Runs a job over all the sketches. */
  <T extends SketchPass<T>> T read(Start<T> start) {
    int slots = ClusterResources.of(context()).slots();
    int[] screened = Arrays.stream(live).filter(p -> pieces.get(p).sketches() != null).toArray();
    long waves = 1 + rowCount() / ROWS_PER_TASK / slots;
    List<int[]> tasks =
        runs(
            pieces,
            screened,
            p -> (double) pieces.get(p).piece().rows(),
            (double) rowCount() / slots / waves);
    T outcome = tasks.isEmpty() ? start.get() : SketchRdd.run(context(), pieces, tasks, start);
    Arrays.stream(live)
        .filter(p -> pieces.get(p).sketches() == null)
        .forEach(outcome.unsketched::addWhole);
    return outcome;
  }

  /** Cuts some pieces into runs, each of one scan and of about some weight. */
  static List<int[]> runs(
      List<PiecePartition> pieces, int[] numbers, IntToDoubleFunction weight, double wanted) {
    List<int[]> runs = new ArrayList<>();
    double sum = 0;
    for (int first = 0, end = 1; first < numbers.length; end++) {
      sum += weight.applyAsDouble(numbers[end - 1]);
      if (end == numbers.length
          || sum >= wanted
          || !pieces.get(numbers[end]).scan().equals(pieces.get(numbers[first]).scan())) {
        runs.add(Arrays.copyOfRange(numbers, first, end));
        first = end;
        sum = 0;
      }
    }
    return runs;
  }
}
