package io.tensorberg.spark.ddl;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tensorberg.spark.type.TensorColumn;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;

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

  /** The name for a column's new field in a table. */
  static String nameFor(Table table, String column) {
    return nameFor(table.schema(), table.specs().values(), column);
  }

  /** {@code emb_bucket}, with the source's id after it if a column or another field has that. */
  private static String nameFor(Schema schema, Collection<PartitionSpec> specs, String column) {
    int id = schema.findField(bucketOf(column)).fieldId();
    String name = column + "_" + TensorColumn.BUCKET;
    boolean taken =
        schema.caseInsensitiveFindField(name) != null
            || specs.stream()
                .flatMap(spec -> spec.fields().stream())
                .anyMatch(field -> field.name().equals(name) && field.sourceId() != id);
    return taken ? name + "_" + id : name;
  }

  /** A new table's spec, with our names for the buckets of its tensor columns. */
  static PartitionSpec named(PartitionSpec spec) {
    Schema schema = spec.schema();
    try {
      // Of the public ways to make a spec, only this takes a field with any transform.
      JsonNode json = new ObjectMapper().readTree(PartitionSpecParser.toJson(spec));
      for (JsonNode field : json.get("fields")) {
        for (Types.NestedField column : schema.columns()) {
          if (field.get("name").asText().equals(bucketOf(column.name()))) {
            ((ObjectNode) field).put("name", nameFor(schema, List.of(spec), column.name()));
          }
        }
      }
      return PartitionSpecParser.fromJson(schema, json.toString());
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
