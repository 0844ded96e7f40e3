package io.tensorberg.stored;

import io.tensorberg.tensor.HashFamily;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;

/** A column's sketch function. It is safe to share between threads. */
public sealed interface Sketcher permits VectorSketcher, SetSketcher {
  /** The function for a type with {@code sketch_bits}. Make it once, and use it for many rows. */
  static Sketcher of(TensorType type) {
    return type.family() == HashFamily.MINHASH ? new SetSketcher(type) : new VectorSketcher(type);
  }

  SketchLayout layout();

  byte[] sketch(Tensor row);
}
