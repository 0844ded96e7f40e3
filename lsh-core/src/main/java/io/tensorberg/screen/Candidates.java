package io.tensorberg.screen;

import it.unimi.dsi.fastutil.doubles.DoubleArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.io.Serializable;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The rows with the least bounds for one probe. Every row whose bound is below a limit is here. */
public final class Candidates implements Serializable {
  private static final long serialVersionUID = 1L;

  private final int wanted;
  private final DoubleArrayList bounds = new DoubleArrayList();
  private final LongArrayList places = new LongArrayList();
  private double limit = Double.POSITIVE_INFINITY;

  Candidates(int wanted) {
    this.wanted = wanted;
  }

  /** No row that is missing has a bound below this. */
  public double limit() {
    return limit;
  }

  /** Adds a row, and returns whether the limit has fallen. */
  boolean add(double bound, long place) {
    bounds.add(bound);
    places.add(place);
    boolean full = bounds.size() >= 2 * wanted;
    if (full) {
      trim();
    }
    return full;
  }

  /** Sorts the rows, and keeps only as many as are wanted. */
  public void trim() {
    it.unimi.dsi.fastutil.Arrays.quickSort(0, bounds.size(), this::compare, this::swap);
    if (bounds.size() > wanted) {
      limit = Math.min(limit, bounds.getDouble(wanted));
      bounds.size(wanted);
      places.size(wanted);
    }
  }

  private int compare(int a, int b) {
    int order = Double.compare(bounds.getDouble(a), bounds.getDouble(b));
    return order != 0 ? order : Long.compare(places.getLong(a), places.getLong(b));
  }

  private void swap(int a, int b) {
    bounds.set(a, bounds.set(b, bounds.getDouble(a)));
    places.set(a, places.set(b, places.getLong(a)));
  }

  /** Takes in the candidates among some other rows. */
  public void addAll(Candidates other) {
    bounds.addAll(other.bounds);
    places.addAll(other.places);
    limit = Math.min(limit, other.limit);
    trim();
  }

  /** The places of up to some number of rows with the least bounds. */
  public LongStream best(int count) {
    trim();
    return places.longStream().limit(count);
  }

  /** The places of the rows whose bounds are within a radius. */
  public LongStream within(double radius) {
    return IntStream.range(0, bounds.size())
        .filter(i -> bounds.getDouble(i) <= radius)
        .mapToLong(places::getLong);
  }
}
