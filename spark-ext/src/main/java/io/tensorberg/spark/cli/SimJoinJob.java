package io.tensorberg.spark.cli;

import io.tensorberg.spark.jobs.History;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@SuppressWarnings("NullAway.Init")
@Command(
    name = "simjoin",
    description = "Writes left_id, right_id and distance for every near pair.")
final class SimJoinJob extends Job {
  @Option(names = "--left", paramLabel = "TABLE", required = true, description = "One side.")
  private String left;

  @Option(
      names = "--right",
      paramLabel = "TABLE",
      required = true,
      description = "The other side, or the same table.")
  private String right;

  @Option(
      names = "--since",
      paramLabel = "SNAPSHOT",
      description =
          "A snapshot id or tag: write only the pairs that rows appended after it have added.")
  private @Nullable String since;

  @Mixin private Options.Threshold threshold;
  @Mixin private Options.Vectors vectors;
  @Mixin private Options.Approximation approximation;
  @Mixin private OutputTable output;

  @Override
  int run(SparkSession spark) {
    output.check(spark, left, right);
    Dataset<Row> pairs =
        since == null ? pairs(spark.table(left), spark.table(right)) : gained(spark, since);
    progress("Joining " + left + " with " + right);
    long count = output.write(pairs, Map.of()).count();
    progress("Done");
    print("Wrote %,d pairs to %s", count, output.name);
    return 0;
  }

  private Dataset<Row> pairs(Dataset<Row> a, Dataset<Row> b) {
    return vectors.comparison(approximation.recall).pairs(a, b, threshold.value);
  }

  private Dataset<Row> gained(SparkSession spark, String reference) {
    History a = History.require(spark, left, "--since");
    History b = History.require(spark, right, "--since");
    b = a.table().uuid().equals(b.table().uuid()) ? a : b;
    Snapshot leftStart = a.find(reference).orElse(null);
    Snapshot rightStart = b.find(reference).orElse(null);
    if (rightStart == null) {
      if (leftStart == null) {
        throw new IllegalArgumentException("Neither table has a snapshot or tag " + reference);
      }
      return pairs(a.appendedSince(leftStart), unchanged(b, right, leftStart));
    }
    return leftStart == null
        ? pairs(unchanged(a, left, rightStart), b.appendedSince(rightStart))
        : pairs(a.appendedSince(leftStart), b.rows())
            .union(pairs(a.rowsAt(leftStart), b.appendedSince(rightStart)));
  }

  /** The rows of a side that lacks the snapshot, and so cannot tell which of them are new. */
  private static Dataset<Row> unchanged(History side, String name, Snapshot since) {
    if (!side.unchangedSince(since)) {
      throw new IllegalArgumentException(
          name
              + " may also have grown since then. Give both tables a tag of one name, and pass that to --since");
    }
    return side.rows();
  }
}
