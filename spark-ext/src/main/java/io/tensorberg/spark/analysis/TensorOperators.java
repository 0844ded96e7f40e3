package io.tensorberg.spark.analysis;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.IndexTensor;
import io.tensorberg.spark.expr.TensorCall;
import io.tensorberg.spark.expr.TensorFunction;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TensorReader;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/** Gives CAST and the equality operators their meaning on tensors. */
public final class TensorOperators {
  private static final String COMPARED = "_tensor_value";

  private TensorOperators() {}

  public static LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveExpressions(Scala.total(TensorOperators::rewrite));
  }

  private static Expression rewrite(Expression e) {
    if (e instanceof Cast cast && cast.childrenResolved()) {
      return cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isEmpty()
          ? e
          : TensorColumn.declared(cast.dataType())
              .<Expression>map(column -> new IndexTensor(cast.child(), column, ""))
              .map(strict -> cast.evalMode().equals(EvalMode.TRY()) ? new TryEval(strict) : strict)
              .orElse(e);
    }
    if ((e instanceof EqualTo || e instanceof EqualNullSafe || e instanceof In)
        && e.childrenResolved()) {
      if (areTensors(Scala.list(e.children()))) {
        return e.mapChildren(TensorOperators::valueOnly);
      }
    }
    return e instanceof InSubquery in && e.childrenResolved() ? byValue(in) : e;
  }

  private static Expression byValue(InSubquery in) {
    List<Expression> values = new ArrayList<>(Scala.list(in.values()));
    LogicalPlan plan = in.query().plan();
    List<NamedExpression> columns = new ArrayList<>(Scala.list(plan.output()));
    boolean changed = false;
    for (int i = 0; i < Math.min(values.size(), columns.size()); i++) {
      Attribute column = plan.output().apply(i);
      if (areTensors(List.of(values.get(i), column)) && !isCompared(plan, i)) {
        values.set(i, valueOnly(values.get(i)));
        columns.set(i, Trees.alias(valueOnly(column), COMPARED));
        changed = true;
      }
    }
    return changed
        ? new InSubquery(
            Scala.seq(values), in.query().withNewPlan(new Project(Scala.seq(columns), plan)))
        : in;
  }

  private static boolean isCompared(LogicalPlan plan, int column) {
    return plan.output().apply(column).name().equals(COMPARED);
  }

  private static boolean areTensors(List<Expression> sides) {
    return sides.stream().anyMatch(side -> TensorColumn.isTensor(side.dataType()))
        && sides.stream().allMatch(side -> TensorReader.accepts(side.dataType()));
  }

  /** Every function returns equal structs for equal values, whatever their storage and keys. */
  private static Expression valueOnly(Expression side) {
    return side instanceof TensorCall && TensorColumn.isTensor(side.dataType())
        ? side
        : new TensorCall(TensorFunction.ARRAY_TO_TENSOR, List.of(side));
  }
}
