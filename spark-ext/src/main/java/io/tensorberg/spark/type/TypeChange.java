package io.tensorberg.spark.type;

import io.tensorberg.spark.catalyst.Scala;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Carries the {@code tensor(...)} of ALTER COLUMN through Spark's parser as it was written, since
 * the parameters that it leaves out are those of the column and not the defaults.
 */
public final class TypeChange {
  private static final String FIELD = "_tensorberg_type";

  private TypeChange() {}

  /** A type, in Spark's syntax, that holds the text. */
  public static String sql(String tensor) {
    return new StructType().add(FIELD, DataTypes.IntegerType, true, tensor).sql();
  }

  /** The text, if a type holds one. */
  public static Optional<String> text(DataType type) {
    return type instanceof StructType struct
            && struct.length() == 1
            && struct.apply(0).name().equals(FIELD)
        ? Scala.optional(struct.apply(0).getComment())
        : Optional.empty();
  }
}
