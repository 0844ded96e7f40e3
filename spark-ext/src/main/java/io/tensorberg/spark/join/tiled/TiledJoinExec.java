package io.tensorberg.spark.join.tiled;

import io.tensorberg.spark.join.exec.JoinExpressions;
import io.tensorberg.spark.join.exec.JoinNotes;
import io.tensorberg.spark.join.exec.JoinRddBuilder;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.TensorJoinExec;
import io.tensorberg.spark.join.screen.JoinScreen;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;

/** The plan with no shuffle: each task reads its tiles from the two sides' partitions, in place. */
public abstract class TiledJoinExec extends TensorJoinExec {
  private static final long serialVersionUID = 1L;

  private final transient @Nullable PlannedTiles planned;

  public static TiledJoinExec of(
      JoinSpec spec,
      @Nullable PlannedTiles planned,
      JoinNotes notes,
      JoinExpressions parts,
      SparkPlan left,
      SparkPlan right) {
    return spec.isSearch()
        ? new TensorNearestJoinExec(spec, planned, notes, parts, left, right)
        : new TensorSortMergeJoinExec(spec, planned, notes, parts, left, right);
  }

  TiledJoinExec(
      JoinSpec spec,
      @Nullable PlannedTiles planned,
      JoinNotes notes,
      JoinExpressions parts,
      SparkPlan left,
      SparkPlan right) {
    super(spec, notes, parts, left, right);
    this.planned = planned;
  }

  @Override
  protected final TensorJoinExec with(JoinExpressions parts, SparkPlan left, SparkPlan right) {
    return of(spec, planned, notes, parts, left, right);
  }

  @Override
  protected final RDD<InternalRow> join(
      JoinWork work, RDD<InternalRow> left, RDD<InternalRow> right) {
    JoinScreen.Sides sides = JoinScreen.apply(work, left, right, notes);
    Tiling tiling = Tiling.of(sides.work(), sides.left(), sides.right());
    // The tiling is another if a filter has dropped files at run time, say.
    return run(
        sides.work(),
        planned != null && planned.tiling().equals(tiling) ? planned : PlannedTiles.of(tiling),
        sides.left(),
        sides.right());
  }

  /** The join of two RDDs on some tiles. */
  public static RDD<InternalRow> run(
      JoinWork work, PlannedTiles tiles, RDD<InternalRow> left, RDD<InternalRow> right) {
    work.metrics().planned(left.context(), tiles.plan());
    // What pruning may have lost is taken from what the tasks may lose.
    JoinWork pruned = work.afterRisk(tiles.tiling().pruning().risk());
    return new JoinRddBuilder(pruned, left, right)
        .build(TileRdd.tasks(pruned, tiles.plan().tasks(), left, right));
  }
}
