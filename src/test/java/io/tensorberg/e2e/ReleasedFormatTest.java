package io.tensorberg.e2e;

import static io.tensorberg.e2e.Queries.rows;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.QueryAssertions.assertJoinAgrees;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Reads the table that each released format version keeps under format/. */
class ReleasedFormatTest {
  @BeforeAll
  static void registerTables() throws IOException {
    register("v1", "released", "v2.metadata.json");
    register("v2", "released_two", "v5.metadata.json");
  }

  private static void register(String version, String table, String metadata) throws IOException {
    // The table's paths are relative, to a folder under this module's target/.
    Path kept = Lake.ROOT.resolve("format/" + version + "/table");
    Path copy = Path.of("target/format-" + version + "/table");
    try (Stream<Path> files = Files.walk(kept)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path to = copy.resolve(kept.relativize(file));
        Files.createDirectories(to.getParent());
        Files.copy(file, to, StandardCopyOption.REPLACE_EXISTING);
      }
    }
    sql(
        "CALL system.register_table('default.%s', '%s')",
        table, copy.resolve("metadata/" + metadata));
  }

  @Test
  void versionOneIsReadAndJoined() {
    assertThat(Commands.job("check", "--table", "released").out())
        .contains("e: 6 rows, all sound", "c: 6 rows, all sound", "j: 6 rows, all sound");
    assertThat(rows("SELECT id FROM released WHERE j = text_to_tensor(text, 1048576)")).hasSize(5);
    String join =
        "SELECT a.id, b.id FROM released a JOIN released b ON a.id < b.id AND tensor_distance(a.%1$s, b.%1$s) <= %2$s";
    assertThat(assertJoinAgrees(join.formatted("e", 1))).containsExactly("1 2", "4 5");
    assertThat(assertJoinAgrees(join.formatted("c", 0.01))).containsExactly("2 3", "4 5");
    assertThat(assertJoinAgrees(join.formatted("j", 0.5))).containsExactly("1 2", "3 4");
  }

  /**
   * The column e got its sketches after the first two rows were written. The last row is all NULL.
   */
  @Test
  void versionTwoIsReadAndJoined() {
    assertThat(Jobs.succeed("check --table released_two"))
        .contains(
            "e: 7 rows",
            "2 without a sketch",
            "c: 7 rows, all sound",
            "f: 7 rows, all sound",
            "j: 7 rows, all sound");
    assertThat(
            rows(
                Lake.withoutJar()
                    .sql(
                        "SELECT e.version, length(e.sketch), length(c.sketch), length(f.sketch), length(j.sketch), count(*) FROM released_two GROUP BY ALL")))
        .containsExactly("1 null 80 80 40 2", "2 32 80 80 40 4", "null null null null null 1");
    String join =
        "SELECT /*+ RECALL(0.99) */ a.id, b.id FROM released_two a JOIN released_two b ON a.id < b.id AND tensor_distance(a.%1$s, b.%1$s) <= %2$s";
    assertThat(assertJoinAgrees(join.formatted("e", 1))).containsExactly("1 2", "2 3", "4 5");
    assertThat(assertJoinAgrees(join.formatted("c", 0.01))).containsExactly("1 4", "2 5");
    assertThat(assertJoinAgrees(join.formatted("f", 0.3))).containsExactly("1 2", "3 4");
    assertThat(assertJoinAgrees(join.formatted("j", 0.5))).containsExactly("1 2", "3 4");
  }

  @Test
  void theSameValuesGetTheSameSketches() {
    sql(
        "CREATE TABLE rewritten_two USING iceberg PARTITIONED BY (bucket(2, e)) AS SELECT * FROM released_two LIMIT 0");
    sql(
        "INSERT INTO rewritten_two SELECT id, text, tensor_to_array(e), tensor_to_array(c), text_to_tensor(text, 1048576), text_to_tensor(text, 1048576) FROM released_two");
    String stored = "SELECT id, to_json(struct(if(id > 2, e, NULL), c, f, j)) FROM %s";
    assertThat(rows(stored, "rewritten_two")).isEqualTo(rows(stored, "released_two"));
  }

  /** Spark 4.1 wrote the kept table, so this shows that every version writes the same one. */
  @Test
  void theSameStatementsWriteTheSameTable() {
    sql(
        "CREATE TABLE rewritten (id int, text string, e tensor(dim=4, num_hashes=2, bucket_width=2),"
            + " c tensor(dim=4, hash_func=simhash), j tensor(dim=1048576, hash_func=minhash))"
            + " USING iceberg PARTITIONED BY (bucket(2, e))");
    sql(
        "INSERT INTO rewritten SELECT id, text, tensor_to_array(e), tensor_to_array(c), text_to_tensor(text, 1048576) FROM released");
    Table kept = TestTables.iceberg("released");
    Table written = TestTables.iceberg("rewritten");
    assertThat(written.schema().asStruct()).isEqualTo(kept.schema().asStruct());
    assertThat(written.sortOrder().fields()).isEqualTo(kept.sortOrder().fields());
    // The kept table has an earlier name for its partition field.
    assertThat(written.spec().fields())
        .usingRecursiveFieldByFieldElementComparatorOnFields("sourceId", "fieldId")
        .isEqualTo(kept.spec().fields());
    assertThat(written.properties().keySet()).containsAll(kept.properties().keySet());
    assertThat(rows("SELECT *, _partition FROM rewritten"))
        .isEqualTo(rows("SELECT *, _partition FROM released"));
  }
}
