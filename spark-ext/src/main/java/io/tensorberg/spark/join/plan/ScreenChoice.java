package io.tensorberg.spark.join.plan;

import io.tensorberg.cost.RouteCosts;
import io.tensorberg.join.Score;
import io.tensorberg.join.collect.Goal;
import io.tensorberg.plan.Side;
import io.tensorberg.plan.TaskPlan;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.spark.join.screen.ProbeRows;
import io.tensorberg.stored.SketchLayout;
import io.tensorberg.tensor.TensorType;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/**
 * Which sides of a join have their stored sketches read first.
 *
 * @param note for EXPLAIN
 */
record ScreenChoice(JoinInput left, JoinInput right, String note) {
  /** The other side's vectors are the probes if it has at most this share of the rows. */
  private static final double MAX_PROBES_SHARE = 0.125;

  /** Tiles that skip more of the files than this gain nothing. */
  private static final double MIN_READS = 0.2;

  /**
   * Chooses.
   *
   * @param needed the columns that the join's condition or its output has
   */
  static ScreenChoice of(
      JoinPattern pattern,
      JoinSpec spec,
      JoinInput left,
      JoinInput right,
      @Nullable TaskPlan tiles,
      AttributeSet needed,
      long taskMemory) {
    ScreenChoice none = new ScreenChoice(left, right, "");
    if (tiles == null || tiles.readFactor() < MIN_READS || !isApproximate(pattern, spec)) {
      return none;
    }
    boolean valuesOnly =
        Stream.of(left, right)
            .map(input -> input.side().plan)
            .allMatch(
                plan ->
                    ScanPieces.usesOnlyValues(
                        plan, Scala.<Attribute>stream(plan.output()).filter(needed::contains)));
    JoinInput a = left.screened(spec.metric(), !spec.isSearch(), valuesOnly).orElse(null);
    JoinInput b = right.screened(spec.metric(), !spec.isSearch(), valuesOnly).orElse(null);
    if (b != null && !spec.marks(Side.RIGHT) && suitsVectors(left, b, taskMemory)) {
      return new ScreenChoice(left, b, ", sketches=right");
    }
    if (spec.isSearch()) {
      return none;
    }
    if (a != null && !spec.marks(Side.LEFT) && suitsVectors(right, a, taskMemory)) {
      return new ScreenChoice(a, right, ", sketches=left");
    }
    boolean shrinks =
        spec.isSelfJoin()
            ? excludesSelfPairs(pattern)
            : !(spec.marks(Side.LEFT) && spec.marks(Side.RIGHT));
    return a != null
            && b != null
            && shrinks
            && tiles.readFactor() > RouteCosts.FEW_READS
            && SketchLayout.areSame(type(a), type(b))
            && Math.min(a.rows(), b.rows())
                <= (double) ProbeRows.capacity(type(a), false, taskMemory)
        ? new ScreenChoice(a, b, ", sketches=both")
        : none;
  }

  private static boolean isApproximate(JoinPattern pattern, JoinSpec spec) {
    return spec.recall().probability() < 1
        && spec.score() instanceof Score.Distance
        && !spec.isAligned()
        && RepeatablePlans.keepsRows(pattern.left().plan)
        && RepeatablePlans.keepsRows(pattern.right().plan)
        && (!spec.isSearch() || pattern.condition().equals(Literal.TrueLiteral()));
  }

  private static boolean suitsVectors(JoinInput probes, JoinInput data, long taskMemory) {
    double rows = probes.rows();
    return rows <= (double) ProbeRows.capacity(type(data), true, taskMemory)
        && rows <= MAX_PROBES_SHARE * data.rows();
  }

  private static TensorType type(JoinInput screened) {
    return Objects.requireNonNull(screened.side().type());
  }

  /** Whether a self-join outputs nothing for a row whose only partner is itself. */
  private static boolean excludesSelfPairs(JoinPattern pattern) {
    return pattern.type() instanceof InnerLike
        && (pattern.goal() instanceof Goal.Spanning
            || Trees.conjuncts(pattern.condition()).stream()
                .anyMatch(term -> isIrreflexive(term, pattern.left().plan, pattern.right().plan)));
  }

  /** Whether a term is like {@code a.id < b.id} or {@code a.id <> b.id}. */
  private static boolean isIrreflexive(Expression term, LogicalPlan left, LogicalPlan right) {
    Expression compared = term instanceof Not not ? not.child() : term;
    boolean strict =
        term instanceof Not
            ? compared instanceof EqualTo || compared instanceof EqualNullSafe
            : term instanceof LessThan || term instanceof GreaterThan;
    List<Expression> sides = strict ? Trees.across(compared, left, right) : List.of();
    return !sides.isEmpty()
        && Trees.bind(sides.get(0), Scala.list(left.output()))
            .semanticEquals(Trees.bind(sides.get(1), Scala.list(right.output())));
  }
}
