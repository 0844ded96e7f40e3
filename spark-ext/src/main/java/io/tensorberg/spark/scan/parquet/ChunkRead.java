package io.tensorberg.spark.scan.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.format.PageLocation;
import org.apache.iceberg.shaded.org.apache.parquet.format.Util;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.iceberg.shaded.org.apache.parquet.internal.hadoop.metadata.IndexReference;
import org.jspecify.annotations.Nullable;

/** The pages of one column chunk that hold some rows, found by its offset index if it has one. */
final class ChunkRead {
  /** A chunk this small is read whole. */
  private static final int SMALL_CHUNK = 32 << 10;

  private final ColumnDescriptor column;
  private final ColumnChunkMetaData chunk;

  /** The wanted rows, counted from the first of the pages that are read. Null for all. */
  private int @Nullable [] rows;

  private final RangeReader.@Nullable Part index;
  private final List<RangeReader.Part> pages = new ArrayList<>();

  ChunkRead(ColumnDescriptor column, ColumnChunkMetaData chunk, int @Nullable [] rows) {
    this.column = column;
    this.chunk = chunk;
    this.rows = rows;
    IndexReference stored = chunk.getOffsetIndexReference();
    index =
        rows == null || stored == null || chunk.getTotalSize() <= SMALL_CHUNK
            ? null
            : new RangeReader.Part(stored.getOffset(), stored.getLength());
  }

  /** What has to be read first. */
  Stream<RangeReader.Part> index() {
    return Stream.ofNullable(index);
  }

  /** What has to be read once that is there. */
  List<RangeReader.Part> choosePages() {
    if (index == null || rows == null) {
      pages.add(new RangeReader.Part(chunk.getStartingPos(), chunk.getTotalSize()));
      return pages;
    }
    List<PageLocation> all;
    try {
      all = Util.readOffsetIndex(index.stream()).getPage_locations();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (all.get(0).getOffset() > chunk.getStartingPos()) {
      // The dictionary.
      pages.add(
          new RangeReader.Part(
              chunk.getStartingPos(), all.get(0).getOffset() - chunk.getStartingPos()));
    }
    int[] renumbered = new int[rows.length];
    long skipped = 0;
    for (int page = 0, next = 0; next < rows.length; page++) {
      PageLocation own = all.get(page);
      long end = page + 1 < all.size() ? all.get(page + 1).getFirst_row_index() : Long.MAX_VALUE;
      if (rows[next] < end) {
        pages.add(new RangeReader.Part(own.getOffset(), own.getCompressed_page_size()));
      } else {
        skipped += end - own.getFirst_row_index();
      }
      for (; next < rows.length && rows[next] < end; next++) {
        renumbered[next] = (int) (rows[next] - skipped);
      }
    }
    rows = renumbered;
    return pages;
  }

  /** The wanted rows, once their pages have been read. */
  PageReader open(Decompressor decompressor) {
    try {
      PageReader stored = new ChunkPages(pages, chunk.getCodec(), decompressor);
      return rows == null ? stored : RowPicker.pick(column, stored, rows);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
