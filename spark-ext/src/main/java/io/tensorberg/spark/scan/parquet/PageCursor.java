package io.tensorberg.spark.scan.parquet;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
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
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.values.ValuesReader;
import org.jspecify.annotations.Nullable;

/**
 * The current page of any column, with its levels decoded and its values still as they are stored.
 */
final class PageCursor {
  private final ColumnDescriptor column;
  private final PageReader pages;
  private final @Nullable Dictionary dictionary;

  /** The number of entries, and the levels of each. */
  int size;

  byte[] repetitions = new byte[0];
  byte[] definitions = new byte[0];

  /** The values that are not NULL. The buffer has an array. */
  ByteBuffer values = ByteBuffer.allocate(0);

  private Encoding encoding = Encoding.PLAIN;

  PageCursor(ColumnDescriptor column, PageReader pages) throws IOException {
    this.column = column;
    this.pages = pages;
    DictionaryPage page = pages.readDictionaryPage();
    dictionary = page == null ? null : page.getEncoding().initDictionary(column, page);
  }

  /** Moves to the next page, if there is one. */
  boolean next() throws IOException {
    DataPage page = pages.readPage();
    if (page == null) {
      return false;
    }
    size = page.getValueCount();
    if (definitions.length < size) {
      repetitions = new byte[size + size / 8];
      definitions = new byte[repetitions.length];
    }
    if (page instanceof DataPageV1 first) {
      values = onHeap(first.getBytes());
      decodeLeading(first.getRlEncoding(), column.getMaxRepetitionLevel(), repetitions);
      decodeLeading(first.getDlEncoding(), column.getMaxDefinitionLevel(), definitions);
      encoding = first.getValueEncoding();
    } else {
      DataPageV2 second = (DataPageV2) page;
      decode(onHeap(second.getRepetitionLevels()), column.getMaxRepetitionLevel(), repetitions);
      decode(onHeap(second.getDefinitionLevels()), column.getMaxDefinitionLevel(), definitions);
      values = onHeap(second.getData());
      encoding = second.getDataEncoding();
    }
    return true;
  }

  private static ByteBuffer onHeap(BytesInput bytes) throws IOException {
    int length = Math.toIntExact(bytes.size());
    ByteBuffer buffer = length == 0 ? ByteBuffer.allocate(0) : bytes.toInputStream().slice(length);
    return buffer.order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Takes some levels from before the values. Levels that can only be zero are not stored. */
  private void decodeLeading(Encoding stored, int max, byte[] levels) throws IOException {
    if (max == 0) {
      return;
    }
    ListPages.checkLevels(column, stored);
    int length = values.getInt();
    decode(values.slice(values.position(), length), max, levels);
    values.position(values.position() + length);
  }

  private void decode(ByteBuffer stored, int max, byte[] levels) {
    if (max > 0) {
      byte[] padded = new byte[stored.remaining() + RunDecoder.PADDING];
      stored.get(padded, 0, stored.remaining());
      new RunDecoder(padded, 0, Integer.SIZE - Integer.numberOfLeadingZeros(max))
          .levels(levels, size);
    }
  }

  boolean isPlain() {
    return encoding == Encoding.PLAIN;
  }

  /** Parquet's own reader of the page's values, whatever their encoding. */
  ValuesReader reader() throws IOException {
    ValuesReader reader =
        encoding.usesDictionary()
            ? encoding.getDictionaryBasedValuesReader(column, ValuesType.VALUES, dictionary)
            : encoding.getValuesReader(column, ValuesType.VALUES);
    reader.initFromPage(size, ByteBufferInputStream.wrap(values.slice()));
    return reader;
  }

  /** The end of the run of equal levels that starts at an entry, up to some limit. */
  static int endOfRun(byte[] levels, int entry, int limit) {
    int differs = Arrays.mismatch(levels, entry, limit - 1, levels, entry + 1, limit);
    return differs < 0 ? limit : entry + differs + 1;
  }
}
