package io.tensorberg.spark.scan.parquet;

import io.tensorberg.spark.catalyst.Settings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import org.apache.iceberg.shaded.org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.iceberg.shaded.org.apache.parquet.bytes.BytesInput;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.Encoding;
import org.apache.iceberg.shaded.org.apache.parquet.column.ValuesType;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPageV1;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPageV2;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DictionaryPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.values.ValuesReader;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** The current page of a column of 32-bit list elements, decoded into plain arrays. */
final class ListPages {
  private static final int CHUNK = 4096;

  private final ColumnDescriptor column;
  private final byte[] present = new byte[CHUNK];
  private final byte[] continuing = new byte[CHUNK];
  private byte[] bytes = new byte[0];
  private int[] dictionary = new int[0];
  private @Nullable PageReader pages;

  int size;
  byte[] repetitions = new byte[0];
  byte[] definitions = new byte[0];

  /** The bits of the elements that are not NULL. */
  int[] values = new int[0];

  ListPages(ColumnDescriptor column) {
    this.column = column;
    Arrays.fill(present, (byte) column.getMaxDefinitionLevel());
    Arrays.fill(continuing, (byte) 1);
  }

  void start(PageReader chunk) throws IOException {
    pages = chunk;
    size = 0;
    DictionaryPage page = chunk.readDictionaryPage();
    if (page != null) {
      dictionary = new int[page.getDictionarySize()];
      load(page.getBytes());
      buffer(0).asIntBuffer().get(dictionary);
    }
  }

  /** Moves to the next page, if there is one. */
  boolean next() throws IOException {
    DataPage page = Objects.requireNonNull(pages).readPage();
    size = page == null ? 0 : page.getValueCount();
    if (page == null) {
      return false;
    }
    if (values.length < size) {
      repetitions = new byte[size + size / 8];
      definitions = new byte[repetitions.length];
      values = new int[repetitions.length];
    }
    if (page instanceof DataPageV1 first) {
      checkLevels(column, first.getRlEncoding());
      checkLevels(column, first.getDlEncoding());
      int length = load(first.getBytes());
      int definitionsAt = Integer.BYTES + buffer(0).getInt();
      new RunDecoder(bytes, Integer.BYTES, 1).levels(repetitions, size);
      decodeDefinitions(definitionsAt + Integer.BYTES);
      int valuesAt = definitionsAt + Integer.BYTES + buffer(definitionsAt).getInt();
      decodeValues(first.getValueEncoding(), valuesAt, length);
    } else {
      DataPageV2 second = (DataPageV2) page;
      load(second.getRepetitionLevels());
      new RunDecoder(bytes, 0, 1).levels(repetitions, size);
      load(second.getDefinitionLevels());
      decodeDefinitions(0);
      decodeValues(second.getDataEncoding(), 0, load(second.getData()));
    }
    return true;
  }

  static void checkLevels(ColumnDescriptor column, Encoding encoding) throws IOException {
    if (encoding != Encoding.RLE) {
      throw new IOException(
          "The levels of column %s have an unsupported encoding. Set %s=false"
              .formatted(String.join(".", column.getPath()), Settings.FAST_READER.key()));
    }
  }

  private int load(BytesInput input) throws IOException {
    int length = Math.toIntExact(input.size());
    if (bytes.length < length + RunDecoder.PADDING) {
      bytes = new byte[length + length / 8 + RunDecoder.PADDING];
    }
    input.writeAllTo(
        new OutputStream() {
          private int at;

          @Override
          public void write(int value) {
            bytes[at++] = (byte) value;
          }

          @Override
          public void write(byte[] source, int offset, int count) {
            System.arraycopy(source, offset, bytes, at, count);
            at += count;
          }
        });
    return length;
  }

  private ByteBuffer buffer(int start) {
    return ByteBuffer.wrap(bytes).position(start).order(ByteOrder.LITTLE_ENDIAN);
  }

  private void decodeDefinitions(int start) {
    int width = Integer.SIZE - Integer.numberOfLeadingZeros(column.getMaxDefinitionLevel());
    new RunDecoder(bytes, start, width).levels(definitions, size);
  }

  private void decodeValues(Encoding encoding, int start, int end) throws IOException {
    int count = size;
    for (int i = nextGap(0, size); i < size; i = nextGap(i + 1, size)) {
      count--;
    }
    if (count == 0) {
      return;
    }
    if (encoding == Encoding.PLAIN) {
      buffer(start).limit(end).asIntBuffer().get(values, 0, count);
    } else if (encoding.usesDictionary()) {
      new RunDecoder(bytes, start + 1, bytes[start]).lookUp(dictionary, values, count);
    } else {
      ValuesReader reader = encoding.getValuesReader(column, ValuesType.VALUES);
      reader.initFromPage(size, ByteBufferInputStream.wrap(buffer(start).limit(end).slice()));
      boolean floats = column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.FLOAT;
      for (int i = 0; i < count; i++) {
        values[i] = floats ? Float.floatToRawIntBits(reader.readFloat()) : reader.readInteger();
      }
    }
  }

  /** The first entry in a range that holds no value, or the end of the range. */
  int nextGap(int from, int to) {
    return mismatch(definitions, from, to, present);
  }

  /** The first entry at or after {@code from} that starts a row, or the end of the page. */
  int nextRow(int from) {
    return mismatch(repetitions, from, size, continuing);
  }

  private static int mismatch(byte[] levels, int from, int to, byte[] usual) {
    for (int at = from; at < to; at += CHUNK) {
      int length = Math.min(CHUNK, to - at);
      int offset = Arrays.mismatch(levels, at, at + length, usual, 0, length);
      if (offset >= 0) {
        return at + offset;
      }
    }
    return to;
  }
}
