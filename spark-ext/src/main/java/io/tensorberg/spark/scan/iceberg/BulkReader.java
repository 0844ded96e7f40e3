package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.spark.scan.parquet.BulkRows;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads Parquet files through Iceberg, but decodes their vectors a page at a time. Iceberg's own
 * reader boxes every element of a list, which costs more than all the rest of a join.
 */
final class BulkReader implements PartitionReader<InternalRow> {
  private static final Logger LOG = LoggerFactory.getLogger(BulkReader.class);

  private final TableRead read;
  private final Deque<FileScanTask> tasks;
  private final Function<List<FileScanTask>, PartitionReader<InternalRow>> iceberg;
  private @Nullable PartitionReader<InternalRow> successor;
  private CloseableIterable<BulkRows> file = CloseableIterable.empty();
  private Iterator<BulkRows> rows = Collections.emptyIterator();
  private PositionDeleteIndex deleted = PositionDeleteIndex.empty();
  private InternalRow current = InternalRow.empty();

  /** Equality deletes, deletes shared between files and encryption are left to Iceberg. */
  static boolean canRead(TableRead read, List<FileScanTask> tasks) {
    return read.projection().findField(MetadataColumns.IS_DELETED.fieldId()) == null
        && tasks.stream()
            .allMatch(
                task ->
                    task.file().format() == FileFormat.PARQUET
                        && task.file().keyMetadata() == null
                        && task.deletes().stream().allMatch(BulkReader::canApply));
  }

  private static boolean canApply(DeleteFile deletes) {
    return deletes.content() == FileContent.POSITION_DELETES
        && deletes.keyMetadata() == null
        && ContentFileUtil.isFileScoped(deletes);
  }

  /**
   * The function makes Iceberg's own reader, which takes over if Iceberg's classes have changed.
   */
  BulkReader(
      TableRead read,
      List<FileScanTask> tasks,
      Function<List<FileScanTask>, PartitionReader<InternalRow>> iceberg) {
    this.read = read;
    this.tasks = new ArrayDeque<>(tasks);
    this.iceberg = iceberg;
  }

  @Override
  public boolean next() throws IOException {
    while (successor == null) {
      while (rows.hasNext()) {
        BulkRows row = rows.next();
        if (!deleted.isDeleted(row.position())) {
          current = row.row();
          return true;
        }
      }
      close();
      if (tasks.isEmpty()) {
        return false;
      }
      try {
        open(tasks.element());
        tasks.remove();
      } catch (LinkageError e) {
        LOG.warn("Vectors are read slowly, as this version of Iceberg is not supported", e);
        close();
        successor = iceberg.apply(List.copyOf(tasks));
      }
    }
    return successor.next();
  }

  private void open(FileScanTask task) {
    String location = task.file().location();
    InputFileBlockHolder.set(location, task.start(), task.length());
    deleted = read.deleted(task);
    Map<Integer, ?> constants = read.constants(task);
    Parquet.ReadBuilder builder =
        Parquet.read(read.io().newInputFile(task.file()))
            .project(read.projection())
            .split(task.start(), task.length())
            .filter(task.residual())
            .caseSensitive(read.caseSensitive())
            .reuseContainers()
            .createReaderFunc(
                schema -> new BulkRows(read.projection(), schema, constants).reader(schema));
    String mapping = read.table().properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    if (mapping != null) {
      builder.withNameMapping(NameMappingParser.fromJson(mapping));
    }
    file = builder.build();
    rows = file.iterator();
  }

  @Override
  public InternalRow get() {
    return successor == null ? current : successor.get();
  }

  @Override
  public void close() throws IOException {
    InputFileBlockHolder.unset();
    file.close();
    file = CloseableIterable.empty();
    rows = Collections.emptyIterator();
    if (successor != null) {
      successor.close();
    }
  }
}
