package io.tensorberg.spark.shim;

import io.tensorberg.spark.catalyst.Scala;
import java.util.Optional;
import org.apache.commons.lang3.ClassUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.types.DataType;
import scala.collection.Seq;

/** Makes and inspects Catalyst's nodes in Spark 3.5. */
public final class Nodes {
  private Nodes() {}

  public static LogicalPlan sortWithinPartitions(Seq<SortOrder> order, LogicalPlan child) {
    return new Sort(order, false, child);
  }

  public static LogicalPlan window(
      Seq<NamedExpression> columns, Seq<Expression> keys, Seq<SortOrder> order, LogicalPlan child) {
    return new Window(columns, keys, order, child);
  }

  public static LogicalPlan localRelation(Seq<Attribute> columns, Seq<InternalRow> rows) {
    return new LocalRelation(columns, rows, false);
  }

  public static boolean isUnion(LogicalPlan node) {
    return node instanceof Union;
  }

  public static boolean isNullIntolerant(Expression e) {
    // The trait is a member of a package object, which Java cannot name.
    return ClassUtils.getAllInterfaces(e.getClass()).stream()
        .anyMatch(type -> type.getName().endsWith("NullIntolerant"));
  }

  /** Without collations, equal values of any type have equal bytes. */
  public static boolean isBinaryStable(DataType type) {
    return true;
  }

  /** The cache keeps only a physical plan, whose top operators link to the optimized one. */
  public static Optional<LogicalPlan> cachedQuery(InMemoryRelation cached) {
    SparkPlan plan =
        cached.cachedPlan() instanceof AdaptiveSparkPlanExec adaptive
            ? adaptive.inputPlan()
            : cached.cachedPlan();
    while (plan.logicalLink().isEmpty() && plan.children().size() == 1) {
      plan = plan.children().head();
    }
    return Scala.optional(plan.logicalLink());
  }
}
