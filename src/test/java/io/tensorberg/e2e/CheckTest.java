package io.tensorberg.e2e;

import static io.tensorberg.e2e.Lake.spark;
import static io.tensorberg.e2e.OtherWriters.unkeyed;
import static io.tensorberg.e2e.Queries.rows;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.Queries.value;
import static io.tensorberg.e2e.QueryAssertions.assertFails;
import static io.tensorberg.e2e.QueryAssertions.assertJoinAgrees;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorberg.spark.actions.ActionOption;
import io.tensorberg.spark.actions.Input;
import io.tensorberg.spark.actions.check.FileRewrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** What other writers leave in a table, and the job that finds and repairs it. */
class CheckTest {
  private final SparkSession other = Lake.withoutJar();

  private static Commands.Outcome check(String flags) {
    return Commands.job(("check --table " + flags).split(" ", -1));
  }

  @Test
  void missingStaleAndForeignKeysAreRepaired() {
    TestTables.clusters("check_source", 200, 6, 20, 1, 5);
    TestTables.vectors("shared", "dim=6, bucket_width=1", 30, "check_source");
    TestTables.vectors("foreign_keys", "dim=6, seed=9", 1, "check_source");
    other.sql(
        "INSERT INTO shared SELECT id + 1000, 0, "
            + unkeyed(6, "array(id, 0, 0, 0, 0, 0)")
            + " FROM range(5)");
    other.sql(
        "INSERT INTO shared SELECT id + 2000, c, emb FROM foreign_keys WHERE emb IS NOT NULL ORDER BY id LIMIT 7");
    String join =
        "SELECT a.id, b.id FROM shared a, shared b WHERE tensor_distance(a.emb, b.emb) < 1.1";
    assertThat(assertJoinAgrees(join)).contains("1000 1001");
    other.sql(
        "UPDATE shared SET emb.values = array(2F, 0F, 0F, 0F, 0F, 0.5F) WHERE id = "
            + value("SELECT min(id) FROM shared WHERE emb.type = 1"));

    Commands.Outcome found = check("shared");
    assertThat(found.status()).isOne();
    assertThat(found.out())
        .contains("5 without a key", "1 with a stale key", "7 with another hash");

    List<String> before = rows("SELECT file_path FROM default.shared.files");
    Commands.Outcome repaired = check("shared --repair");
    assertThat(repaired.status()).isZero();
    assertThat(repaired.out()).contains("Rewrote 3 files", "all sound");
    assertThat(rows("SELECT file_path FROM default.shared.files").stream().filter(before::contains))
        .hasSize(before.size() - 3);
    assertJoinAgrees(join);
  }

  @Test
  void malformedRowsGoByTheConditionThatIsPrinted() {
    sql("CREATE TABLE marred (id int, a tensor(dim=2), b tensor(dim=2)) USING iceberg");
    other.sql(
        "INSERT INTO marred SELECT id, %s, %s FROM range(0, 5, 1, 1)"
            .formatted(unkeyed(2, "array(1, 2)"), unkeyed(2, "if(id < 2, array(1), array(1, 2))")));
    assertThat(check("marred --column a --repair").out())
        .contains("column b has malformed rows")
        .doesNotContain("b: 5 rows", "Rewrote");
    String report = check("marred --column b --repair").out();
    assertThat(report)
        .contains("2 malformed", "its size is not its length", ".parquet' and _pos = 0")
        .doesNotContain("Rewrote");

    sql(
        "DELETE FROM marred "
            + report.substring(report.indexOf("WHERE")).lines().findFirst().get());
    assertThat(rows("SELECT id FROM marred")).containsExactly("2", "3", "4");
    assertThat(check("marred").status()).isZero();
  }

  @Test
  void aLaterFormatIsRefusedByName() {
    sql("CREATE TABLE later (id int, emb tensor(dim=1)) USING iceberg");
    sql("INSERT INTO later VALUES (1, array(100))");
    other.sql("UPDATE later SET emb.version = 3");
    // By the rules of version 1, the file's norms would rule it out.
    assertFails(
        "SELECT id FROM later WHERE tensor_distance(emb, array(1)) < 1", "format version 3");
    assertFails(
        "SELECT 1 FROM later a, later b WHERE tensor_distance(a.emb, b.emb) < 1",
        "format version 3");
    Commands.Outcome checked = check("later");
    assertThat(checked.err()).contains("format version 3");
    assertThat(checked.out()).doesNotContain("malformed");

    other.sql("ALTER TABLE later ALTER COLUMN emb.key COMMENT 'tensorberg/7 anything'");
    assertFails(
        "SELECT * FROM later a, later b WHERE tensor_distance(a.emb, b.emb) < 1",
        "format version 7");
    assertFails("INSERT INTO later VALUES (1, NULL)", "format version 7");
  }

  @Test
  void aRepairGivesWayToAnEqualityDeleteThatItHasNotSeen() throws IOException {
    sql("CREATE TABLE raced (id int, emb tensor(dim=1)) USING iceberg");
    sql("ALTER TABLE raced ADD PARTITION FIELD bucket(2, emb)");
    other.sql("INSERT INTO raced SELECT id, " + unkeyed(1, "array(id)") + " FROM range(3)");
    Table before =
        new Input.Named(other, ActionOption.TABLE, "raced").iceberg().orElseThrow().table();
    Set<String> files = Set.copyOf(rows("SELECT _file FROM raced"));
    OtherWriters.deleteById(TestTables.iceberg("raced"), 1);

    assertThatThrownBy(() -> FileRewrite.run(spark(), before, files))
        .hasMessageContaining("found new delete");
    try (Stream<Path> left = Files.walk(Lake.FOLDER.resolve("warehouse/default/raced/data"))) {
      assertThat(left.filter(path -> path.toString().endsWith(".parquet")))
          .hasSize(files.size() + 1);
    }
    assertThat(check("raced --repair").status()).isZero();
    assertThat(rows("SELECT id FROM raced")).containsExactly("0", "2");
  }
}
