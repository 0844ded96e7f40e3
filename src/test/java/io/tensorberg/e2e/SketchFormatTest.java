package io.tensorberg.e2e;

import static io.tensorberg.e2e.Queries.rows;
import static io.tensorberg.e2e.Queries.sql;
import static io.tensorberg.e2e.Queries.value;
import static io.tensorberg.e2e.QueryAssertions.assertFails;
import static io.tensorberg.e2e.QueryAssertions.assertJoinAgrees;
import static io.tensorberg.e2e.TestTables.iceberg;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.stored.Sketcher;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.HasTableOperations;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Columns with sketches: declaring them, changing them in place, and checking them. */
class SketchFormatTest {
  private static final String PAGE_SIZE = "write.parquet.page-size-bytes";
  private static final String NO_DICTIONARY = "write.parquet.dict-encoding-enabled.column.";

  private static void create(String table, String parameters) {
    sql(
        "CREATE TABLE %s USING iceberg PARTITIONED BY (bucket(2, emb)) AS SELECT id, CAST(array(id, 1) AS tensor(dim=2%s)) AS emb FROM range(4)",
        table, parameters);
  }

  private static void alter(String table, String parameters) {
    sql("ALTER TABLE %s ALTER COLUMN emb TYPE tensor(%s)", table, parameters);
  }

  /** Whether the table is sound, and its rows with a missing, a stale and a former sketch. */
  private static String check(String table, boolean repair) {
    return rows(sql("CALL tensorberg.check(table => '%s', repair => %s)", table, repair)
            .selectExpr("sound", "inline(columns)")
            .select("sound", "missing_sketch", "stale_sketch", "former_sketch"))
        .get(0);
  }

  private static int commits(String table) {
    return ((HasTableOperations) iceberg(table)).operations().current().previousFiles().size();
  }

  @Test
  void aSketchedColumnIsDeclaredShownAndWritten() {
    String type =
        "tensor(dim=3, hash_func=simhash, num_hashes=16, seed=0, storage=auto, sketch_bits=2)";
    sql(
        "CREATE TABLE sketched (id int, emb tensor(dim=3, metric=cosine, sketch_bits=2)) USING iceberg PARTITIONED BY (bucket(2, emb))");
    sql("INSERT INTO sketched VALUES (1, array(1, 2, 3)), (2, NULL)");
    assertThat(rows("DESCRIBE sketched")).contains("emb " + type + " null");
    assertThat(sql("SELECT emb.sketch FROM sketched WHERE id = 1").head().<byte[]>getAs(0))
        .isEqualTo(Sketcher.of(TensorType.parse(type)).sketch(Tensor.dense(1, 2, 3)));
    sql(((String) value("SHOW CREATE TABLE sketched")).replace("sketched", "sketched_again"));
    assertThat(iceberg("sketched_again").schema().asStruct())
        .isEqualTo(iceberg("sketched").schema().asStruct());
    sql("REPLACE TABLE sketched_again USING iceberg AS SELECT * FROM sketched");
    assertThat(
            rows(
                Lake.withoutJar()
                    .sql(
                        "SELECT id, emb.values[2], emb.version, length(emb.sketch) FROM sketched_again")))
        .containsExactly("1 3.0 2 32", "2 null null null");
  }

