package io.tensorberg.e2e;

import static io.tensorberg.e2e.Queries.explain;
import static io.tensorberg.e2e.Queries.rows;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.Queries.with;
import static io.tensorberg.e2e.QueryAssertions.assertFails;
import static io.tensorberg.e2e.SketchQueries.SURE;
import static io.tensorberg.e2e.SketchQueries.assertScreened;
import static io.tensorberg.e2e.SketchQueries.vectorOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Searches around one vector, by sketches and late reading. */
class SketchSearchTest {
  private static String query;

  @BeforeAll
  static void createTable() {
    TestTables.clusters("sought_rows", 6000, 64, 200, 1, 1);
    TestTables.vectors("sought", "dim=64, sketch_bits=2", 2, "sought_rows");
    query = vectorOf("sought_rows", 7);
  }

  private static String nearest(String columns, String from, int k) {
    return "SELECT %s %s FROM %s ORDER BY tensor_distance(emb, %s) NULLS LAST, id LIMIT %d"
        .formatted(SURE, columns, from, query, k);
  }

  @Test
  void nearestRowsAreFoundByReadingFew() {
    assertThat(assertScreened(nearest("id", "sought", 10))).isLessThan(0.05);
    assertThat(assertScreened(nearest("*", "sought WHERE c = 1", 5))).isLessThan(0.05);
    assertScreened(nearest("id, emb.key, _file, _pos", "sought", 3) + " OFFSET 2");
    assertScreened(
        """
        SELECT %s id, tensor_distance((SELECT max(v) FROM sought_rows), emb, 'cosine') AS far
        FROM sought ORDER BY far NULLS LAST LIMIT 4"""
            .formatted(SURE));
  }

  @Test
  void kRowsComeBackWheneverKQualify() {
    assertScreened(nearest("id", "sought WHERE emb.type = 1 AND hash(emb.key, id) % 50 = 0", 10));
    assertThat(assertScreened(nearest("id", "sought WHERE id < 60", 100))).isEqualTo(1);
    assertScreened(
        nearest("id", "sought WHERE tensor_distance(emb, %s) < 2".formatted(query), 500));
  }

  @Test
  void aConditionThatThrowsInSomeRowsStaysBehindItsGuard() {
    with(
        "spark.sql.ansi.enabled=true",
        () ->
            assertScreened(
                nearest("id", "sought WHERE c <> 0 AND id / c > 9 AND id / c < 4000", 5)));
  }

  @Test
  void aCachedSearchLendsItsStatisticsToNoJoin() {
    Dataset<Row> near =
        sql(
                "SELECT %s id, tensor_normalize(emb) AS unit FROM sought WHERE tensor_distance(emb, %s) < 99",
                SURE, query)
            .cache();
    near.createOrReplaceTempView("sought_near");
    sql(
        "CREATE TABLE sought_unit USING iceberg AS SELECT CAST(tensor_normalize(%s) AS tensor(dim=64)) AS unit",
        query);
    assertThat(
            rows(
                "SELECT id FROM sought_near n JOIN sought_unit u ON tensor_distance(n.unit, u.unit) < 1e-6"))
        .containsExactly("7");
    near.unpersist();
  }

  @Test
  void aRangeSearchFollowsTheSetting() {
    String range =
        "SELECT id, c FROM sought WHERE c <> 2 AND tensor_distance(emb, %s) < 2".formatted(query);
    assertThat(with("recall=0.999999", () -> assertScreened(range))).isLessThan(0.02);
    assertThat(explain(range)).doesNotContain("Sketch");
    assertThat(
            rows(
                "SELECT "
                    + SURE
                    + " id FROM sought WHERE tensor_distance(emb, array_repeat(99, 64)) < 1"))
        .isEmpty();
  }

  @Test
  void onlyItsOwnHintMakesASortApproximate() {
    String hinted = nearest("id", "sought", 10);
    String plain = hinted.replace(SURE, "");
    assertThat(explain(hinted))
        .contains("TensorSketchSearch metric=euclidean, k=10, recall=0.999999");
    for (String exact :
        List.of(
            plain,
            hinted.replace("0.999999", "1"),
            hinted.replace("NULLS LAST", ""),
            hinted.replace("NULLS LAST", "DESC NULLS LAST"),
            "SELECT %s * FROM (%s)".formatted(SURE, plain),
            "SELECT /*+ RECALL(1) */ * FROM (SELECT * FROM (SELECT id, tensor_distance(emb, %s) AS d FROM sought) WHERE d < 1 ORDER BY id)"
                .formatted(query))) {
      assertThat(with("recall=0.5", () -> explain(exact))).as(exact).doesNotContain("Sketch");
    }
  }

