package io.tensorberg.screen;

import io.tensorberg.stored.Sketcher;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/**
 * Estimates from a sample how many rows a search of a whole table would fetch, at recall 0.95. Some
 * of the sampled rows are the queries, and the others are searched.
 */
public final class SketchTrial {
  public static final int LEAST_ROWS = 200;

  private static final int QUERIES = 50;
  private static final int NEIGHBOURS = 10;
  private static final double MISS = 0.05;

  /**
   * Fetching a row takes a request and a page of each column, which cost about as much as reading
   * this.
   */
  private static final double FETCH_BYTES = 128e3;

  /**
   * The growth of a search's candidates is measured from a part of the sample this many times
   * smaller.
   */
  private static final int SMALLER = 4;

  private final List<Tensor> queries;
  private final List<Tensor> rows;
  private final long tableRows;
  private final Metric metric;
  private final OptionalDouble radius;
  private final double[][] distances;

  /**
   * What one kind of sketch would do.
   *
   * @param relativeCost the bytes of all sketches and the fetches, as a share of those of all rows
   */
  public record Outcome(int bits, int bytes, double candidates, double relativeCost) {}

  /** The sample is in random order. Without a radius, the search is for the ten nearest rows. */
  public SketchTrial(List<Tensor> sample, long tableRows, Metric metric, OptionalDouble radius) {
    queries = sample.subList(0, QUERIES);
    rows = sample.subList(QUERIES, sample.size());
    this.tableRows = tableRows;
    this.metric = metric;
    this.radius = radius;
    distances = new double[radius.isPresent() ? 0 : QUERIES][];
    Arrays.setAll(
        distances,
        q -> rows.stream().mapToDouble(row -> metric.distance(queries.get(q), row)).toArray());
  }

  /** The mean size of some rows before compression. */
  public static double rowBytes(List<Tensor> rows) {
    return Math.max(
        1,
        rows.stream()
            .mapToDouble(row -> (row.isDense() ? 4.0 : 8.0) * row.values().length)
            .average()
            .orElse(0));
  }

  public Outcome run(TensorType type) {
    Sketcher sketcher = Sketcher.of(type);
    List<byte[]> sketches = rows.stream().map(sketcher::sketch).toList();
    double found = candidates(type, sketches);
    // Within a radius, candidates grow as the table does. The nearest rows come nearer instead.
    double power = 1;
    if (radius.isEmpty()) {
      double fewer = candidates(type, sketches.subList(0, sketches.size() / SMALLER));
      power =
          fewer > 0 && found > fewer ? Math.min(1, Math.log(found / fewer) / Math.log(SMALLER)) : 0;
    }
    double candidates =
        Math.min((double) tableRows, found * Math.pow((double) tableRows / rows.size(), power));
    int bytes = sketcher.layout().bytes();
    double rowBytes = rowBytes(rows);
    double fetched = Math.min(1, candidates * (FETCH_BYTES + rowBytes) / (tableRows * rowBytes));
    return new Outcome(type.sketchBits(), bytes, candidates, bytes / rowBytes + fetched);
  }

  /** The mean number of the first rows that their sketches cannot rule out for a query. */
  private double candidates(TensorType type, List<byte[]> sketches) {
    Probes probes = Probes.of(type, queries);
    SketchBound bound = SketchBound.of(probes, metric, MISS);
    double[] radii =
        IntStream.range(0, QUERIES)
            .mapToDouble(q -> radius.orElseGet(() -> lastNeighbour(q, sketches.size())))
            .toArray();
    SketchRow row = new SketchRow(probes.layout);
    long count = 0;
    for (byte[] sketch : sketches) {
      row.pointTo(sketch, 0, sketch.length);
      for (int q = 0; q < QUERIES; q++) {
        count +=
            bound.atLeast(q, row, probes.differing(q, row.signs), radii[q]) <= radii[q] ? 1 : 0;
      }
    }
    return (double) count / QUERIES;
  }

  /** It is NaN, which nothing is within, if a query has too few rows at a defined distance. */
  private double lastNeighbour(int query, int searched) {
    return Arrays.stream(distances[query], 0, searched)
        .sorted()
        .skip(NEIGHBOURS - 1)
        .findFirst()
        .orElseThrow();
  }
}