  @Test
  void sketchesAreTurnedOnChangedAndDroppedInPlace() {
    create("resketched", ", seed=7");
    String plain = (String) value("SHOW CREATE TABLE resketched");
    List<String> plainRows = rows("SELECT * FROM resketched");
    long first = iceberg("resketched").currentSnapshot().snapshotId();
    sql("ALTER TABLE resketched CREATE BRANCH side");
    int commits = commits("resketched");

    alter("resketched", "dim=2, metric=euclidean, sketch_bits=2");
    assertThat(commits("resketched")).isEqualTo(commits + 1);
    assertThat(iceberg("resketched").currentSnapshot().snapshotId()).isEqualTo(first);
    assertThat(rows("DESCRIBE resketched"))
        .anyMatch(row -> row.contains("seed=7, storage=auto, sketch_bits=2)"));
    sql("INSERT INTO resketched VALUES (4, array(4, 1))");
    sql("INSERT INTO default.resketched.branch_side VALUES (5, array(5, 1))");
    String versions = "SELECT emb.version, length(emb.sketch), count(*) FROM %s GROUP BY 1, 2";
    assertThat(rows(versions, "resketched")).containsExactly("1 null 4", "2 32 1");
    assertThat(rows(versions, "default.resketched.branch_side"))
        .containsExactly("1 null 4", "2 32 1");
    assertThat(rows("SELECT * FROM resketched VERSION AS OF " + first)).isEqualTo(plainRows);
    assertThat(
            assertJoinAgrees(
                "SELECT a.id, b.id FROM resketched a, resketched VERSION AS OF %s b WHERE tensor_distance(a.emb, b.emb) <= 1"
                    .formatted(first)))
        .hasSize(11);
    assertThat(check("resketched", false)).isEqualTo("true 4 0 0");
    assertThat(check("resketched", true)).isEqualTo("true 0 0 0");
    long sketched = iceberg("resketched").currentSnapshot().snapshotId();

    alter("resketched", "sketch_bits=4");
    assertThat(Jobs.succeed("check --table resketched"))
        .contains("5 without a sketch", "--repair would rewrite");

    alter("resketched", "sketch_bits=0");
    assertThat(value("SHOW CREATE TABLE resketched")).isEqualTo(plain);
    assertThat(rows(versions, "resketched VERSION AS OF " + sketched)).containsExactly("2 32 5");
    assertThat(check("resketched", false)).isEqualTo("true 0 0 5");
    assertThat(check("resketched", true)).isEqualTo("true 0 0 0");
    assertThat(rows("SELECT * FROM resketched WHERE id < 4")).isEqualTo(plainRows);
  }

  @Test
  void nothingElseOfATypeChanges() {
    sql(
        "CREATE TABLE fixed_type (v array<float>, s struct<x: int>, emb tensor(dim=2, sketch_bits=1)) USING iceberg");
    String alter = "ALTER TABLE fixed_type ALTER COLUMN ";
    for (String other : List.of("dim=3", "metric=cosine", "seed=1", "storage=dense")) {
      assertFails(
          alter + "EMB TYPE tensor(sketch_bits=2, " + other + ")",
          "only sketch_bits can change",
          "UPDATE");
    }
    assertFails(alter + "emb TYPE tensor(dim=2)", "sketch_bits=0 to drop");
    assertFails(alter + "emb TYPE tensor(sketch_bits=3)", "must be 0, 1, 2 or 4");
    assertFails(alter + "emb TYPE tensor(sketch=2)", "Invalid tensor parameter");
    for (String column : List.of("v", "s.x", "emb.key")) {
      assertFails(alter + column + " TYPE tensor(dim=2)", "Add a tensor column");
    }
    assertFails("ALTER TABLE fixed_type DROP COLUMN emb.sketch", "are fixed");
    sql("EXPLAIN " + alter + "emb TYPE tensor(sketch_bits=0)");
    assertThat(iceberg("fixed_type").schemas()).hasSize(1);
  }

  @Test
  void aStaleSketchIsUnsoundAndIsRepaired() {
    create("stale_sketch", ", sketch_bits=2");
    SparkSession other = Lake.withoutJar();
    // The first has a right index, and the second has none.
    other.sql(
        "UPDATE stale_sketch SET emb.sketch = X'%s' WHERE id = 0"
            .formatted(value("SELECT hex(emb.sketch) FROM stale_sketch WHERE id = 3")));
    other.sql("UPDATE stale_sketch SET emb.values = array(9F, 9F), emb.key = NULL WHERE id = 1");
    other.sql("UPDATE stale_sketch SET emb.sketch = X'01' WHERE id = 2");
    Commands.Outcome found = Jobs.run("check --table stale_sketch");
    assertThat(found.status()).isOne();
    assertThat(found.out())
        .contains("1 without a key", "2 with a stale sketch", "1 without a sketch");
    assertThat(Jobs.succeed("check --table stale_sketch --repair")).contains("4 rows, all sound");
  }

  @Test
  void thePropertiesFollowTheSketchedColumns() {
    sql("CREATE TABLE paged (id int) USING iceberg TBLPROPERTIES ('%s'=5000)", PAGE_SIZE);
    Map<String, String> before = iceberg("paged").properties();
    sql("ALTER TABLE paged ADD COLUMN a tensor(dim=2, sketch_bits=1)");
    sql("ALTER TABLE paged RENAME COLUMN a TO b");
    assertThat(iceberg("paged").properties())
        .containsEntry(PAGE_SIZE, "5000")
        .containsEntry(NO_DICTIONARY + "b.sketch", "false")
        .doesNotContainKey(NO_DICTIONARY + "a.sketch");
    sql("ALTER TABLE paged DROP COLUMN b");
    assertThat(iceberg("paged").properties()).isEqualTo(before);
    sql("CREATE TABLE repaged (emb tensor(dim=2, sketch_bits=1)) USING iceberg");
    assertThat(iceberg("repaged").properties()).containsEntry(PAGE_SIZE, "16384");
    sql("REPLACE TABLE repaged (emb tensor(dim=2)) USING iceberg");
    assertThat(iceberg("repaged").properties())
        .doesNotContainKeys(PAGE_SIZE, NO_DICTIONARY + "emb.sketch");
  }

