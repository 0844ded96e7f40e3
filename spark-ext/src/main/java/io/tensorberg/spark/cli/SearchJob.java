package io.tensorberg.spark.cli;

import io.tensorberg.tensor.Checks;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@SuppressWarnings("NullAway.Init")
@Command(
    name = "search",
    description = "Writes query_id, id, distance and rank for each query's k nearest rows.")
final class SearchJob extends Job {
  @Option(
      names = "--data",
      paramLabel = "TABLE",
      required = true,
      description = "The rows to search.")
  private String data;

  @Option(
      names = "--queries",
      paramLabel = "TABLE",
      required = true,
      description = "The vectors to look for.")
  private String queries;

  @Option(
      names = "-k",
      paramLabel = "K",
      required = true,
      description = "The neighbours for each query.")
  private long k;

  @Mixin private Options.Vectors vectors;
  @Mixin private Options.Approximation approximation;
  @Mixin private OutputTable output;

  @Override
  void prepare() {
    Checks.neighbours(k);
  }

  @Override
  int run(SparkSession spark) {
    output.check(spark, data, queries);
    Dataset<Row> found =
        vectors
            .comparison(approximation.recall)
            .nearest(spark.table(queries), spark.table(data), (int) k);
    progress("Searching " + data);
    long count = output.write(found, Map.of()).count();
    progress("Done");
    print("Wrote %,d neighbours to %s", count, output.name);
    return 0;
  }
}
