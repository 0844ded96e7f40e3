package io.tensorberg.screen;

import io.tensorberg.tensor.HashFamily;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.TensorType;

/**
 * Lower bounds of the distances between probes and sketched rows. For any one pair, the bound is
 * above the true distance with a probability of at most {@code miss}, over the column's seed. It is
 * safe to share between threads.
 */
public abstract sealed class SketchBound permits VectorBound, SetBound {
  /** The share of a bound's risk that its first test takes, which counts differing signs. */
  static final double SIGNS_SHARE = 0.25;

  final Probes probes;
  final FlipChances signFlips;

  SketchBound(Probes probes, double signsMiss) {
    this.probes = probes;
    signFlips = new FlipChances(probes.layout.levels(), signsMiss);
  }

  /** Whether a column's sketches bound a metric. */
  public static boolean supports(TensorType type, Metric metric) {
    return type.isSketched()
        && (type.family() == HashFamily.MINHASH
            ? metric == Metric.JACCARD
            : !metric.comparesSets());
  }

  public static SketchBound of(Probes probes, Metric metric, double miss) {
    if (!supports(probes.type(), metric)) {
      throw new IllegalArgumentException(probes.type() + " has no sketches for " + metric);
    }
    return probes.layout.ofSets()
        ? new SetBound(probes, miss)
        : VectorBound.sharingRisk(probes, metric, miss);
  }

  /**
   * The bound for a pair, or infinity if its distance is undefined.
   *
   * @param differing the bits in which their first planes differ
   * @param limit a bound above this is of no interest, and may be less tight
   */
  abstract double atLeast(int probe, SketchRow row, int differing, double limit);

  /** The greatest chance that a bit of the first plane differs, for a row within a radius. */
  abstract double flipChance(int probe, double radius);

  /** With more differing bits in the first plane, the bound of any row is above a radius. */
  final int mostDiffering(int probe, double radius) {
    return signFlips.mostDiffering(flipChance(probe, radius));
  }
}
