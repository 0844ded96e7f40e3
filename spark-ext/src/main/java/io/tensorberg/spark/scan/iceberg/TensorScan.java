package io.tensorberg.spark.scan.iceberg;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.FileScanTask;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.types.StructType;

/**
 * An Iceberg scan with our layout of partitions and our reader for lists. Its snapshot, filters,
 * projection and deletes remain Iceberg's.
 */
record TensorScan(Scan scan, Layout layout, boolean fastReader)
    implements Batch, SupportsRuntimeV2Filtering, SupportsReportStatistics {
  @Override
  public InputPartition[] planInputPartitions() {
    InputPartition[] original = scan.toBatch().planInputPartitions();
    if (original.length == 0 || layout instanceof Layout.Unsupported) {
      return original;
    }
    IcebergInternals iceberg = IcebergInternals.get();
    List<InputPartition> partitions = new ArrayList<>();
    if (layout instanceof Layout.Pieces pieces) {
      UUID id = UUID.randomUUID();
      pieces
          .cut(scan)
          .forEach(
              (task, piece) ->
                  partitions.add(
                      new PiecePartition(
                          id,
                          iceberg.withTasks(original[0], List.of(task)),
                          piece,
                          pieces.sketches())));
    } else if (layout instanceof Layout.Pruned pruned) {
      java.util.function.Predicate<FileScanTask> filter = pruned.filter(scan);
      for (InputPartition partition : original) {
        List<FileScanTask> kept = iceberg.tasks(partition).stream().filter(filter).toList();
        if (!kept.isEmpty()) {
          partitions.add(iceberg.withTasks(partition, kept));
        }
      }
    } else {
      return original;
    }
    return partitions.toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new BulkReaderFactory(scan.toBatch().createReaderFactory(), fastReader);
  }

  @Override
  public String description() {
    if (layout instanceof Layout.Unsupported) {
      return "TensorSearch(no file skipped: this version of Iceberg is not supported) "
          + scan.description();
    }
    if (layout instanceof Layout.Near near && !IcebergInternals.get().tasks(scan).isEmpty()) {
      List<FileScanTask> files = IcebergInternals.get().tasks(scan);
      long kept = files.stream().filter(near.filter(scan)).count();
      return "TensorSearch(metric=%s, threshold=%s, recall=%s, files=%s/%s) %s"
          .formatted(
              near.metric(), near.radius(), near.recall(), kept, files.size(), scan.description());
    }
    return scan.description();
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public StructType readSchema() {
    return scan.readSchema();
  }

  @Override
  public NamedReference[] filterAttributes() {
    return scan instanceof SupportsRuntimeV2Filtering filtered
        ? filtered.filterAttributes()
        : new NamedReference[0];
  }

  @Override
  public void filter(Predicate[] predicates) {
    ((SupportsRuntimeV2Filtering) scan).filter(predicates);
  }

  @Override
  public Statistics estimateStatistics() {
    return ((SupportsReportStatistics) scan).estimateStatistics();
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return scan.supportedCustomMetrics();
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return scan.reportDriverMetrics();
  }
}