  @Test
  void aQueryWithoutDistancesBehavesAsInAnExactSearch() {
    String sorted =
        "SELECT "
            + SURE
            + " id FROM sought ORDER BY tensor_distance(emb, %s, 'cosine') NULLS LAST, id LIMIT 2";
    assertThat(rows(sorted, "array_repeat(0, 64)")).containsExactly("0", "1");
    assertThat(rows(sorted, "(SELECT max(v) FROM sought_rows WHERE id < 0)"))
        .containsExactly("0", "1");
    assertFails(sorted.formatted("(SELECT array(max(id)) FROM sought_rows)"), "64");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'format-version'=3",
        "'format-version'=2, 'write.parquet.compression-codec'='gzip'"
      })
  void columnsDeletesAndOldSnapshotsAreReadAsIcebergReadsThem(String properties) {
    sql("DROP TABLE IF EXISTS sought_wide");
    sql(
        """
        CREATE TABLE sought_wide USING iceberg PARTITIONED BY (part)
        TBLPROPERTIES (%s, 'write.delete.mode'='merge-on-read', 'write.parquet.page-size-bytes'=2048,
                       'write.parquet.page-row-limit'=170, 'write.parquet.row-group-size-bytes'=400000)
        AS SELECT id, id %% 2 AS part, CAST(v AS tensor(dim=64, sketch_bits=4)) AS emb, c = 1 AS flag, repeat(sha2(string(id), 256), c) AS body,
                  CAST(id AS decimal(30, 2)) AS price, date_from_unix_date(id) AS day, string(c) AS label,
                  if(c = 0, NULL, array(id, nullif(c, 2), hash(id))) AS numbers, array_repeat(array(id / 3), c) AS nested,
                  named_struct('m', map(string(id), c), 'x', bigint(hash(id))) AS extra
        FROM sought_rows""",
        properties);
    long first = TestTables.iceberg("sought_wide").currentSnapshot().snapshotId();
    sql("DELETE FROM sought_wide WHERE id % 3 = 0");
    sql("ALTER TABLE sought_wide ADD COLUMN later int");
    sql("ALTER TABLE sought_wide RENAME COLUMN body TO text");
    assertThat(assertScreened(nearest("*", "sought_wide", 40))).isLessThan(0.2);
    assertScreened(
        nearest(
            "id, text",
            "sought_wide WHERE label > '1' AND extra.x > 0 AND later IS NULL AND part = 1",
            5));
    assertScreened(nearest("id, body", "sought_wide VERSION AS OF " + first, 10));
  }

  @Test
  void rowsWithoutAUsableSketchAreComparedInFull() {
    TestTables.vectors("sought_mixed", "dim=64, sketch_bits=2", 1, "sought_rows");
    Lake.withoutJar()
        .sql(
            """
            INSERT INTO sought_mixed SELECT id + 10000, c, named_struct(
              'type', emb.type, 'size', emb.size, 'indices', emb.indices, 'values', emb.values, 'key', NULL, 'bucket', NULL, 'norm', NULL,
              'version', NULL, 'hash_id', NULL, 'num_buckets', NULL, 'sketch', if(id % 2 = 0, NULL, X'0102'))
            FROM sought WHERE emb IS NOT NULL AND id < 900""");
    sql("REFRESH TABLE sought_mixed");
    String search = nearest("id", "sought_mixed", 10);
    assertThat(assertScreened(search)).isBetween(0.1, 0.2);
    assertThat(rows(search)).anyMatch(id -> Integer.parseInt(id) >= 10000);
  }

  @Test
  void manyCopiesOverflowTheShortlist() {
    sql(
        """
        CREATE TABLE sought_copies USING iceberg AS
        SELECT id, CAST(if(id %% 3 = 0, %s, v) AS tensor(dim=64, sketch_bits=1)) AS emb FROM sought_rows ORDER BY id DESC""",
        query);
    assertThat(assertScreened(nearest("id", "sought_copies", 3))).isBetween(0.3, 0.4);
  }
}
