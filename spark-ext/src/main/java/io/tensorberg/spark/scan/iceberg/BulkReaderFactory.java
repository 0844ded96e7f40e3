package io.tensorberg.spark.scan.iceberg;

import java.util.List;
import org.apache.iceberg.FileScanTask;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Reads a partition with {@link BulkReader} if it supports the files, and otherwise with Iceberg's
 * reader.
 */
record BulkReaderFactory(PartitionReaderFactory iceberg, boolean fast)
    implements PartitionReaderFactory {
  @Override
  public PartitionReader<InternalRow> createReader(InputPartition wrapped) {
    PartitionReader<InternalRow> late =
        wrapped instanceof PiecePartition piece ? piece.lateReader() : null;
    if (late != null) {
      return late;
    }
    InputPartition partition = PiecePartition.unwrap(wrapped);
    if (fast && IcebergInternals.available()) {
      TableRead read = IcebergInternals.get().read(partition);
      List<FileScanTask> tasks = IcebergInternals.get().tasks(partition);
      if (BulkReader.canRead(read, tasks)) {
        return new BulkReader(
            read,
            tasks,
            rest -> iceberg.createReader(IcebergInternals.get().withTasks(partition, rest)));
      }
    }
    return iceberg.createReader(partition);
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    return iceberg.createColumnarReader(PiecePartition.unwrap(partition));
  }

  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return iceberg.supportColumnarReads(PiecePartition.unwrap(partition));
  }
}
