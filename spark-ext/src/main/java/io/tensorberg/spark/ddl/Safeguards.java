package io.tensorberg.spark.ddl;

import io.tensorberg.spark.catalyst.Refusals;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.type.TensorColumn;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.AlterTableCommand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Refuses statements that Iceberg would run, and that would quietly harm a vector table. */
final class Safeguards {
  private Safeguards() {}

  static void check(LogicalPlan plan) {
    if (plan instanceof AlterTableCommand alter
        && alter.table() instanceof ResolvedTable resolved
        && resolved.table() instanceof SparkTable table) {
      for (TableChange change : Scala.<TableChange>list(alter.changes())) {
        if (change instanceof TableChange.ColumnChange column && column.fieldNames().length > 1) {
          keepWhole(table, column.fieldNames());
        }
      }
    }
    if (plan instanceof OverwritePartitionsDynamic overwrite
        && overwrite.table() instanceof DataSourceV2Relation relation
        && relation.table() instanceof SparkTable table
        && table.snapshotId() != null) {
      for (Column column : table.columns()) {
        TensorColumn.of(column.dataType())
            .filter(tensor -> PartitionFields.hasBucket(table.table(), column.name()))
            .ifPresent(tensor -> requireOneCount(table, column.name(), tensor.buckets()));
      }
    }
  }

  /** With other fields or docs the struct would lose its metric, and its keys their upkeep. */
  private static void keepWhole(SparkTable table, String[] path) {
    for (Column column : table.columns()) {
      if (Trees.sameName(column.name(), path[0])
          && TensorColumn.of(column.dataType()).isPresent()) {
        throw Refusals.refuse(
            "Cannot change %s, as the fields of the tensor column %s are fixed"
                .formatted(String.join(".", path), column.name()));
      }
    }
  }

  /** To Iceberg, bucket 2 of 3 and bucket 2 of 8 are one partition, though their rows differ. */
  private static void requireOneCount(SparkTable target, String column, int count) {
    Table table = target.table();
    int field = table.schema().findField(column + ".num_buckets").fieldId();
    try (CloseableIterable<FileScanTask> tasks =
        table.newScan().useSnapshot(target.snapshotId()).includeColumnStats().planFiles()) {
      for (FileScanTask task : tasks) {
        if (task.file().specId() == table.spec().specId()
            && bounds(task.file(), field).anyMatch(bound -> bound != count)) {
          throw Refusals.refuse(
              ("Cannot overwrite partitions of %s dynamically, as some rows have an earlier bucket count than bucket(%s, %s). "
                      + "Run check --repair first, or overwrite by a condition")
                  .formatted(table.name(), count, column));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Stream<Integer> bounds(DataFile file, int field) {
    return Stream.of(file.lowerBounds(), file.upperBounds())
        .filter(Objects::nonNull)
        .filter(bounds -> bounds.containsKey(field))
        .map(bounds -> Conversions.fromByteBuffer(Types.IntegerType.get(), bounds.get(field)));
  }
}
