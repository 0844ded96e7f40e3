package io.tensorberg.join;

import io.tensorberg.kernel.KernelWarmUp;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.io.Serializable;

/** The number that a join computes for a pair of rows. Less is always nearer. */
public sealed interface Score extends Serializable {
  /** The score of a pair, or NaN if it has none. */
  double of(Tensor left, Tensor right);

  /** Turns a score into the value of its measure, or the other way round. */
  default double flip(double value) {
    return this instanceof Distance ? value : -value;
  }

  /** Whether its methods gain from blocks as large as memory allows, by fitting or sorting them. */
  default boolean needsLargeBlocks() {
    return !(this instanceof NegatedContainment || equals(new Distance(Metric.HAMMING)));
  }

  /** Has the SIMD kernels compiled in the background, if its methods may use them. */
  default void warmUp() {
    if (this instanceof Distance distance
        ? !distance.metric().comparesSets()
        : this instanceof NegatedDot) {
      KernelWarmUp.start();
    }
  }

  /** The distance under a metric. */
  record Distance(Metric metric) implements Score {
    @Override
    public double of(Tensor left, Tensor right) {
      return metric.distance(left, right);
    }

    @Override
    public String toString() {
      return metric.toString();
    }
  }

  /** The dot product with its sign changed. */
  record NegatedDot() implements Score {
    @Override
    public double of(Tensor left, Tensor right) {
      return -left.dot(right);
    }

    @Override
    public String toString() {
      return "dot";
    }
  }

  /**
   * The share of one row's terms that the other has too, with its sign changed. It is not
   * symmetric, and serves only joins within a radius.
   *
   * @param ofLeft whether it is a share of the left row's terms
   */
  record NegatedContainment(boolean ofLeft) implements Score {
    @Override
    public double of(Tensor left, Tensor right) {
      return -(ofLeft ? left.containmentIn(right) : right.containmentIn(left));
    }

    @Override
    public String toString() {
      return "containment";
    }
  }
}
