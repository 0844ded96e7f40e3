package io.tensorberg.e2e;

import static io.tensorberg.e2e.Lake.spark;
import static io.tensorberg.e2e.Queries.rows;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.QueryAssertions.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.shim.Classic;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tensors with and without sketches in one statement, against the same statement on format 1 alone.
 */
class MixedFormatsTest {
  private static final String ROWS =
      "SELECT id, if(id = 2, NULL, array(id, 1)) AS emb FROM range(4)";

  @BeforeAll
  static void createTables() {
    create("format_one", 0);
    create("format_two", 2);
  }

  private static void create(String table, int bits) {
    sql(
        "CREATE OR REPLACE TABLE %s USING iceberg AS SELECT id, CAST(emb AS tensor(dim=2, metric=cosine, sketch_bits=%d)) AS emb FROM (%s)",
        table, bits, ROWS);
  }

  private static void assertSound(String table) {
    assertThat(Jobs.succeed("check --table " + table)).contains("all sound");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "TABLE %s UNION ALL SELECT id, array_to_tensor(array(id, 2)) FROM range(2) UNION ALL SELECT 9, NULL",
        "SELECT tensor_distance(emb, array(1, 0)) FROM (TABLE %s UNION TABLE format_one)",
        "(TABLE format_one INTERSECT TABLE %1$s) UNION ALL (TABLE %1$s EXCEPT ALL SELECT * FROM format_one WHERE id = 1)",
        "SELECT array(struct(emb)), map(1, emb) FROM %s UNION ALL SELECT array(struct(emb)), map(1, emb) FROM format_one",
        "SELECT CASE a.id WHEN 0 THEN a.emb WHEN 1 THEN b.emb WHEN 2 THEN NULL ELSE tensor_normalize(a.emb) END, if(a.id = 0, b.emb, a.emb),"
            + " coalesce(a.emb, b.emb), nvl(a.emb, b.emb), array(a.emb, b.emb), map(1, a.emb, 2, b.emb), concat(array(a.emb), array(b.emb)),"
            + " a.emb = b.emb, a.emb <=> b.emb, a.emb < b.emb, a.emb IN (b.emb, NULL), array(a.emb) = array(b.emb), array_contains(array(b.emb), a.emb),"
            + " nullif(a.emb, b.emb) IS NULL, tensor_distance(if(a.id = 0, a.emb, b.emb), array(1, 0)) FROM %s a, format_one b",
        "SELECT id FROM %s WHERE emb IN (SELECT emb FROM format_one WHERE id > 0)",
        "SELECT a.id FROM %1$s a, format_one b WHERE coalesce(a.emb, b.emb) IN (SELECT emb FROM %1$s)",
        "SELECT a.id, emb FROM %s a FULL JOIN format_one b USING (emb)",
        "SELECT lag(emb, 1, array_to_tensor(array(5, 5))) OVER (ORDER BY id) FROM %s",
        "SELECT CAST(emb AS struct<type: int, size: int, indices: array<int>, values: array<float>, key: bigint, bucket: int, norm: double,"
            + " version: int, hash_id: bigint, num_buckets: int>), CAST(emb AS tensor(dim=2)) FROM %s",
        "SELECT a.id, b.id FROM %s a JOIN format_one b ON tensor_distance(a.emb, b.emb) < 0.2"
      })
  void aQueryGivesWhatItGivesOnFormatOne(String query) {
    assertThat(rows(query, "format_two")).isNotEmpty().isEqualTo(rows(query, "format_one"));
  }

  @Test
  void inlineRowsLoseTheirSketchesOnlyBesideOthers() {
    String values =
        "SELECT v.version FROM VALUES (CAST(array(1, 2) AS tensor(dim=2, sketch_bits=1))), (%s) AS t(v)";
    assertThat(rows(values, "array_to_tensor(array(1, 2))")).containsExactly("1", "null");
    assertThat(rows(values, "CAST(array(1, 3) AS tensor(dim=2, sketch_bits=1))"))
        .containsExactly("2", "2");
  }

  @Test
  void dataFramesAreUnitedByName() {
    Dataset<Row> one = spark().table("format_one");
    Dataset<Row> two = spark().table("format_two");
    List<String> twice = rows(one.union(one));
    assertThat(rows(two.union(one))).isEqualTo(twice);
    assertThat(rows(two.unionByName(one.select("emb", "id")))).isEqualTo(twice);
    assertThat(rows(one.unionByName(two.select("emb"), true).select("emb")))
        .isEqualTo(rows(one.union(one).select("emb")));
    // Spark Connect gives the analyser inputs that are not yet resolved.
    LogicalPlan unresolved =
        new Union(
            Scala.seqOf(two.queryExecution().logical(), one.queryExecution().logical()),
            true,
            false);
    assertThat(rows(Classic.ofRows(spark(), unresolved))).isEqualTo(twice);
    LogicalPlan chain = unresolved;
    for (int length = 0; length < 110; length++) {
      chain =
          new Union(
              Scala.seqOf(chain, one.select("emb", "id").queryExecution().logical()), true, false);
    }
    assertThat(Classic.ofRows(spark(), chain).columns()).containsExactly("id", "emb");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void eitherFormatIsWrittenToTheOther(int bits) {
    String source = bits == 0 ? "format_two" : "format_one";
    create("mixed_target", bits);
    sql("INSERT INTO mixed_target SELECT id + 10, emb FROM %s", source);
    sql("UPDATE mixed_target SET emb = coalesce(emb, array_to_tensor(array(7, 1))) WHERE id = 2");
    sql(
        "MERGE INTO mixed_target t USING (SELECT id + 3 AS id, emb FROM %s) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
        source);
    assertThat(
            rows("SELECT id, tensor_to_array(emb)[0] FROM mixed_target WHERE id IN (2, 3, 6, 13)"))
        .containsExactly("13 3.0", "2 7.0", "3 0.0", "6 3.0");
    assertSound("mixed_target");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void schemaEvolutionLeavesATensorColumnAsItIs(int bits) {
    if (!spark().version().startsWith("4.1")) {
      return; // Iceberg evolves no schema in a MERGE before Spark 4.1.
    }
    create("mixed_evolving", bits);
    Object before = TestTables.iceberg("mixed_evolving").schema().findType("emb");
    String merge =
        "MERGE WITH SCHEMA EVOLUTION INTO mixed_evolving t USING (SELECT id + 3 AS id, emb, 'x' AS %s FROM %s) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT *";
    sql(merge, "a", bits == 0 ? "format_two" : "format_one", "*");
    sql(merge, "b", "(" + ROWS + ")", "emb = s.emb, b = s.b");
    assertThat(TestTables.iceberg("mixed_evolving").schema().findType("emb")).isEqualTo(before);
    assertThat(rows("SELECT count(a), count(b), count(emb) FROM mixed_evolving"))
        .containsExactly("4 4 5");
    assertSound("mixed_evolving");
    assertFails(merge.formatted("b", "format_two", "emb = s.absent"), "absent");
  }

  @Test
  void plainStructsTakeEitherFormat() {
    sql(
        "CREATE TABLE plain_structs USING iceberg AS SELECT id, tensor_normalize(emb) AS one, array(emb) AS twos FROM format_two WHERE id = 0");
    sql(
        "INSERT INTO plain_structs SELECT id, a.emb, array(b.emb) FROM format_two a JOIN format_one b USING (id) WHERE id = 1");
    sql(
        "MERGE INTO plain_structs t USING format_two s ON t.id = s.id WHEN MATCHED AND t.id = 0 THEN UPDATE SET one = s.emb");
    assertThat(rows("SELECT id, one FROM plain_structs"))
        .isEqualTo(rows("SELECT * FROM format_one WHERE id < 2"));
    assertThat(rows("SELECT id, twos[0].values[0], length(twos[0].sketch) FROM plain_structs"))
        .containsExactly("0 0.0 32", "1 1.0 null");
  }

  @Test
  void aViewOutlivesAChangeOfFormat() {
    create("viewed", 0);
    sql("CREATE TEMPORARY VIEW earlier_view AS SELECT * FROM viewed");
    String pairs =
        "SELECT 1 FROM earlier_view a, earlier_view b WHERE tensor_distance(a.emb, b.emb) < 0.1";
    assertThat(Queries.explain(pairs)).doesNotContain("convert_format");
    sql("ALTER TABLE viewed ALTER COLUMN emb TYPE tensor(sketch_bits=2)");
    Jobs.succeed("check --table viewed --repair");
    if (spark().version().startsWith("3.")) {
      // No rule of ours can run before Spark 3.5 checks the types of its own views.
      assertFails("TABLE earlier_view", "CANNOT_UP_CAST_DATATYPE");
    } else {
      assertThat(rows("TABLE earlier_view")).isEqualTo(rows("TABLE format_one"));
    }
  }
}
