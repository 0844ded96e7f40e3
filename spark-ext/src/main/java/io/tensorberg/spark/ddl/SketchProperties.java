package io.tensorberg.spark.ddl;

import io.tensorberg.spark.type.TensorColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.spark.SparkSchemaUtil;

/** The properties that a table gets with its first sketched column, unless it has them. */
final class SketchProperties {
  /**
   * Fetching a row costs a page. Parquet checks a page's size no more often than Iceberg checks a
   * row group's, which by default is every 100 rows.
   */
  private static final Map<String, String> SMALL_PAGES =
      Map.of(
          TableProperties.PARQUET_PAGE_SIZE_BYTES,
          Integer.toString(16 << 10),
          TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT,
          "1");

  /**
   * Sketches are random bytes, so a dictionary and bounds are of no use. Without Parquet's
   * statistics the manifests have no bounds either. Iceberg's own metrics mode would do that too,
   * but it fails every later change of properties once another engine has renamed the column.
   */
  private static final List<String> SWITCHED_OFF =
      List.of("write.parquet.dict-encoding-enabled.column.", "write.parquet.stats-enabled.column.");

  private SketchProperties() {}

  /** The paths of the sketch fields in a schema. */
  static Set<String> fieldsIn(Schema schema) {
    return schema.columns().stream()
        .filter(
            column ->
                column.type().isStructType()
                    && TensorColumn.hasSketchField(SparkSchemaUtil.convert(column.type())))
        .map(column -> column.name() + "." + TensorColumn.SKETCH)
        .collect(Collectors.toSet());
  }

  /** Brings the properties up to date with the schema, which had other sketch fields before. */
  static void follow(Table table, Set<String> before) {
    Set<String> now = fieldsIn(table.schema());
    if (now.equals(before)) {
      return;
    }
    Map<String, String> earlier = defaults(before);
    UpdateProperties update = table.updateProperties();
    obsolete(table, before).forEach(update::remove);
    defaults(now)
        .forEach(
            (name, value) -> {
              if (!earlier.containsKey(name) && !table.properties().containsKey(name)) {
                update.set(name, value);
              }
            });
    update.commit();
  }

  /** The defaults that a replaced table has kept from sketched columns that it no longer has. */
  static Stream<String> leftOver(Table table) {
    String prefix = SWITCHED_OFF.get(0);
    return obsolete(
        table,
        table.properties().keySet().stream()
            .filter(name -> name.startsWith(prefix) && name.endsWith("." + TensorColumn.SKETCH))
            .map(name -> name.substring(prefix.length()))
            .collect(Collectors.toSet()));
  }

  private static Stream<String> obsolete(Table table, Set<String> before) {
    Map<String, String> earlier = defaults(before);
    earlier.keySet().removeAll(defaults(fieldsIn(table.schema())).keySet());
    return earlier.keySet().stream()
        .filter(name -> Objects.equals(earlier.get(name), table.properties().get(name)));
  }

  static Map<String, String> defaults(Set<String> fields) {
    Map<String, String> defaults = new HashMap<>(fields.isEmpty() ? Map.of() : SMALL_PAGES);
    fields.forEach(field -> SWITCHED_OFF.forEach(prefix -> defaults.put(prefix + field, "false")));
    return defaults;
  }
}
