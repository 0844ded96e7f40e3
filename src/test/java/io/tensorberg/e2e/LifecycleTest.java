package io.tensorberg.e2e;

import static io.tensorberg.e2e.Lake.iceberg;
import static io.tensorberg.e2e.Lake.plan;
import static io.tensorberg.e2e.Lake.rows;
import static io.tensorberg.e2e.Lake.sql;
import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random histories of a table, with the join checked after each step against a plain map. */
class LifecycleTest {
  private final Random random = new Random();
  private final Map<Long, Map<Integer, Tensor>> snapshots = new LinkedHashMap<>();
  private Map<Integer, Tensor> model = new TreeMap<>();
  private String table;
  private String column = "emb";
  private int buckets = 3;
  private int nextId;

  @ParameterizedTest
  @CsvSource({"2, copy-on-write", "2, merge-on-read", "3, copy-on-write", "3, merge-on-read"})
  void theJoinFollowsEveryChange(int version, String mode) {
    table = "life_" + version + mode.charAt(0);
    random.setSeed(table.hashCode());
    sql(
        "CREATE TABLE %s (id int, day date, emb tensor(dim=3, bucket_width=2)) USING iceberg TBLPROPERTIES ("
            + "'format-version'=%d, 'write.delete.mode'='%3$s', 'write.update.mode'='%3$s', 'write.merge.mode'='%3$s')",
        table, version, mode);
    sql("ALTER TABLE %s ADD PARTITION FIELD bucket(3, emb)", table);
    if (version == 3) {
      sql("ALTER TABLE %s ADD PARTITION FIELD year(day)", table);
    }
    insert();
    List<Runnable> steps =
        new ArrayList<>(
            List.of(
                this::insert,
                this::insert,
                this::insertWithoutJar,
                this::update,
                this::delete,
                this::merge,
                this::deleteByEquality,
                this::rebucket,
                this::rename,
                this::compact,
                this::compact,
                this::rollBack,
                this::branch,
                this::expire));
    Collections.shuffle(steps, random);
    for (Runnable step : steps) {
      snapshots.put(iceberg(table).currentSnapshot().snapshotId(), new TreeMap<>(model));
      step.run();
      check(table, column, model);
    }
    Map.Entry<Long, Map<Integer, Tensor>> past = snapshots.entrySet().iterator().next();
    String earlier = table + " VERSION AS OF " + past.getKey();
    check(earlier, sql("SELECT * FROM " + earlier).columns()[2], past.getValue());
    assertThat(Lake.withoutJar().table(table).collectAsList()).hasSize(model.size());
  }

  private void check(String source, String vector, Map<Integer, Tensor> expected) {
    List<String> pairs = new ArrayList<>();
    expected.forEach(
        (i, a) ->
            expected.forEach(
                (j, b) -> {
                  if (Metric.EUCLIDEAN.distance(a, b) <= 2) {
                    pairs.add(i + " " + j);
                  }
                }));
    Dataset<Row> join =
        sql(
            "SELECT a.id, b.id FROM %1$s a, %1$s b WHERE tensor_distance(a.%2$s, b.%2$s) <= 2",
            source, vector);
    assertThat(rows(join)).isEqualTo(pairs.stream().sorted().toList());
    assertThat(plan(join)).contains("TensorSortMergeJoin").doesNotContain("Exchange");
  }

  /** A new random vector for a row, as SQL. */
  private String put(int id) {
    int[] v = random.ints(3, -4, 9).map(x -> Math.max(0, x)).toArray();
    model.put(id, Tensor.dense((float) v[0], (float) v[1], (float) v[2]));
    return "array(%dF, %dF, %dF)".formatted(v[0], v[1], v[2]);
  }

  private String values(IntStream ids) {
    return ids.mapToObj(id -> "(%d, DATE'%d-01-01', %s)".formatted(id, 2000 + id % 2, put(id)))
        .collect(
            Collectors.joining(", ", "(SELECT * FROM VALUES ", " AS v(id, day, " + column + "))"));
  }

