package io.tensorberg.spark.scan.parquet;

import java.io.IOException;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.values.ValuesReader;
import org.jspecify.annotations.Nullable;

/**
 * Copies some rows of a column's pages into a page of their own. The pages of different columns end
 * at different rows, and Iceberg's readers cannot skip, so each column is cut down to the same
 * rows. Levels are skipped and copied in runs, and so are plain numbers.
 */
final class RowPicker {
  private final ColumnDescriptor column;
  private final PageCursor page;
  private final PlainPage picked;

  /** The bytes of each value of a plain page, or 0 if they are not numbers. */
  private final int width;

  /** The rows that have begun before the current entry. */
  private int begun;

  private int entry;

  /** The page's values before the entry, and how many of those the reader has passed. */
  private int value;

  private int read;
  private @Nullable ValuesReader reader;

  /** The rows are ascending, and counted from the start of the first page. */
  static PageReader pick(ColumnDescriptor column, PageReader pages, int[] rows) throws IOException {
    RowPicker picker = new RowPicker(column, pages);
    for (int row : rows) {
      picker.advanceTo(row, false);
      picker.advanceTo(row + 1, true);
    }
    return picker.picked.finish();
  }

  private RowPicker(ColumnDescriptor column, PageReader pages) throws IOException {
    this.column = column;
    page = new PageCursor(column, pages);
    picked = new PlainPage(column);
    width =
        switch (column.getPrimitiveType().getPrimitiveTypeName()) {
          case INT32, FLOAT -> Integer.BYTES;
          case INT64, DOUBLE -> Long.BYTES;
          default -> 0;
        };
  }

  /** Moves to the start of a row, or to the end of the pages, and may copy what it passes. */
  private void advanceTo(int row, boolean copy) throws IOException {
    boolean flat = column.getMaxRepetitionLevel() == 0;
    while (!(flat && begun == row) && hasEntry()) {
      int level = page.repetitions[entry];
      // Each entry at level 0 begins a row.
      int limit = level == 0 ? (int) Math.min(page.size, (long) entry + row - begun) : page.size;
      if (limit == entry) {
        return;
      }
      int end = PageCursor.endOfRun(page.repetitions, entry, limit);
      begun += level == 0 ? end - entry : 0;
      if (copy) {
        picked.repetitions.add(level, end - entry);
      }
      pass(end, copy);
    }
  }

  private boolean hasEntry() throws IOException {
    while (entry == page.size) {
      if (!page.next()) {
        return false;
      }
      entry = 0;
      value = 0;
      read = 0;
      reader = null;
    }
    return true;
  }

  private void pass(int end, boolean copy) throws IOException {
    while (entry < end) {
      int level = page.definitions[entry];
      int count = PageCursor.endOfRun(page.definitions, entry, end) - entry;
      int values = level == column.getMaxDefinitionLevel() ? count : 0;
      if (copy) {
        picked.definitions.add(level, count);
        copyValues(values);
      }
      entry += count;
      value += values;
    }
  }

  private void copyValues(int count) throws IOException {
    if (count == 0) {
      return;
    }
    if (width > 0 && page.isPlain()) {
      picked.add(page.values.slice(page.values.position() + value * width, count * width));
      return;
    }
    reader = reader == null ? page.reader() : reader;
    reader.skip(value - read);
    for (read = value; read < value + count; read++) {
      picked.add(reader);
    }
  }
}
