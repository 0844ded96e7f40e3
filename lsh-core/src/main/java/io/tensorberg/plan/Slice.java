package io.tensorberg.plan;

import io.tensorberg.tensor.SplitMix;
import java.io.Serializable;

/**
 * A share of the rows of a piece, so that even one key in one file can spread over tasks.
 *
 * @param count a power of two
 */
public record Slice(int index, int count) implements Serializable {
  static final Slice WHOLE = new Slice(0, 1);

  /** Whether a row, known by its place in its piece, is in this slice. */
  public boolean has(long ordinal) {
    return count == 1 || (SplitMix.mix(ordinal) & (count - 1)) == index;
  }

  /** Half 0 or half 1 of this slice. */
  Slice half(int half) {
    return new Slice(index + half * count, 2 * count);
  }
}
