package io.tensorberg.spark.scan.parquet;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.ColumnPath;
import org.jspecify.annotations.Nullable;

/** A read of some columns of a row group. It looks like a row group of just the wanted rows. */
public final class RowGroupRead {
  private final ParquetFile file;
  private final ParquetFile.RowGroup group;
  private final int @Nullable [] rows;
  private final Map<ColumnPath, ChunkRead> chunks = new HashMap<>();
  private long bytes;
  private @Nullable CompletableFuture<Void> loading;

  /** The rows are ascending positions within the row group, or null for all. */
  public RowGroupRead(
      ParquetFile file,
      ParquetFile.RowGroup group,
      List<ColumnDescriptor> columns,
      int @Nullable [] rows) {
    this.file = file;
    this.group = group;
    this.rows = rows;
    Map<ColumnPath, ColumnDescriptor> wanted = new HashMap<>();
    columns.forEach(column -> wanted.put(ColumnPath.get(column.getPath()), column));
    for (ColumnChunkMetaData chunk : group.block().getColumns()) {
      ColumnDescriptor column = wanted.get(chunk.getPath());
      if (column != null) {
        ChunkRead read = new ChunkRead(column, chunk, rows);
        chunks.put(chunk.getPath(), read);
        bytes +=
            rows == null || read.index().findAny().isEmpty()
                ? chunk.getTotalSize()
                : likelyBytes(chunk, rows.length);
      }
    }
  }

  /** The length of an offset index tells about how many pages there are. */
  private static long likelyBytes(ColumnChunkMetaData chunk, int rows) {
    long pages = Math.max(1, chunk.getOffsetIndexReference().getLength() / 20);
    return Math.min(
        chunk.getTotalSize(), rows * (chunk.getTotalSize() / pages + RangeReader.MAX_GAP));
  }

  /** About the memory that it takes from its start. */
  long bytes() {
    return bytes;
  }

  void start() {
    loading =
        file.reader
            .read(chunks.values().stream().flatMap(ChunkRead::index).toList())
            .thenCompose(
                unused ->
                    file.reader.read(
                        chunks.values().stream()
                            .flatMap(chunk -> chunk.choosePages().stream())
                            .toList()));
  }

  /** Waits for the pages. If only some rows were asked for, their positions are not told. */
  public PageReadStore pages(Decompressor decompressor) {
    RangeReader.await(Objects.requireNonNull(loading, "The read was not started"));
    return new PageReadStore() {
      @Override
      public PageReader getPageReader(ColumnDescriptor column) {
        return Objects.requireNonNull(
                chunks.get(ColumnPath.get(column.getPath())), column::toString)
            .open(decompressor);
      }

      @Override
      public long getRowCount() {
        return rows == null ? group.block().getRowCount() : rows.length;
      }

      @Override
      public Optional<Long> getRowIndexOffset() {
        return Optional.of(group.firstRow());
      }
    };
  }
}
