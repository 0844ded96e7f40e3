package io.tensorberg.spark.actions.check;

import io.tensorberg.hash.Hasher;
import io.tensorberg.spark.actions.Columns;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TensorReader;
import io.tensorberg.spark.type.TensorRows;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** What is wrong with the stored index of some rows, and how they fall into buckets. */
public final class IndexAudit implements Serializable {
  private static final long serialVersionUID = 1L;

  /** What can be wrong with a row. */
  public enum Fault {
    MISSING("without a key"),
    STALE("with a stale key, which joins can miss"),
    FOREIGN("with another hash function's key"),
    RECOUNTED("with an earlier bucket count"),
    MALFORMED("malformed");

    public final String description;

    Fault(String description) {
      this.description = description;
    }
  }

  public final Map<Fault, Long> rows = new TreeMap<>();
  final Map<Fault, Set<String>> files = new TreeMap<>();
  public final Map<Integer, Long> buckets = new HashMap<>();
  public long total;
  public String firstError = "";

  /** Reads every row of one column of an Iceberg table. */
  public static IndexAudit of(Dataset<Row> table, StructField field, TensorColumn column) {
    DataType type = field.dataType();
    return table
        .select(
            Columns.named(field.name()),
            table.metadataColumn("_file"),
            table.metadataColumn("_pos"))
        .queryExecution()
        .toRdd()
        .toJavaRDD()
        .mapPartitions(rows -> List.of(of(rows, new TensorReader(type), column)).iterator())
        .fold(new IndexAudit(), IndexAudit::add);
  }

  private static IndexAudit of(
      Iterator<InternalRow> rows, TensorReader reader, TensorColumn column) {
    IndexAudit audit = new IndexAudit();
    Hasher hasher = Hasher.of(column.type());
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      audit.total++;
      Fault fault =
          row.isNullAt(0)
              ? null
              : audit.examine(
                  row.getStruct(0, TensorColumn.STRUCT.length()), reader, column, hasher);
      if (fault == Fault.MALFORMED && !audit.rows.containsKey(fault)) {
        audit.firstError +=
            ", where _file = '%s' and _pos = %s".formatted(row.getString(1), row.getLong(2));
      }
      if (fault != null) {
        audit.rows.merge(fault, 1L, Long::sum);
        audit.files.computeIfAbsent(fault, unused -> new HashSet<>()).add(row.getString(1));
      }
    }
    return audit;
  }

  private @Nullable Fault examine(
      InternalRow stored, TensorReader reader, TensorColumn column, Hasher hasher) {
    reader.checkVersion(stored);
    InternalRow fresh;
    try {
      fresh = TensorRows.indexed(reader.read(stored), column, hasher, null);
    } catch (IllegalArgumentException e) {
      firstError = firstError.isEmpty() ? String.valueOf(e.getMessage()) : firstError;
      return Fault.MALFORMED;
    }
    buckets.merge(fresh.getInt(at("bucket")), 1L, Long::sum);
    if (IntStream.range(at("key"), stored.numFields()).anyMatch(stored::isNullAt)) {
      return Fault.MISSING;
    }
    if (stored.getLong(at("hash_id")) != fresh.getLong(at("hash_id"))) {
      return Fault.FOREIGN;
    }
    long key = fresh.getLong(at("key"));
    double norm = fresh.getDouble(at("norm"));
    int count = stored.getInt(at("num_buckets"));
    if (stored.getLong(at("key")) != key
        || count < 1
        || stored.getInt(at("bucket")) != hasher.bucket(key, count)
        || !(Math.abs(stored.getDouble(at("norm")) - norm) <= 2e-7 * norm)) {
      return Fault.STALE;
    }
    return count == column.buckets() ? null : Fault.RECOUNTED;
  }

  private static int at(String field) {
    return TensorColumn.STRUCT.fieldIndex(field);
  }

  private IndexAudit add(IndexAudit other) {
    total += other.total;
    firstError = firstError.isEmpty() ? other.firstError : firstError;
    other.rows.forEach((fault, count) -> rows.merge(fault, count, Long::sum));
    other.buckets.forEach((bucket, count) -> buckets.merge(bucket, count, Long::sum));
    other.files.forEach(
        (fault, names) -> files.computeIfAbsent(fault, unused -> new HashSet<>()).addAll(names));
    return this;
  }

  /** The files that hold a row with a given fault. */
  public Set<String> filesWith(Fault fault) {
    return files.getOrDefault(fault, Set.of());
  }

  /** Whether no row has a fault, other than an earlier bucket count. */
  public boolean isSound() {
    return rows.keySet().stream().allMatch(Fault.RECOUNTED::equals);
  }
}
