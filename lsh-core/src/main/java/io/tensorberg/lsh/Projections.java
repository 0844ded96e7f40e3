package io.tensorberg.lsh;

import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.SplitMix;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The random directions of BRP and SimHash. Small ones are tabled, and large ones recomputed. */
final class Projections {
  private static final int MAX_TABLED = 1 << 20;

  private final int dim;
  private final long[] streams;
  private final short @Nullable [][] table;

  Projections(TensorType type) {
    dim = type.dim();
    streams = streams(type);
    table = (long) dim * streams.length <= MAX_TABLED ? tabulate(streams, dim) : null;
  }

  static long[] streams(TensorType type) {
    return IntStream.range(0, type.numHashes())
        .mapToLong(k -> SplitMix.fold(type.seed(), k))
        .toArray();
  }

  private static short[][] tabulate(long[] streams, int dim) {
    short[][] table = new short[streams.length][dim];
    for (int k = 0; k < streams.length; k++) {
      for (int i = 0; i < dim; i++) {
        table[k][i] = (short) component(streams[k], i);
      }
    }
    return table;
  }

  private static int component(long stream, int position) {
    long bits = SplitMix.draw(stream, position);
    return 2 * (256 * Long.bitCount(bits >>> 8) + (int) (bits & 255)) + 1 - 57 * 256;
  }

  /** Each direction's dot product with a tensor, added in the order that the format fixes. */
  double[] apply(Tensor tensor) {
    Checks.sameDim(dim, tensor.dim());
    float[] values = tensor.values();
    double[] sums = new double[streams.length];
    // Each addition waits for the one before it, so two sums run side by side.
    for (int k = 0; k < sums.length; k += 2) {
      int l = Math.min(k + 1, sums.length - 1);
      double first = 0;
      double second = 0;
      if (table != null) {
        short[] firsts = table[k];
        short[] seconds = table[l];
        for (int entry = 0; entry < values.length; entry++) {
          int i = tensor.position(entry);
          first += (double) values[entry] * firsts[i];
          second += (double) values[entry] * seconds[i];
        }
      } else {
        for (int entry = 0; entry < values.length; entry++) {
          int i = tensor.position(entry);
          first += (double) values[entry] * component(streams[k], i);
          second += (double) values[entry] * component(streams[l], i);
        }
      }
      sums[k] = first;
      sums[l] = second;
    }
    return sums;
  }

  double length(int k) {
    long sum = 0;
    for (int i = 0; i < dim; i++) {
      long component = component(streams[k], i);
      sum += component * component;
    }
    return Math.sqrt((double) sum);
  }

  double offset(int k) {
    return (double) (SplitMix.mix(streams[k]) >>> 11) * 0x1p-53;
  }
}
