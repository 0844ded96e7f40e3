package io.tensorberg.tensor;

/** The counter-based generator behind every stored hash. It is part of the format. */
public final class SplitMix {
  private static final long GOLDEN_GAMMA = 0x9E3779B97F4A7C15L;

  private SplitMix() {}

  public static long mix(long value) {
    long z = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
    z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
    return z ^ (z >>> 31);
  }

  /** Hashes a sequence of words to one. */
  public static long fold(long... words) {
    long hash = 0;
    for (long word : words) {
      hash = mix(hash + GOLDEN_GAMMA + word);
    }
    return hash;
  }

  /** The value at one position of a stream, without computing those before it. */
  public static long draw(long stream, long position) {
    return mix(stream + GOLDEN_GAMMA * (position + 1));
  }
}
