package io.tensorberg.spark.analysis;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.IndexTensor;
import io.tensorberg.spark.expr.TensorCall;
import io.tensorberg.spark.expr.TensorFunction;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TensorReader;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Gives CAST and the equality operators their meaning on tensors. */
public final class TensorOperators {
  private TensorOperators() {}

  public static LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveExpressions(Scala.total(TensorOperators::rewrite));
  }

  private static Expression rewrite(Expression e) {
    if (e instanceof Cast cast && cast.childrenResolved()) {
      return cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isEmpty()
          ? e
          : Trees.checked(() -> TensorColumn.of(cast.dataType()))
              .<Expression>map(column -> new IndexTensor(cast.child(), column, ""))
              .orElse(e);
    }
    if ((e instanceof EqualTo || e instanceof EqualNullSafe || e instanceof In)
        && e.childrenResolved()) {
      List<Expression> sides = Scala.list(e.children());
      if (sides.stream().anyMatch(side -> TensorColumn.isTensor(side.dataType()))
          && sides.stream().allMatch(side -> TensorReader.accepts(side.dataType()))) {
        return e.mapChildren(TensorOperators::valueOnly);
      }
    }
    return e;
  }

  /** Every function returns equal structs for equal values, whatever their storage and keys. */
  private static Expression valueOnly(Expression side) {
    return side instanceof TensorCall && TensorColumn.isTensor(side.dataType())
        ? side
        : new TensorCall(TensorFunction.ARRAY_TO_TENSOR, List.of(side));
  }
}
