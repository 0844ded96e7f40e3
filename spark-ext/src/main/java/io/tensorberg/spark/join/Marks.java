package io.tensorberg.spark.join;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.io.Serializable;
import java.util.BitSet;
import java.util.stream.Stream;

/** The rows of one side that have found a partner, as one set of bits for each piece. */
final class Marks {
  private final Int2ObjectMap<BitSet> pieces = new Int2ObjectOpenHashMap<>();

  /** What a task sends on about one piece. These bits are all that a join exchanges. */
  @SuppressWarnings("ArrayRecordComponent")
  record OfPiece(boolean left, int piece, long[] words) implements Serializable {}

  void set(Loaded block, int row) {
    pieces.computeIfAbsent(block.piece(row), unused -> new BitSet()).set(block.ordinal(row));
  }

  boolean has(Loaded block, int row) {
    BitSet bits = pieces.get(block.piece(row));
    return bits != null && bits.get(block.ordinal(row));
  }

  Stream<OfPiece> all(boolean left) {
    return pieces.int2ObjectEntrySet().stream()
        .map(entry -> new OfPiece(left, entry.getIntKey(), entry.getValue().toLongArray()));
  }
}
