package io.tensorberg.e2e;

import static io.tensorberg.e2e.Queries.metric;
import static io.tensorberg.e2e.Queries.plan;
import static io.tensorberg.e2e.Queries.rows;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.Queries.with;
import static io.tensorberg.e2e.QueryAssertions.assertJoinAgrees;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Joins on containment, dot products and Hamming distance. */
class MeasureJoinTest {
  private static final AtomicInteger TEXTS_READ = new AtomicInteger();

  @BeforeAll
  static void tables() {
    TestTables.clusters("measure_source", 150, 20, 12, 0.5, 5);
    TestTables.vectors("measure_brp", "dim=20, bucket_width=0.1", 4, "measure_source");
    // Each item is 12 words of one document, among its 60.
    sql(
        """
        CREATE TABLE measure_docs USING iceberg AS
        SELECT id, concat_ws(' ', transform(sequence(1, 60), w -> hash(id, w) & 1023)) AS text
        FROM range(0, 600, 1, 2)
        """);
    sql(
        """
        CREATE TABLE measure_items USING iceberg AS
        SELECT id, text_to_tensor(concat_ws(' ', slice(split(text, ' '), 20, 12)), 1073741824, 3) AS grams
        FROM measure_docs WHERE id % 4 = 0
        """);
  }

  @Test
  void containmentFindsShortItemsInLongDocumentsWhereJaccardFindsNone() {
    String join =
        "SELECT i.id = d.id FROM measure_items i JOIN (SELECT id, text_to_tensor(text, 1073741824, 3) AS grams FROM measure_docs) d ON ";
    assertThat(rows(join + "tensor_distance(i.grams, d.grams, 'jaccard') < 0.5")).isEmpty();
    Dataset<Row> found = sql(join + "tensor_containment(i.grams, d.grams) >= 0.8");
    assertThat(rows(found)).hasSize(150).containsOnly("true");
    assertThat(plan(found)).contains("metric=containment, threshold=0.8,");
    assertThat(metric(found, "candidates")).isEqualTo(150);
  }

  @Test
  void theContainedSideMayBeComputedOnEitherSide() {
    String parts =
        "(SELECT id, text_to_tensor(left(text, 60), 1073741824) AS grams FROM measure_docs WHERE id < 20) p";
    String wholes =
        "(SELECT id, text_to_tensor(text, 1073741824) AS grams FROM measure_docs WHERE id < 40) w";
    for (String from : List.of(parts + " JOIN " + wholes, wholes + " JOIN " + parts)) {
      assertThat(
              rows(
                  "SELECT p.id = w.id FROM %s ON tensor_containment(p.grams, w.grams) > 0.8", from))
          .hasSize(20)
          .containsOnly("true");
    }
  }

  @ParameterizedTest
  @CsvSource({"JOIN, 150", "ANTI JOIN, 450", "LEFT JOIN, 600"})
  void eachDocumentIsTokenisedOnce(String join, int count) {
    UDF1<String, String> counted =
        text -> {
          TEXTS_READ.incrementAndGet();
          return text;
        };
    Lake.spark().udf().register("measure_counted", counted, DataTypes.StringType);
    TEXTS_READ.set(0);
    String query =
        "SELECT d.id FROM (SELECT id, text_to_tensor(measure_counted(text), 1073741824, 3) AS grams FROM measure_docs) d %s measure_items i ON tensor_containment(i.grams, d.grams) >= 0.8";
    assertThat(rows(query, join)).hasSize(count);
    assertThat(TEXTS_READ).hasValue(600);
  }

  /** The narrow buckets would lose pairs under any other measure's bounds, as would the recall. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tensor_containment(b.emb, a.emb) >= 0.9                     | for a threshold on tensor_containment
          tensor_dot(a.emb, b.emb) > 2                                | for a threshold on tensor_dot
          tensor_dot(a.emb, b.emb) >= (SELECT -min(id) FROM range(1)) | for a threshold on tensor_dot
          tensor_distance(a.emb, b.emb, 'hamming') < 1                | for hamming
          """)
  void noOtherMeasuresBoundsOrRoutesApply(String condition, String reason) {
    String query =
        "SELECT /*+ RECALL(0.5) */ a.id, b.id, %s FROM measure_brp a JOIN measure_brp b ON %s"
            .formatted(condition.substring(0, condition.indexOf(')') + 1), condition);
    assertThat(with("join.plan=routed", () -> assertJoinAgrees(query))).hasSizeGreaterThan(200);
    assertThat(with("join.plan=routed", () -> plan(sql(query))))
        .contains("plan=tiled (there are no routes " + reason);
  }

  @Test
  void containmentBothWaysIsTwoValues() {
    assertThat(
            assertJoinAgrees(
                "SELECT a.id, b.id, tensor_containment(b.emb, a.emb) FROM measure_brp a JOIN measure_brp b ON tensor_containment(a.emb, b.emb) = 1 AND tensor_containment(b.emb, a.emb) < 0.5"))
        .isNotEmpty();
  }

  @Test
  void sameKeyDoesNotReachAThresholdOnASimilarity() {
    String query =
        "SELECT count(*) FROM measure_brp a JOIN measure_brp b ON tensor_dot(a.emb, b.emb) > -1";
    assertThat(with("recall=same-key", () -> assertJoinAgrees(query))).isEqualTo(rows(query));
    assertThat(plan(sql(query))).contains("keys give no bound for dot");
  }
}
