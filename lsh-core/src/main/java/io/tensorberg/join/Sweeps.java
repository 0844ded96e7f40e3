package io.tensorberg.join;

import java.util.PrimitiveIterator;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Builds sweeps from their steps, and from other sweeps. */
final class Sweeps {
  private Sweeps() {}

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
      private Sweep current = DONE;
      private int next;

      @Override
      public boolean step() {
        if (current.step()) {
          return true;
        }
        current = DONE;
        if (next == count) {
          return false;
        }
        current = parts.apply(next++);
        return true;
      }
    };
  }

  static Sweep then(Sweep first, Supplier<Sweep> second) {
    return chain(2, part -> part == 0 ? first : second.get());
  }
}
