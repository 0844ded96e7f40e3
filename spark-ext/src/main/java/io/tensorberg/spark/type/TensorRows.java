package io.tensorberg.spark.type;

import io.tensorberg.hash.Hasher;
import io.tensorberg.stored.Sketcher;
import io.tensorberg.tensor.Storage;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.jspecify.annotations.Nullable;

/** Makes the struct of docs/format.md from a tensor. */
public final class TensorRows {
  private TensorRows() {}

  /** A function's result. Equal tensors give equal structs, with no index. */
  public static InternalRow unindexed(Tensor tensor) {
    return new GenericInternalRow(value(Storage.AUTO.apply(tensor)));
  }

  /** A row as a column stores it. The two functions are the column's own. */
  public static InternalRow indexed(
      Tensor tensor, TensorColumn column, Hasher hasher, @Nullable Sketcher sketcher) {
    TensorType type = column.type();
    if (tensor.dim() != type.dim()) {
      throw new IllegalArgumentException(
          "Invalid tensor length: " + tensor.dim() + " values (must be dim=" + type.dim() + ")");
    }
    Tensor stored = type.storage().apply(tensor);
    Object[] fields = value(stored);
    long key = hasher.key(stored);
    // The index follows the four fields of the value, in the order of TensorColumn.STRUCT.
    Object[] index = {
      key,
      hasher.bucket(key, column.buckets()),
      stored.norm(),
      column.version(),
      Hasher.id(type),
      column.buckets()
    };
    System.arraycopy(index, 0, fields, fields.length - index.length, index.length);
    if (sketcher != null) {
      fields = Arrays.copyOf(fields, fields.length + 1);
      fields[fields.length - 1] = sketcher.sketch(stored);
    }
    return new GenericInternalRow(fields);
  }

  private static Object[] value(Tensor tensor) {
    float[] values = new float[tensor.values().length];
    for (int i = 0; i < values.length; i++) {
      // Adding zero turns -0.0 into 0.0.
      values[i] = tensor.values()[i] + 0f;
    }
    Object[] fields = new Object[TensorColumn.STRUCT.length()];
    fields[0] = tensor.isDense() ? 1 : 0;
    fields[1] = tensor.dim();
    if (!tensor.isDense()) {
      fields[2] = UnsafeArrayData.fromPrimitiveArray(tensor.indices());
    }
    fields[3] = UnsafeArrayData.fromPrimitiveArray(values);
    return fields;
  }
}
