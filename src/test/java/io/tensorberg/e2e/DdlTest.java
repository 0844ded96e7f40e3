package io.tensorberg.e2e;

import static io.tensorberg.e2e.Lake.assertFails;
import static io.tensorberg.e2e.Lake.assertJoinAgrees;
import static io.tensorberg.e2e.Lake.iceberg;
import static io.tensorberg.e2e.Lake.plan;
import static io.tensorberg.e2e.Lake.rows;
import static io.tensorberg.e2e.Lake.spark;
import static io.tensorberg.e2e.Lake.sql;
import static io.tensorberg.e2e.Lake.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.lsh.Hasher;
import io.tensorberg.spark.TensorbergExtensions;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.SortField;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DdlTest {
  @Test
  void rowsAreIndexedBucketedAndSorted() {
    Lake.clusters("source", 600, 8, 50, 1, 1);
    sql(
        "create table stored(id int, c int, emb TENSOR(dim=8, hash_func=brp)) partitioned by (bucket(3, emb)) using iceberg");
    sql("insert into stored select id, c, array_to_tensor(v) from source");
    TensorType type = TensorType.parse("tensor(dim=8)");
    Map<String, Long> lastKeys = new HashMap<>();
    for (Row row :
        sql("SELECT _file, tensor_to_array(emb), emb.key, emb.bucket, emb.type FROM stored WHERE emb IS NOT NULL ORDER BY _file, _pos")
            .collectAsList()) {
      float[] values = new float[8];
      for (int k = 0; k < 8; k++) {
        values[k] = row.<Float>getList(1).get(k);
      }
      Tensor tensor = Tensor.dense(values);
      long key = Hasher.of(type).key(tensor);
      assertThat(List.of(row.get(2), row.get(3), row.get(4)))
          .containsExactly(key, Hasher.of(type).bucket(key, 3), tensor.nnz() < 4 ? 0 : 1);
      assertThat(key)
          .isGreaterThanOrEqualTo(lastKeys.getOrDefault(row.getString(0), Long.MIN_VALUE));
      lastKeys.put(row.getString(0), key);
    }
    assertThat(lastKeys).hasSize(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          array(1, 2, 3)                  | 3 values (must be dim=4)
          array(1, 2, 3, double('NaN'))   | NaN
          array(1, 2, 3, double('inf'))   | Infinity
          array(1, 2, 3, 1e300)           | too large for float32
          array(1, 2, 3, NULL)            | NULL
          '[1, 2, 3, x]'                  | must be a finite number
          """)
  void aBadRowNamesItsColumnAndCommitsNothing(String value, String cause) {
    sql("CREATE OR REPLACE TABLE strict (id int, emb tensor(dim=4)) USING iceberg");
    assertFails("INSERT INTO strict VALUES (1, " + value + ")", "column emb", cause);
    assertFails(
        "INSERT INTO strict SELECT id, array_to_tensor(" + value + ") FROM range(2)",
        "column emb",
        cause);
    assertFails("INSERT INTO strict VALUES (1, true)", "column emb", "not BOOLEAN");
    assertThat(value("SELECT count(*) FROM strict")).isEqualTo(0L);
  }

  @Test
  void aBadTypeIsPlacedInTheUsersText() {
    assertFails(
        "CREATE TABLE t (a string COMMENT '😀',\n  b tensor(dim=0)) USING iceberg",
        "between 1 and",
        "line 2, pos 4",
        "b tensor(dim=0)");
    assertFails("CREATE TABLE t (b tensor(dim=3, hash_func=bpr))", "brp, minhash, simhash");
    assertFails("CREATE TABLE t (b tensor(dim=3, width=1))", "bucket_width, seed, storage");
    assertFails("CREATE TABLE t (b tensor(3))", "must be name=value");
    assertFails("CREATE TABLE t (b array<tensor(dim=3)>)", "top-level");
    assertFails(
        "CREATE TABLE t (b tensor(dim=3)) USING iceberg WHENCE",
        "line 1, pos 47",
        "b tensor(dim=3)");
    assertFails(
        "CREATE TABLE t (b tensor(dim=3)) USING iceberg PARTITIONED BY (bucket(65537, b))",
        "between 1 and 65536");
    assertFails(
        "CREATE TABLE t USING iceberg PARTITIONED BY (bucket(2, b)) AS SELECT array(1F) AS b",
        "CAST(... AS tensor(dim=N))");
    assertThat(spark().catalog().tableExists("t")).isFalse();
  }

  @Test
  void ourWordsAreNotReserved() {
    sql(
        "CREATE TABLE tensor (tensor string COMMENT 'tensor(dim=3)', nearest tensor(dim=1) /* x tensor(dim=0) */) USING iceberg");
    sql("INSERT INTO tensor (tensor, nearest) VALUES ('a tensor(dim=3)', array(2))");
    assertThat(rows("SELECT tensor, tensor_norm(nearest) nearest FROM tensor ORDER BY nearest"))
        .containsExactly("a tensor(dim=3) 2.0");
  }

  @Test
  void showCreateTableRunsAgain() {
    sql(
        "CREATE TABLE shown (d date, `my emb` tensor(dim=3, hash_func=simhash, seed=-4) COMMENT 'x') USING iceberg PARTITIONED BY (month(d), bucket(5, `my emb`))");
    assertThat(rows("DESCRIBE shown"))
        .contains("my emb tensor(dim=3, hash_func=simhash, num_hashes=16, seed=-4, storage=auto) x")
        .anyMatch(line -> line.contains("bucket(5, `my emb`)"));
    String ddl = (String) value("SHOW CREATE TABLE shown");
    sql(ddl.replace("shown", "shown_again"));
    assertThat(((String) value("SHOW CREATE TABLE shown_again")).replace("shown_again", "shown"))
        .isEqualTo(ddl.replace("file:///", "file:/"));
  }

  @Test
  void ifNotExistsLeavesATableAlone() {
    sql("CREATE TABLE present (id int) USING iceberg");
    sql("CREATE TABLE IF NOT EXISTS present (emb tensor(dim=2)) USING iceberg");
    assertThat(iceberg("present").sortOrder().isUnsorted()).isTrue();
    assertFails("CREATE TABLE present (emb tensor(dim=2)) USING iceberg", "already exists");
  }

  @Test
  void columnsAndBucketsEvolve() {
    sql("CREATE TABLE evolved (id int, old array<float>) USING iceberg");
    sql("INSERT INTO evolved SELECT id, array(id, id % 7) FROM range(50)");
    sql("ALTER TABLE evolved ADD COLUMN emb tensor(dim=2, bucket_width=1)");
    sql("ALTER TABLE evolved ADD PARTITION FIELD bucket(3, emb)");
    sql("UPDATE evolved SET emb = old");
    sql("ALTER TABLE evolved DROP COLUMN old");
    assertFails(
        "ALTER TABLE evolved REPLACE PARTITION FIELD bucket(4, emb) WITH bucket(8, emb)",
        "not partitioned by bucket(4, emb)");
    sql("ALTER TABLE evolved REPLACE PARTITION FIELD bucket(3, emb) WITH bucket(8, emb)");
    sql("ALTER TABLE evolved RENAME COLUMN emb TO v");
    sql("ALTER TABLE evolved ADD COLUMNS (w tensor(dim=99, hash_func=minhash))");
    sql(
        "INSERT INTO evolved SELECT id + 50, array(id, 3), text_to_tensor(string(id % 9), 99) FROM range(50)");
    assertThat(rows("SELECT v.num_buckets, count(DISTINCT v.bucket) FROM evolved GROUP BY 1"))
        .containsExactly("3 3", "8 8");
    String join =
        "SELECT a.id, b.id FROM evolved a, evolved b WHERE tensor_distance(a.%1$s, b.%1$s) < 0.9";
    assertThat(plan(sql(join, "v"))).contains("the bucket counts differ");
    assertThat(assertJoinAgrees(join.formatted("v"))).hasSizeGreaterThan(100);
    assertThat(assertJoinAgrees(join.formatted("w"))).hasSizeGreaterThan(100);

    sql("ALTER TABLE evolved DROP COLUMN w");
    assertFails("ALTER TABLE evolved DROP COLUMN v", "partition field");
    sql("ALTER TABLE evolved DROP PARTITION FIELD bucket(8, v)");
    sql("ALTER TABLE evolved DROP COLUMN v");
    sql("INSERT INTO evolved VALUES (100)");
    assertThat(rows("SELECT * FROM evolved WHERE id > 10")).hasSize(90);
    sql("CREATE TABLE sorted_only (id int, emb tensor(dim=2)) USING iceberg");
    sql("INSERT INTO sorted_only VALUES (1, array(1, 2))");
    sql("ALTER TABLE sorted_only DROP COLUMN emb");
    sql("INSERT INTO sorted_only VALUES (2)");
    assertThat(rows("SELECT * FROM sorted_only")).containsExactly("1", "2");
  }

  @Test
  void everyWayToWriteIndexesItsRows() throws Exception {
    Lake.clusters("source", 100, 4, 9, 1, 2);
    String cast = "CAST(v AS tensor(dim=4)) AS emb";
    sql(
        "CREATE TABLE written USING iceberg PARTITIONED BY (bucket(2, emb)) AS SELECT id, %s FROM source",
        cast);
    assertSound("written", 2);
    sql(
        "REPLACE TABLE written USING iceberg PARTITIONED BY (bucket(5, emb)) AS SELECT * FROM written");
    assertSound("written", 5);
    Dataset<Row> arrays = sql("SELECT v AS emb, id FROM source");
    spark()
        .table("written")
        .writeTo("copied")
        .partitionedBy(functions.bucket(4, functions.col("emb")))
        .create();
    arrays.writeTo("copied").append();
    arrays.writeTo("copied").overwritePartitions();
    arrays.write().mode("append").saveAsTable("copied");
    arrays.select("id", "emb").write().insertInto("copied");
    assertSound("copied", 4);
    sql("INSERT OVERWRITE copied BY NAME SELECT v AS emb, id FROM source");
    sql("UPDATE copied SET emb.values = array(9F, 9F, 9F, 9F) WHERE emb.type = 1 AND id < 50");
    sql(
        "MERGE INTO copied t USING (SELECT id + 90 AS id, v AS emb FROM source) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    assertSound("copied", 4);

    sql("CREATE TABLE feed USING iceberg AS SELECT id, v AS emb FROM source");
    spark()
        .readStream()
        .table("feed")
        .writeStream()
        .trigger(org.apache.spark.sql.streaming.Trigger.AvailableNow())
        .option("checkpointLocation", Lake.FOLDER.resolve("checkpoint").toString())
        .toTable("copied")
        .awaitTermination();
    assertThat(value("SELECT count(*) FROM copied")).isEqualTo(290L);
    assertSound("copied", 4);
  }

  private static void assertSound(String table, int buckets) {
    assertThat(Lake.job("check", "--table", table).out())
        .contains("all sound", "each of " + buckets + " buckets");
    assertThat(iceberg(table).sortOrder().isSorted()).isTrue();
  }

  @Test
  void aWideTableKeepsItsIndexStatistics() {
    String padding =
        IntStream.range(0, 120).mapToObj(i -> "id AS c" + i).collect(Collectors.joining(", "));
    sql(
        "CREATE TABLE wide USING iceberg PARTITIONED BY (bucket(8, emb)) AS SELECT %s, CAST(array(id, 1) AS tensor(dim=2, bucket_width=4)) AS emb FROM range(200)",
        padding);
    assertThat(plan(sql("SELECT a.c0 FROM wide a, wide b WHERE tensor_distance(a.emb, b.emb) < 1")))
        .doesNotContain("not used", "partly used");
  }

  @ParameterizedTest
  @ValueSource(strings = {"OURS", "OURS,ICEBERG"})
  void icebergsExtensionMayComeLaterOrNotAtAll(String order) {
    String extensions =
        order
            .replace("OURS", TensorbergExtensions.class.getName())
            .replace(
                "ICEBERG", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions");
    try {
      Lake.start(Lake.settings().set("spark.sql.extensions", extensions));
      sql(
          "CREATE OR REPLACE TABLE ordered (id int, emb tensor(dim=2)) USING iceberg PARTITIONED BY (bucket(3, emb))");
      sql("ALTER TABLE ordered REPLACE PARTITION FIELD bucket(3, emb) WITH bucket(8, emb)");
      sql("ALTER TABLE ordered ADD PARTITION FIELD bucket(2, id)");
      sql("INSERT INTO ordered SELECT id, array(id, 0) FROM range(30)");
      assertThat(rows("SELECT DISTINCT emb.num_buckets FROM ordered")).containsExactly("8");
      assertJoinAgrees(
          "SELECT a.id, b.id FROM ordered a JOIN ordered b EXACT NEAREST 1 BY DISTANCE tensor_distance(a.emb, b.emb)");
      if (order.equals("OURS")) {
        sql("CREATE TEMPORARY FUNCTION twice(x int) RETURNS int RETURN 2 * x");
        assertThat(value("SELECT twice(2)")).isEqualTo(4);
      }
    } finally {
      Lake.stop();
    }
  }

  @Test
  void anInsertHashesEachRowOnce() {
    sql(
        "CREATE TABLE once (id long, emb tensor(dim=2)) USING iceberg PARTITIONED BY (bucket(2, emb))");
    assertThat(
            (String) value("EXPLAIN INSERT INTO once SELECT id, array(id, 1) AS v FROM range(9)"))
        .containsOnlyOnce("index_tensor");
    sql(
        "INSERT INTO once SELECT id, named_struct('type', t.type, 'size', t.size, 'indices', t.indices, 'values', t.values, 'key', 7L, 'bucket', t.bucket, 'norm', t.norm, 'version', t.version, 'hash_id', t.hash_id, 'num_buckets', t.num_buckets) FROM (SELECT id, CAST(array(id, 1) AS tensor(dim=2)) AS t FROM range(9))");
    assertSound("once", 2);
  }

  @Test
  void theSortOrderMovesToTheColumnThatRemains() {
    sql(
        "CREATE TABLE rehashed (a tensor(dim=2), b tensor(dim=2, seed=1), c tensor(dim=2, seed=2)) USING iceberg PARTITIONED BY (bucket(2, a))");
    sql("ALTER TABLE rehashed REPLACE PARTITION FIELD bucket(2, a) WITH bucket(2, b)");
    assertThat(Lake.iceberg("rehashed").sortOrder().fields())
        .singleElement()
        .extracting(SortField::sourceId)
        .isEqualTo(Lake.iceberg("rehashed").schema().findField("b.key").fieldId());
    sql("CREATE TABLE unbucketed (a tensor(dim=2), b tensor(dim=2, seed=1)) USING iceberg");
    sql("ALTER TABLE unbucketed DROP COLUMN a");
    assertThat(Lake.iceberg("unbucketed").sortOrder().isSorted()).isTrue();
    assertThat(rows("DESCRIBE unbucketed b"))
        .anyMatch(row -> row.startsWith("data_type tensor(dim=2,"));
    assertFails("ALTER TABLE unbucketed ALTER COLUMN b TYPE tensor(dim=3)", "Add a tensor column");
    assertFails("ALTER TABLE unbucketed ADD COLUMN c tensor", "needs a dim");
  }
}
