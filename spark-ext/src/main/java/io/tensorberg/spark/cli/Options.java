package io.tensorberg.spark.cli;

import io.tensorberg.lsh.Recall;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.jobs.Comparison;
import io.tensorberg.tensor.Metric;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.CreateTableWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that several jobs share. */
final class Options {
  private Options() {}

  /** Which vectors to compare. */
  static final class Vectors {
    @Option(
        names = "--id",
        paramLabel = "COLUMN",
        description = "The column that names a row. Default: id.")
    private String id = "id";

    @Option(
        names = "--column",
        paramLabel = "COLUMN",
        description = "The vectors. Default: the only tensor column.")
    private @Nullable String column;

    @Option(
        names = "--metric",
        paramLabel = "METRIC",
        description = "euclidean, cosine or jaccard. Default: the column's.")
    private @Nullable Metric metric;

    Comparison comparison(@Nullable Recall recall) {
      return new Comparison(id, column, metric, recall);
    }
  }

  /** The distance below which rows match. */
  static final class Threshold {
    @Option(
        names = "--threshold",
        paramLabel = "D",
        required = true,
        description = "Rows match at a distance below D.")
    double value;
  }

  /** What may be missed. */
  static final class Approximation {
    @Option(
        names = "--recall",
        paramLabel = "R",
        description = "The least chance of finding each result, in (0, 1], or same-key.")
    @Nullable Recall recall;
  }

  /** The table that a job writes, in one commit. */
  @SuppressWarnings("NullAway.Init")
  static final class Output {
    @Option(
        names = "--output",
        paramLabel = "TABLE",
        required = true,
        description = "The table to create.")
    String name;

    @Option(names = "--overwrite", description = "Replace the output table if it exists.")
    boolean overwrite;

    /** Refuses, before any work is done, an output that would be lost or destroy an input. */
    void check(SparkSession spark, String... inputs) {
      if (!spark.catalog().tableExists(name)) {
        return;
      }
      for (String input : inputs) {
        if (!Collections.disjoint(tables(spark, name), tables(spark, input))) {
          throw new IllegalArgumentException("The output " + name + " is also an input");
        }
      }
      if (!overwrite) {
        throw new IllegalArgumentException(
            "Table " + name + " exists. Add --overwrite to replace it");
      }
    }

    /** The Iceberg tables behind a name, which may be that of a view, a branch or a tag. */
    private static List<UUID> tables(SparkSession spark, String name) {
      LogicalPlan plan = spark.table(name).queryExecution().analyzed();
      return Stream.concat(Stream.of(plan), Scala.<LogicalPlan>stream(plan.subqueriesAll()))
          .flatMap(part -> Scala.<LogicalPlan>stream(part.collectLeaves()))
          .flatMap(
              leaf ->
                  leaf instanceof DataSourceV2Relation relation
                          && relation.table() instanceof SparkTable table
                      ? Stream.of(table.table().uuid())
                      : Stream.empty())
          .toList();
    }

    /** Writes the rows, with some properties on the snapshot, and returns them as a table. */
    Dataset<Row> write(Dataset<Row> rows, Map<String, String> summary) {
      CreateTableWriter<Row> writer = rows.writeTo(name).using("iceberg");
      summary.forEach((key, value) -> writer.option("snapshot-property." + key, value));
      try {
        if (overwrite) {
          writer.createOrReplace();
        } else {
          writer.create();
        }
      } catch (TableAlreadyExistsException e) {
        throw Trees.sneak(e);
      }
      return rows.sparkSession().table(name);
    }
  }
}
