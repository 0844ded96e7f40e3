package io.tensorberg.join.dense;

import io.tensorberg.kernel.GridKernel;
import io.tensorberg.kernel.Kernels;
import io.tensorberg.sketch.ProjectionBound;
import io.tensorberg.sketch.Rounding;
import java.util.stream.IntStream;

/**
 * The bound in 16-bit whole numbers, in stages from a few axes to all, so that a far pair costs
 * less than a near one.
 *
 * <p>A vector, less its last slot, is scaled and clamped. A stage keeps some first values of that,
 * and the length of the rest. Only the scale moves two vectors apart. Each value is then rounded to
 * a whole number. If that moves no vector by more than e, the grid points A and B of two rows
 * within a radius are at most
 *
 * <pre>L = scale * vectorReach + 2 e</pre>
 *
 * <p>apart, in every stage. {@link GridQueries} tests that.
 *
 * <p>The kernel's sums overflow, which loses no pair but may let a far one through. Any scale is
 * therefore correct. Too small a one blurs the radius, and too large a one makes many sums
 * overflow.
 *
 * <p>An encoded vector has the entries of a {@link GridKernel}'s row: its rounded values, and for
 * each stage the rounded length of the rest, and h = ceil(|B|^2 / 16).
 */
public final class GridSieve implements Sieve {
  /** The squared distance of two grid points at which their sum overflows. */
  static final double OVERFLOW = 1 << 17;

  /** The unit of h is 2 to this power, in halves of a squared length. */
  static final int UNIT_BITS = 3;

  private static final Kernels KERNELS = Kernels.get();

  /** Adding this to a small float rounds it to a whole number, which is then in the low bits. */
  private static final float ROUNDER = 0x1.8p23f;

  /** Three standard deviations of what rounding two points adds to their distance, 1 / sqrt(6). */
  private static final double ROUNDING_NOISE = 1.25;

  private final ProjectionBound bound;
  final float scale;
  final double typicalNorm;
  final int[] ends;
  final int axes;
  final GridKernel kernel;

  /** For each stage, e of all the vectors encoded so far. */
  final double[] errors;

  /** How often any of those has grown. */
  int growths;

  /** For each stage of the vector being encoded, the squared length of its rest. */
  private final double[] rests;

  /** The typical norm is that of a median right row. Like the scale, it changes speed alone. */
  public GridSieve(ProjectionBound bound, float scale, double typicalNorm) {
    this.bound = bound;
    this.scale = scale;
    this.typicalNorm = typicalNorm;
    axes = bound.length() - 2;
    IntStream early =
        IntStream.iterate(8, end -> end + step(end) / 2 < axes, end -> end + step(end));
    ends = IntStream.concat(early, IntStream.of(axes)).toArray();
    kernel = KERNELS.grid(ends);
    errors = new double[ends.length];
    rests = new double[ends.length];
  }

  /** A longer stage overshoots further, and a shorter one spends more on its tests. */
  private static int step(int end) {
    return end < 32 ? 8 : Math.max(16, Integer.highestOneBit(end) / 4);
  }

  @Override
  public ProjectionBound bound() {
    return bound;
  }

  @Override
  public int width() {
    return kernel.width();
  }

  @Override
  public int rowBytes() {
    return Short.BYTES * (axes + GridKernel.ROW_ENTRIES * ends.length);
  }

  @Override
  public float[] encode(float[] vector) {
    float[] encoded = new float[axes + GridKernel.ROW_ENTRIES * ends.length];
    for (int k = 0; k <= axes; k++) {
      encoded[k] = vector[k] * scale;
    }
    if (KERNELS.maxAbs(encoded) > Short.MAX_VALUE) {
      for (int k = 0; k <= axes; k++) {
        encoded[k] = Math.max(-Short.MAX_VALUE, Math.min(Short.MAX_VALUE, encoded[k]));
      }
    }
    double rest = 0;
    for (int stage = ends.length - 1, k = axes; stage >= 0; stage--) {
      for (; k >= ends[stage]; k--) {
        rest += (double) encoded[k] * encoded[k];
      }
      rests[stage] = rest;
    }
    float moved = 0;
    int squared = 0;
    for (int stage = 0, k = 0; stage < ends.length; stage++) {
      for (; k < ends[stage]; k++) {
        float rounded = (encoded[k] + ROUNDER) - ROUNDER;
        moved += (rounded - encoded[k]) * (rounded - encoded[k]);
        squared += whole(rounded) * whole(rounded);
        encoded[k] = rounded;
      }
      double length = Math.min(Short.MAX_VALUE, Math.sqrt(rests[stage]));
      int rounded = (int) (length + 0.5);
      noteError(stage, moved + (rounded - length) * (rounded - length));
      encoded[axes + GridKernel.ROW_ENTRIES * stage] = rounded;
      // An int's overflow leaves the low bits right, and only those are used.
      encoded[axes + GridKernel.ROW_ENTRIES * stage + 1] =
          (short) -(-(squared + rounded * rounded) >> (UNIT_BITS + 1));
    }
    return encoded;
  }

