package io.tensorberg.spark.actions.tune;

import static io.tensorberg.spark.actions.ActionOption.TABLE;

import io.tensorberg.spark.actions.Comparison;
import io.tensorberg.spark.actions.IncrementalReads;
import io.tensorberg.spark.actions.Input;
import io.tensorberg.spark.actions.MeasuringAction;
import io.tensorberg.spark.actions.OutputPath;
import io.tensorberg.spark.actions.Shingles;
import io.tensorberg.spark.actions.report.ComparedRows;
import io.tensorberg.spark.actions.report.NearestDistances;
import io.tensorberg.spark.actions.report.NeighbourSearch;
import io.tensorberg.spark.actions.report.TuneReport;
import io.tensorberg.spark.type.TensorColumn;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Shows from a sample how many duplicates each threshold would find. Given a threshold, it instead
 * estimates that self-join, and recommends a column's parameters for it. Either way it says whether
 * sketches pay.
 */
public final class Tune extends MeasuringAction<Tune, Tune.Result> {
  private @Nullable Input table;
  private @Nullable String input;
  private @Nullable Double threshold;
  private @Nullable String report;

  /** What the samples showed. */
  public record Result(Summary summary) {}

  /**
   * The same as plain values.
   *
   * @param rows the rows of the table. With a threshold and no report, those that have a vector
   * @param sampledRows the rows that were compared with all of them
   * @param threshold the one that was given, or the default for texts
   * @param thresholds what round thresholds would find. Empty with a threshold and no report
   * @param join present if a threshold was given
   * @param sketches present for a tensor column, or if a threshold was given
   */
  public record Summary(
      String column,
      String metric,
      long rows,
      int sampledRows,
      Optional<Double> threshold,
      List<Step> thresholds,
      Optional<Join> join,
      Optional<Sketches> sketches) {}

  /**
   * Whether to store sketches.
   *
   * @param bits the recommended {@code sketch_bits}, which is 0 if they do not pay
   * @param currentBits what the column has now
   * @param options what each number of bits would do. Empty if they were not tried
   * @param statements what gives a named table's column the recommended sketches, if it lacks them
   */
  public record Sketches(
      int bits,
      int currentBits,
      String reason,
      List<SketchOption> options,
      List<String> statements) {}

  /**
   * One value of {@code sketch_bits}, in a search of the whole table for one vector.
   *
   * @param bytes the size of each row's sketch
   * @param candidates the rows that have to be fetched
   * @param relativeCost what the search reads, as a share of what an exact one does
   */
  public record SketchOption(int bits, int bytes, double candidates, double relativeCost) {}

  /**
   * What one threshold would find, as shares of the rows. A dedup that groups by chains drops a
   * share between the two.
   *
   * @param matched the rows that have a near-duplicate
   * @param dropped the rows that are dropped at least
   */
  public record Step(double threshold, double matched, double dropped) {}

  /**
   * The self-join at the given threshold.
   *
   * @param expectedPairs the matching pairs of different rows in the whole table
   * @param probes the sampled rows that were joined with all the {@code vectors}
   * @param advice empty if no probe has a match
   */
  public record Join(double expectedPairs, int probes, long vectors, Optional<Advice> advice) {}

  /**
   * Each recall mode on a self-join of {@code sampleRows}, and the recommended parameters.
   *
   * @param type the column's type, as in CREATE TABLE
   * @param sameKeyRecall the share of the pairs that {@code same-key} finds with that type
   * @param sameKeyCompared the share of all pairs that it compares
   */
  public record Advice(
      int sampleRows,
      List<Mode> modes,
      String type,
      int buckets,
      double sameKeyRecall,
      double sameKeyCompared) {}

  /** The share of the pairs that one mode found, and its time against the exact join's. */
  public record Mode(String setting, double recall, double relativeCost) {}

  public Tune(SparkSession spark) {
    super(spark);
  }

  /** The rows to sample. They need no id. */
  public Tune table(String name) {
    table = new Input.Named(spark, TABLE, name);
    return this;
  }

  public Tune table(Dataset<Row> rows) {
    table = new Input.Query(TABLE, rows);
    return this;
  }

  /** In place of a table: Parquet, JSON Lines or CSV, as a file, a folder or a glob. */
  public Tune input(@Nullable String path) {
    input = path;
    return this;
  }

  /** Rows match below this distance, or with 0 at distance 0. */
  public Tune threshold(double threshold) {
    this.threshold = threshold;
    return this;
  }

  /** An HTML file to write, with charts of the distances and example pairs. */
  public Tune report(@Nullable String path) {
    report = path;
    return this;
  }

  @Override
  public Result execute() {
    Input source = source(table, input);
    Optional<OutputPath> page = checkedReport(report, source);
    Optional<Double> radius = Optional.ofNullable(threshold).map(Comparison::radius);
    Optional<IncrementalReads> pinned = source.iceberg();
    Dataset<Row> rows = pinned.isPresent() ? pinned.get().rows() : source.rows();
    Double marked =
        threshold != null || shingles(false).isPresent()
            ? (Double) thresholdOrDefault(threshold)
            : null;
    Comparison comparison = comparison(marked == null ? 0 : marked, null, null);
    Shingles text = comparison.text();
    String column = text == null ? comparison.vector(rows).name() : text.column();
    String metric = Comparison.metricOf(comparison.vector(rows), comparison.metric()).toString();

    progress("Sampling " + source.name());
    Optional<Join> join = radius.map(r -> JoinEstimate.of(rows, comparison, r, this::progress));
    if (join.isPresent() && page.isEmpty()) {
      return new Result(
          new Summary(
              column,
              metric,
              join.get().vectors(),
              join.get().probes(),
              Optional.ofNullable(marked),
              List.of(),
              join,
              Optional.of(
                  SketchEstimate.of(source, rows, comparison, join.get().vectors(), radius))));
    }
    ComparedRows compared = new ComparedRows(source.name(), rows, comparison);
    progress("Finding the sample's nearest rows");
    NearestDistances sample = NeighbourSearch.of(compared);
    if (page.isPresent()) {
      progress("Writing " + page.get().name());
      page.get().write(TuneReport.of(compared, sample, marked));
    }
    List<Step> steps =
        sample.thresholds(marked).stream()
            .map(at -> new Step(at, sample.matched(at), sample.dropped(at)))
            .toList();
    Optional<Sketches> sketches = Optional.empty();
    if (radius.isPresent() || TensorColumn.of(comparison.vector(rows).dataType()).isPresent()) {
      sketches = Optional.of(SketchEstimate.of(source, rows, comparison, sample.rows(), radius));
    }
    return new Result(
        new Summary(
            column,
            metric,
            sample.rows(),
            sample.sampled(),
            Optional.ofNullable(marked),
            steps,
            join,
            sketches));
  }
}
