package io.tensorberg.spark.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** A condition that stays unresolved, and so holds its statement back, until a rule removes it. */
public final class Pending extends Placeholder {
  private static final long serialVersionUID = 1L;

  public Pending(Expression condition) {
    super(List.of(condition));
  }

  @Override
  public boolean resolved() {
    return false;
  }

  @Override
  public DataType dataType() {
    return DataTypes.BooleanType;
  }

  @Override
  public String sql() {
    return child(0).sql();
  }

  @Override
  protected List<Object> options() {
    return List.of();
  }

  @Override
  protected Expression with(List<Expression> condition) {
    return new Pending(condition.get(0));
  }
}
