package io.tensorberg.join.dense;

import java.util.Arrays;

/** The vectors of some right rows, as a {@link Sieve} has laid them out for its kernel. */
public abstract class PackedRun {
  static final int MAX_ROWS = 512;

  /** The rows' positions in their block, by slot. */
  final int[] rows;

  PackedRun(int[] rows) {
    this.rows = rows;
  }

  /** A copy of the vector in a slot, in its {@linkplain Sieve#encode encoded} form. */
  public abstract float[] vector(int slot);

  /** The run of the rows in some slots, in that order. */
  final PackedRun reorder(Sieve sieve, int[] slots) {
    return sieve.pack(
        Arrays.stream(slots).map(slot -> rows[slot]).toArray(),
        Arrays.stream(slots).mapToObj(this::vector).toArray(float[][]::new));
  }
}
