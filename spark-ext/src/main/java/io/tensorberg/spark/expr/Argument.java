package io.tensorberg.spark.expr;

import io.tensorberg.spark.type.TensorReader;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * Converts one argument's values for a function, and a constant's only once. Generated code calls
 * it, so it is public.
 */
public final class Argument implements Serializable {
  private static final long serialVersionUID = 1L;

  private final Parameter parameter;
  private final DataType type;
  private final boolean constant;
  private final TensorReader reader;
  private transient volatile @Nullable Object kept;

  Argument(Parameter parameter, Expression argument) {
    this.parameter = parameter;
    type = argument.dataType();
    constant = argument.foldable();
    reader = new TensorReader(type);
  }

  public Object convert(Object value) {
    Object converted = kept;
    if (converted == null) {
      converted =
          switch (parameter) {
            case TENSOR, TENSOR_OR_TEXT -> reader.read(value);
            case INTEGER -> ((Number) value).longValue();
            case TEXT -> value.toString();
            case INDICES -> TensorReader.ints((ArrayData) value, ((ArrayType) type).elementType());
            case VALUES -> TensorReader.floats((ArrayData) value, ((ArrayType) type).elementType());
          };
      if (constant) {
        kept = converted;
      }
    }
    return converted;
  }
}
