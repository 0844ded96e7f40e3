package io.tensorberg.spark.scan.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Schema;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.parquet.ParquetValueReaders;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.schema.GroupType;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type;
import org.apache.iceberg.spark.data.SparkParquetReaders;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.jspecify.annotations.Nullable;

/**
 * Builds one file's rows. Iceberg's reader is told that the lists of numbers are NULL, and reads
 * the other columns. The lists are then put in their places.
 */
public final class BulkRows {
  private static final int TOP_LEVEL = -1;

  private final ParquetValueReader<InternalRow> others;
  private final List<Slot> slots = new ArrayList<>();
  private @Nullable InternalRow row;
  private long position;

  /** A list that we decode, and its place: a column, and a field of it or {@link #TOP_LEVEL}. */
  private record Slot(int column, int field, ListColumn list) {}

  public BulkRows(Schema projection, MessageType file, Map<Integer, ?> constants) {
    Map<Integer, Object> skipped = new HashMap<>(constants);
    for (int c = 0; c < projection.columns().size(); c++) {
      Types.NestedField column = projection.columns().get(c);
      Type stored = find(file, column);
      if (stored == null || stored.isPrimitive()) {
        continue;
      }
      if (isNumberList(column, stored)) {
        slots.add(new Slot(c, TOP_LEVEL, list(file, List.of(), stored)));
        skipped.put(column.fieldId(), null);
      } else if (startsWithStoredScalar(column, stored.asGroupType(), constants)) {
        List<Types.NestedField> fields = column.type().asStructType().fields();
        for (int f = 0; f < fields.size(); f++) {
          Type nested = find(stored.asGroupType(), fields.get(f));
          if (nested != null && isNumberList(fields.get(f), nested)) {
            slots.add(new Slot(c, f, list(file, List.of(stored.getName()), nested)));
            skipped.put(fields.get(f).fieldId(), null);
          }
        }
      }
    }
    others = SparkParquetReaders.buildReader(projection, file, skipped);
  }

  private static @Nullable Type find(GroupType group, Types.NestedField field) {
    return group.getFields().stream()
        .filter(type -> type.getId() != null && type.getId().intValue() == field.fieldId())
        .findFirst()
        .orElse(null);
  }

  /**
   * Whether a struct's first field is a scalar that Iceberg reads from the file. Iceberg 1.11 takes
   * the nullness of a struct from that field, so a constant or a skipped list there would turn NULL
   * into a struct. The lists of any other struct are left to Iceberg.
   */
  private static boolean startsWithStoredScalar(
      Types.NestedField column, GroupType stored, Map<Integer, ?> constants) {
    return column.type().isStructType()
        && column.type().asStructType().fields().stream()
            .limit(1)
            .anyMatch(
                field ->
                    field.type().isPrimitiveType()
                        && !constants.containsKey(field.fieldId())
                        && find(stored, field) != null);
  }

  /** Whether a field is a list of floats or ints, in Parquet's standard three levels. */
  private static boolean isNumberList(Types.NestedField field, Type stored) {
    if (!field.type().isListType()
        || stored.isPrimitive()
        || stored.asGroupType().getType(0).isPrimitive()) {
      return false;
    }
    Type element = stored.asGroupType().getType(0).asGroupType().getType(0);
    PrimitiveTypeName expected =
        switch (field.type().asListType().elementType().typeId()) {
          case FLOAT -> PrimitiveTypeName.FLOAT;
          case INTEGER -> PrimitiveTypeName.INT32;
          default -> null;
        };
    return element.isPrimitive() && element.asPrimitiveType().getPrimitiveTypeName() == expected;
  }

  private static ListColumn list(MessageType file, List<String> parents, Type stored) {
    List<String> path = new ArrayList<>(parents);
    path.add(stored.getName());
    int listLevel = file.getMaxDefinitionLevel(path.toArray(String[]::new));
    GroupType repeated = stored.asGroupType().getType(0).asGroupType();
    path.add(repeated.getName());
    path.add(repeated.getType(0).getName());
    return new ListColumn(file.getColumnDescription(path.toArray(String[]::new)), listLevel);
  }

  public InternalRow row() {
    return Objects.requireNonNull(row);
  }

  /** The current row's position in its file. */
  public long position() {
    return position;
  }

  /** A reader that moves this object to the next row, and returns it. */
  public ParquetValueReader<BulkRows> reader(MessageType file) {
    // This base class is the only way to implement the interface from outside its package.
    return new ParquetValueReaders.PrimitiveReader<>(file.getColumns().get(0)) {
      @Override
      public void setPageSource(PageReadStore rowGroup) {
        start(rowGroup);
      }

      @Override
      public BulkRows read(BulkRows reused) {
        next();
        return BulkRows.this;
      }
    };
  }

  /** Moves to before the first row of a row group. */
  public void start(PageReadStore rowGroup) {
    others.setPageSource(rowGroup);
    position = rowGroup.getRowIndexOffset().orElseThrow() - 1;
    try {
      for (Slot slot : slots) {
        slot.list.start(rowGroup);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Moves to the next row, and returns it. */
  public InternalRow next() {
    try {
      advance();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return row();
  }

  private void advance() throws IOException {
    InternalRow next = others.read(row);
    for (Slot slot : slots) {
      ArrayData list = slot.list.next();
      if (slot.field == TOP_LEVEL) {
        next.update(slot.column, list);
      } else if (!next.isNullAt(slot.column)) {
        next.getStruct(slot.column, 0).update(slot.field, list);
      }
    }
    row = next;
    position++;
  }
}
