package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.spark.scan.parquet.BulkRows;
import io.tensorberg.spark.scan.parquet.Decompressor;
import io.tensorberg.spark.scan.parquet.ParquetFile;
import io.tensorberg.spark.scan.parquet.ReadAhead;
import io.tensorberg.spark.scan.parquet.RowGroupRead;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.types.Types;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.jspecify.annotations.Nullable;

/** Reads the rows that a {@link SketchReader} has led to, from just the pages that hold them. */
final class LateReader implements PartitionReader<InternalRow> {
  /** The columns that Iceberg works out by counting a row group's rows. */
  private static final List<Types.NestedField> BY_POSITION =
      List.of(MetadataColumns.ROW_POSITION, MetadataColumns.ROW_ID);

  private static final int VALUE_FIELDS = 4;

  private final TableRead read;
  private final List<PiecePartition.Rows> selected;
  private final OpenFiles files;
  private final Iterator<Group> groups;
  private final Decompressor decompressor = new Decompressor();
  private final boolean readsAllRows;

  /** The fields that are given as NULL, and not read. */
  private final Set<Integer> skipped;

  private @Nullable Group group;
  private @Nullable BulkRows rows;
  private int next;
  private InternalRow current = InternalRow.empty();

  @SuppressWarnings("ArrayRecordComponent")
  private record Group(
      FileScanTask task, ParquetFile file, long firstRow, int[] rows, RowGroupRead read) {}

  LateReader(TableRead read, SketchedColumn column, List<PiecePartition.Rows> selected) {
    this.read = read;
    this.selected = selected;
    files =
        new OpenFiles(
            selected.get(0).piece().scan(),
            read,
            selected.stream().map(own -> own.piece().task()).toList());
    groups = new ReadAhead<>(OpenFiles.lazily(selected.size(), this::groups), Group::read);
    readsAllRows =
        BY_POSITION.stream()
            .anyMatch(field -> read.projection().findField(field.fieldId()) != null);
    skipped =
        read.projection().asStruct().field(column.name()).type().asStructType().fields().stream()
            .skip(VALUE_FIELDS)
            .filter(field -> column.valuesOnly())
            .map(Types.NestedField::fieldId)
            .collect(Collectors.toSet());
  }

  private List<Group> groups(int index) {
    FileScanTask task = selected.get(index).piece().task();
    int[] positions = selected.get(index).positions().toArray();
    ParquetFile file = files.of(task);
    List<ColumnDescriptor> columns = OpenFiles.columns(file.schema(), read.projection(), skipped);
    List<Group> found = new ArrayList<>();
    for (ParquetFile.RowGroup rowGroup : file.rowGroups(task.start(), task.length())) {
      int first = (int) rowGroup.firstRow();
      int[] own =
          Arrays.stream(positions)
              .map(position -> position - first)
              .filter(row -> row >= 0 && row < rowGroup.block().getRowCount())
              .toArray();
      if (own.length > 0) {
        found.add(
            new Group(
                task,
                file,
                first,
                own,
                new RowGroupRead(file, rowGroup, columns, readsAllRows ? null : own)));
      }
    }
    return found;
  }

  @Override
  public boolean next() {
    if (group == null || rows == null || next == group.rows().length) {
      if (!groups.hasNext()) {
        close();
        return false;
      }
      Group following = groups.next();
      FileScanTask task = following.task();
      if (group == null || rows == null || !group.file().equals(following.file())) {
        Map<Integer, @Nullable Object> constants = new HashMap<>(read.constants(task));
        skipped.forEach(field -> constants.put(field, null));
        rows = new BulkRows(read.projection(), following.file().schema(), constants);
      }
      InputFileBlockHolder.set(task.file().location(), task.start(), task.length());
      rows.start(following.read().pages(decompressor));
      group = following;
      next = 0;
    }
    long position = group.firstRow() + group.rows()[next++];
    do {
      current = rows.next();
    } while (readsAllRows && rows.position() < position);
    return true;
  }

  @Override
  public InternalRow get() {
    return current;
  }

  @Override
  public void close() {
    InputFileBlockHolder.unset();
    decompressor.close();
    // Spark may hold a reader until its task ends.
    group = null;
    rows = null;
  }
}
