package io.tensorberg.spark.join.plan;

import io.tensorberg.plan.Piece;
import io.tensorberg.prune.Extent;
import io.tensorberg.screen.SketchBound;
import io.tensorberg.spark.join.exec.JoinDistribution;
import io.tensorberg.spark.scan.iceberg.Layout;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/**
 * One side as a join will read it.
 *
 * @param scan the side with its Iceberg scans in pieces, or null if it has to be exchanged
 * @param pieces those pieces, or null if not all of its partitions are Iceberg's
 */
record JoinInput(JoinSide side, @Nullable LogicalPlan scan, @Nullable List<Piece> pieces) {
  static JoinInput of(JoinSide side, boolean withExtents) {
    LogicalPlan scan = side.asScan(withExtents);
    return new JoinInput(side, scan, scan == null ? null : ScanPieces.of(scan).orElse(null));
  }

  /** The same side with its scans marked for screening, if its sketches bound a metric. */
  Optional<JoinInput> screened(Metric metric, boolean withExtents, boolean valuesOnly) {
    TensorType type = side.type();
    if (pieces == null
        || type == null
        || !SketchBound.supports(type, metric)
        || !side.plan.deterministic()) {
      return Optional.empty();
    }
    return Optional.of(
            ScanPieces.cut(
                side.plan, side.vector, withExtents, new ScanPieces.Screening(type, valuesOnly)))
        .filter(ScanPieces::isScreened)
        .map(marked -> new JoinInput(side, marked, pieces));
  }

  /** Whether its size is known. Spark's estimate of anything else can be too high by any factor. */
  boolean isSized() {
    return scan != null || side.size().measured();
  }

  double bytes() {
    return pieces == null
        ? side.size().bytes()
        : (double) pieces.stream().mapToLong(Piece::bytes).sum();
  }

  double rows() {
    return pieces == null
        ? side.size().rows()
        : (double) pieces.stream().mapToLong(Piece::rows).sum();
  }

  /** Its pieces, or some even ones that stand for its partitions. */
  List<Piece> likelyPieces(boolean aligned) {
    int count = SQLConf.get().numShufflePartitions();
    return pieces != null && !aligned
        ? pieces
        : IntStream.range(0, count)
            .mapToObj(
                p ->
                    new Piece(
                        (long) Math.ceil(rows() / count),
                        (long) (bytes() / count),
                        aligned ? Extent.ofBucket(p, count) : null))
            .toList();
  }

  /** Roughly the values that a row stores, if its rows are dense. */
  int likelyDim() {
    TensorType type = side.type();
    double rowBytes = bytes() / Math.max(1, rows()) - Layout.Pieces.ROW_BYTES;
    double valueBytes = pieces != null ? Layout.Pieces.VALUE_BYTES : 2 * Float.BYTES;
    return type != null ? type.dim() : (int) Math.max(1, rowBytes / valueBytes);
  }

  SparkPlan plan(JoinDistribution.Inputs inputs) {
    return scan == null || inputs == JoinDistribution.Inputs.ALIGNED_BY_KEYS
        ? RepeatableShuffle.of(side, inputs)
        : new PlanLater(scan);
  }
}
