package io.tensorberg.screen;

/**
 * Arithmetic on vectors that are stored as bit planes, the highest first. A set bit of the j-th
 * lowest plane adds 2^j to its value and a clear one subtracts that, so values are odd integers.
 */
final class Planes {
  private Planes() {}

  /** The number of bits in which two planes differ. */
  static int differing(long[] a, int atA, long[] b, int atB, int words) {
    int count = 0;
    int word = 0;
    // The compiler's own unrolling does not pay in so short a loop.
    for (; word + 4 <= words; word += 4) {
      count +=
          Long.bitCount(a[atA + word] ^ b[atB + word])
              + Long.bitCount(a[atA + word + 1] ^ b[atB + word + 1])
              + Long.bitCount(a[atA + word + 2] ^ b[atB + word + 2])
              + Long.bitCount(a[atA + word + 3] ^ b[atB + word + 3]);
    }
    for (; word < words; word++) {
      count += Long.bitCount(a[atA + word] ^ b[atB + word]);
    }
    return count;
  }

  /** The dot product of two vectors whose planes have some number of words. */
  static long dot(long[] a, long[] b, int words) {
    long sum = 0;
    for (int atA = 0; atA < a.length; atA += words) {
      long withPlane = 0;
      for (int atB = 0; atB < b.length; atB += words) {
        withPlane =
            2 * withPlane + (long) Long.SIZE * words - 2L * differing(a, atA, b, atB, words);
      }
      sum = 2 * sum + withPlane;
    }
    return sum;
  }
}
