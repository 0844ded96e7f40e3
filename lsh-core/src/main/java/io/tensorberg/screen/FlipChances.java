package io.tensorberg.screen;

import io.tensorberg.prune.Binomial;
import java.util.Arrays;

/**
 * Lower confidence limits of the chance that a bit differs, by how many of some bits do. Whatever
 * the true chance, the limit for the observed count is above it with a probability of at most
 * {@code miss}.
 */
final class FlipChances {
  private static final int STEPS = 256;

  private final double[] least;

  FlipChances(int bits, double miss) {
    least = new double[bits + 1];
    for (int step = 1; step < STEPS; step++) {
      double chance = (double) step / STEPS;
      // These counts rule out this chance, and all smaller ones.
      Arrays.fill(least, Binomial.cut(bits, chance, miss) + 1, least.length, chance);
    }
  }

  double atLeast(int differing) {
    return least[differing];
  }

  /** The greatest count that does not rule out a chance. */
  int mostDiffering(double chance) {
    int low = 0;
    for (int high = least.length - 1; low < high; ) {
      int middle = (low + high + 1) >>> 1;
      if (least[middle] <= chance) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
}
