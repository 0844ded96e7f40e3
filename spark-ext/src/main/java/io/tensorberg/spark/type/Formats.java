package io.tensorberg.spark.type;

import java.util.Arrays;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Converts between the structs of the two formats, at any depth of a type. A tensor that loses its
 * sketch becomes exactly the row of format 1. One that gains the field has NULL there.
 */
public final class Formats {
  private static final int VERSION_AT = TensorColumn.STRUCT.fieldIndex("version");

  private Formats() {}

  /** Whether a type is or contains the struct of format 2. */
  public static boolean holdsSketched(DataType type) {
    return holds(type, TensorColumn::hasSketchField);
  }

  /** Whether a type is or contains the struct of format 1. */
  public static boolean holdsPlain(DataType type) {
    return holds(type, part -> TensorColumn.isTensor(part) && !TensorColumn.hasSketchField(part));
  }

  private static boolean holds(DataType type, Predicate<DataType> test) {
    if (type instanceof ArrayType array) {
      return holds(array.elementType(), test);
    }
    if (type instanceof MapType map) {
      return holds(map.keyType(), test) || holds(map.valueType(), test);
    }
    return type instanceof StructType struct
        && (test.test(struct)
            || Arrays.stream(struct.fields()).anyMatch(field -> holds(field.dataType(), test)));
  }

  /** A type with all its tensors in format 1. */
  public static DataType withoutSketches(DataType type) {
    return convert(type, type, true);
  }

  /** A type with each of its tensors in the format that a model has in that place. */
  public static DataType like(DataType type, DataType model) {
    return convert(type, model, false);
  }

  private static DataType convert(DataType type, DataType model, boolean dropAll) {
    if (TensorColumn.isTensor(type) && TensorColumn.isTensor(model)) {
      boolean wanted = !dropAll && TensorColumn.hasSketchField(model);
      if (wanted == TensorColumn.hasSketchField(type)) {
        return type;
      }
      return wanted ? TensorColumn.SKETCHED_STRUCT : inFormatOne(type);
    }
    if (type instanceof ArrayType array && model instanceof ArrayType other) {
      return new ArrayType(
          convert(array.elementType(), other.elementType(), dropAll), array.containsNull());
    }
    if (type instanceof MapType map && model instanceof MapType other) {
      return new MapType(
          convert(map.keyType(), other.keyType(), dropAll),
          convert(map.valueType(), other.valueType(), dropAll),
          map.valueContainsNull());
    }
    if (type instanceof StructType struct && model instanceof StructType other) {
      StructField[] fields = struct.fields().clone();
      for (int i = 0; i < fields.length; i++) {
        StructField field = fields[i];
        DataType converted = convert(field.dataType(), counterpart(struct, i, other), dropAll);
        fields[i] = field.copy(field.name(), converted, field.nullable(), field.metadata());
      }
      return new StructType(fields);
    }
    return type;
  }

  private static StructType inFormatOne(DataType type) {
    return TensorColumn.of(type)
        .map(column -> new TensorColumn(column.type().withSketchBits(0), column.buckets()).struct())
        .orElse(TensorColumn.STRUCT);
  }

  /** Fields correspond by their names if those differ only in order, and otherwise by position. */
  private static DataType counterpart(StructType struct, int field, StructType model) {
    String[] names = struct.fieldNames();
    if (!Arrays.equals(names, model.fieldNames())
        && Arrays.asList(model.fieldNames()).containsAll(Arrays.asList(names))) {
      return model.apply(names[field]).dataType();
    }
    return (field < model.length() ? model : struct).apply(field).dataType();
  }

  /** A value of one type as one of another, which {@link #like} has given for it. */
  public static @Nullable Object convertValue(@Nullable Object value, DataType from, DataType to) {
    if (value instanceof InternalRow row && from instanceof StructType struct) {
      return convertRow(row, struct, (StructType) to);
    }
    if (value instanceof ArrayData elements && from instanceof ArrayType array) {
      return convertArray(elements, array.elementType(), ((ArrayType) to).elementType());
    }
    if (value instanceof MapData entries && from instanceof MapType map) {
      return new ArrayBasedMapData(
          convertArray(entries.keyArray(), map.keyType(), ((MapType) to).keyType()),
          convertArray(entries.valueArray(), map.valueType(), ((MapType) to).valueType()));
    }
    return value;
  }

  private static InternalRow convertRow(InternalRow row, StructType from, StructType to) {
    Object[] fields = new Object[to.length()];
    for (int i = 0; i < Math.min(from.length(), to.length()); i++) {
      DataType type = from.apply(i).dataType();
      fields[i] =
          row.isNullAt(i) ? null : convertValue(row.get(i, type), type, to.apply(i).dataType());
    }
    // A later version is kept, so that the row is still refused.
    if (to.length() < from.length() && Integer.valueOf(2).equals(fields[VERSION_AT])) {
      fields[VERSION_AT] = 1;
    }
    return new GenericInternalRow(fields);
  }

  private static ArrayData convertArray(ArrayData array, DataType from, DataType to) {
    if (from.equals(to)) {
      return array;
    }
    Object[] elements = new Object[array.numElements()];
    Arrays.setAll(
        elements, i -> array.isNullAt(i) ? null : convertValue(array.get(i, from), from, to));
    return new GenericArrayData(elements);
  }
}
