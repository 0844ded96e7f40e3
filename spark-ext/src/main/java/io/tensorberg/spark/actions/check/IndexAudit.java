package io.tensorberg.spark.actions.check;

import io.tensorberg.hash.Hasher;
import io.tensorberg.spark.actions.Columns;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TensorReader;
import io.tensorberg.spark.type.TensorRows;
import io.tensorberg.stored.Sketcher;
import java.io.Serializable;
import java.util.Arrays;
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
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** What is wrong with the stored index of some rows, and how they fall into buckets. */
public final class IndexAudit implements Serializable {
  private static final long serialVersionUID = 1L;

  /** What can be wrong with a row. It may have one fault of its index, and one of its sketch. */
  public enum Fault {
    MISSING("without a key", false),
    STALE("with a stale key, which joins can miss", false),
    FOREIGN("with another hash function's key", false),
    RECOUNTED("with an earlier bucket count", true),
    MALFORMED("malformed", false),
    MISSING_SKETCH("without a sketch, which are compared in full", true),
    STALE_SKETCH("with a stale sketch, which approximate queries can miss", false),
    FORMER_SKETCH("still in format 2", true);

    public final String description;

    /** Whether an ALTER TABLE leaves rows so. */
    final boolean sound;

    Fault(String description, boolean sound) {
      this.description = description;
      this.sound = sound;
    }
  }

  public final Map<Fault, Long> rows = new TreeMap<>();
  final Map<Fault, Set<String>> files = new TreeMap<>();
  public final Map<Integer, Long> buckets = new HashMap<>();
  public long total;
  public String firstError = "";

  /** Reads every row of one column of an Iceberg table. */
  public static IndexAudit of(Dataset<Row> table, StructField field, TensorColumn column) {
    StructType type = (StructType) field.dataType();
    return table
        .select(
            Columns.named(field.name()),
            table.metadataColumn("_file"),
            table.metadataColumn("_pos"))
        .queryExecution()
        .toRdd()
        .toJavaRDD()
        .mapPartitions(rows -> List.of(of(rows, type, column)).iterator())
        .fold(new IndexAudit(), IndexAudit::add);
  }

  private static IndexAudit of(Iterator<InternalRow> rows, StructType type, TensorColumn column) {
    IndexAudit audit = new IndexAudit();
    TensorReader reader = new TensorReader(type);
    Hasher hasher = Hasher.of(column.type());
    Sketcher sketcher = column.type().isSketched() ? Sketcher.of(column.type()) : null;
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      audit.total++;
      if (row.isNullAt(0)) {
        continue;
      }
      InternalRow stored = row.getStruct(0, type.length());
      reader.checkVersion(stored);
      InternalRow fresh;
      try {
        fresh = TensorRows.indexed(reader.read(stored), column, hasher, sketcher);
      } catch (IllegalArgumentException e) {
        if (audit.firstError.isEmpty()) {
          audit.firstError =
              "%s, where _file = '%s' and _pos = %s"
                  .formatted(e.getMessage(), row.getString(1), row.getLong(2));
        }
        audit.count(Fault.MALFORMED, row);
        continue;
      }
      audit.buckets.merge(fresh.getInt(at("bucket")), 1L, Long::sum);
      audit.count(indexFault(stored, fresh, column, hasher), row);
      audit.count(sketchFault(stored, fresh, sketcher), row);
    }
    return audit;
  }

  private void count(@Nullable Fault fault, InternalRow row) {
    if (fault != null) {
      rows.merge(fault, 1L, Long::sum);
      files.computeIfAbsent(fault, unused -> new HashSet<>()).add(row.getString(1));
    }
  }

  private static @Nullable Fault sketchFault(
      InternalRow stored, InternalRow fresh, @Nullable Sketcher sketcher) {
    if (sketcher == null) {
      return !stored.isNullAt(at("version")) && stored.getInt(at("version")) > 1
          ? Fault.FORMER_SKETCH
          : null;
    }
    int at = at(TensorColumn.SKETCH);
    byte[] sketch =
        stored.numFields() <= at || stored.isNullAt(at) ? new byte[0] : stored.getBinary(at);
    // Queries pass over a sketch of another function, such as that of an earlier sketch_bits.
    if (!sketcher.layout().describes(sketch, 0, sketch.length)) {
      return Fault.MISSING_SKETCH;
    }
    return Arrays.equals(sketch, fresh.getBinary(at)) ? null : Fault.STALE_SKETCH;
  }

  private static @Nullable Fault indexFault(
      InternalRow stored, InternalRow fresh, TensorColumn column, Hasher hasher) {
    if (IntStream.range(at("key"), at(TensorColumn.SKETCH)).anyMatch(stored::isNullAt)) {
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
    return TensorColumn.SKETCHED_STRUCT.fieldIndex(field);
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

  /** Whether no row has a fault, other than those that an ALTER TABLE leaves. */
  public boolean isSound() {
    return rows.keySet().stream().allMatch(fault -> fault.sound);
  }
}
