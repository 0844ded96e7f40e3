package io.tensorberg.spark.cli;

import io.tensorberg.tensor.Checks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "sql",
    description = "Runs SQL on the embedded lake: statements, a file, standard input or a prompt.")
final class SqlJob extends Job {
  @Option(
      names = "-e",
      paramLabel = "STATEMENTS",
      description = "Statements, separated by semicolons.")
  private @Nullable String statements;

  @Option(names = "-f", paramLabel = "FILE", description = "A file of statements, in UTF-8.")
  private @Nullable Path file;

  @Option(
      names = "--max-rows",
      paramLabel = "N",
      description = "The most rows shown of a result. Default: 1000.")
  private int maxRows = 1000;

  @Override
  void prepare() throws IOException {
    Checks.range("--max-rows", maxRows, Integer.MAX_VALUE - 1);
    if (statements != null && file != null) {
      throw new IllegalArgumentException("Give -e or -f, not both");
    } else if (file != null) {
      if (!Files.isReadable(file) || Files.isDirectory(file)) {
        throw new IllegalArgumentException("Cannot read the file " + file);
      }
      statements = Script.decode(Files.readAllBytes(file), file.toString());
    } else if (statements == null && !Boolean.getBoolean("tensorberg.terminal")) {
      statements = Script.decode(System.in.readAllBytes(), "The input");
    }
  }

  @Override
  int run(SparkSession spark) {
    if (statements == null) {
      prompt(spark);
    } else {
      Script.of(statements).all().forEach(statement -> execute(spark, statement));
    }
    return 0;
  }

  private void execute(SparkSession spark, String statement) {
    Dataset<Row> result = spark.sql(statement);
    List<String> columns = List.of(result.columns());
    if (columns.equals(List.of("plan")) || columns.equals(List.of("createtab_stmt"))) {
      result.takeAsList(maxRows).forEach(row -> print("%s", row.get(0)));
    } else if (!columns.isEmpty()) {
      print("%s", table(result, maxRows));
    }
  }

  private static String table(Dataset<Row> rows, int count) {
    return ((org.apache.spark.sql.classic.Dataset<Row>) rows)
        .showString(count, 0, false)
        .stripTrailing();
  }

  private void prompt(SparkSession spark) {
    LineReader reader =
        LineReaderBuilder.builder().option(LineReader.Option.DISABLE_EVENT_EXPANSION, true).build();
    reader
        .getTerminal()
        .handle(
            org.jline.terminal.Terminal.Signal.INT, signal -> spark.sparkContext().cancelAllJobs());
    progress("End a statement with ; and leave with exit or Ctrl-D");
    for (String pending = ""; ; ) {
      try {
        String line = reader.readLine(pending.isEmpty() ? "tensorberg> " : "          > ");
        if (pending.isEmpty() && line.matches("(?i)\\s*(exit|quit)\\s*;?\\s*")) {
          return;
        }
        Script script = Script.of(pending + line + "\n");
        pending = script.rest();
        script.complete().forEach(statement -> execute(spark, statement));
      } catch (EndOfFileException e) {
        return;
      } catch (UserInterruptException e) {
        pending = "";
      } catch (Exception e) {
        err().println(Errors.describe(e));
        pending = "";
      }
    }
  }
}
