package io.tensorberg.plan;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/**
 * Some left rows to join with some right rows. The tiles of a plan cover each pair at most once.
 *
 * @param diagonal whether both are the same rows of a self-join. Any other tile of a self-join also
 *     stands for its mirror image
 */
public record Tile(Part left, Part right, boolean diagonal) implements Serializable {
  /**
   * One slice of each of some pieces.
   *
   * @param runs the pieces' numbers. Tiles share the inner arrays
   * @param bytes the memory that the rows are expected to take
   */
  public record Part(List<int[]> runs, Slice slice, double bytes) implements Serializable {
    public int[] pieces() {
      return runs.stream().flatMapToInt(Arrays::stream).toArray();
    }
  }
}
