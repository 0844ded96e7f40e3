package io.tensorberg.e2e;

import static io.tensorberg.e2e.Lake.spark;
import static io.tensorberg.e2e.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Follows each guide as a reader would. The guide to training is among the Python's tests. */
class GuidesTest {
  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"array-tables.md", "match-records.md", "search.md"})
  void aGuideInSqlShowsTrueResults(String page) throws IOException {
    new GuideReader(folder).follow(page);
  }

  @Tag("heavy")
  @ParameterizedTest
  @ValueSource(strings = {"deduplicate.md", "decontaminate.md"})
  void aGuideToAJobShowsTrueResults(String page) throws IOException {
    new GuideReader(folder).follow(page);
  }

  @Test
  void aWriterWithoutTheJarLeavesAConvertedColumnNullOrStale() {
    spark().sql("CREATE TABLE converted (id int, v array<float>, emb tensor(dim=1)) USING iceberg");
    spark().sql("INSERT INTO converted VALUES (1, array(1), array(1))");

    SparkSession other = Lake.withoutJar();
    other.sql("INSERT INTO converted VALUES (2, array(2), NULL)");
    other.sql("UPDATE converted SET v = array(3) WHERE id = 1");

    assertThat(rows("SELECT id, tensor_distance(emb, v) FROM converted"))
        .containsExactly("1 2.0", "2 null");
    assertThat(Commands.job("check", "--table", "converted").status()).isZero();
  }
}
