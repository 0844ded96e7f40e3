package io.tensorberg.spark.scan.parquet;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.column.values.ValuesReader;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Reads a binary field of a top-level struct, row by row, and without copying plain values. */
public final class BinaryField {
  private final ColumnDescriptor column;
  private final PageCursor page;
  private final int structLevel;
  private @Nullable ValuesReader encoded;
  private int entry;

  private byte[] array = new byte[0];
  private int start;
  private int length;

  public BinaryField(MessageType file, ColumnDescriptor column, PageReadStore rowGroup)
      throws IOException {
    this.column = column;
    page = new PageCursor(column, rowGroup.getPageReader(column));
    structLevel = file.getMaxDefinitionLevel(column.getPath()[0]);
  }

  /** Moves to the next row, and returns false if its struct is NULL. A NULL field has no bytes. */
  public boolean next() throws IOException {
    while (entry == page.size) {
      nextPage();
    }
    int level = page.definitions[entry++];
    if (level < column.getMaxDefinitionLevel()) {
      length = 0;
    } else if (encoded == null) {
      ByteBuffer plain = page.values;
      length = plain.getInt();
      start = plain.arrayOffset() + plain.position();
      plain.position(plain.position() + length);
    } else {
      array = encoded.readBytes().getBytesUnsafe();
      start = 0;
      length = array.length;
    }
    return level >= structLevel;
  }

  private void nextPage() throws IOException {
    if (!page.next()) {
      throw new EOFException("Column " + column + " has fewer rows than its row group");
    }
    entry = 0;
    array = page.values.array();
    encoded = page.isPlain() ? null : page.reader();
  }

  public byte[] array() {
    return array;
  }

  public int start() {
    return start;
  }

  public int length() {
    return length;
  }
}
