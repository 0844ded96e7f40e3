package io.tensorberg.spark.join;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/** Pairs each left row with its k nearest right rows in each tile. A window above merges them. */
public final class TensorNearestJoinExec extends TensorJoinExec {
  private static final long serialVersionUID = 1L;

  public TensorNearestJoinExec(
      JoinSpec spec,
      Seq<Expression> leftInputs,
      Seq<Expression> rightInputs,
      Expression bound,
      Expression condition,
      Attribute distance,
      Seq<Attribute> output,
      SparkPlan left,
      SparkPlan right) {
    super(spec, leftInputs, rightInputs, bound, condition, distance, output, left, right);
  }
}
