package io.tensorberg.spark.join.tiled;

import io.tensorberg.join.BlockJoin;
import io.tensorberg.join.Score;
import io.tensorberg.plan.Piece;
import io.tensorberg.plan.Side;
import io.tensorberg.plan.TaskPlan;
import io.tensorberg.plan.TaskPlan.Trait;
import io.tensorberg.prune.Pruning;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.spark.join.exec.ClusterResources;
import io.tensorberg.spark.join.exec.JoinDistribution;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.Pieces;
import io.tensorberg.tensor.TensorType;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Everything that decides a join's tiles. Equal tilings have equal plans, so the plan that EXPLAIN
 * has shown can be the one that runs.
 */
public record Tiling(
    JoinSpec spec, double radius, List<Piece> left, List<Piece> right, TaskPlan.Limits limits) {
  public static Tiling of(
      JoinSpec spec, double radius, List<Piece> left, List<Piece> right, ClusterResources cluster) {
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    if (!Settings.SPLIT.get().orElse(true)) {
      traits.add(Trait.WHOLE_BUCKETS);
    }
    if (spec.distribution().cover() == JoinDistribution.Cover.WHOLE_LEFT_ROWS) {
      traits.add(Trait.WHOLE_LEFT_ROWS);
    }
    if (spec.recall().sameKey() || spec.isAligned()) {
      traits.add(Trait.KEYED);
    }
    TensorType type = spec.hash();
    boolean sparse = type != null && type.dim() > BlockJoin.MAX_DENSE_DIM;
    if ((sparse && !spec.isSearch()) || spec.score() instanceof Score.NegatedContainment) {
      traits.add(Trait.SPARSE);
    }
    int minTasks = Settings.MIN_TASKS.get().orElse(1);
    return new Tiling(
        spec,
        radius,
        left,
        right,
        new TaskPlan.Limits(cluster.slots(), minTasks, cluster.taskMemory(spec), traits));
  }

  /** For the partitions that two sides really have. */
  public static Tiling of(JoinWork work, RDD<InternalRow> left, RDD<InternalRow> right) {
    return of(
        work.spec(),
        work.radius(),
        Pieces.of(work, Side.LEFT, left),
        Pieces.of(work, Side.RIGHT, right),
        ClusterResources.of(left.context()));
  }

  public Pruning pruning() {
    if (spec.isAligned()) {
      return Pruning.byBucket();
    }
    // Even a query that can have no neighbour needs a task to pad it.
    double reach = spec.isSearch() ? Double.POSITIVE_INFINITY : radius;
    return spec.score() instanceof Score.Distance distance
        ? Pruning.of(distance.metric(), reach, spec.recall(), spec.hash())
        : Pruning.none();
  }

  public TaskPlan plan() {
    return spec.isSelfJoin()
        ? TaskPlan.ofSelfJoin(left, pruning(), limits)
        : TaskPlan.of(left, right, pruning(), limits);
  }
}
