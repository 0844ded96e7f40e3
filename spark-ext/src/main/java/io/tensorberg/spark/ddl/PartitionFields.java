package io.tensorberg.spark.ddl;

import io.tensorberg.spark.type.TensorColumn;
import java.util.Optional;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.connector.expressions.Transform;

/**
 * A tensor's bucket as a field of Iceberg's partition spec.
 *
 * <p>Iceberg would name the field after its source, {@code emb.bucket}. It keeps every old spec,
 * and would then never let another tensor column be called {@code emb}. So the field is named here.
 */
final class PartitionFields {
  private PartitionFields() {}

  static String bucketOf(String column) {
    return column + "." + TensorColumn.BUCKET;
  }

  static boolean hasBucket(Table table, String column) {
    return find(table, column).isPresent();
  }

  static void rename(Table table, String column, String name) {
    find(table, column)
        .filter(field -> !field.name().equals(name))
        .ifPresent(field -> table.updateSpec().renameField(field.name(), name).commit());
  }

  private static Optional<PartitionField> find(Table table, String column) {
    int id = table.schema().findField(bucketOf(column)).fieldId();
    return table.spec().getFieldsBySourceId(id).stream()
        .filter(f -> f.transform().isIdentity())
        .findFirst();
  }

  /** {@code emb_bucket}, with the source's id after it if a column or another field has that. */
  static String nameFor(Table table, String column) {
    int id = table.schema().findField(bucketOf(column)).fieldId();
    String name = column + "_" + TensorColumn.BUCKET;
    boolean taken =
        table.schema().caseInsensitiveFindField(name) != null
            || table.specs().values().stream()
                .flatMap(spec -> spec.fields().stream())
                .anyMatch(field -> field.name().equals(name) && field.sourceId() != id);
    return taken ? name + "_" + id : name;
  }

  /** Partitions a new table. The bucket of a tensor column is given as an identity transform. */
  static void addAll(Table table, Transform[] partitions) {
    UpdatePartitionSpec spec = table.updateSpec();
    for (PartitionField field : Spark3Util.toPartitionSpec(table.schema(), partitions).fields()) {
      String source = table.schema().findColumnName(field.sourceId());
      String name =
          table.schema().columns().stream()
              .filter(column -> field.name().equals(bucketOf(column.name())))
              .findFirst()
              .map(column -> nameFor(table, column.name()))
              .orElse(field.name());
      spec.addField(name, Expressions.transform(source, field.transform()));
    }
    spec.commit();
  }
}
