package io.tensorberg.e2e;

import static io.tensorberg.e2e.Lake.assertJoinAgrees;
import static io.tensorberg.e2e.Lake.metric;
import static io.tensorberg.e2e.Lake.oracle;
import static io.tensorberg.e2e.Lake.rows;
import static io.tensorberg.e2e.Lake.spark;
import static io.tensorberg.e2e.Lake.sql;
import static io.tensorberg.e2e.Lake.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkExecutorInfo;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class FaultsTest {
  /** Half a million million matches: it never ends by itself. */
  private static final String ENDLESS =
      " FROM endless a JOIN endless b ON tensor_distance(a.emb, b.emb) < 9";

  @BeforeAll
  static void tables() {
    Lake.clusters("fault_source", 300, 6, 20, 1, 6);
    sql(
        "CREATE TABLE endless USING iceberg AS SELECT id, CAST(array(id %% 3, 1) AS tensor(dim=2)) AS emb FROM range(%d)",
        700_000);
  }

  static void await(Callable<Boolean> condition) throws Exception {
    for (int tries = 0; !condition.call(); tries++) {
      assertThat(tries).as("tries").isLessThan(6000);
      Thread.sleep(50);
    }
  }

  private static int runningTasks() {
    return Arrays.stream(spark().sparkContext().statusTracker().getExecutorInfos())
        .mapToInt(SparkExecutorInfo::numRunningTasks)
        .sum();
  }

  private static long openDataFiles() throws IOException {
    Path descriptors = Path.of("/proc/self/fd");
    if (!Files.isDirectory(descriptors)) {
      return 0;
    }
    try (Stream<Path> open = Files.list(descriptors)) {
      return open.filter(link -> target(link).endsWith(".parquet")).count();
    }
  }

  private static String target(Path link) {
    try {
      return Files.readSymbolicLink(link).toString();
    } catch (IOException closedMeanwhile) {
      return "";
    }
  }

  @Test
  void limitStopsEarly() throws IOException {
    assertThat(with("join.taskMemory=20m", () -> rows("SELECT a.id, b.id" + ENDLESS + " LIMIT 5")))
        .hasSize(5);
    assertThat(openDataFiles()).isZero();
  }

  @Test
  void aCancelledJoinStops() throws Exception {
    SparkSession spark = spark();
    CompletableFuture<List<Row>> count =
        CompletableFuture.supplyAsync(() -> spark.sql("SELECT count(*)" + ENDLESS).collectAsList());
    await(() -> runningTasks() > 0);
    Thread.sleep(2000);
    spark.sparkContext().cancelAllJobs();
    assertThatThrownBy(count::join).hasMessageContaining("cancelled");
    await(() -> runningTasks() == 0);
    assertThat(openDataFiles()).isZero();
  }

  @Test
  void aWidePayloadIsJoinedInBlocks() {
    sql(
        "CREATE TABLE heavy USING iceberg AS SELECT id, repeat(string(id), 20000) AS payload, CAST(array(id) AS tensor(dim=1)) AS emb FROM range(1000)");
    String query =
        "SELECT a.id, length(concat(a.payload, b.payload)) FROM heavy a JOIN heavy b ON tensor_distance(a.emb, b.emb) <= 1";
    Dataset<Row> result = sql(query);
    assertThat(with("join.taskMemory=8m join.split=false", () -> rows(result)))
        .hasSize(2998)
        .contains("999 120000");
    assertThat(metric(result, "peakMemory")).isLessThan(9 << 20);
  }

  @Test
  void aQuerySeesOneSnapshotWhileTheTableIsRewritten() {
    Lake.vectors("busy", "dim=6", 6, "fault_source");
    String query = "SELECT a.id, b.id FROM busy a JOIN busy b ON tensor_distance(a.emb, b.emb) < 1";
    List<String> expected = oracle(query);
    Iterator<Row> running = with("join.minTasks=6", () -> sql(query).toLocalIterator());
    List<String> found = new ArrayList<>(List.of(running.next().mkString(" ")));
    sql("DELETE FROM busy WHERE id % 2 = 0");
    sql(
        "CALL system.rewrite_data_files(table => 'default.busy', options => map('rewrite-all', 'true'))");
    running.forEachRemaining(row -> found.add(row.mkString(" ")));
    assertThat(found.stream().sorted().toList()).isEqualTo(expected);
  }

  @Test
  void twoWritersLoseNothing() {
    Lake.vectors("contended", "dim=6", 3, "fault_source");
    SparkSession spark = spark();
    Runnable writer =
        () ->
            IntStream.range(0, 3)
                .forEach(i -> spark.sql("INSERT INTO contended SELECT * FROM fault_source"));
    CompletableFuture<Void> other = CompletableFuture.runAsync(writer);
    writer.run();
    other.join();
    assertThat(Lake.job("check", "--table", "contended").out()).contains("2,100 rows, all sound");
  }

  @Test
  void aKilledWriterCommitsNothing() throws Exception {
    sql(
        "CREATE TABLE interrupted (id long, emb tensor(dim=2)) USING iceberg TBLPROPERTIES ('write.target-file-size-bytes'=10000)");
    sql("INSERT INTO interrupted VALUES (-1, array(1, 1))");
    String endless =
        "INSERT INTO interrupted SELECT id, array(id, 1) FROM range(0, 1000000000, 1, 50000)";
    Process writer =
        new ProcessBuilder(
                Lake.ROOT.resolve("bin/tensorberg").toString(),
                "sql",
                "--lake",
                Lake.FOLDER.toString(),
                "-e",
                endless)
            .redirectErrorStream(true)
            .redirectOutput(Lake.FOLDER.resolve("writer.log").toFile())
            .start();
    try {
      File data = Lake.FOLDER.resolve("warehouse/default/interrupted/data").toFile();
      await(() -> !writer.isAlive() || data.list().length > 8);
      assertThat(writer.isAlive()).as(Files.readString(Lake.FOLDER.resolve("writer.log"))).isTrue();
    } finally {
      writer.destroyForcibly().waitFor();
    }
    sql("INSERT INTO interrupted VALUES (-2, array(1, 1))");
    assertThat(
            assertJoinAgrees(
                "SELECT a.id FROM interrupted a, interrupted b WHERE tensor_distance(a.emb, b.emb) < 9"))
        .hasSize(4);
  }
}
