package io.tensorberg.spark.join.screen;

import io.tensorberg.spark.join.exec.Places;
import java.io.Serializable;
import java.util.BitSet;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/** Some rows of a side, by their pieces and their positions in those pieces' files. */
final class Selection implements Serializable {
  private static final long serialVersionUID = 1L;

  private final TreeMap<Integer, RoaringBitmap> rows = new TreeMap<>();
  private final BitSet whole = new BitSet();

  void add(long place) {
    rows.computeIfAbsent(Places.piece(place), unused -> new RoaringBitmap())
        .add(Places.ordinal(place));
  }

  void addWhole(int piece) {
    whole.set(piece);
  }

  Selection addAll(Selection other) {
    whole.or(other.whole);
    other.rows.forEach(
        (piece, positions) -> rows.merge(piece, positions, (a, b) -> RoaringBitmap.or(a, b)));
    return this;
  }

  boolean isEmpty() {
    return whole.isEmpty() && rows.isEmpty();
  }

  boolean hasWhole(int piece) {
    return whole.get(piece);
  }

  RoaringBitmap positions(int piece) {
    return rows.getOrDefault(piece, new RoaringBitmap());
  }
}
