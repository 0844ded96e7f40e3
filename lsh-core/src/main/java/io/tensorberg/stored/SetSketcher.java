package io.tensorberg.stored;

import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.SplitMix;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.Arrays;

/** Keeps a few bits of each of a fixed number of MinHashes of a row's non-zero positions. */
final class SetSketcher implements Sketcher {
  private final int dim;
  private final SketchLayout layout;
  private final long termStream;
  private final int[] factors;
  private final int[] offsets;

  SetSketcher(TensorType type) {
    dim = type.dim();
    layout = SketchLayout.of(type);
    termStream = Streams.of(type.seed(), Streams.FOLD);
    long stream = Streams.of(type.seed(), Streams.MINHASH);
    factors = new int[layout.levels()];
    offsets = new int[layout.levels()];
    for (int k = 0; k < factors.length; k++) {
      long draw = SplitMix.draw(stream, k);
      factors[k] = (int) draw | 1;
      // Flipping the top bit makes the signed order the unsigned one.
      offsets[k] = (int) (draw >>> 32) ^ Integer.MIN_VALUE;
    }
  }

  @Override
  public SketchLayout layout() {
    return layout;
  }

  @Override
  public byte[] sketch(Tensor row) {
    Checks.sameDim(dim, row.dim());
    int[] positions = row.toSparse().indices();
    int[] minima = new int[factors.length];
    Arrays.fill(minima, Integer.MAX_VALUE);
    for (int position : positions) {
      lower(minima, (int) SplitMix.draw(termStream, position));
    }
    for (int k = 0; k < minima.length; k++) {
      long least = Integer.toUnsignedLong(minima[k] ^ Integer.MIN_VALUE);
      minima[k] = (int) (SplitMix.mix((long) k << 32 | least) >>> (Long.SIZE - layout.bits()));
    }
    return layout.write(minima, positions.length);
  }

  /** The compiler turns this loop into vector instructions. */
  private void lower(int[] minima, int term) {
    for (int k = 0; k < minima.length; k++) {
      minima[k] = Math.min(minima[k], factors[k] * term + offsets[k]);
    }
  }
}
