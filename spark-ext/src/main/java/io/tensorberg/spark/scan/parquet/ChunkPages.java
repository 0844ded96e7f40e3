package io.tensorberg.spark.scan.parquet;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.iceberg.shaded.org.apache.parquet.bytes.BytesInput;
import org.apache.iceberg.shaded.org.apache.parquet.column.Encoding;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPageV1;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DataPageV2;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.DictionaryPage;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.format.DataPageHeader;
import org.apache.iceberg.shaded.org.apache.parquet.format.DataPageHeaderV2;
import org.apache.iceberg.shaded.org.apache.parquet.format.DictionaryPageHeader;
import org.apache.iceberg.shaded.org.apache.parquet.format.PageHeader;
import org.apache.iceberg.shaded.org.apache.parquet.format.PageType;
import org.apache.iceberg.shaded.org.apache.parquet.format.Util;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/** Some pages of a column chunk that are in memory. Each is decompressed as it is asked for. */
final class ChunkPages implements PageReader {
  private final CompressionCodecName codec;
  private final Decompressor decompressor;
  private final Deque<Stored> pages = new ArrayDeque<>();
  private @Nullable Stored dictionary;
  private long values;

  private record Stored(PageHeader header, RangeReader.Part part, int start) {}

  /** Each part is a run of whole pages. */
  ChunkPages(List<RangeReader.Part> parts, CompressionCodecName codec, Decompressor decompressor)
      throws IOException {
    this.codec = codec;
    this.decompressor = decompressor;
    for (RangeReader.Part part : parts) {
      for (ByteArrayInputStream in = part.stream(); in.available() > 0; ) {
        PageHeader header = Util.readPageHeader(in);
        Stored page = new Stored(header, part, part.start + part.length - in.available());
        in.skipNBytes(header.getCompressed_page_size());
        if (header.getType() == PageType.DICTIONARY_PAGE) {
          dictionary = page;
        } else if (header.getType() == PageType.DATA_PAGE) {
          values += header.getData_page_header().getNum_values();
          pages.add(page);
        } else if (header.getType() == PageType.DATA_PAGE_V2) {
          values += header.getData_page_header_v2().getNum_values();
          pages.add(page);
        }
      }
    }
  }

  @Override
  public long getTotalValueCount() {
    return values;
  }

  @Override
  public @Nullable DictionaryPage readDictionaryPage() {
    if (dictionary == null) {
      return null;
    }
    DictionaryPageHeader header = dictionary.header().getDictionary_page_header();
    return new DictionaryPage(
        body(dictionary, 0, codec), header.getNum_values(), encoding(header.getEncoding()));
  }

  @Override
  public @Nullable DataPage readPage() {
    Stored page = pages.poll();
    if (page == null) {
      return null;
    }
    if (page.header().getType() == PageType.DATA_PAGE) {
      DataPageHeader header = page.header().getData_page_header();
      return new DataPageV1(
          body(page, 0, codec),
          header.getNum_values(),
          page.header().getUncompressed_page_size(),
          null,
          encoding(header.getRepetition_level_encoding()),
          encoding(header.getDefinition_level_encoding()),
          encoding(header.getEncoding()));
    }
    DataPageHeaderV2 header = page.header().getData_page_header_v2();
    int repetitions = header.getRepetition_levels_byte_length();
    int definitions = header.getDefinition_levels_byte_length();
    return DataPageV2.uncompressed(
        header.getNum_rows(),
        header.getNum_nulls(),
        header.getNum_values(),
        BytesInput.from(page.part().data, page.start(), repetitions),
        BytesInput.from(page.part().data, page.start() + repetitions, definitions),
        encoding(header.getEncoding()),
        body(
            page,
            repetitions + definitions,
            header.isIs_compressed() ? codec : CompressionCodecName.UNCOMPRESSED),
        null);
  }

  /** A page's bytes, after some that are not compressed. */
  private BytesInput body(Stored page, int skipped, CompressionCodecName compression) {
    try {
      return decompressor.apply(
          compression,
          page.part().data,
          page.start() + skipped,
          page.header().getCompressed_page_size() - skipped,
          page.header().getUncompressed_page_size() - skipped);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Encoding encoding(Enum<?> stored) {
    return Encoding.valueOf(stored.name());
  }
}
