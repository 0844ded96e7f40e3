package io.tensorberg.screen;

import io.tensorberg.stored.SketchLayout;
import io.tensorberg.stored.Sketcher;
import io.tensorberg.stored.VectorSketcher;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import it.unimi.dsi.fastutil.bytes.ByteArrays;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongArrays;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The rows that a table's sketches are compared with: some queries, or a join's other side. A probe
 * that was made from a vector keeps its rotated direction too, which makes its bounds far tighter.
 */
public final class Probes implements Serializable {
  private static final long serialVersionUID = 1L;

  /** A probe's share of a band index, its place and its radius. */
  private static final int OVERHEAD = 160;

  private final TensorType type;
  final SketchLayout layout;
  private byte[] sketches = new byte[0];
  private final LongArrayList signs = new LongArrayList();
  private final LongArrayList places = new LongArrayList();
  private final ArrayList<Direction> directions = new ArrayList<>();

  public Probes(TensorType type) {
    this.type = type;
    layout = SketchLayout.of(type);
  }

  /** The memory that a screen needs for each probe. */
  public static long bytesEach(TensorType type, boolean fromVectors) {
    SketchLayout layout = SketchLayout.of(type);
    long direction =
        fromVectors && !layout.ofSets() ? (long) Direction.BITS * Long.BYTES * layout.words() : 0;
    return OVERHEAD + layout.bytes() + (long) Long.BYTES * layout.words() + direction;
  }

  /** The probes of some vectors, to which no stored sketches may be added. */
  public static Probes of(TensorType type, List<Tensor> vectors) {
    Probes probes = new Probes(type);
    Sketcher sketcher = Sketcher.of(type);
    vectors.forEach(vector -> probes.add(vector, sketcher));
    return probes;
  }

  private void add(Tensor vector, Sketcher sketcher) {
    if (sketcher instanceof VectorSketcher vectors) {
      VectorSketcher.Rotated rotated = vectors.rotate(vector);
      append(vectors.sketch(rotated), 0);
      directions.add(new Direction(rotated));
    } else {
      append(sketcher.sketch(vector), 0);
    }
  }

  /** Adds a stored sketch, with any number that tells where its row lies. */
  public void add(SketchRow row, long place) {
    append(row.data, row.start);
    places.add(place);
  }

  private void append(byte[] data, int start) {
    int end = start(size());
    sketches = ByteArrays.grow(sketches, end + layout.bytes());
    System.arraycopy(data, start, sketches, end, layout.bytes());
    for (int word = 0; word < layout.words(); word++) {
      signs.add(layout.word(data, start, 0, word));
    }
  }

  public Probes addAll(Probes other) {
    for (int probe = 0; probe < other.size(); probe++) {
      append(other.sketches, other.start(probe));
    }
    places.addAll(other.places);
    directions.addAll(other.directions);
    return this;
  }

  /** The same stored sketches, in an order that does not depend on how they were gathered. */
  public Probes inOrderOfPlaces() {
    int[] order = IntStream.range(0, size()).toArray();
    LongArrays.radixSortIndirect(order, places.elements(), 0, order.length, false);
    Probes sorted = new Probes(type);
    for (int probe : order) {
      sorted.append(data(), start(probe));
      sorted.places.add(place(probe));
    }
    return sorted;
  }

  public TensorType type() {
    return type;
  }

  public int size() {
    return signs.size() / layout.words();
  }

  /** The place of a probe that is a stored sketch. */
  public long place(int probe) {
    return places.getLong(probe);
  }

  boolean areVectors() {
    return !directions.isEmpty();
  }

  Direction direction(int probe) {
    return directions.get(probe);
  }

  /** All the sketches, one after another. */
  byte[] data() {
    return sketches;
  }

  int start(int probe) {
    return probe * layout.bytes();
  }

  /** All their first planes, one after another. */
  long[] signs() {
    return signs.elements();
  }

  /** The bits in which the first plane of a probe differs from another. */
  int differing(int probe, long[] other) {
    return Planes.differing(signs.elements(), probe * other.length, other, 0, other.length);
  }
}
