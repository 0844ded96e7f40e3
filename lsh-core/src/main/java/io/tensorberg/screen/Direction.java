package io.tensorberg.screen;

import io.tensorberg.stored.VectorSketcher;
import java.io.Serializable;

/** A probe's rotated unit vector, rounded finely and held as {@link Planes}. */
final class Direction implements Serializable {
  private static final long serialVersionUID = 1L;

  static final int BITS = 12;

  private final long[] planes;

  /** What one of its integers stands for. */
  private final double unit;

  /** The length of the difference from the true unit vector. */
  final double error;

  Direction(VectorSketcher.Rotated rotated) {
    double[] values = rotated.values();
    int words = values.length / Long.SIZE;
    int top = (1 << BITS) - 1;
    double norm = Math.max(1, rotated.norm());
    double largest = 1;
    for (double value : values) {
      largest = Math.max(largest, Math.abs(value));
    }
    unit = largest / norm / top;
    planes = new long[BITS * words];
    double squares = 0;
    for (int i = 0; i < values.length; i++) {
      long level = Math.round((values[i] / largest + 1) * top / 2);
      double off = (double) (2 * level - top) * unit - values[i] / norm;
      squares += off * off;
      for (int plane = 0; plane < BITS; plane++) {
        planes[plane * words + i / Long.SIZE] |=
            (level >> (BITS - 1 - plane) & 1) << (i % Long.SIZE);
      }
    }
    error = Math.sqrt(squares);
  }

  double dot(long[] code) {
    return (double) Planes.dot(code, planes, planes.length / BITS) * unit;
  }
}
