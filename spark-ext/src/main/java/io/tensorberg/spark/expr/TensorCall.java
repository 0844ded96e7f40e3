package io.tensorberg.spark.expr;

import io.tensorberg.spark.catalyst.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;

/** A call of a {@link TensorFunction}. */
public final class TensorCall extends TensorExpression {
  private static final long serialVersionUID = 1L;

  private final TensorFunction function;
  private final String target;

  public TensorCall(TensorFunction function, List<Expression> arguments) {
    this(function, arguments, "");
  }

  private TensorCall(TensorFunction function, List<Expression> arguments, String target) {
    super(arguments);
    this.function = function;
    this.target = target;
  }

  /** The same call, with errors that name the column that it feeds. */
  public TensorCall writingTo(String column) {
    return new TensorCall(function, Scala.list(children()), column);
  }

  @Override
  String target() {
    return target;
  }

  @Override
  Parameter parameter(int index) {
    return function.parameters.get(index);
  }

  @Override
  public Object compute(Object[] values) {
    return function.apply(values);
  }

  @Override
  public DataType dataType() {
    return function.resultType();
  }

  @Override
  public String prettyName() {
    return function.sqlName();
  }

  @Override
  protected List<Object> options() {
    return List.of(function, target);
  }

  @Override
  protected Expression with(List<Expression> arguments) {
    return new TensorCall(function, arguments, target);
  }
}
