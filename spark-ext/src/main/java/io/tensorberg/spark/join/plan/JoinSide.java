package io.tensorberg.spark.join.plan;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.RowBytes;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.spark.scan.iceberg.Layout;
import io.tensorberg.spark.shim.Nodes;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * One input of a join. Several tasks read each of its partitions, so each must give the same rows
 * in the same order every time, and cheaply. Scans do. Anything else is first put in an exchange.
 */
final class JoinSide {

  final LogicalPlan plan;
  final Expression vector;
  final List<Expression> keys;
  private final List<Expression> guards;

  /** A row that fails one of the guards has no partner, and its vector is never looked at. */
  private JoinSide(
      LogicalPlan plan, Expression vector, List<Expression> keys, List<Expression> guards) {
    this.guards = guards;
    this.plan = plan;
    this.vector = vector;
    this.keys = keys;
  }

  /**
   * The left and the right side of a join on a measure.
   *
   * @param terms those of the join's condition. Its equalities between the sides become keys
   * @param guards terms that run before the measure. Each side takes those that are of it alone
   */
  static List<JoinSide> both(
      LogicalPlan left,
      LogicalPlan right,
      Expression measure,
      List<Expression> terms,
      List<Expression> guards) {
    List<LogicalPlan> plans = List.of(left, right);
    List<Expression> vectors = Trees.across(measure, left, right);
    List<List<Expression>> keys =
        terms.stream()
            .filter(term -> term instanceof EqualTo || term instanceof EqualNullSafe)
            .map(term -> Trees.across(term, left, right))
            .filter(pair -> !pair.isEmpty() && Nodes.isBinaryStable(pair.get(0).dataType()))
            .toList();
    return Stream.of(0, 1)
        .map(
            side ->
                new JoinSide(
                    plans.get(side),
                    vectors.get(side),
                    keys.stream().map(pair -> pair.get(side)).toList(),
                    guards.stream().filter(term -> Trees.isOf(term, plans.get(side))).toList()))
        .toList();
  }

  /** Takes the vector's expression out of a scan's projection, unless its column is needed. */
  JoinSide computingVectorLate(AttributeSet needed) {
    int at =
        Scala.<Attribute>list(plan.output()).stream()
            .map(vector::semanticEquals)
            .toList()
            .indexOf(true);
    // A side with keys may be exchanged, and an exchange has to be of the plan that Spark knows.
    if (at < 0
        || !(plan instanceof Project project
            && project.projectList().apply(at) instanceof Alias alias)
        || needed.contains(alias)
        || !keys.isEmpty()
        || !RepeatablePlans.isScan(plan)) {
      return this;
    }
    List<Attribute> inputs =
        Scala.<Attribute>stream(project.child().output())
            .filter(column -> alias.references().contains(column))
            .filter(column -> !plan.outputSet().contains(column))
            .toList();
    List<NamedExpression> columns = new ArrayList<>(Scala.list(project.projectList()));
    columns.remove(at);
    columns.addAll(inputs);
    // An input that is needed, though this side does not output it, is the other side's column.
    return !Trees.isOf(alias.child(), project.child()) || inputs.stream().anyMatch(needed::contains)
        ? this
        : new JoinSide(
            new Project(Scala.seq(columns), project.child()), alias.child(), keys, guards);
  }

  /** The vector, and then the equality keys. */
  Seq<Expression> expressions() {
    Expression guarded = guarded(vector, Literal.create(null, vector.dataType()));
    return Scala.seq(Stream.concat(Stream.of(guarded), keys.stream()));
  }

  /** A hash of the keys. A key that is computed may throw in a row that fails a guard. */
  Expression keyHash() {
    Expression hash = new XxHash64(Scala.seq(keys), 2L);
    return keys.stream().allMatch(Attribute.class::isInstance)
        ? hash
        : guarded(hash, RowBytes.hash(plan.output()));
  }

  /** One value in the rows that may have a partner, and another in the rest. */
  private Expression guarded(Expression value, Expression otherwise) {
    Expression guarded = value;
    for (Expression guard : guards) {
      // A guard that throws is left to the join's condition, which only a pair evaluates.
      Expression passes = new TryEval(new EqualNullSafe(guard, Literal.TrueLiteral()));
      guarded = new If(new Not(passes), otherwise, guarded);
    }
    return guarded;
  }

  @Nullable TensorType type() {
    return TensorColumn.of(vector.dataType()).map(TensorColumn::type).orElse(null);
  }

  /** This side with its Iceberg scans in pieces, or null if it has to be exchanged. */
  @Nullable LogicalPlan asScan(boolean withExtents) {
    return RepeatablePlans.isScan(plan) ? ScanPieces.cut(plan, vector, withExtents, null) : null;
  }

  JoinSpec.Size size() {
    var statistics = plan.stats();
    double bytes = statistics.sizeInBytes().toDouble();
    double rows =
        statistics.rowCount().isDefined() ? statistics.rowCount().get().toDouble() : bytes / 32;
    return new JoinSpec.Size(
        rows, 2 * bytes + rows * Layout.Pieces.ROW_BYTES, statistics.isRuntime());
  }

  /** Whether two sides give the same rows, with their vectors and keys in the same places. */
  boolean sameAs(JoinSide other) {
    return plan.deterministic()
        && Trees.sameResult(plan, other.plan)
        && byOrdinal().equals(other.byOrdinal());
  }

  private List<Expression> byOrdinal() {
    return Scala.<Expression>stream(expressions())
        .map(e -> Trees.bind(e, Scala.list(plan.output())).canonicalized())
        .toList();
  }
}
