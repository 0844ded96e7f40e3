package io.tensorberg.e2e;

import static io.tensorberg.e2e.Queries.plan;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.Queries.value;
import static io.tensorberg.e2e.Queries.with;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Checks of queries that read sketches first. */
final class SketchQueries {
  /** A recall at which none of these tests' few pairs is expected to be lost. */
  static final String SURE = "/*+ RECALL(0.999999) */";

  private static final Pattern LEFT = Pattern.compile("sketches left (\\d+) of (\\d+) rows");

  private SketchQueries() {}

  /**
   * Checks that a query gives the rows that it gives at recall 1, and returns the share that it
   * read.
   */
  static double assertScreened(String query) {
    Dataset<Row> result = sql(query);
    assertThat(json(result))
        .as(query)
        .isNotEmpty()
        .isEqualTo(with("recall=1", () -> json(sql(query.replace(SURE, "")))));
    return shareRead(result);
  }

  private static List<String> json(Dataset<Row> result) {
    return result.collectAsList().stream().map(Row::json).sorted().toList();
  }

  /** The share of its rows that the sketches of a collected query have left. */
  static double shareRead(Dataset<Row> result) {
    Matcher left = LEFT.matcher(plan(result));
    assertThat(left.find()).as(plan(result)).isTrue();
    return Double.parseDouble(left.group(1)) / Double.parseDouble(left.group(2));
  }

  /**
   * The vector of a row of a view from {@link TestTables#clusters}, or of the next that has one.
   */
  static String vectorOf(String view, int id) {
    return "array("
        + value(
            "SELECT array_join(min_by(v, id), 'F, ') || 'F' FROM %s WHERE id >= %d AND v IS NOT NULL",
            view, id)
        + ")";
  }
}
