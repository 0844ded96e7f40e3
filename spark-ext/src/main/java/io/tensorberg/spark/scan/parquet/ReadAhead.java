package io.tensorberg.spark.scan.parquet;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Function;

/** Hands out some reads in order, and starts the following ones early, in bounded memory. */
public final class ReadAhead<T> implements Iterator<T> {
  private static final long MAX_BYTES = 24 << 20;
  private static final int MAX_READS = 64;

  private final Iterator<T> waiting;
  private final Function<T, RowGroupRead> readOf;
  private final Deque<T> started = new ArrayDeque<>();
  private long bytes;

  public ReadAhead(Iterator<T> items, Function<T, RowGroupRead> readOf) {
    waiting = items;
    this.readOf = readOf;
  }

  @Override
  public boolean hasNext() {
    while (bytes < MAX_BYTES && started.size() < MAX_READS && waiting.hasNext()) {
      started.add(waiting.next());
      RowGroupRead read = readOf.apply(started.getLast());
      read.start();
      bytes += read.bytes();
    }
    return !started.isEmpty();
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    bytes -= readOf.apply(started.element()).bytes();
    return started.remove();
  }
}