  private IntStream newIds() {
    nextId += 25;
    return IntStream.range(nextId - 25, nextId);
  }

  private void insert() {
    sql("INSERT INTO %s %s", table, values(newIds()));
  }

  private void insertWithoutJar() {
    String value =
        "named_struct('type', 1, 'size', 3, 'indices', NULL, 'values', "
            + column
            + ", 'key', NULL, 'bucket', NULL, 'norm', NULL, 'version', NULL, 'hash_id', NULL, 'num_buckets', NULL)";
    Lake.withoutJar()
        .sql("INSERT INTO %s SELECT id, day, %s FROM %s".formatted(table, value, values(newIds())));
  }

  private int someId() {
    return List.copyOf(model.keySet()).get(random.nextInt(model.size()));
  }

  private void update() {
    int id = someId();
    sql("UPDATE %s SET %s = %s WHERE id = %d", table, column, put(id), id);
  }

  private void delete() {
    int rest = random.nextInt(5);
    model.keySet().removeIf(id -> id % 5 == rest);
    sql("DELETE FROM %s WHERE id %% 5 = %d", table, rest);
  }

  private void merge() {
    String source = values(IntStream.concat(IntStream.of(someId(), someId()).distinct(), newIds()));
    sql(
        "MERGE INTO %s t USING %s s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.%3$s = s.%3$s WHEN NOT MATCHED THEN INSERT *",
        table, source, column);
  }

  private void deleteByEquality() {
    Table target = iceberg(table);
    Schema ids = target.schema().select("id");
    int id = someId();
    model.remove(id);
    try {
      EqualityDeleteWriter<org.apache.iceberg.data.Record> writer =
          Parquet.writeDeletes(
                  target
                      .io()
                      .newOutputFile(target.location() + "/data/" + UUID.randomUUID() + ".parquet"))
              .createWriterFunc(GenericParquetWriter::create)
              .rowSchema(ids)
              .withSpec(target.specs().get(0))
              .equalityFieldIds(ids.columns().get(0).fieldId())
              .buildEqualityWriter();
      try (writer) {
        writer.write(GenericRecord.create(ids).copy("id", id));
      }
      target.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void rebucket() {
    sql(
        "ALTER TABLE %s REPLACE PARTITION FIELD bucket(%d, %s) WITH bucket(%d, %3$s)",
        table, buckets, column, buckets + 8);
    buckets += 8;
    insert();
  }

  private void rename() {
    sql("ALTER TABLE %s RENAME COLUMN %s TO renamed", table, column);
    column = "renamed";
  }

  private void compact() {
    sql(
        "CALL system.rewrite_data_files(table => 'default.%s', strategy => '%s', options => map('rewrite-all', 'true'))",
        table, random.nextBoolean() ? "binpack" : "sort");
    assertThat(rows("SELECT DISTINCT %s.num_buckets FROM %s", column, table))
        .containsExactly("" + buckets);
  }

  private void rollBack() {
    long before = iceberg(table).currentSnapshot().snapshotId();
    merge();
    sql("CALL system.rollback_to_snapshot('default.%s', %d)", table, before);
    model = new TreeMap<>(snapshots.get(before));
  }

  private void branch() {
    Map<Integer, Tensor> main = new TreeMap<>(model);
    sql("ALTER TABLE %s CREATE BRANCH side", table);
    sql("INSERT INTO default.%s.branch_side %s", table, values(newIds()));
    check("default." + table + ".branch_side", column, model);
    model = main;
  }

  private void expire() {
    sql(
        "CALL system.expire_snapshots(table => 'default.%s', older_than => TIMESTAMP'2999-01-01', retain_last => 2)",
        table);
    Table after = iceberg(table);
    snapshots.keySet().removeIf(id -> after.snapshot(id) == null);
  }
}
