package io.tensorberg.spark.join.plan;

import io.tensorberg.join.collect.Goal;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.spark.join.exec.ClusterResources;
import io.tensorberg.spark.join.exec.JoinDistribution;
import io.tensorberg.spark.join.exec.JoinExpressions;
import io.tensorberg.spark.join.exec.JoinNotes;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.spark.join.routed.TensorRoutedJoinExec;
import io.tensorberg.spark.join.tiled.PlannedTiles;
import io.tensorberg.spark.join.tiled.TiledJoinExec;
import io.tensorberg.spark.join.tiled.Tiling;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/** Chooses how one join's rows reach its tasks, and makes its operator. */
final class JoinPlanner {
  /** With equality keys, sides of this many times a task's memory are cheaper to exchange. */
  private static final int EXCHANGE_AT = 16;

  private final JoinPattern pattern;
  private final ClusterResources cluster;
  private final Settings.Plan asked = Settings.PLAN.get().orElse(Settings.Plan.AUTO);
  private final JoinInput left;
  private final JoinInput right;

  JoinPlanner(SparkContext context, JoinPattern pattern) {
    this.pattern = pattern;
    cluster = ClusterResources.of(context);
    // A local driver runs the tasks too, and has a core to spare while it plans them.
    if (context.isLocal()) {
      pattern.score().warmUp();
    }
    // No bound holds for a nearest neighbour, and even a NULL query needs a task to pad it.
    boolean bounded = !(pattern.goal() instanceof Goal.TopK);
    left = JoinInput.of(pattern.left(), bounded);
    right = JoinInput.of(pattern.right(), bounded);
  }

  JoinDistribution.Cover usualCover() {
    return pattern.isSymmetric()
        ? JoinDistribution.Cover.UNORDERED_PAIRS
        : JoinDistribution.Cover.ALL_PAIRS;
  }

  /** Whether each task had better read all the data, than exchange its queries' k neighbours. */
  boolean neighboursOutweighData(int k) {
    if (!left.isSized() || !right.isSized() || left.rows() * k < cluster.slots() * right.rows()) {
      return false;
    }
    // Data that each block of queries would read again is better routed, if it can be.
    boolean mayRoute =
        asked != Settings.Plan.TILED
            && pattern.recall().probability() < 1
            && pattern.unroutable() == null;
    return !mayRoute || (asked == Settings.Plan.AUTO && right.bytes() <= cluster.taskMemory());
  }

  SparkPlan plan(
      JoinDistribution.Cover cover,
      Expression condition,
      Seq<Attribute> computed,
      Seq<Attribute> output) {
    JoinDistribution.Inputs inputs =
        alignsByKeys()
            ? JoinDistribution.Inputs.ALIGNED_BY_KEYS
            : JoinDistribution.Inputs.UNALIGNED;
    JoinSpec spec =
        new JoinSpec(
            pattern.type(),
            pattern.goal(),
            pattern.score(),
            pattern.recall(),
            pattern.hash(),
            new JoinDistribution(inputs, cover),
            pattern.left().size(),
            pattern.right().size());
    Expression bound = pattern.limit();
    JoinExpressions parts =
        new JoinExpressions(
            pattern.left().expressions(),
            pattern.right().expressions(),
            bound,
            condition,
            computed,
            output);

    double radius = bound.foldable() ? spec.radius(bound) : Double.NaN;
    PlannedTiles tiles = null;
    if (left.isSized() && right.isSized()) {
      double widest = Double.isNaN(radius) ? Double.POSITIVE_INFINITY : radius;
      tiles =
          PlannedTiles.of(
              Tiling.of(
                  spec,
                  widest,
                  left.likelyPieces(spec.isAligned()),
                  right.likelyPieces(spec.isAligned()),
                  cluster));
    }
    double bytes = left.bytes() + (spec.isSelfJoin() ? 0 : right.bytes());
    PlanChoice choice =
        PlanChoice.of(
            asked, spec, radius, pattern.unroutable(), tiles == null ? null : tiles.plan(), bytes);
    AttributeSet needed =
        AttributeSet.apply(Scala.<Expression>seq(Scala.stream(output)))
            .$plus$plus(condition.references());
    ScreenChoice sides =
        ScreenChoice.of(
            pattern,
            spec,
            left,
            right,
            tiles == null ? null : tiles.plan(),
            needed,
            cluster.taskMemory(spec));
    PlanText text = new PlanText(pattern, spec, left, right, tiles);
    String warning = text.slowness(cluster.slots());
    return choice.routed()
        ? new TensorRoutedJoinExec(
            spec,
            asked,
            new JoinNotes(choice + text.routed() + sides.note(), warning),
            parts,
            sides.left().plan(inputs),
            sides.right().plan(inputs))
        : TiledJoinExec.of(
            spec,
            tiles,
            new JoinNotes(text.tiled() + ", " + choice + sides.note(), warning),
            parts,
            sides.left().plan(inputs),
            sides.right().plan(inputs));
  }

  /** Routes carry the keys themselves, so a routed join exchanges no side for their sake. */
  private boolean alignsByKeys() {
    boolean large =
        Math.min(left.bytes(), right.bytes()) > EXCHANGE_AT * (double) cluster.taskMemory();
    return !pattern.left().keys.isEmpty()
        && ((left.scan() == null && right.scan() == null)
            || (large && asked != Settings.Plan.ROUTED));
  }
}
