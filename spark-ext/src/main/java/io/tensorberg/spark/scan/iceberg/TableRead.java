package io.tensorberg.spark.scan.iceberg;

import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Partitioning;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.iceberg.util.PartitionUtil;

/** What the readers of a scan's partitions need. */
record TableRead(Table table, FileIO io, Schema projection, boolean caseSensitive) {
  /** The deleted rows of a task's file, which must have only position deletes. */
  PositionDeleteIndex deleted(FileScanTask task) {
    return task.deletes().isEmpty()
        ? PositionDeleteIndex.empty()
        : new BaseDeleteLoader(io::newInputFile)
            .loadPositionDeletes(task.deletes(), task.file().location());
  }

  /** The values that are the same in all rows of a task's file, by field id. */
  Map<Integer, ?> constants(FileScanTask task) {
    boolean partitionColumn = projection.findField(MetadataColumns.PARTITION_COLUMN_ID) != null;
    return PartitionUtil.constantsMap(
        task,
        partitionColumn ? Partitioning.partitionType(table) : null,
        SparkUtil::internalToSpark);
  }
}
