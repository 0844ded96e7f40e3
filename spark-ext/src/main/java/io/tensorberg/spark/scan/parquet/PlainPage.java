package io.tensorberg.spark.scan.parquet;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.iceberg.shaded.org.apache.parquet.bytes.BytesInput;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.Encoding;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPageV1;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DictionaryPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.values.ValuesReader;
import org.jspecify.annotations.Nullable;

/** Builds a column chunk of one page, with runs of levels and plainly encoded values. */
final class PlainPage {
  final Levels repetitions = new Levels();
  final Levels definitions = new Levels();
  private final ColumnDescriptor column;
  private ByteBuffer values = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN);
  private long booleans;

  /** Levels in the repeated runs of Parquet's hybrid encoding. */
  static final class Levels {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private int level;
    private int run;
    private int total;

    void add(int value, int count) {
      if (value != level && count > 0) {
        endRun();
        level = value;
      }
      run += count;
      total += count;
    }

    private void endRun() {
      for (long header = 2L * run; header > 0; header >>>= 7) {
        bytes.write((byte) (header > 0x7F ? header | 0x80 : header));
      }
      if (run > 0) {
        bytes.write((byte) level);
      }
      run = 0;
    }

    /** Levels that can only be zero are not stored. */
    private BytesInput finish(int max) {
      endRun();
      return max == 0
          ? BytesInput.empty()
          : BytesInput.concat(
              BytesInput.fromInt(bytes.size()), BytesInput.from(bytes.toByteArray()));
    }
  }

  PlainPage(ColumnDescriptor column) {
    this.column = column;
  }

  /** Adds a reader's next value. */
  void add(ValuesReader reader) {
    switch (column.getPrimitiveType().getPrimitiveTypeName()) {
      case INT32 -> room(Integer.BYTES).putInt(reader.readInteger());
      case INT64 -> room(Long.BYTES).putLong(reader.readLong());
      case FLOAT -> room(Float.BYTES).putFloat(reader.readFloat());
      case DOUBLE -> room(Double.BYTES).putDouble(reader.readDouble());
      case BOOLEAN -> addBit(reader.readBoolean());
      case BINARY -> {
        ByteBuffer bytes = reader.readBytes().toByteBuffer();
        room(Integer.BYTES + bytes.remaining()).putInt(bytes.remaining()).put(bytes);
      }
      case INT96, FIXED_LEN_BYTE_ARRAY -> {
        ByteBuffer bytes = reader.readBytes().toByteBuffer();
        room(bytes.remaining()).put(bytes);
      }
    }
  }

  private void addBit(boolean set) {
    int bit = (int) (booleans++ % Byte.SIZE);
    if (bit == 0) {
      room(1).put((byte) 0);
    }
    values.array()[values.position() - 1] |= (byte) (set ? 1 << bit : 0);
  }

  /** Adds some values that are plainly encoded already. */
  void add(ByteBuffer plain) {
    room(plain.remaining()).put(plain);
  }

  private ByteBuffer room(int bytes) {
    if (values.remaining() < bytes) {
      int capacity = Math.addExact(values.position() + values.position() / 2, bytes);
      values = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(values.flip());
    }
    return values;
  }

  PageReader finish() {
    BytesInput bytes =
        BytesInput.concat(
            repetitions.finish(column.getMaxRepetitionLevel()),
            definitions.finish(column.getMaxDefinitionLevel()),
            BytesInput.from(values.array(), 0, values.position()));
    int count = definitions.total;
    Deque<DataPage> page = new ArrayDeque<>();
    page.add(
        new DataPageV1(
            bytes,
            count,
            Math.toIntExact(bytes.size()),
            null,
            Encoding.RLE,
            Encoding.RLE,
            Encoding.PLAIN));
    return new PageReader() {
      @Override
      public @Nullable DictionaryPage readDictionaryPage() {
        return null;
      }

      @Override
      public long getTotalValueCount() {
        return count;
      }

      @Override
      public @Nullable DataPage readPage() {
        return page.poll();
      }
    };
  }
}
