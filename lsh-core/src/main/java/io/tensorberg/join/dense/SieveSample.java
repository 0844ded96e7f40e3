package io.tensorberg.join.dense;

import io.tensorberg.join.block.Positions;
import io.tensorberg.sketch.ProjectionBound;
import io.tensorberg.sketch.ProjectionBound.Description;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Some left rows with their radii and some right rows, on which the sieves of a bound are tried.
 */
final class SieveSample {
  private final ProjectionBound bound;
  private final Description[] left;
  private final double[] radii;
  private final Description[] right;

  SieveSample(ProjectionBound bound, Description[] left, double[] radii, Description[] right) {
    this.bound = bound;
    this.left = left;
    this.radii = radii;
    this.right = right;
  }

  ProjectionBound bound() {
    return bound;
  }

  /** The share of the pairs whose keys are within reach of each other. */
  double windowShare() {
    float[] keys = new float[right.length];
    for (int j = 0; j < keys.length; j++) {
      keys[j] = right[j].key();
    }
    Arrays.sort(keys);
    long count = 0;
    for (int q = 0; q < left.length; q++) {
      double reach = bound.keyReach(left[q].norm(), radii[q]);
      count +=
          Positions.lowerBound(keys, 0, keys.length, Math.nextUp(left[q].key() + reach))
              - Positions.lowerBound(keys, 0, keys.length, left[q].key() - reach);
    }
    return share(count);
  }

  /** The share of the pairs that a sieve does not rule out. */
  double passingShare(Sieve sieve, double discount) {
    float[] norms = new float[left.length];
    for (int q = 0; q < norms.length; q++) {
      norms[q] = left[q].norm();
    }
    Sieve.Queries queries = sieve.queries(encoded(left, 0, left.length, sieve), norms, discount);
    for (int q = 0; q < norms.length; q++) {
      queries.setRadius(q, radii[q]);
    }
    int[] found = new int[Math.min(Sieve.GROUP, left.length) * PackedRun.MAX_ROWS];
    long count = 0;
    for (int from = 0; from < right.length; from += PackedRun.MAX_ROWS) {
      int size = Math.min(PackedRun.MAX_ROWS, right.length - from);
      PackedRun run = sieve.pack(new int[size], encoded(right, from, from + size, sieve));
      int panels = (size + sieve.width() - 1) / sieve.width();
      for (int first = 0; first < left.length; first += Sieve.GROUP) {
        int[] group = IntStream.range(first, Math.min(left.length, first + Sieve.GROUP)).toArray();
        int hits = queries.sift(group, group.length, run, 0, panels, found);
        for (int hit = 0; hit < hits; hit++) {
          count += found[hit] < size * Sieve.GROUP ? 1 : 0;
        }
      }
    }
    return share(count);
  }

  private static float[][] encoded(Description[] rows, int from, int to, Sieve sieve) {
    float[][] vectors = new float[to - from][];
    for (int i = from; i < to; i++) {
      vectors[i - from] = sieve.encode(rows[i].vector().clone());
    }
    return vectors;
  }

  /** A count for each pair of the sample. */
  double share(long count) {
    return (double) count / Math.max(1, left.length) / right.length;
  }

  /** The scale of a {@link GridSieve} at which a typical pair's sum just overflows. */
  double overflowScale() {
    return Math.sqrt(GridSieve.OVERFLOW / (medianSquare(left) + medianSquare(right)));
  }

  double typicalNorm() {
    return Math.sqrt(medianSquare(right));
  }

  private static double medianSquare(Description[] rows) {
    double[] norms = IntStream.range(0, rows.length).mapToDouble(i -> rows[i].norm()).toArray();
    Arrays.sort(norms);
    return rows.length == 0 ? 0 : norms[rows.length / 2] * norms[rows.length / 2];
  }
}
