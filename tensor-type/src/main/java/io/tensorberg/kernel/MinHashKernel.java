package io.tensorberg.kernel;

import java.util.Arrays;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** The least value that each of many linear hash functions takes on some terms. */
public final class MinHashKernel {
  private static final boolean SIMD = !(Kernels.get() instanceof ScalarKernels);

  private MinHashKernel() {}

  /**
   * For each k, the signed minimum of {@code factors[k] * term + offsets[k]}, which is the greatest
   * int if there are no terms. The number of functions is a multiple of 128.
   */
  public static int[] minima(int[] terms, int[] factors, int[] offsets) {
    int[] minima = new int[factors.length];
    if (SIMD) {
      for (int first = 0; first < minima.length; first += 2 * Simd.INTS.length()) {
        Simd.twoVectors(terms, factors, offsets, first, minima);
      }
      return minima;
    }
    Arrays.fill(minima, Integer.MAX_VALUE);
    for (int term : terms) {
      for (int k = 0; k < minima.length; k++) {
        minima[k] = Math.min(minima[k], factors[k] * term + offsets[k]);
      }
    }
    return minima;
  }

  /** A class of its own, which is loaded only where the vector API is. */
  private static final class Simd {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;

    /** The functions and their minima stay in registers while the terms pass. */
    static void twoVectors(int[] terms, int[] factors, int[] offsets, int first, int[] minima) {
      int second = first + INTS.length();
      IntVector lowFactors = IntVector.fromArray(INTS, factors, first);
      IntVector highFactors = IntVector.fromArray(INTS, factors, second);
      IntVector lowOffsets = IntVector.fromArray(INTS, offsets, first);
      IntVector highOffsets = IntVector.fromArray(INTS, offsets, second);
      IntVector low = IntVector.broadcast(INTS, Integer.MAX_VALUE);
      IntVector high = low;
      for (int value : terms) {
        IntVector term = IntVector.broadcast(INTS, value);
        low = low.min(lowFactors.mul(term).add(lowOffsets));
        high = high.min(highFactors.mul(term).add(highOffsets));
      }
      low.intoArray(minima, first);
      high.intoArray(minima, second);
    }
  }
}
