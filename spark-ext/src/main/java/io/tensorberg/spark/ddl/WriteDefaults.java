package io.tensorberg.spark.ddl;

import static org.apache.iceberg.TableProperties.PARQUET_DICT_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.WRITE_DISTRIBUTION_MODE;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdateProperties;

/** The properties that a vector table gets where neither its user nor its catalog sets them. */
final class WriteDefaults {
  private static final Map<String, String> DEFAULTS =
      Map.of(
          // Small row groups let a file be split among tasks, and be read in little memory.
          PARQUET_ROW_GROUP_SIZE_BYTES, Integer.toString(8 << 20),
          // Parquet tries a dictionary anew in each row group, which most embeddings only overflow.
          // This holds every 16-bit value, and is given up sooner than the default.
          PARQUET_DICT_SIZE_BYTES, Integer.toString(256 << 10));

  private WriteDefaults() {}

  /** For a new or replaced table, whose statement has given some properties. */
  static void apply(Table table, Set<String> given) {
    UpdateProperties update = table.updateProperties();
    Map<String, String> defaults = new HashMap<>(DEFAULTS);
    defaults.putAll(SketchProperties.defaults(SketchProperties.fieldsIn(table.schema())));
    defaults.forEach(
        (name, value) -> update.set(name, table.properties().getOrDefault(name, value)));
    SketchProperties.leftOver(table).filter(name -> !given.contains(name)).forEach(update::remove);
    boolean gainedPartitions =
        table.spec().isPartitioned()
            && table.specs().values().stream().anyMatch(PartitionSpec::isUnpartitioned)
            && !given.contains(WRITE_DISTRIBUTION_MODE);
    update.set(WRITE_DISTRIBUTION_MODE, distributionMode(table, gainedPartitions)).commit();
  }

  /** For a table that has just been given a bucket field. */
  static void applyAfterPartitioning(Table table) {
    table.updateProperties().set(WRITE_DISTRIBUTION_MODE, distributionMode(table, true)).commit();
  }

  /**
   * The table's own mode, unless that is the {@code none} that it got while it had no partitions.
   * Iceberg's default for a sorted table is {@code range}, which evaluates each write's query
   * twice.
   */
  private static String distributionMode(Table table, boolean gainedPartitions) {
    String own = table.properties().get(WRITE_DISTRIBUTION_MODE);
    if (own != null && !(gainedPartitions && own.equals("none"))) {
      return own;
    }
    return table.spec().isPartitioned() ? "hash" : "none";
  }
}
