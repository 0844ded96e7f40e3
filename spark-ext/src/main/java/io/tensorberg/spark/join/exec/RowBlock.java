package io.tensorberg.spark.join.exec;

import io.tensorberg.join.block.Block;
import io.tensorberg.plan.Side;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** A block of one side's rows in a task's memory, with a count of the bytes that it takes. */
public final class RowBlock {
  /** What the objects around a kept row take. */
  static final long ROW_OVERHEAD = 96;

  private final List<UnsafeRow> rows = new ArrayList<>();
  private final List<Tensor> vectors = new ArrayList<>();
  private final LongArrayList keys = new LongArrayList();
  private final LongArrayList places = new LongArrayList();
  private final List<PlacedRow> withoutVector = new ArrayList<>();
  private final List<long[]> descriptions = new ArrayList<>();
  private final Metric metric;
  private final boolean keepsNulls;
  private final long extraPerRow;
  private final boolean copiesVectors;
  private long bytes;
  private @Nullable Block block;

  /** The kept columns of a row, and its {@link Places place}. */
  public record PlacedRow(UnsafeRow row, long place) {}

  /** An empty block of rows that are only compared. */
  public static RowBlock of(JoinSpec spec) {
    return new RowBlock(spec, false, 0);
  }

  /** An empty block of queries, each with room for some bytes of search state. */
  public static RowBlock ofQueries(JoinSpec spec, long bytesPerQuery) {
    return new RowBlock(spec, spec.pads(Side.LEFT), bytesPerQuery);
  }

  private RowBlock(JoinSpec spec, boolean keepsNulls, long extraPerRow) {
    metric = spec.metric();
    this.keepsNulls = keepsNulls;
    this.extraPerRow = extraPerRow;
    copiesVectors = spec.ranksByDot();
  }

  /** Adds a copy of a row. A row without a vector is kept only if it is a query to be padded. */
  public void add(@Nullable Tensor vector, UnsafeRow row, long key, long place) {
    if (vector != null) {
      vectors.add(vector);
      rows.add(row.copy());
      keys.add(key);
      places.add(place);
      bytes += Block.footprint(vector, metric) + row.getSizeInBytes() + ROW_OVERHEAD + extraPerRow;
      bytes += copiesVectors ? vector.heapBytes() : 0;
    } else if (keepsNulls) {
      withoutVector.add(new PlacedRow(row.copy(), place));
      bytes += row.getSizeInBytes() + ROW_OVERHEAD;
    }
  }

  /** The same for a routed row. Its routes, once worked out, take at most a word for each value. */
  public void add(
      @Nullable Tensor vector, UnsafeRow row, long key, long place, long[] description) {
    add(vector, row, key, place);
    if (vector != null && description.length > 0) {
      descriptions.add(description);
      bytes += ROW_OVERHEAD + Long.BYTES * ((long) description.length + vector.values().length);
    }
  }

  public long bytes() {
    return bytes;
  }

  /** The number of rows that have a vector. */
  public int size() {
    return rows.size();
  }

  public UnsafeRow row(int index) {
    return rows.get(index);
  }

  PlacedRow placed(int index) {
    return new PlacedRow(row(index), place(index));
  }

  public long place(int index) {
    return places.getLong(index);
  }

  public Tensor vector(int index) {
    return vectors.get(index);
  }

  public long key(int index) {
    return keys.getLong(index);
  }

  /** What a row was routed by, if it was added with that. */
  public long[] description(int index) {
    return descriptions.get(index);
  }

  public List<PlacedRow> withoutVector() {
    return withoutVector;
  }

  Block vectors() {
    if (block == null) {
      block = Block.of(vectors);
    }
    return block;
  }

  long[] keys() {
    return keys.toLongArray();
  }
}
