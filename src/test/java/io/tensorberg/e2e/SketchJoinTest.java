package io.tensorberg.e2e;

import static io.tensorberg.e2e.Queries.explain;
import static io.tensorberg.e2e.Queries.plan;
import static io.tensorberg.e2e.Queries.rows;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.Queries.with;
import static io.tensorberg.e2e.SketchQueries.SURE;
import static io.tensorberg.e2e.SketchQueries.assertScreened;
import static io.tensorberg.e2e.SketchQueries.shareRead;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Joins whose sides are first cut down by their sketches. */
class SketchJoinTest {
  private static final String NEAR = "tensor_distance(q.emb, d.emb) < 1.4";

  @BeforeAll
  static void createTables() {
    TestTables.clusters("screened_rows", 6000, 64, 40_000, 11, 1);
    TestTables.vectors("screened", "dim=64, sketch_bits=2", 1, "screened_rows");
    TestTables.clusters("screened_new_rows", 200, 64, 40_000, 11, 2);
    TestTables.vectors("screened_new", "dim=64", 1, "screened_new_rows");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "q.id, d.id, d.emb.norm FROM screened_new q JOIN screened d ON %s",
        "q.id, d.id FROM screened d RIGHT JOIN screened_new q ON %s AND q.c = d.c",
        "q.id FROM screened_new q LEFT ANTI JOIN (SELECT * FROM screened WHERE c > 0) d ON %s",
        "q.id, d.id FROM screened_new q JOIN (TABLE screened UNION ALL SELECT -id, c, emb FROM screened) d ON %s"
      })
  void newRowsMeetOnlyTheirLikelyPartners(String join) {
    assertThat(assertScreened("SELECT " + SURE + " " + join.formatted(NEAR))).isLessThan(0.05);
  }

  @Test
  void routesStartFromTheScreenedRows() {
    String join =
        "SELECT %s q.id, d.id FROM screened_new q JOIN screened d ON %s".formatted(SURE, NEAR);
    assertThat(with("join.plan=routed", () -> assertScreened(join))).isLessThan(0.05);
  }

  @Test
  void exactJoinsAndPaddedSidesReadNoSketches() {
    assertThat(explain("SELECT * FROM screened_new q JOIN screened d ON " + NEAR))
        .doesNotContain("sketches");
    assertThat(
            explain("SELECT " + SURE + " * FROM screened_new q RIGHT JOIN screened d ON " + NEAR))
        .doesNotContain("sketches");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "screened q JOIN screened d ON %s AND q.id < d.id",
        "screened q JOIN screened d ON %s AND q.c < 2 AND d.c >= 2"
      })
  void twoLargeSidesArePairedByTheirSketches(String sides) {
    String join = "SELECT " + SURE + " q.id, d.id FROM " + sides.formatted(NEAR);
    Dataset<Row> result = sql(join);
    List<String> found =
        with("join.plan=tiled join.taskMemory=1600k join.minTasks=64", () -> rows(result));
    assertThat(found).isNotEmpty().isEqualTo(rows(join.replace(SURE, "")));
    assertThat(plan(result)).contains("sketches=both");
    assertThat(shareRead(result)).isLessThan(0.3);
  }

  @Test
  void aFewQueriesGetTheirNeighbours() {
    sql(
        "CREATE TABLE screened_few USING iceberg AS SELECT id, if(id = 3, NULL, v) AS emb FROM screened_new_rows");
    for (String metric : List.of("euclidean", "cosine")) {
      String search =
          "SELECT %s q.id, d.id FROM (SELECT * FROM screened_few WHERE id < 6) q LEFT JOIN screened d APPROX NEAREST 3 BY DISTANCE tensor_distance(q.emb, d.emb, '%s')"
              .formatted(SURE, metric);
      assertThat(assertScreened(search)).isLessThan(0.3);
    }
  }

  @Test
  void setsAreScreenedByTheirMinHashes() {
    sql(
        """
        CREATE TABLE screened_sets USING iceberg AS
        SELECT id, CAST(tokens_to_tensor(transform(sequence(1, 40), k -> string(hash(if(k < 3, id, id DIV 2), k))), 1048576)
                        AS tensor(dim=1048576, metric=jaccard, sketch_bits=2)) AS emb FROM range(2000)""");
    sql(
        "CREATE TABLE screened_new_sets USING iceberg AS SELECT * FROM screened_sets WHERE id % 50 = 0");
    String join =
        "SELECT %s q.id, d.id FROM screened_new_sets q JOIN screened_sets d ON tensor_distance(q.emb, d.emb) < 0.2";
    assertThat(assertScreened(join.formatted(SURE))).isEqualTo(0.04);
  }

  @Test
  void rowsThatAScreenedJoinHasDeletedAreNotFoundAgain() {
    sql(
        "CREATE TABLE screened_merged USING iceberg TBLPROPERTIES ('write.merge.mode'='merge-on-read') AS TABLE screened");
    List<String> kept =
        rows("SELECT d.id FROM screened d LEFT ANTI JOIN screened_new q ON " + NEAR);
    sql(
        "MERGE INTO screened_merged t USING (SELECT %s DISTINCT d.id FROM screened_merged d JOIN screened_new q ON %s) s ON t.id = s.id WHEN MATCHED THEN DELETE",
        SURE, NEAR);
    assertThat(rows("SELECT id FROM screened_merged")).isEqualTo(kept).hasSizeLessThan(6000);
    Dataset<Row> again =
        sql("SELECT %s d._pos FROM screened_merged d JOIN screened_new q ON %s", SURE, NEAR);
    assertThat(rows(again)).isEmpty();
    assertThat(shareRead(again)).isLessThan(0.05);
  }
}
