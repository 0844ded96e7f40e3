package io.tensorberg.spark.expr;

import io.tensorberg.tensor.Tensor;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** {@code tensor_dot}, summed in float64. */
public final class TensorDot extends TensorMeasure {
  private static final long serialVersionUID = 1L;

  TensorDot(List<Expression> vectors, Scope scope) {
    super(vectors, scope);
  }

  @Override
  TensorMeasure with(List<Expression> vectors, Scope other) {
    return new TensorDot(vectors, other);
  }

  @Override
  boolean sameFunction(TensorMeasure other) {
    return other instanceof TensorDot;
  }

  @Override
  public Object compute(Object[] values) {
    return ((Tensor) values[0]).dot((Tensor) values[1]);
  }

  @Override
  public String prettyName() {
    return "tensor_dot";
  }

  @Override
  protected List<Object> options() {
    return List.of(scope);
  }
}
