package io.tensorberg.spark.type;

import io.tensorberg.spark.catalyst.AnalysisErrors;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.TensorType;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The type of a tensor column, and its form as a Spark struct. docs/format.md defines that form.
 *
 * @param buckets the bucket count for new rows
 */
public record TensorColumn(TensorType type, int buckets) implements Serializable {
  /** The format of a column with sketches, and the latest. One without them has format 1. */
  public static final int LATEST_VERSION = 2;

  public static final String SKETCH = "sketch";
  public static final String KEY = "key";
  public static final String BUCKET = "bucket";

  /** The fields whose bounds in Iceberg's manifests let a query skip files, the key first. */
  public static final List<String> STATISTICS_FIELDS =
      List.of(KEY, BUCKET, "num_buckets", "hash_id", "norm", "type");

  /** The struct with no parameters, which is what functions return. */
  public static final StructType STRUCT =
      new StructType()
          .add("type", DataTypes.IntegerType)
          .add("size", DataTypes.IntegerType)
          .add("indices", DataTypes.createArrayType(DataTypes.IntegerType))
          .add("values", DataTypes.createArrayType(DataTypes.FloatType))
          .add(KEY, DataTypes.LongType)
          .add(BUCKET, DataTypes.IntegerType)
          .add("norm", DataTypes.DoubleType)
          .add("version", DataTypes.IntegerType)
          .add("hash_id", DataTypes.LongType)
          .add("num_buckets", DataTypes.IntegerType);

  /** The struct of format 2, with no parameters. */
  public static final StructType SKETCHED_STRUCT = STRUCT.add(SKETCH, DataTypes.BinaryType);

  private static final Pattern KEY_DOC = Pattern.compile("(?s)tensorberg/(\\d{1,9})\\b\\s*(.*)");
  private static final Pattern BUCKET_DOC = Pattern.compile("buckets=(\\d{1,18})");

  /** Whether values of a type are tensors, with or without a column's parameters. */
  public static boolean isTensor(DataType type) {
    return matches(type, STRUCT) || hasSketchField(type);
  }

  /** Whether values of a type are tensors in the struct of format 2. */
  public static boolean hasSketchField(DataType type) {
    return matches(type, SKETCHED_STRUCT);
  }

  private static boolean matches(DataType type, StructType format) {
    return type instanceof StructType struct
        && struct.length() == format.length()
        && DataType.equalsIgnoreNullability(bare(type), format);
  }

  private static StructType bare(DataType type) {
    StructType bare = new StructType();
    for (StructField field : ((StructType) type).fields()) {
      bare = bare.add(field.name(), field.dataType());
    }
    return bare;
  }

  /** The parameters that a type carries, if it is that of a tensor column. */
  public static Optional<TensorColumn> of(DataType type) {
    Matcher key = KEY_DOC.matcher(doc(type, KEY));
    if (!key.matches()) {
      return Optional.empty();
    }
    checkVersion(Integer.parseInt(key.group(1)), "column");
    if (!isTensor(type)) {
      // Spark has pruned the struct to the few fields that a query names.
      return Optional.empty();
    }
    Matcher bucket = BUCKET_DOC.matcher(doc(type, BUCKET));
    int buckets = bucket.matches() ? Checks.buckets(Long.parseLong(bucket.group(1))) : 1;
    return Optional.of(new TensorColumn(TensorType.parse(key.group(2)), buckets));
  }

  /** Like {@link #of}, but a bad declaration is an AnalysisException. */
  public static Optional<TensorColumn> declared(DataType type) {
    return AnalysisErrors.checked(() -> of(type));
  }

  /** The tensor columns of a table. */
  public static List<StructField> fieldsOf(StructType table) {
    return Arrays.stream(table.fields()).filter(field -> of(field.dataType()).isPresent()).toList();
  }

  private static String doc(DataType type, String name) {
    if (type instanceof StructType struct && struct.getFieldIndex(name).isDefined()) {
      return Scala.optional(struct.apply(name).getComment()).orElse("");
    }
    return "";
  }

  static void checkVersion(int version, String what) {
    if (version < 1 || version > LATEST_VERSION) {
      throw new IllegalArgumentException(
          "This tensor "
              + what
              + " has format version "
              + version
              + ", but this release of Tensorberg reads only versions 1 to "
              + LATEST_VERSION
              + ". Upgrade Tensorberg");
    }
  }

  /** The format of this column, and of the rows that are written to it. */
  public int version() {
    return type.isSketched() ? 2 : 1;
  }

  public String keyDoc() {
    return "tensorberg/" + version() + " " + type;
  }

  public String bucketDoc() {
    return "buckets=" + buckets;
  }

  public StructType struct() {
    StructField[] fields = (type.isSketched() ? SKETCHED_STRUCT : STRUCT).fields().clone();
    int key = STRUCT.fieldIndex(KEY);
    int bucket = STRUCT.fieldIndex(BUCKET);
    fields[key] = fields[key].withComment(keyDoc());
    fields[bucket] = fields[bucket].withComment(bucketDoc());
    return new StructType(fields);
  }
}
