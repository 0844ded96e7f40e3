package io.tensorberg.stored;

import io.tensorberg.tensor.SplitMix;

/** The random values behind sketches, which are apart from those behind keys. */
final class Streams {
  private static final long FIRST = 1L << 32;

  /** The streams below this number are the rounds of a rotation. */
  static final int FOLD = 5;

  static final int MINHASH = 6;

  private Streams() {}

  static long of(long seed, int number) {
    return SplitMix.fold(seed, FIRST + number);
  }
}
