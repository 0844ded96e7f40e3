package io.tensorberg.spark.join;

import io.tensorberg.plan.Piece;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.scan.Layout;
import io.tensorberg.spark.scan.Scans;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.exchange.Exchange;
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
  JoinSide(LogicalPlan plan, Expression vector, List<Expression> keys, List<Expression> guards) {
    this.guards = guards;
    this.plan = plan;
    this.vector = vector;
    this.keys = keys;
  }

  /** The vector, and then the equality keys. */
  Seq<Expression> expressions() {
    Expression guarded = vector;
    for (Expression guard : guards) {
      // A guard that throws is left to the join's condition, which only a pair evaluates.
      Expression passes = new TryEval(new EqualNullSafe(guard, Literal.TrueLiteral()));
      guarded = new If(new Not(passes), Literal.create(null, vector.dataType()), guarded);
    }
    return Scala.seq(Stream.concat(Stream.of(guarded), keys.stream()));
  }

  @Nullable TensorType type() {
    return TensorColumn.of(vector.dataType()).map(TensorColumn::type).orElse(null);
  }

  boolean isScan() {
    return isScan(plan);
  }

  private static boolean isScan(LogicalPlan node) {
    if (node instanceof Project || node instanceof Filter || node instanceof Union) {
      return Scala.<Expression>stream(node.expressions()).allMatch(JoinSide::repeats)
          && Scala.<LogicalPlan>stream(node.children()).allMatch(JoinSide::isScan);
    }
    if (node instanceof LogicalQueryStage stage) {
      return stage.logicalPlan() instanceof InMemoryRelation && isScan(stage.logicalPlan());
    }
    if (node instanceof InMemoryRelation cached) {
      // A block that is evicted is computed again.
      return !cached.cachedPlan().exists(Exchange.class::isInstance)
          && isSource(cached.cacheBuilder().logicalPlan());
    }
    return !node.isStreaming()
        && (Scans.isIceberg(node)
            || node instanceof LocalRelation
            || node instanceof Range
            || (node instanceof LogicalRelation files
                && files.relation() instanceof HadoopFsRelation));
  }

  /** The same question of a plan that has not been optimized. */
  private static boolean isSource(LogicalPlan node) {
    if (node instanceof Project
        || node instanceof Filter
        || node instanceof SubqueryAlias
        || node instanceof View) {
      return node.deterministic() && isSource(node.children().head());
    }
    return node instanceof DataSourceV2Relation relation
        ? relation.table() instanceof SparkTable
        : isScan(node);
  }

  private static boolean repeats(Expression e) {
    return e.deterministic()
        || (e instanceof Alias alias && alias.child() instanceof MonotonicallyIncreasingID);
  }

  /** This side with its Iceberg scans cut into pieces. */
  LogicalPlan inPieces(boolean withExtents) {
    return inPieces(plan, vector, withExtents);
  }

  private static LogicalPlan inPieces(LogicalPlan node, Expression vector, boolean withExtents) {
    if (node instanceof DataSourceV2ScanRelation relation) {
      Optional<Attribute> column =
          Scala.<Attribute>stream(relation.output())
              .filter(a -> a.semanticEquals(vector) && TensorColumn.of(a.dataType()).isPresent())
              .findFirst();
      int dim =
          column.flatMap(a -> TensorColumn.of(a.dataType())).map(c -> c.type().dim()).orElse(0);
      return Scans.wrap(
          relation,
          new Layout.Pieces(withExtents && column.isPresent() ? column.get().name() : null, dim));
    }
    return node.mapChildren(child -> inPieces(child, below(node, child, vector), withExtents));
  }

  /** What a node's column is in one of its children. */
  private static Expression below(LogicalPlan node, LogicalPlan child, Expression column) {
    for (int i = 0; i < node.output().size(); i++) {
      if (node.output().apply(i).semanticEquals(column)) {
        return node instanceof Project project
                && project.projectList().apply(i) instanceof Alias alias
            ? alias.child()
            : node instanceof Union ? child.output().apply(i) : column;
      }
    }
    return column;
  }

  /** The pieces of a plan from {@link #inPieces}, if all its leaves are Iceberg's. */
  static Optional<List<Piece>> pieces(LogicalPlan inPieces) {
    List<Piece> pieces = new ArrayList<>();
    for (LogicalPlan leaf : Scala.<LogicalPlan>list(inPieces.collectLeaves())) {
      Optional<List<Piece>> own = Scans.pieces(leaf);
      if (own.isEmpty()) {
        return own;
      }
      pieces.addAll(own.get());
    }
    return Optional.of(pieces);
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
    return plan.deterministic() && plan.sameResult(other.plan) && bound().equals(other.bound());
  }

  private List<Expression> bound() {
    return Scala.<Expression>stream(expressions())
        .map(e -> SideRows.bind(e, Scala.list(plan.output())).canonicalized())
        .toList();
  }
}
