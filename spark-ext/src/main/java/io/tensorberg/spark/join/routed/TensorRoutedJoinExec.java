package io.tensorberg.spark.join.routed;

import io.tensorberg.cost.RouteCosts;
import io.tensorberg.plan.Piece;
import io.tensorberg.plan.Side;
import io.tensorberg.plan.TaskPlan;
import io.tensorberg.route.Sample;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.spark.join.exec.ClusterResources;
import io.tensorberg.spark.join.exec.JoinExpressions;
import io.tensorberg.spark.join.exec.JoinNotes;
import io.tensorberg.spark.join.exec.JoinRddBuilder;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.Pieces;
import io.tensorberg.spark.join.exec.TensorJoinExec;
import io.tensorberg.spark.join.screen.JoinScreen;
import io.tensorberg.spark.join.tiled.PlannedTiles;
import io.tensorberg.spark.join.tiled.TiledJoinExec;
import io.tensorberg.spark.join.tiled.Tiling;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The routed plan. It samples its sides as it starts, and fits a router to them. If the sample
 * shows that no router suits the rows, or under {@code auto} that tiles are cheaper, it runs on
 * tiles.
 */
public final class TensorRoutedJoinExec extends TensorJoinExec {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(TensorRoutedJoinExec.class);

  private final Settings.Plan asked;

  public TensorRoutedJoinExec(
      JoinSpec spec,
      Settings.Plan asked,
      JoinNotes notes,
      JoinExpressions parts,
      SparkPlan left,
      SparkPlan right) {
    super(spec, notes, parts, left, right);
    this.asked = asked;
  }

  @Override
  protected TensorJoinExec with(JoinExpressions parts, SparkPlan left, SparkPlan right) {
    return new TensorRoutedJoinExec(spec, asked, notes, parts, left, right);
  }

  @Override
  protected RDD<InternalRow> join(JoinWork work, RDD<InternalRow> left, RDD<InternalRow> right) {
    JoinScreen.Sides sides = JoinScreen.apply(work, left, right, notes);
    if (sides.reduced() && (asked == Settings.Plan.AUTO || spec.isSearch())) {
      PlannedTiles tiles = PlannedTiles.of(Tiling.of(sides.work(), sides.left(), sides.right()));
      // Sketches have taken all of a search's risk, and only tiles search exactly.
      if (spec.isSearch() || tiles.plan().readFactor() <= RouteCosts.FEW_READS) {
        notes.ranAs("ran on tiles");
        return TiledJoinExec.run(sides.work(), tiles, sides.left(), sides.right());
      }
    }
    return route(sides.work(), sides.left(), sides.right());
  }

  private RDD<InternalRow> route(JoinWork work, RDD<InternalRow> left, RDD<InternalRow> right) {
    ClusterResources cluster = ClusterResources.of(sparkContext());
    List<Side> sides = spec.isSelfJoin() ? List.of(Side.LEFT) : List.of(Side.values());
    List<SideScan> scans =
        sides.stream().map(side -> new SideScan(work, side, side.of(left, right))).toList();
    List<List<Piece>> guessed =
        sides.stream().map(side -> Pieces.of(work, side, side.of(left, right))).toList();
    double terms = guessed.stream().mapToDouble(Sampling::expectedTerms).sum();
    List<Sampling.Result> samples =
        IntStream.range(0, sides.size())
            .mapToObj(s -> Sampling.of(scans.get(s), guessed.get(s), terms))
            .toList();
    int last = sides.size() - 1;

    Tiling tiling =
        Tiling.of(
            spec,
            work.radius(),
            measured(guessed.get(0), samples.get(0)),
            measured(guessed.get(last), samples.get(last)),
            cluster);
    PlannedTiles tiles = PlannedTiles.of(tiling);
    double budget =
        asked == Settings.Plan.ROUTED
            ? Double.POSITIVE_INFINITY
            : tiledNanos(tiles.plan(), samples);
    RouterChoice.Chosen chosen =
        new RouterChoice(work, cluster, scans, samples.get(0), samples.get(last))
            .cheapest(budget)
            .orElse(null);
    if (chosen == null) {
      LOG.info(
          "No router suits these rows better than tiles, which are expected to take {} s",
          budget / 1e9);
      notes.ranAs("ran on tiles, as its sample showed no cheaper routes");
      return TiledJoinExec.run(work, tiles, left, right);
    }
    notes.ranAs("ran on " + chosen.routing().router().summary());
    return new JoinRddBuilder(work, left, right).build(new RoutedStages(work, chosen, scans));
  }

  /** Some pieces, scaled to the rows and the bytes that a sample has found. */
  private static List<Piece> measured(List<Piece> pieces, Sampling.Result found) {
    double rows =
        found.sample().population() / Math.max(1, pieces.stream().mapToLong(Piece::rows).sum());
    double bytes = found.bytes() / Math.max(1, pieces.stream().mapToLong(Piece::bytes).sum());
    return pieces.stream()
        .map(
            p ->
                new Piece(
                    (long) Math.ceil(p.rows() * rows),
                    (long) Math.ceil(p.bytes() * bytes),
                    p.extent()))
        .toList();
  }

  private double tiledNanos(TaskPlan tiles, List<Sampling.Result> samples) {
    double nanos = 0;
    for (Sampling.Result side : samples) {
      Sample sample = side.sample();
      boolean sparse =
          spec.metric() == Metric.JACCARD
              || Arrays.stream(sample.rows()).noneMatch(Tensor::isDense);
      nanos +=
          RouteCosts.tiledReads(
              tiles.readFactor() * sample.population(), sample.meanStoredValues(), sparse);
    }
    return nanos;
  }
}
