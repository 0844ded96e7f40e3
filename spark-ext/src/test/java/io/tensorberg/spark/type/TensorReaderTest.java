package io.tensorberg.spark.type;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorberg.hash.Hasher;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TensorReaderTest {
  private static final TensorReader STRUCTS = new TensorReader(TensorColumn.STRUCT);

  private static ArrayData array(@Nullable Object... elements) {
    return new GenericArrayData(elements);
  }

  private static Tensor read(String type, Object value) {
    return new TensorReader(DataType.fromDDL(type)).read(value);
  }

  /** The stored struct, from its first fields. The others are NULL. */
  private static InternalRow struct(@Nullable Object... first) {
    return new GenericInternalRow(Arrays.copyOf(first, TensorColumn.STRUCT.length()));
  }

  @Test
  void arraysOfAnyNumbersAndTextAreRead() {
    assertThat(
            List.of(
                read("array<float>", UnsafeArrayData.fromPrimitiveArray(new float[] {1, 2})),
                read("array<double>", array(1.0, 2.0)),
                read("array<bigint>", array(1L, 2L)),
                read("array<tinyint>", array((byte) 1, (byte) 2)),
                read("array<decimal(3, 1)>", array(Decimal.apply(1), Decimal.apply(2))),
                read("string", UTF8String.fromString("[1, 2]"))))
        .containsOnly(Tensor.dense(1, 2));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          array<int>                                                                   | true
          struct<type: tinyint, size: int, indices: array<int>, values: array<double>> | true
          struct<type: int, size: int, indices: array<float>, values: array<float>>    | false
          struct<values: array<float>>                                                 | false
          array<string>                                                                | false
          string                                                                       | false
          """)
  void onlyVectorTypesAreAccepted(String type, boolean accepted) {
    assertThat(TensorReader.accepts(DataType.fromDDL(type))).isEqualTo(accepted);
  }

  @Test
  void aBadElementIsNamedByItsPosition() {
    assertThatThrownBy(() -> read("array<double>", array(1.0, Double.NaN)))
        .hasMessageContaining("position 1: NaN (must be finite)");
    assertThatThrownBy(() -> read("array<float>", array(Float.NEGATIVE_INFINITY)))
        .hasMessageContaining("-Infinity (must be finite)");
    assertThatThrownBy(() -> read("array<double>", array(1e300)))
        .hasMessageContaining("too large for float32");
    assertThatThrownBy(() -> read("array<int>", array(1, null)))
        .hasMessageContaining("position 1: NULL");
    assertThatThrownBy(() -> read("array<int>", array())).hasMessageContaining("Invalid dim: 0");
    assertThatThrownBy(() -> TensorReader.ints(array(4294967296L), DataTypes.LongType))
        .hasMessageContaining("Invalid tensor index: 4294967296");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 63, 64, 129})
  void aNullIsFoundInAnyWordOfAnUnsafeArray(int position) {
    UnsafeArrayData values = UnsafeArrayData.fromPrimitiveArray(new float[130]);
    values.setNullAt(position);
    assertThatThrownBy(() -> read("array<float>", values))
        .hasMessageContaining("position " + position + ": NULL");
  }

  @Test
  void aStoredRowIsReadBackWithItsKey() {
    TensorType type = TensorType.parse("tensor(dim=5)");
    Hasher hasher = Hasher.of(type);
    for (Tensor tensor : List.of(Tensor.dense(1, 2, 3, 4, 5), Tensor.dense(0, 0, 7, 0, 0))) {
      InternalRow row = TensorRows.indexed(tensor, new TensorColumn(type, 3), hasher, null);
      assertThat(STRUCTS.read(row)).isEqualTo(tensor);
      assertThat(STRUCTS.storedKey(row, Hasher.id(type))).hasValue(hasher.key(tensor));
      assertThat(STRUCTS.storedKey(row, Hasher.id(type) + 1)).isEmpty();
      assertThat(STRUCTS.storedKey(TensorRows.unindexed(tensor), Hasher.id(type))).isEmpty();
    }
  }

  @Test
  void aMalformedStructSaysWhatIsWrong() {
    Map.of(
            "its type or its values are NULL", struct(1, 1, null, null),
            "its size is not its length", struct(1, 2, null, array(1f)),
            "its type is neither 0 nor 1", struct(2, 1, null, array(1f)),
            "lacks a size or indices", struct(0, 1, null, array(1f)),
            "format version 3", struct(1, 1, null, array(1f), null, null, null, 3))
        .forEach(
            (message, row) ->
                assertThatThrownBy(() -> STRUCTS.read(row)).hasMessageContaining(message));
  }
}
