package io.tensorberg.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.spark.cli.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.text.StringTokenizer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.SoftAssertions;

/**
 * Runs a guide's {@code sh} and {@code sql} blocks in order. A {@code text} block must be the
 * output of the command or statement before it, but for the width of its columns.
 */
final class GuideReader {
  private static final Pattern BLOCK = Pattern.compile("(?s)```(\\w+)\n(.*?)```");
  private static final Pattern COMMAND = Pattern.compile("cat > (\\S+) <<'EOF'\n((?s).*?)EOF\n|.+");
  private static final Pattern SIMILARITY_JOIN = Pattern.compile("(?s)JOIN.*tensor_distance");

  private final Path folder;
  private final SparkSession session = Lake.spark().newSession();
  private final SoftAssertions softly = new SoftAssertions();
  private Stream<String> output = Stream.empty();

  /** The guide's files go in a folder, and its tables in the shared lake. */
  GuideReader(Path folder) {
    this.folder = folder;
  }

  void follow(String page) throws IOException {
    String guide = Files.readString(Lake.ROOT.resolve("docs/guides").resolve(page));
    assertThat(guide).contains("```text");
    for (MatchResult block : BLOCK.matcher(guide).results().toList()) {
      String text = block.group(2);
      switch (block.group(1)) {
        case "sh" -> shell(text.replace("\\\n", ""));
        case "sql" -> Script.of(text).all().forEach(statement -> sql(statement.text()));
        case "text" -> softly.assertThat(squeezed(output)).isEqualTo(squeezed(text.lines()));
        default -> throw new IllegalArgumentException("Cannot run a block of " + block.group(1));
      }
    }
    softly.assertAll();
  }

  private static List<String> squeezed(Stream<String> lines) {
    return lines.map(line -> line.replaceAll(" +", " ")).toList();
  }

  private void sql(String statement) {
    if (SIMILARITY_JOIN.matcher(statement).find()) {
      String query = statement.replaceFirst("CREATE TABLE .* AS\n", "");
      softly.assertThat(Queries.plan(session.sql(query))).containsPattern("Tensor\\w+Join");
    }
    Dataset<Row> result = session.sql(statement);
    output =
        Stream.concat(
            Stream.of(String.join(" ", result.columns())),
            result.collectAsList().stream().map(row -> row.mkString(" ")));
  }

  private void shell(String script) throws IOException {
    for (MatchResult command : COMMAND.matcher(script).results().toList()) {
      List<String> words = new StringTokenizer(command.group(), ' ', '\'').getTokenList();
      if (command.group(1) != null) {
        Files.writeString(folder.resolve(command.group(1)), command.group(2));
      } else if (words.get(0).equals("cat")) {
        output = Files.readString(folder.resolve(words.get(1))).lines();
      } else {
        assertThat(words).startsWith("bin/tensorberg");
        job(words.subList(1, words.size()));
      }
    }
  }

  private void job(List<String> arguments) {
    Commands.Outcome outcome =
        Commands.job(
            arguments.stream()
                .map(word -> word.matches(".*\\.(jsonl|html)") ? folder + "/" + word : word)
                .toArray(String[]::new));
    assertThat(outcome.status()).as(outcome.err()).isZero();
    output = outcome.out().replace(folder + "/", "").lines();
  }
}
