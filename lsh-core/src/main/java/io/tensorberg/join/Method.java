package io.tensorberg.join;

import java.util.function.Supplier;

/**
 * One way to join two blocks.
 *
 * @param nanos a rough cost, good only for choosing among methods
 */
record Method(double nanos, Supplier<Sweep> start) {
  Method orCheaper(Method other) {
    return other.nanos < nanos ? other : this;
  }
}
