package io.tensorberg.spark.join.plan;

import io.tensorberg.screen.SketchBound;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.TensorDistance;
import io.tensorberg.spark.expr.Threshold;
import io.tensorberg.spark.join.screen.SketchSearchExec;
import io.tensorberg.spark.scan.iceberg.Scans;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.TensorType;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NullsLast$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.TakeOrderedAndProjectExec;
import org.apache.spark.sql.types.DataTypes;
import scala.collection.immutable.Seq;

/**
 * Plans a search around one vector by stored sketches, below recall 1: a threshold on its distance,
 * or under a hint {@code ORDER BY} that distance with a {@code LIMIT}.
 */
public final class SearchStrategy extends SparkStrategy {
  private static final Literal UNBOUNDED =
      new Literal(Double.POSITIVE_INFINITY, DataTypes.DoubleType);

  private final SparkSession spark;

  public SearchStrategy(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (!Settings.enabled()) {
      return Scala.seqOf();
    }
    boolean limits =
        plan instanceof ReturnAnswer || plan instanceof GlobalLimit || plan instanceof Offset;
    return Scala.seq((limits ? nearest(plan) : range(plan)).stream());
  }

  private static Optional<SparkPlan> range(LogicalPlan plan) {
    return thresholds(plan)
        .flatMap(
            found ->
                found.measure() instanceof TensorDistance distance
                    ? search(plan, distance, 0, found.bound(), UNBOUNDED).stream()
                    : Stream.empty())
        .findFirst();
  }

  /** Spark's own rule tells which shapes are a top-k, and how many rows they need. */
  private Optional<SparkPlan> nearest(LogicalPlan plan) {
    if (!Trees.mentions(
            plan, e -> e instanceof TensorDistance distance && distance.isHintedBelowOne())
        || !(Scala.stream(spark.sessionState().planner().SpecialLimits().apply(plan))
                .findFirst()
                .orElse(null)
            instanceof TakeOrderedAndProjectExec top)
        || !(top.child() instanceof PlanLater later)
        || top.limit() < 1
        || top.limit() > Checks.MAX_K) {
      return Optional.empty();
    }
    LogicalPlan rows = later.plan();
    SortOrder order = top.sortOrder().head();
    if (!order.direction().equals(Ascending$.MODULE$)
        || !order.nullOrdering().equals(NullsLast$.MODULE$)
        || !(definition(order.child(), rows) instanceof TensorDistance distance)
        || !distance.isHintedBelowOne()) {
      return Optional.empty();
    }
    Expression bound =
        thresholds(rows)
            .filter(found -> distance.sameValue(found.measure()))
            .map(Threshold::bound)
            .findFirst()
            .orElse(UNBOUNDED);
    return search(rows, distance, top.limit(), bound, order.child())
        .map(search -> top.withNewChildren(Scala.seqOf(search)));
  }

  /** What a plan's projections compute a column from. */
  private static Expression definition(Expression column, LogicalPlan plan) {
    if (!(column instanceof Attribute wanted && plan instanceof Project project)) {
      return column;
    }
    Expression below =
        Scala.<NamedExpression>stream(project.projectList())
            .filter(named -> named instanceof Alias && named.exprId().equals(wanted.exprId()))
            .map(named -> ((Alias) named).child())
            .findFirst()
            .orElse(column);
    return definition(below, project.child());
  }

  /** The thresholds in a chain of projections and filters. */
  private static Stream<Threshold> thresholds(LogicalPlan plan) {
    return chain(plan)
        .flatMap(
            node ->
                node instanceof Filter filter ? Threshold.in(filter.condition()) : Stream.empty());
  }

  /** A node, the projections and filters below it, and their input. */
  private static Stream<LogicalPlan> chain(LogicalPlan node) {
    return node instanceof Project || node instanceof Filter
        ? Stream.concat(Stream.of(node), chain(node.children().head()))
        : Stream.of(node);
  }

  private static Optional<SparkPlan> search(
      LogicalPlan scan, TensorDistance distance, int k, Expression bound, Expression key) {
    int side = distance.child(1).references().isEmpty() ? 0 : 1;
    Expression vector = distance.child(side);
    Expression query = distance.child(1 - side);
    TensorType type = TensorColumn.of(vector.dataType()).map(TensorColumn::type).orElse(null);
    if (distance.recall().probability() == 1
        || type == null
        || !SketchBound.supports(type, distance.metric())
        || !query.references().isEmpty()
        || !scan.deterministic()
        || chain(scan).noneMatch(Scans::isIceberg)) {
      return Optional.empty();
    }
    boolean valuesOnly = ScanPieces.usesOnlyValues(scan, Scala.stream(scan.output()));
    var search = new SketchSearchExec.Search(distance.metric(), distance.recall(), k);
    return Optional.of(
            ScanPieces.cut(scan, vector, k == 0, new ScanPieces.Screening(type, valuesOnly)))
        .filter(ScanPieces::isScreened)
        .map(cut -> new SketchSearchExec(search, query, bound, key, new PlanLater(cut)));
  }
}
