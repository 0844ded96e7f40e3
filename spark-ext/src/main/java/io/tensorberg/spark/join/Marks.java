package io.tensorberg.spark.join;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.BitSet;
import java.util.stream.Stream;
import scala.Tuple2;

/** The rows of one side that have found a partner, as one set of bits for each piece. */
final class Marks {
  private final Int2ObjectMap<BitSet> pieces = new Int2ObjectOpenHashMap<>();

  void set(Loaded block, int row) {
    pieces.computeIfAbsent(block.piece(row), unused -> new BitSet()).set(block.ordinal(row));
  }

  boolean has(Loaded block, int row) {
    BitSet bits = pieces.get(block.piece(row));
    return bits != null && bits.get(block.ordinal(row));
  }

  /**
   * The bits of each piece, which are all that a join exchanges. They are plain tuples, as Kryo
   * cannot write a record. A right piece goes by the complement of its number.
   */
  Stream<Tuple2<Integer, long[]>> all(boolean left) {
    return pieces.int2ObjectEntrySet().stream()
        .map(e -> new Tuple2<>(left ? e.getIntKey() : ~e.getIntKey(), e.getValue().toLongArray()));
  }
}
