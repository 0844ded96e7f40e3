package io.tensorberg.stored;

import io.tensorberg.tensor.SplitMix;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A random rotation without a matrix. Each round permutes the values, flips some signs, and takes
 * the Hadamard transform of each run of 64. It does not divide by 8, so that integers stay integers
 * and every sum is exact, in any order.
 */
final class Rotation {
  private static final int ROUNDS = 5;
  private static final int BLOCK = 64;

  /** How many times as long a rotated vector is. */
  static final double GROWTH = 1 << (3 * ROUNDS);

  private final int[][] sources = new int[ROUNDS][];
  private final double[][] signs = new double[ROUNDS][];

  Rotation(int dim, long seed) {
    for (int round = 0; round < ROUNDS; round++) {
      long stream = Streams.of(seed, round);
      long[] draws = new long[dim];
      Arrays.setAll(draws, i -> SplitMix.draw(stream, i));
      sources[round] = IntStream.range(0, dim).toArray();
      IntArrays.quickSort(sources[round], (a, b) -> Long.compareUnsigned(draws[a], draws[b]));
      signs[round] = Arrays.stream(draws).mapToDouble(draw -> (draw & 1) == 0 ? 1 : -1).toArray();
    }
  }

  /** The rotated values. The argument is overwritten. */
  double[] apply(double[] values) {
    double[] from = values;
    double[] to = new double[values.length];
    for (int round = 0; round < ROUNDS; round++) {
      int[] source = sources[round];
      double[] sign = signs[round];
      for (int i = 0; i < to.length; i++) {
        to[i] = from[source[i]] * sign[i];
      }
      for (int block = 0; block < to.length; block += BLOCK) {
        for (int i = 0; i < 8; i++) {
          hadamard8(to, block + 8 * i, 1);
        }
        for (int i = 0; i < 8; i++) {
          hadamard8(to, block + i, 8);
        }
      }
      double[] spare = from;
      from = to;
      to = spare;
    }
    return from;
  }

  /** Three stages of butterflies, over eight values that lie a step apart. */
  private static void hadamard8(double[] v, int at, int step) {
    double a0 = v[at] + v[at + step];
    double a1 = v[at] - v[at + step];
    double a2 = v[at + 2 * step] + v[at + 3 * step];
    double a3 = v[at + 2 * step] - v[at + 3 * step];
    double a4 = v[at + 4 * step] + v[at + 5 * step];
    double a5 = v[at + 4 * step] - v[at + 5 * step];
    double a6 = v[at + 6 * step] + v[at + 7 * step];
    double a7 = v[at + 6 * step] - v[at + 7 * step];
    double b0 = a0 + a2;
    double b1 = a1 + a3;
    double b2 = a0 - a2;
    double b3 = a1 - a3;
    double b4 = a4 + a6;
    double b5 = a5 + a7;
    double b6 = a4 - a6;
    double b7 = a5 - a7;
    v[at] = b0 + b4;
    v[at + step] = b1 + b5;
    v[at + 2 * step] = b2 + b6;
    v[at + 3 * step] = b3 + b7;
    v[at + 4 * step] = b0 - b4;
    v[at + 5 * step] = b1 - b5;
    v[at + 6 * step] = b2 - b6;
    v[at + 7 * step] = b3 - b7;
  }
}
