package io.tensorberg.stored;

import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.SplitMix;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;

/** Rotates a vector at random, and rounds each dimension of its direction to a few bits. */
public final class VectorSketcher implements Sketcher {
  /** Values become integers of this many bits, whose rotation float64 holds exactly. */
  private static final int PRECISION = 24;

  private final int dim;
  private final SketchLayout layout;
  private final Rotation rotation;
  private final boolean folded;
  private final long foldStream;

  /**
   * A row after its rotation.
   *
   * @param values integers, in proportion to the rotated point
   * @param norm their Euclidean length
   * @param ratio see {@link SketchLayout#ratio}
   * @param length the row's Euclidean length
   */
  @SuppressWarnings("ArrayRecordComponent")
  public record Rotated(double[] values, double norm, double ratio, double length) {}

  VectorSketcher(TensorType type) {
    dim = type.dim();
    layout = SketchLayout.of(type);
    rotation = new Rotation(layout.levels(), type.seed());
    folded = SketchLayout.isFolded(type);
    foldStream = Streams.of(type.seed(), Streams.FOLD);
  }

  @Override
  public SketchLayout layout() {
    return layout;
  }

  @Override
  public byte[] sketch(Tensor row) {
    return sketch(rotate(row));
  }

  public byte[] sketch(Rotated rotated) {
    double[] values = rotated.values();
    int half = 1 << (layout.bits() - 1);
    // A level is one standard deviation wide, or a third of one if there are sixteen.
    double steps = layout.bits() == 4 ? 3 : 1;
    double scale = rotated.norm() == 0 ? 0 : steps * Math.sqrt(values.length) / rotated.norm();
    int[] levels = new int[values.length];
    long product = 0;
    for (int i = 0; i < values.length; i++) {
      int level = Math.max(-half, Math.min(half - 1, (int) Math.floor(values[i] * scale)));
      levels[i] = level + half;
      product += (2L * level + 1) * (long) values[i];
    }
    double gain = rotated.norm() == 0 ? 0 : (double) product / rotated.norm();
    return layout.write(levels, bits(rotated.ratio()), bits(rotated.length()), bits(gain));
  }

  private static int bits(double value) {
    return Float.floatToRawIntBits((float) value);
  }

  public Rotated rotate(Tensor row) {
    Checks.sameDim(dim, row.dim());
    double[] point = point(row);
    double length = row.norm();
    double ratio = folded && length > 0 ? length(point) / length : 1;
    long largest = 0;
    for (double value : point) {
      // Magnitudes order as their bits do.
      largest = Math.max(largest, Double.doubleToRawLongBits(value) & Long.MAX_VALUE);
    }
    int exponent = Math.getExponent(Double.longBitsToDouble(largest)) + 1;
    double scale = largest == 0 ? 0 : Math.scalb(1.0, PRECISION - exponent);
    long squares = 0;
    for (int i = 0; i < point.length; i++) {
      point[i] = Math.rint(point[i] * scale);
      squares += (long) (point[i] * point[i]);
    }
    return new Rotated(
        rotation.apply(point), Rotation.GROWTH * Math.sqrt((double) squares), ratio, length);
  }

  /** The row padded with zeros, or if it is long its count sketch. */
  private double[] point(Tensor row) {
    double[] point = new double[layout.levels()];
    float[] values = row.values();
    for (int entry = 0; entry < values.length; entry++) {
      if (folded) {
        long draw = SplitMix.draw(foldStream, row.position(entry));
        point[(int) draw & (point.length - 1)] += draw < 0 ? -values[entry] : values[entry];
      } else {
        point[row.position(entry)] = values[entry];
      }
    }
    return point;
  }

  private static double length(double[] point) {
    double sum = 0;
    for (double value : point) {
      sum += value * value;
    }
    return Math.sqrt(sum);
  }
}
