package io.tensorberg.e2e;

import static io.tensorberg.e2e.Lake.spark;
import static io.tensorberg.e2e.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.tensorberg.spark.cli.Script;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the SQL of the manual. Each page's examples run in order, in a namespace of their own. */
class DocsTest {
  private static final Pattern EXAMPLE = Pattern.compile("(?s)```sql\n(.*?)```");

  static List<String> examples(String page) throws IOException {
    return EXAMPLE
        .matcher(Files.readString(Lake.ROOT.resolve(page)))
        .results()
        .flatMap(block -> Script.of(block.group(1)).all().stream().map(Script.Statement::text))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "README.md",
        "docs/sql.md",
        "docs/operations.md",
        "docs/procedures.md",
        "docs/recall.md",
        "docs/from-spark-ml.md",
        "docs/format.md"
      })
  void examplesRun(String page) throws IOException {
    List<String> statements = examples(page);
    assertThat(statements).isNotEmpty();
    SparkSession session = spark().newSession();
    String namespace = page.replaceAll("\\W", "_");
    session.sql("CREATE NAMESPACE " + namespace);
    session.sql("USE " + namespace);
    examples("docs/sql.md").stream().limit(2).forEach(session::sql);
    if (!page.equals("README.md")) {
      examples("README.md").stream().limit(2).forEach(session::sql);
    }
    for (String statement :
        statements.subList(page.equals("docs/sql.md") ? 2 : 0, statements.size())) {
      assertThatCode(() -> session.sql(statement.replace("db.", namespace + ".")).collect())
          .as(statement)
          .doesNotThrowAnyException();
    }
  }

  @Test
  void theRecipeForSparkWithoutTheJarDecodesEveryRow() throws IOException {
    Matcher recipe = EXAMPLE.matcher(Files.readString(Lake.ROOT.resolve("docs/format.md")));
    assertThat(recipe.find()).isTrue();
    TestTables.clusters("recipe_source", 80, 9, 20, 1, 8);
    TestTables.vectors("recipe", "dim=9", 2, "recipe_source");
    assertThat(rows("SELECT DISTINCT emb.type FROM recipe")).containsExactly("0", "1", "null");
    assertThat(rows(Lake.withoutJar().sql(recipe.group(1).replace("data_tbl", "recipe"))))
        .isEqualTo(rows("SELECT id, v FROM recipe_source"));
  }

  @Test
  @Tag("heavy")
  void theDemoRuns(@TempDir Path lake) throws Exception {
    Process demo =
        new ProcessBuilder(
                Lake.ROOT.resolve("bin/tensorberg").toString(),
                "demo",
                "--lake",
                lake.resolve("a lake").toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(demo.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(demo.waitFor()).as(output).isZero();
    assertThat(output)
        .contains(
            "all 31 near-duplicate pairs among 17,597 speeches", "(The sitting [was] closed at")
        .doesNotContain("...", " INFO ", "WARN");
  }
}
