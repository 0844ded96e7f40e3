package io.tensorberg.spark.join;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/** Pairs the rows within a distance of each other. */
public final class TensorSortMergeJoinExec extends TensorJoinExec {
  private static final long serialVersionUID = 1L;

  public TensorSortMergeJoinExec(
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
