package io.tensorberg.spark.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;

/** An expression that a rule of analysis replaces before anything runs. */
public abstract class Placeholder extends JavaExpression {
  private static final long serialVersionUID = 1L;

  protected Placeholder(List<Expression> children) {
    super(children);
  }

  @Override
  public final Object eval(InternalRow row) {
    throw misplaced();
  }

  @Override
  public final ExprCode doGenCode(CodegenContext context, ExprCode result) {
    throw misplaced();
  }

  private IllegalStateException misplaced() {
    return new IllegalStateException(prettyName() + " is internal, and cannot be evaluated");
  }
}
