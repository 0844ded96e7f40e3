package io.tensorberg.spark.scan.parquet;

import java.nio.ByteBuffer;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;

/** Reads a binary field of a top-level struct, row by row, and without copying its values. */
public final class BinaryField {
  private final ColumnReader reader;
  private final int structLevel;
  private final int valueLevel;
  private boolean started;
  private ByteBuffer value = ByteBuffer.allocate(0);

  public BinaryField(MessageType file, ColumnDescriptor column, PageReadStore rowGroup) {
    reader = RowPicker.entries(column, rowGroup.getPageReader(column));
    structLevel = file.getMaxDefinitionLevel(column.getPath()[0]);
    valueLevel = column.getMaxDefinitionLevel();
  }

  /** Moves to the next row, and returns false if its struct is NULL. A NULL field has no bytes. */
  public boolean next() {
    if (started) {
      reader.consume();
    }
    started = true;
    int level = reader.getCurrentDefinitionLevel();
    value = level == valueLevel ? reader.getBinary().toByteBuffer() : ByteBuffer.allocate(0);
    return level >= structLevel;
  }

  public byte[] array() {
    return value.array();
  }

  public int start() {
    return value.arrayOffset() + value.position();
  }

  public int length() {
    return value.remaining();
  }
}
