package io.tensorberg.screen;

import io.tensorberg.stored.SketchLayout;
import io.tensorberg.tensor.Metric;
import java.util.Arrays;

/**
 * Bounds of Euclidean and cosine distances. All come from an upper bound of the cosine, which needs
 * no centre, and from the two lengths, which are stored. So they hold wherever the rows lie.
 *
 * <p>The rotation is taken to be uniformly random. Then there are three bounds:
 *
 * <ol>
 *   <li>Two points at an angle t differ in each sign with probability t / pi.
 *   <li>Let c be their cosine, and s the tangent of the angle between a row and its code. The part
 *       of the code that is orthogonal to the row points in a uniformly random direction. So the
 *       estimate e = code . probe / gain equals c + sqrt(1 - c^2) * s * X, where X is one
 *       coordinate of a random unit vector (Gao and Long, RaBitQ, 2024). If X >= -x, then with u =
 *       s * x, solving for c gives c <= (e + u * sqrt(1 + u^2 - e^2)) / (1 + u^2).
 *   <li>Folding to P dimensions keeps the squared length of the difference of two unit vectors on
 *       average, with a relative variance of at most 2 / P. Cantelli's inequality bounds how far it
 *       grows.
 * </ol>
 */
final class VectorBound extends SketchBound {
  /** Covers the rounding of the point to 24 bits, and of the header to float32. */
  private static final double COSINE_SLACK = 1e-5;

  /** Covers rotated values that are exactly zero, and a rotation that is not quite uniform. */
  private static final double FLIP_SLACK = 0.002;

  private static final double LENGTH_SLACK = 0x1p-23;

  private final boolean euclidean;
  private final boolean folded;
  private final double widening;
  private final double quantile;

  /** The greatest cosine, by the number of signs that differ. */
  private final double[] bySigns;

  static VectorBound sharingRisk(Probes probes, Metric metric, double miss) {
    double folding = SketchLayout.isFolded(probes.type()) ? miss / 2 : 0;
    double signs = (miss - folding) * (probes.areVectors() ? SIGNS_SHARE : 1);
    return new VectorBound(probes, metric, folding, signs, miss - folding - signs);
  }

  private VectorBound(
      Probes probes, Metric metric, double foldingMiss, double signsMiss, double estimateMiss) {
    super(probes, signsMiss);
    int dim = probes.layout.levels();
    euclidean = metric == Metric.EUCLIDEAN;
    folded = foldingMiss > 0;
    widening = folded ? 1 + Math.sqrt((1 / foldingMiss - 1) * 2 / dim) : 1;
    quantile = coordinateQuantile(dim - 1, estimateMiss);
    bySigns = new double[dim + 1];
    Arrays.setAll(
        bySigns,
        differing -> Math.cos(Math.PI * Math.max(0, signFlips.atLeast(differing) - FLIP_SLACK)));
  }

  /** What one coordinate of a random unit vector exceeds with at most some probability. */
  private static double coordinateQuantile(int dim, double tail) {
    int steps = 1000;
    // Beyond ten standard deviations lies less than 1e-22.
    double step = Math.min(1, 10 / Math.sqrt(dim)) / steps;
    double[] density = new double[steps];
    Arrays.setAll(density, i -> Math.pow(1 - Math.pow((i + 0.5) * step, 2), (dim - 3) / 2.0));
    double allowed = tail * 2 * Arrays.stream(density).sum();
    int end = steps;
    for (double above = 0; end > 0 && above + density[end - 1] <= allowed; end--) {
      above += density[end - 1];
    }
    return end * step;
  }

  @Override
  double atLeast(int probe, SketchRow row, int differing, double limit) {
    int start = probes.start(probe);
    double gain = SketchLayout.gain(row.data, row.start);
    if (gain == 0 || SketchLayout.gain(probes.data(), start) == 0) {
      return distance(start, row, 1);
    }
    double coarse = distance(start, row, bySigns[differing]);
    if (coarse > limit || !probes.areVectors()) {
      return coarse;
    }
    Direction direction = probes.direction(probe);
    double product = direction.dot(row.code());
    double secant = row.codeLength() / gain;
    double estimate = product / gain + direction.error * secant + COSINE_SLACK;
    if (estimate >= 1) {
      return coarse;
    }
    double error = Math.sqrt(Math.max(0, secant * secant - 1)) * quantile;
    double square = 1 + error * error;
    double cosine =
        (estimate + error * Math.sqrt(Math.max(0, square - estimate * estimate))) / square;
    return Math.max(coarse, distance(start, row, cosine));
  }

  /** The least distance of two rows whose points have at most some cosine. */
  private double distance(int start, SketchRow row, double cosine) {
    double a = SketchLayout.length(probes.data(), start);
    double b = SketchLayout.length(row.data, row.start);
    double apart = 1 - cosine;
    if (folded) {
      double p = SketchLayout.ratio(probes.data(), start);
      double q = SketchLayout.ratio(row.data, row.start);
      apart = ((p - q) * (p - q) + 2 * p * q * apart) / (2 * widening);
    }
    apart = Math.max(0, apart - COSINE_SLACK);
    if (!euclidean) {
      return a == 0 || b == 0 ? Double.POSITIVE_INFINITY : apart;
    }
    double distance = Math.sqrt((a - b) * (a - b) + 2 * a * b * apart) - lengthError(a + b);
    // A length beyond float32 gives NaN, and so no bound.
    return distance > 0 ? distance : 0;
  }

  private static double lengthError(double length) {
    return length * LENGTH_SLACK + 2 * Float.MIN_VALUE;
  }

  @Override
  double flipChance(int probe, double radius) {
    int start = probes.start(probe);
    double length = SketchLayout.length(probes.data(), start);
    if (SketchLayout.gain(probes.data(), start) == 0 || Double.isInfinite(length)) {
      return 1;
    }
    double reach = Math.max(0, radius);
    double angle =
        euclidean
            ? angleOfBall(reach, length - lengthError(length))
            : Math.acos(Math.max(-1, 1 - reach));
    if (folded) {
      double chord = 2 * Math.sin(angle / 2) * Math.sqrt(widening);
      angle = angleOfBall(chord, SketchLayout.ratio(probes.data(), start));
    }
    return Math.min(1, angle / Math.PI + FLIP_SLACK);
  }

  /** The greatest angle between a point of some length and any other within a radius of it. */
  private static double angleOfBall(double radius, double length) {
    return radius < length ? Math.asin(radius / length) : Math.PI;
  }
}
