package io.tensorberg.spark.jobs;

import static org.apache.spark.sql.functions.col;

import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TensorReader;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.StructField;

/** Finds the columns that a job is given. Names are taken literally, and never read as SQL. */
public final class Columns {
  private Columns() {}

  static Column named(String name) {
    return col(QuotingUtils.quoteIdentifier(name));
  }

  /** A table's only vector column, where a tensor counts before an array. */
  static StructField onlyVector(Dataset<Row> table) {
    List<StructField> fields = List.of(table.schema().fields());
    List<StructField> tensors =
        fields.stream().filter(f -> TensorColumn.isTensor(f.dataType())).toList();
    List<StructField> vectors =
        tensors.isEmpty()
            ? fields.stream().filter(f -> TensorReader.accepts(f.dataType())).toList()
            : tensors;
    if (vectors.size() != 1) {
      throw new IllegalArgumentException(
          "The table has %s vector columns among %s. Name one with --column"
              .formatted(vectors.size(), List.of(table.columns())));
    }
    return vectors.get(0);
  }

  /** The vector column of a given name. */
  public static StructField vector(Dataset<Row> table, String column) {
    StructField field = field(table, column, "vector");
    if (!TensorReader.accepts(field.dataType())) {
      throw new IllegalArgumentException(
          "Column %s is %s, not a tensor or an array of numbers"
              .formatted(column, field.dataType().sql()));
    }
    return field;
  }

  static StructField field(Dataset<Row> table, String name, String role) {
    return Arrays.stream(table.schema().fields())
        .filter(field -> field.name().equalsIgnoreCase(name))
        .min(Comparator.comparing(field -> !field.name().equals(name)))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "Invalid %s column: there is no column %s among %s"
                        .formatted(role, name, List.of(table.columns()))));
  }
}
