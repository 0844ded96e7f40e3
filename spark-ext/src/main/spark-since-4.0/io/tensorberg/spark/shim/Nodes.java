package io.tensorberg.spark.shim;

import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.UnionBase;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.util.UnsafeRowUtils;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.types.DataType;
import scala.Option;
import scala.collection.immutable.Seq;

/** Makes and inspects Catalyst's nodes in Spark 4. */
public final class Nodes {
  private Nodes() {}

  public static LogicalPlan sortWithinPartitions(Seq<SortOrder> order, LogicalPlan child) {
    return new Sort(order, false, child, Option.empty());
  }

  public static LogicalPlan window(
      Seq<NamedExpression> columns, Seq<Expression> keys, Seq<SortOrder> order, LogicalPlan child) {
    return new Window(columns, keys, order, child, Option.empty());
  }

  public static LogicalPlan localRelation(Seq<Attribute> columns, Seq<InternalRow> rows) {
    return new LocalRelation(columns, rows, false, Option.empty());
  }

  public static boolean isUnion(LogicalPlan node) {
    return node instanceof UnionBase;
  }

  public static boolean isNullIntolerant(Expression e) {
    return e.nullIntolerant();
  }

  /** Whether equal values have equal bytes, which is not so under most collations. */
  public static boolean isBinaryStable(DataType type) {
    return UnsafeRowUtils.isBinaryStable(type);
  }

  /** The query whose rows are cached, if it is known. */
  public static Optional<LogicalPlan> cachedQuery(InMemoryRelation cached) {
    return Optional.of(cached.cacheBuilder().logicalPlan());
  }
}
