package io.tensorberg.hash;

import io.tensorberg.tensor.HashFamily;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a hash function would serve a 'same-key' join, measured on samples.
 *
 * @param recall the share of the near pairs that have equal keys
 * @param compared the share of all pairs that do
 */
public record KeyAdvice(TensorType type, double recall, double compared) {
  /** A function that compares more than this is no real gain over an exact join. */
  private static final double MOST_COMPARED = 0.1;

  private static final double ENOUGH_RECALL = 0.9;

  /** Measures a function on some rows, and on near pairs that are given as lists of two. */
  public static KeyAdvice measure(TensorType type, List<Tensor> rows, List<List<Tensor>> near) {
    Hasher hasher = Hasher.of(type);
    long found = near.stream().filter(p -> hasher.key(p.get(0)) == hasher.key(p.get(1))).count();
    double equal =
        rows.stream()
            .collect(Collectors.groupingBy(hasher::key, Collectors.counting()))
            .values()
            .stream()
            .mapToDouble(count -> count * (count - 1.0))
            .sum();
    return new KeyAdvice(
        type, (double) found / near.size(), equal / Math.max(1, rows.size() * (rows.size() - 1.0)));
  }

  /**
   * The function that compares least among those that find nine in ten of the near pairs. If all of
   * those compare too much, it is the one that finds most among those that do not.
   */
  public static KeyAdvice best(
      TensorType current,
      Metric metric,
      double radius,
      List<Tensor> rows,
      List<List<Tensor>> near) {
    Comparator<KeyAdvice> better =
        Comparator.<KeyAdvice>comparingDouble(advice -> Math.max(MOST_COMPARED, advice.compared))
            .thenComparingDouble(advice -> -Math.min(ENOUGH_RECALL, advice.recall))
            .thenComparingDouble(KeyAdvice::compared);
    return choices(current, metric, radius)
        .map(type -> measure(type, rows, near))
        .min(better)
        .orElseThrow();
  }

  private static Stream<TensorType> choices(TensorType current, Metric metric, double radius) {
    HashFamily family =
        switch (metric) {
          case EUCLIDEAN -> HashFamily.BRP;
          case COSINE -> HashFamily.SIMHASH;
          case JACCARD, HAMMING -> HashFamily.MINHASH;
        };
    // A distance shows as about 1 / sqrt(dim) of itself along a random direction.
    double shown = Math.max(radius, 1e-9) / Math.sqrt(current.dim());
    double base = Math.scalb(1.0, Math.min(1000, Math.getExponent(shown)));
    List<Double> widths =
        family == HashFamily.BRP
            ? List.of(base, 2 * base, 4 * base, 8 * base, 16 * base)
            : List.of(0.0);
    return Stream.of(1, 2, 3, 4, 6, 8, 12, 16)
        .flatMap(
            hashes ->
                widths.stream()
                    .map(
                        w ->
                            new TensorType(
                                current.dim(),
                                family,
                                hashes,
                                w,
                                current.seed(),
                                current.storage(),
                                current.sketchBits())));
  }
}
