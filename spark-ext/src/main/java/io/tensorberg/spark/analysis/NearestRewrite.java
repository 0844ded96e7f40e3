package io.tensorberg.spark.analysis;

import io.tensorberg.spark.catalyst.Refusals;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.Nearest;
import io.tensorberg.spark.expr.NearestMarker;
import io.tensorberg.spark.expr.TensorMeasure;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Descending$;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.NullsLast$;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.RowNumber;
import org.apache.spark.sql.catalyst.expressions.SortDirection;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Spells a NEAREST join out in Spark's own operators: number the queries, join them on {@link
 * Nearest}, and keep each one's best k by a window. Later filters stay above that window.
 */
public final class NearestRewrite {
  private NearestRewrite() {}

  private record Ranked(LogicalPlan plan, Expression score, Attribute value, boolean reusable) {}

  public static LogicalPlan apply(LogicalPlan plan) {
    return Trees.mentions(plan, NearestMarker.class) ? rewrite(plan) : plan;
  }

  private static LogicalPlan rewrite(LogicalPlan node) {
    if (node instanceof Project || node instanceof Aggregate) {
      // These hide the added columns, and can take the score from one instead of from the vectors.
      Ranked ranked = ranked(node.children().head());
      if (ranked != null) {
        return reuse(node, ranked);
      }
    }
    Ranked ranked = ranked(node);
    return ranked != null
        ? new Project(Scala.seq(Scala.stream(node.output())), ranked.plan)
        : node.mapChildren(NearestRewrite::rewrite);
  }

  private static LogicalPlan reuse(LogicalPlan parent, Ranked ranked) {
    LogicalPlan node = parent.withNewChildren(Scala.seqOf(ranked.plan));
    return ranked.reusable
        ? node.mapExpressions(
            e ->
                ranked.score instanceof TensorMeasure distance
                    ? distance.reuseIn(e, ranked.value)
                    : Trees.replace(e, ranked.score, ranked.value))
        : node;
  }

  private static @Nullable Ranked ranked(LogicalPlan node) {
    if (node instanceof Filter filter) {
      Ranked below = ranked(filter.child());
      return below == null
          ? null
          : new Ranked(reuse(filter, below), below.score, below.value, below.reusable);
    }
    if (node instanceof Join join
        && join.resolved()
        && Scala.optional(join.condition()).orElse(null) instanceof EqualTo condition
        && Scala.optional(condition.left().find(NearestMarker.class::isInstance)).orElse(null)
            instanceof NearestMarker marker) {
      return ranked(join, condition.right(), marker.clause());
    }
    if (node instanceof Join
        && node.resolved()
        && Scala.<Expression>stream(node.expressions())
            .anyMatch(e -> e.exists(NearestMarker.class::isInstance))) {
      throw Refusals.refuse(
          "A NEAREST join takes a score and no other condition. Filter the data in a subquery, or the result in WHERE");
    }
    return null;
  }

  private static Ranked ranked(Join join, Expression score, Nearest.Clause clause) {
    boolean outer = join.joinType().equals(LeftOuter$.MODULE$);
    if (!outer && !join.joinType().equals(Inner$.MODULE$)) {
      throw Refusals.refuse("A NEAREST join is INNER or LEFT OUTER, not " + join.joinType().sql());
    }
    if (join.isStreaming()) {
      throw Refusals.refuse(
          "A NEAREST join cannot read a stream. Run it on each batch, in foreachBatch");
    }
    Alias query = Trees.alias(new MonotonicallyIncreasingID(), Nearest.QUERY);
    Alias present = Trees.alias(Literal.TrueLiteral(), "_present");
    LogicalPlan right = rewrite(join.right());
    boolean nullWhenPadded = nullWhenPadded(score);
    Join candidates =
        new Join(
            Trees.extend(rewrite(join.left()), List.of(query)),
            outer && !nullWhenPadded ? Trees.extend(right, List.of(present)) : right,
            join.joinType(),
            Option.apply(new Nearest(score, clause)),
            join.hint());
    // Over a side that an outer join has padded, a score must be NULL whatever its form.
    Expression padded = score.transformUp(Scala.total(e -> nullable(e, candidates)));
    Alias value =
        Trees.alias(
            outer && !nullWhenPadded
                ? new If(
                    new IsNotNull(present.toAttribute().withNullability(true)),
                    padded,
                    Literal.create(null, score.dataType()))
                : padded,
            "_score");

    SortDirection direction = clause.similarity() ? Descending$.MODULE$ : Ascending$.MODULE$;
    Seq<SortOrder> order =
        Scala.seqOf(
            new SortOrder(value.toAttribute(), direction, NullsLast$.MODULE$, Scala.seqOf()));
    Seq<Expression> byQuery = Scala.seqOf(query.toAttribute());
    RowNumber number = new RowNumber();
    WindowSpecDefinition window = new WindowSpecDefinition(byQuery, order, number.frame());
    Alias rank = Trees.alias(new WindowExpression(number, window), "_rank");
    LogicalPlan scored = Trees.extend(candidates, List.of(value));
    Expression kept =
        new LessThanOrEqual(rank.toAttribute(), new Literal(clause.k(), DataTypes.IntegerType));
    if (outer) {
      // Each task pads a query for which it has no row. One such row stays if there is no other.
      Expression first = new EqualTo(rank.toAttribute(), new Literal(1, DataTypes.IntegerType));
      kept = new And(kept, new Or(new IsNotNull(value.toAttribute()), first));
    }
    LogicalPlan plan =
        new Filter(kept, new Window(Scala.seqOf(rank), byQuery, order, scored, Option.empty()));
    return new Ranked(plan, score, value.toAttribute(), !outer || nullWhenPadded);
  }

  private static Expression nullable(Expression e, Join join) {
    return e instanceof Attribute column && join.right().outputSet().contains(column)
        ? column.withNullability(column.nullable() || join.joinType().equals(LeftOuter$.MODULE$))
        : e;
  }

  private static boolean nullWhenPadded(Expression score) {
    if (score instanceof TensorMeasure distance) {
      return distance.isOfColumns();
    }
    return score.nullIntolerant()
        && Scala.<Expression>stream(score.children()).anyMatch(NearestRewrite::nullWhenPadded);
  }
}
