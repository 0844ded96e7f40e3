package io.tensorberg.spark.scan.parquet;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.AsyncCache;
import org.apache.iceberg.shaded.com.github.benmanes.caffeine.cache.Caffeine;
import org.apache.iceberg.shaded.org.apache.parquet.format.Util;
import org.apache.iceberg.shaded.org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;

/** A Parquet file whose footer has been read. */
public final class ParquetFile {
  /** Most footers lie within this many bytes of the end, and so take one request. */
  private static final int LIKELY_FOOTER = 64 << 10;

  /** The footer's length, and the format's mark. */
  private static final int TRAILER = 8;

  private static final int MARK = 0x31524150;

  private static final AsyncCache<List<Object>, ParquetFile> RECENT =
      Caffeine.newBuilder().maximumSize(64).expireAfterWrite(Duration.ofSeconds(30)).buildAsync();

  final RangeReader reader;
  private final MessageType schema;
  private final List<RowGroup> rowGroups = new ArrayList<>();

  /** A row group, and the position of its first row in the file. */
  public record RowGroup(BlockMetaData block, long firstRow) {}

  private ParquetFile(RangeReader reader, InputStream footer) {
    this.reader = reader;
    ParquetMetadata metadata;
    try {
      metadata = new ParquetMetadataConverter().fromParquetMetadata(Util.readFileMetaData(footer));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the footer of " + reader.location(), e);
    }
    schema = metadata.getFileMetaData().getSchema();
    long firstRow = 0;
    for (BlockMetaData block : metadata.getBlocks()) {
      rowGroups.add(new RowGroup(block, firstRow));
      firstRow += block.getRowCount();
    }
  }

  /**
   * Starts to read the footer of a file of some length. The result waits for it.
   *
   * @param scan identifies the scan of one query, whose passes over a file share its footer
   */
  public static Supplier<ParquetFile> open(UUID scan, InputFile file, long length) {
    CompletableFuture<ParquetFile> opened =
        RECENT.get(List.of(scan, file.location()), (key, executor) -> read(file, length));
    return () -> RangeReader.await(opened);
  }

  private static CompletableFuture<ParquetFile> read(InputFile file, long length) {
    RangeReader reader = new RangeReader(file);
    long tailLength = Math.min(length, LIKELY_FOOTER);
    RangeReader.Part tail = new RangeReader.Part(length - tailLength, tailLength);
    return reader.read(List.of(tail)).thenCompose(unused -> fromTail(reader, tail));
  }

  private static CompletableFuture<ParquetFile> fromTail(
      RangeReader reader, RangeReader.Part tail) {
    ByteBuffer bytes = ByteBuffer.wrap(tail.data).order(ByteOrder.LITTLE_ENDIAN);
    int end = tail.length - TRAILER;
    if (end < 0 || bytes.getInt(end + Integer.BYTES) != MARK) {
      throw new UncheckedIOException(
          new IOException(reader.location() + " does not end as a Parquet file does"));
    }
    int length = bytes.getInt(end);
    if (length <= end) {
      return CompletableFuture.completedFuture(
          new ParquetFile(reader, new ByteArrayInputStream(tail.data, end - length, length)));
    }
    RangeReader.Part footer = new RangeReader.Part(tail.offset + end - length, length);
    return reader
        .read(List.of(footer))
        .thenApply(unused -> new ParquetFile(reader, footer.stream()));
  }

  public MessageType schema() {
    return schema;
  }

  /** The row groups of a split, which as in Parquet's own reader are those whose middles it has. */
  public List<RowGroup> rowGroups(long start, long length) {
    return rowGroups.stream()
        .filter(
            group -> {
              long middle = group.block().getStartingPos() + group.block().getCompressedSize() / 2;
              return group.block().getRowCount() > 0 && middle >= start && middle < start + length;
            })
        .toList();
  }
}