  @Test
  void pagesAreSmallAndHaveAnOffsetIndex() throws IOException {
    sql(
        "CREATE TABLE small_pages USING iceberg AS SELECT CAST(transform(sequence(1, 256), k -> hash(id DIV 4, k)) AS tensor(dim=256, storage=dense, sketch_bits=2)) AS emb FROM range(0, 600, 1, 1)");
    Row file = sql("SELECT file_path, lower_bounds FROM default.small_pages.files").head();
    assertThat(file.<Integer, byte[]>getJavaMap(1))
        .containsKey(iceberg("small_pages").schema().findField("emb.key").fieldId())
        .doesNotContainKey(iceberg("small_pages").schema().findField("emb.sketch").fieldId());
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            HadoopInputFile.fromPath(new Path(file.getString(0)), new Configuration()))) {
      List<ColumnChunkMetaData> columns = reader.getRowGroups().get(0).getColumns();
      OffsetIndex values = reader.readOffsetIndex(columns.get(3));
      assertThat(IntStream.range(0, values.getPageCount()).map(values::getCompressedPageSize))
          .hasSizeGreaterThan(30)
          .allMatch(size -> size <= 17 << 10);
      assertThat(reader.readOffsetIndex(columns.get(10)).getPageCount()).isGreaterThan(2);
      // Iceberg 1.11 cannot switch off the dictionary of one column.
      if (!System.getProperty("tensorberg.iceberg", "").startsWith("1.11")) {
        assertThat(columns.get(10).getEncodings()).noneMatch(Encoding::usesDictionary);
      }
    }
  }

  @Test
  @Tag("heavy")
  void incrementalJobsRunAcrossAChangeOfFormat() {
    create("crossing", "");
    String dedup = "dedup --table crossing --threshold 0.5 --incremental --output crossing_groups";
    Jobs.succeed(dedup);
    long first = iceberg("crossing").currentSnapshot().snapshotId();
    alter("crossing", "sketch_bits=2");
    sql("INSERT INTO crossing VALUES (10, array(1, 1))");
    Jobs.succeed("check --table crossing --repair");
    Jobs.succeed(
        "simjoin --left crossing --right crossing --threshold 0.5 --output crossing_pairs --since "
            + first);
    assertThat(rows("SELECT left_id, right_id FROM crossing_pairs"))
        .containsExactly("1 10", "10 1", "10 10");
    sql("DELETE FROM crossing WHERE id = 3");
    // The rows that have only gained a sketch do not count as changed.
    assertThat(Jobs.succeed(dedup)).contains("1 rows added and 1 removed");
    assertThat(rows("SELECT id, group_id FROM crossing_groups"))
        .containsExactly("0 0", "1 1", "10 1", "2 2");
    Jobs.succeed(
        "search --data crossing --queries default.crossing.snapshot_id_%s -k 2 --output crossing_found"
            .formatted(first));
    assertThat(rows("SELECT id FROM crossing_found WHERE query_id = 1")).containsExactly("1", "10");
    assertThat(Jobs.succeed("tune --table crossing --threshold 0.5"))
        .contains("about 1 pairs", "Sketches do not pay here, as the table is small");
  }

  @Test
  @Tag("heavy")
  void tuneRecommendsSketchesForLongSets() {
    sql(
        "CREATE TABLE long_sets USING iceberg AS SELECT id, CAST(sparse_tensor(1073741824, sequence(id * 2000, id * 2000 + 1999), array_repeat(1, 2000)) AS tensor(dim=1073741824, metric=jaccard)) AS `my terms` FROM range(2200)");
    List<String> statements =
        Jobs.succeed("tune --table long_sets").lines().filter(line -> line.endsWith(";")).toList();
    assertThat(statements).hasSize(2);
    statements.forEach(Queries::sql);
    assertThat(value("SELECT count(`my terms`.sketch) FROM long_sets")).isEqualTo(2200L);
    assertThat(
            rows(
                sql("CALL tensorberg.tune(table => 'long_sets', threshold => 0.2)")
                    .select("sketches.bits", "sketches.current_bits")
                    .where("bits = current_bits AND bits > 0")))
        .hasSize(1);
  }
}
