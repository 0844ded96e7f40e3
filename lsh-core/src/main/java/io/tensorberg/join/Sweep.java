package io.tensorberg.join;

import java.util.PrimitiveIterator;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A join in progress. It runs in short steps, so that output streams and a caller can stop. */
public interface Sweep {
  /** Does a little work, and adds its pairs to the sink. Returns false if there was none left. */
  boolean step();

  /** Runs to the end, and does something between the steps. */
  default void finish(Runnable between) {
    while (step()) {
      between.run();
    }
  }

  /** One step for each number below {@code count}. */
  static Sweep over(int count, IntConsumer step) {
    PrimitiveIterator.OfInt numbers = IntStream.range(0, count).iterator();
    return () -> {
      if (!numbers.hasNext()) {
        return false;
      }
      step.accept(numbers.nextInt());
      return true;
    };
  }

  /** Some sweeps in turn, each set up only when it is reached. */
  static Sweep chain(int count, IntFunction<Sweep> parts) {
    return new Sweep() {
      private Sweep current = () -> false;
      private int next;

      @Override
      public boolean step() {
        if (current.step()) {
          return true;
        }
        current = () -> false;
        if (next == count) {
          return false;
        }
        current = parts.apply(next++);
        return true;
      }
    };
  }
}
