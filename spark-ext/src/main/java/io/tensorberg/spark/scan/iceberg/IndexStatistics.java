package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.prune.Extent;
import io.tensorberg.spark.type.TensorColumn;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.connector.read.Scan;

/** Reads what Iceberg's manifests say about the index of each file of a scan. */
final class IndexStatistics {
  /** Adaptive execution plans a join again after each stage, over the same scans. */
  private static final Map<Scan, Map<Integer, Map<String, Extent>>> CACHE =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final Map<String, Types.NestedField> fields = new HashMap<>();
  private final int version;

  private IndexStatistics(Schema schema, String column) {
    Types.StructType struct = schema.asStruct().field(column).type().asStructType();
    TensorColumn.STATISTICS_FIELDS.forEach(name -> fields.put(name, struct.field(name)));
    version = struct.field("version").fieldId();
  }

  /** The extents by file location. A file with rows that are not indexed has none. */
  static Map<String, Extent> of(Scan scan, String column) {
    Schema schema = IcebergInternals.get().projection(scan);
    // Scans are equal whatever their field ids, and a rename can give a name to another column.
    return CACHE
        .computeIfAbsent(scan, unused -> new ConcurrentHashMap<>())
        .computeIfAbsent(
            schema.asStruct().field(column).fieldId(),
            unused -> new IndexStatistics(schema, column).read(scan));
  }

  private Map<String, Extent> read(Scan scan) {
    Map<String, Extent> extents = new HashMap<>();
    org.apache.iceberg.Scan<?, ?, ?> core = IcebergInternals.get().coreScan(scan);
    // Asks for all columns: names would be looked up in the snapshot's schema, and miss a rename.
    var withStatistics = (org.apache.iceberg.Scan<?, ?, ?>) core.includeColumnStats();
    try (CloseableIterable<? extends ScanTask> tasks = withStatistics.planFiles()) {
      for (ScanTask task : tasks) {
        DataFile file = task.asFileScanTask().file();
        Map<Integer, Long> nulls = Objects.requireNonNullElse(file.nullValueCounts(), Map.of());
        if (nulls.getOrDefault(field("type").fieldId(), -1L) == file.recordCount()) {
          extents.put(file.location(), Extent.EMPTY);
        } else if (isIndexed(file)) {
          extents.put(file.location(), extent(file));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return extents;
  }

  private boolean isIndexed(DataFile file) {
    if (file.nullValueCounts() == null
        || file.lowerBounds() == null
        || file.upperBounds() == null) {
      return false;
    }
    ByteBuffer latest = file.upperBounds().get(version);
    if (latest != null
        && Conversions.<Integer>fromByteBuffer(Types.IntegerType.get(), latest)
            > TensorColumn.LATEST_VERSION) {
      return false;
    }
    // The type is NULL only where the whole tensor is.

    Long nulls = file.nullValueCounts().get(field("type").fieldId());
    return nulls != null
        && fields.values().stream()
            .map(Types.NestedField::fieldId)
            .allMatch(
                id ->
                    nulls.equals(file.nullValueCounts().get(id))
                        && file.lowerBounds().containsKey(id)
                        && file.upperBounds().containsKey(id))
        && bound(file.lowerBounds(), "hash_id").equals(bound(file.upperBounds(), "hash_id"));
  }

  private Extent extent(DataFile file) {
    Map<Integer, ByteBuffer> lower = file.lowerBounds();
    Map<Integer, ByteBuffer> upper = file.upperBounds();
    int buckets = bound(lower, "num_buckets").intValue();
    return new Extent(
        bound(lower, "hash_id").longValue(),
        bound(lower, "key").longValue(),
        bound(upper, "key").longValue(),
        buckets == bound(upper, "num_buckets").intValue() ? buckets : 0,
        bound(lower, "bucket").intValue(),
        bound(upper, "bucket").intValue(),
        bound(lower, "norm").doubleValue(),
        bound(upper, "norm").doubleValue());
  }

  private Number bound(Map<Integer, ByteBuffer> bounds, String name) {
    return Conversions.fromByteBuffer(field(name).type(), bounds.get(field(name).fieldId()));
  }

  private Types.NestedField field(String name) {
    return Objects.requireNonNull(fields.get(name));
  }
}
