package io.tensorberg.spark.scan.parquet;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.iceberg.shaded.org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.iceberg.shaded.org.apache.parquet.bytes.BytesInput;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.Dictionary;
import org.apache.iceberg.shaded.org.apache.parquet.column.Encoding;
import org.apache.iceberg.shaded.org.apache.parquet.column.ValuesType;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPageV1;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPageV2;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DictionaryPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.values.ValuesReader;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Reads a binary field of a top-level struct, row by row, and without copying plain values. */
public final class BinaryField {
  private final ColumnDescriptor column;
  private final PageReader pages;
  private final @Nullable Dictionary dictionary;
  private final int structLevel;

  private byte[] levels = new byte[0];
  private int size;
  private int entry;

  /** A page's values, and their reader unless they are plainly encoded. */
  private ByteBuffer plain = ByteBuffer.allocate(0);

  private @Nullable ValuesReader encoded;

  private byte[] array = new byte[0];
  private int start;
  private int length;

  public BinaryField(MessageType file, ColumnDescriptor column, PageReadStore rowGroup)
      throws IOException {
    this.column = column;
    pages = rowGroup.getPageReader(column);
    DictionaryPage page = pages.readDictionaryPage();
    dictionary = page == null ? null : page.getEncoding().initDictionary(column, page);
    structLevel = file.getMaxDefinitionLevel(column.getPath()[0]);
  }

  /** Moves to the next row, and returns false if its struct is NULL. A NULL field has no bytes. */
  public boolean next() throws IOException {
    while (entry == size) {
      nextPage();
    }
    int level = levels[entry++];
    if (level < column.getMaxDefinitionLevel()) {
      length = 0;
    } else if (encoded == null) {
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
    DataPage page = pages.readPage();
    if (page == null) {
      throw new EOFException("Column " + column + " has fewer rows than its row group");
    }
    size = page.getValueCount();
    entry = 0;
    levels = levels.length < size ? new byte[size] : levels;
    Encoding encoding;
    if (page instanceof DataPageV1 first) {
      plain = onHeap(first.getBytes());
      decodeLevels(plain, plain.getInt());
      encoding = first.getValueEncoding();
    } else {
      DataPageV2 second = (DataPageV2) page;
      ByteBuffer stored = onHeap(second.getDefinitionLevels());
      decodeLevels(stored, stored.remaining());
      plain = onHeap(second.getData());
      encoding = second.getDataEncoding();
    }
    array = plain.array();
    encoded =
        encoding == Encoding.PLAIN
            ? null
            : encoding.usesDictionary()
                ? encoding.getDictionaryBasedValuesReader(column, ValuesType.VALUES, dictionary)
                : encoding.getValuesReader(column, ValuesType.VALUES);
    if (encoded != null) {
      encoded.initFromPage(size, ByteBufferInputStream.wrap(plain.slice()));
    }
  }

  private static ByteBuffer onHeap(BytesInput bytes) throws IOException {
    return bytes
        .toInputStream()
        .slice(Math.toIntExact(bytes.size()))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Takes some bytes of definition levels from a buffer. The field is optional, so it has those.
   */
  private void decodeLevels(ByteBuffer from, int bytes) {
    byte[] padded = new byte[bytes + RunDecoder.PADDING];
    from.get(padded, 0, bytes);
    int width = Integer.SIZE - Integer.numberOfLeadingZeros(column.getMaxDefinitionLevel());
    new RunDecoder(padded, 0, width).levels(levels, size);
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
