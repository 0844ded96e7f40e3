package io.tensorberg.spark.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A command that runs on a Spark session. Results go to standard output, and progress to error. */
@SuppressWarnings("NullAway.Init")
abstract class Job implements Callable<Integer> {
  @CommandLine.Spec private CommandLine.Model.CommandSpec command;

  @Option(
      names = "--lake",
      paramLabel = "DIR",
      description =
          "The embedded lake's folder. Default: ./lake, or under spark-submit your own catalogs.")
  private @Nullable Path lake;

  private long started;

  /** Does the work, and returns the exit status. */
  abstract int run(SparkSession spark) throws IOException;

  /** Checks what needs no Spark, before that is started. */
  void prepare() throws IOException {}

  /** Whether the embedded lake has to be opened, and if it does not exist yet, created. */
  boolean needsLake(boolean exists) {
    return true;
  }

  @Override
  public final Integer call() throws IOException {
    prepare();
    started = System.nanoTime();
    if (SparkSession.getActiveSession().isDefined()) {
      return run(SparkSession.active());
    }
    progress("Starting Spark");
    SparkSession spark = lake == null && !Sessions.EMBEDDED ? Sessions.submitted() : local();
    try {
      return run(spark);
    } finally {
      spark.stop();
    }
  }

  private SparkSession local() {
    Path folder = Objects.requireNonNullElse(lake, Path.of("lake"));
    return needsLake(Files.exists(folder))
        ? Sessions.open(Sessions.embedded(folder))
        : SparkSession.builder().config(Sessions.withoutLake()).getOrCreate();
  }

  /** A mistake in the flags, which ends the job with the exit status for those. */
  final RuntimeException usageError(String message) {
    return new CommandLine.ParameterException(command.commandLine(), message);
  }

  final PrintWriter err() {
    return command.commandLine().getErr();
  }

  final void progress(String step) {
    err().printf(Locale.ROOT, "[%5.1f s] %s%n", (System.nanoTime() - started) / 1e9, step);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  final void print(String format, Object... values) {
    command.commandLine().getOut().println(format(format, values));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  static String format(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
