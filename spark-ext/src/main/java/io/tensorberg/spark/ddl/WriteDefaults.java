package io.tensorberg.spark.ddl;

import static org.apache.iceberg.TableProperties.PARQUET_DICT_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.WRITE_DISTRIBUTION_MODE;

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
    DEFAULTS.forEach(
        (name, value) -> update.set(name, table.properties().getOrDefault(name, value)));
    // A sorted table would default to 'range', which evaluates each write's query twice.
    if (!table.properties().containsKey(WRITE_DISTRIBUTION_MODE)) {
      update.set(WRITE_DISTRIBUTION_MODE, table.spec().isPartitioned() ? "hash" : "none");
    }
    update.commit();
    boolean gainedPartitions =
        table.spec().isPartitioned()
            && table.specs().values().stream().anyMatch(PartitionSpec::isUnpartitioned);
    if (gainedPartitions && !given.contains(WRITE_DISTRIBUTION_MODE)) {
      distribute(table);
    }
  }

  /** Has one task write each partition of a table that has just become partitioned. */
  static void distribute(Table table) {
    if (table.properties().getOrDefault(WRITE_DISTRIBUTION_MODE, "none").equals("none")) {
      table.updateProperties().set(WRITE_DISTRIBUTION_MODE, "hash").commit();
    }
  }
}
