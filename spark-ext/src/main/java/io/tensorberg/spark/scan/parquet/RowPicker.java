package io.tensorberg.spark.scan.parquet;

import java.io.IOException;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnReader;
import org.apache.iceberg.shaded.org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReader;
import org.apache.iceberg.shaded.org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Copies some rows of a column's pages into a page of their own. The pages of different columns end
 * at different rows, and Iceberg's readers cannot skip, so each column is cut down to the same
 * rows.
 */
final class RowPicker {
  private RowPicker() {}

  /** The rows are ascending, and counted from the start of the first page. */
  static PageReader pick(ColumnDescriptor column, PageReader pages, int[] rows) throws IOException {
    PlainPage picked = new PlainPage(column);
    PrimitiveTypeName type = column.getPrimitiveType().getPrimitiveTypeName();
    if (column.getMaxRepetitionLevel() == 1
        && (type == PrimitiveTypeName.FLOAT || type == PrimitiveTypeName.INT32)) {
      pickLists(column, pages, rows, picked);
    } else {
      pickAny(column, pages, rows, picked);
    }
    return picked.finish();
  }

  private static void pickAny(
      ColumnDescriptor column, PageReader pages, int[] rows, PlainPage picked) {
    ColumnReader reader = new ColumnReaderImpl(column, pages, new PrimitiveConverter() {}, null);
    int row = -1;
    int next = 0;
    for (long left = pages.getTotalValueCount(); left > 0; left--, reader.consume()) {
      if (reader.getCurrentRepetitionLevel() == 0 && row++ == rows[next] && ++next == rows.length) {
        return;
      }
      boolean present = reader.getCurrentDefinitionLevel() == column.getMaxDefinitionLevel();
      if (row == rows[next]) {
        picked.repetitions.add(reader.getCurrentRepetitionLevel(), 1);
        picked.definitions.add(reader.getCurrentDefinitionLevel(), 1);
        if (present) {
          picked.add(reader);
        }
      } else if (present) {
        reader.skip();
      }
    }
  }

  /** The same for lists of 32-bit numbers, whose elements are skipped and copied in runs. */
  private static void pickLists(
      ColumnDescriptor column, PageReader pages, int[] rows, PlainPage picked) throws IOException {
    ListPages page = new ListPages(column);
    page.start(pages);
    int row = -1;
    int next = 0;
    while (page.next()) {
      for (int entry = 0, value = 0; entry < page.size; ) {
        int starts = page.repetitions[entry] == 0 ? 1 : 0;
        if (starts == 1 && row++ == rows[next] && ++next == rows.length) {
          return;
        }
        boolean wanted = row == rows[next];
        int end = page.nextRow(entry + 1);
        if (wanted) {
          picked.repetitions.add(0, starts);
          picked.repetitions.add(1, end - entry - starts);
        }
        while (entry < end) {
          int run = page.nextGap(entry, end) - entry;
          int entries = Math.max(1, run);
          if (wanted) {
            picked.definitions.add(page.definitions[entry], entries);
            picked.add(page.values, value, run);
          }
          value += run;
          entry += entries;
        }
      }
    }
  }
}