  /** The margins cover the rounding of the sum, and of the rest's length in float64. */
  private void noteError(int stage, double squared) {
    double error = Math.sqrt(squared * (1 + Rounding.sumError(axes))) + 1e-5;
    if (error > errors[stage]) {
      errors[stage] = error;
      growths++;
    }
  }

  private static short whole(float entry) {
    return (short) Float.floatToRawIntBits(entry + ROUNDER);
  }

  @Override
  public PackedRun pack(int[] rows, float[][] vectors) {
    return new Run(rows, vectors, width());
  }

  @Override
  public Queries queries(float[][] vectors, float[] norms, double discount) {
    return new GridQueries(this, vectors, norms, discount);
  }

  @Override
  public double bearableDiscount(float[] query, float norm, double radius, float[] row) {
    double reach = reach(norm, radius);
    float[] shares = restShares(query, norm);
    double bearable = Double.POSITIVE_INFINITY;
    double squared = 0;
    for (int stage = 0, k = 0; stage < ends.length; stage++) {
      for (; k < ends[stage]; k++) {
        squared += Math.pow(query[k] - row[k], 2);
      }
      int rest = axes + GridKernel.ROW_ENTRIES * stage;
      double rounded = Math.sqrt(squared + Math.pow(query[rest] - row[rest], 2));
      // The least squared reach for which likelyRounded gives this distance.
      double needed =
          Math.pow(Math.max(0, rounded - ROUNDING_NOISE), 2) - 2 * errors[stage] * errors[stage];
      if (needed > 0) {
        double spare = 1 - needed / (reach * reach);
        bearable = Math.min(bearable, spare > 0 ? spare / shares[stage] : 0);
      }
    }
    return bearable;
  }

  /**
   * How far apart two grid points are likely to be at most, if they were some distance apart before
   * rounding. In many dimensions, their two errors are about orthogonal to that and to each other.
   */
  double likelyRounded(double distance, int stage) {
    return Math.sqrt(distance * distance + 2 * errors[stage] * errors[stage]) + ROUNDING_NOISE;
  }

  /** L without the rounding to the grid. */
  double reach(float norm, double radius) {
    double reach = bound.vectorReach(norm, Math.max(0, radius));
    // Scaling rounds each of the two vectors, which are about norm and norm + reach long at most.
    return scale * (reach + 4 * Rounding.UNIT * (norm + reach));
  }

  /** For each stage, the share of an encoded vector's squared length that is in its rest. */
  float[] restShares(float[] vector, float norm) {
    float[] shares = new float[ends.length];
    for (int stage = 0; stage < shares.length; stage++) {
      double share = vector[axes + GridKernel.ROW_ENTRIES * stage] / ((double) scale * norm);
      shares[stage] = (float) Math.min(1, share * share);
    }
    return shares;
  }

  static final class Run extends PackedRun {
    final short[][] panels;
    private final int width;

    Run(int[] rows, float[][] vectors, int width) {
      super(rows);
      this.width = width;
      panels = new short[(rows.length + width - 1) / width][vectors[0].length * width];
      // Zeros would be at the centre, which is near every query, so the padding repeats a row.
      for (int slot = 0; slot < panels.length * width; slot++) {
        float[] vector = vectors[Math.min(slot, rows.length - 1)];
        short[] panel = panels[slot / width];
        for (int k = 0, at = slot % width; k < vector.length; k++, at += width) {
          panel[at] = whole(vector[k]);
        }
      }
    }

    @Override
    public float[] vector(int slot) {
      short[] panel = panels[slot / width];
      float[] vector = new float[panel.length / width];
      for (int k = 0, at = slot % width; k < vector.length; k++, at += width) {
        vector[k] = panel[at];
      }
      return vector;
    }
  }
}
