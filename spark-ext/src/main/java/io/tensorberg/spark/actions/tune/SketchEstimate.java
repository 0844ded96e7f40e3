package io.tensorberg.spark.actions.tune;

import static org.apache.spark.sql.functions.call_function;

import io.tensorberg.screen.SketchBound;
import io.tensorberg.screen.SketchTrial;
import io.tensorberg.spark.actions.Columns;
import io.tensorberg.spark.actions.Comparison;
import io.tensorberg.spark.actions.Input;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * Tries each {@code sketch_bits} on a sample, and recommends the one under which a search reads
 * least.
 */
final class SketchEstimate {
  /** A smaller table is read in about the time that Spark takes to start a job. */
  private static final double LEAST_BYTES = 32e6;

  /** Sketches pay if a search costs at most this share of the exact one. */
  private static final double MOST_COST = 1 / 3.0;

  private static final double SIZED_ROWS = 100;
  private static final double SAMPLE_ROWS = 20_000;
  private static final double SAMPLE_BYTES = 20e6;

  /**
   * Sets are searched for near-duplicates, as most have no near neighbour. This is dedup's default.
   */
  private static final double SETS_RADIUS = 0.2;

  private SketchEstimate() {}

  /** For a search within a radius, or without one for the nearest rows. */
  static Tune.Sketches of(
      Input source, Dataset<Row> rows, Comparison comparison, long count, Optional<Double> radius) {
    StructField vector = comparison.vector(rows);
    Metric metric = Comparison.metricOf(vector, comparison.metric());
    Optional<TensorType> declared = TensorColumn.of(vector.dataType()).map(TensorColumn::type);
    int current = declared.map(TensorType::sketchBits).orElse(0);
    double firstBytes =
        SketchTrial.rowBytes(
            vectors(rows.sample(Math.min(1, SIZED_ROWS / Math.max(1, count)), 4), comparison));
    double wanted =
        Math.max(2 * SketchTrial.LEAST_ROWS, Math.min(SAMPLE_ROWS, SAMPLE_BYTES / firstBytes));
    double share = Math.min(1, wanted / Math.max(1, count));
    List<Tensor> sample = vectors(rows.sample(share, 5), comparison);
    double bytes = count * SketchTrial.rowBytes(sample);
    if (sample.size() < SketchTrial.LEAST_ROWS || bytes < LEAST_BYTES) {
      return new Tune.Sketches(
          0, current, "the table is small enough to be read whole", List.of(), List.of());
    }
    TensorType type =
        declared.orElseGet(() -> TuningSamples.defaultType(sample.get(0).dim(), metric));
    if (!SketchBound.supports(type.withSketchBits(1), metric)) {
      String reason =
          "those of a %s column say nothing of the %s distance".formatted(type.family(), metric);
      return new Tune.Sketches(0, current, reason, List.of(), List.of());
    }
    Collections.shuffle(sample, new Random(6));
    OptionalDouble within =
        radius
            .map(OptionalDouble::of)
            .orElse(
                metric.comparesSets() ? OptionalDouble.of(SETS_RADIUS) : OptionalDouble.empty());
    SketchTrial trial = new SketchTrial(sample, count, metric, within);
    List<Tune.SketchOption> options =
        Stream.of(1, 2, 4)
            .map(bits -> trial.run(type.withSketchBits(bits)))
            .map(
                found ->
                    new Tune.SketchOption(
                        found.bits(), found.bytes(), found.candidates(), found.relativeCost()))
            .toList();
    Tune.SketchOption best =
        Collections.min(options, Comparator.comparingDouble(Tune.SketchOption::relativeCost));
    String reason =
        String.format(
            Locale.ROOT,
            "a search %s would %scost about %.0f%% of an exact one",
            within.isPresent() ? "for near-duplicates" : "for the nearest rows",
            best.relativeCost() > MOST_COST ? "still " : "",
            100 * best.relativeCost());
    if (best.relativeCost() > MOST_COST) {
      return new Tune.Sketches(0, current, reason, options, List.of());
    }
    boolean alterable =
        declared.isPresent() && best.bits() != current && source.iceberg().isPresent();
    return new Tune.Sketches(
        best.bits(),
        current,
        reason,
        options,
        alterable ? statements(source.name(), vector.name(), best.bits()) : List.of());
  }

  private static List<Tensor> vectors(Dataset<Row> rows, Comparison comparison) {
    Column column = Columns.named(comparison.vector(rows).name());
    Dataset<Row> all =
        comparison
            .withVectors(rows)
            .where(column.isNotNull())
            .select(call_function("array_to_tensor", column));
    List<Tensor> vectors = new ArrayList<>();
    TuningSamples.collect(all).forEach(vectors::addAll);
    return vectors;
  }

  private static List<String> statements(String table, String column, int bits) {
    return List.of(
        "ALTER TABLE %s ALTER COLUMN %s TYPE tensor(sketch_bits=%s)"
            .formatted(table, QuotingUtils.quoteIfNeeded(column), bits),
        "CALL tensorberg.check(table => %s, repair => true)"
            .formatted(Literal.create(table, DataTypes.StringType).sql()));
  }
}
