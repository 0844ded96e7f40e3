package io.tensorberg.spark.expr;

import io.tensorberg.hash.Hasher;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TensorRows;
import io.tensorberg.stored.Sketcher;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Turns any kind of vector into a row of a tensor column, with its key and bucket. */
public final class IndexTensor extends TensorExpression {
  private static final long serialVersionUID = 1L;

  private final TensorColumn column;
  private final String target;
  private final StructType struct;
  private transient volatile @Nullable Functions functions;

  private record Functions(Hasher hasher, @Nullable Sketcher sketcher) {}

  /** The column's name, {@code target}, is for errors, and is empty in a cast. */
  public IndexTensor(Expression value, TensorColumn column, String target) {
    super(List.of(value));
    this.column = column;
    this.target = target;
    this.struct = column.struct();
  }

  /** Whether this converts a value for a write, and not for a cast. */
  public boolean isWrite() {
    return !target.isEmpty();
  }

  public boolean indexesFor(TensorColumn other) {
    return column.equals(other);
  }

  @Override
  String target() {
    return target;
  }

  @Override
  String action() {
    return "cast to " + column.type();
  }

  @Override
  Parameter parameter(int index) {
    return Parameter.TENSOR_OR_TEXT;
  }

  @Override
  public Object compute(Object[] values) {
    Functions own = functions;
    if (own == null) {
      TensorType type = column.type();
      own = new Functions(Hasher.of(type), type.isSketched() ? Sketcher.of(type) : null);
      functions = own;
    }
    return TensorRows.indexed((Tensor) values[0], column, own.hasher(), own.sketcher());
  }

  @Override
  public boolean nullable() {
    return child(0).nullable();
  }

  @Override
  public DataType dataType() {
    return struct;
  }

  @Override
  public String prettyName() {
    return "index_tensor";
  }

  @Override
  protected List<Object> options() {
    return List.of(column, target);
  }

  @Override
  protected Expression with(List<Expression> arguments) {
    return new IndexTensor(arguments.get(0), column, target);
  }
}
