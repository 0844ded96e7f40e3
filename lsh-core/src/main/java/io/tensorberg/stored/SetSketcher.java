package io.tensorberg.stored;

import io.tensorberg.kernel.MinHashKernel;
import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.SplitMix;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;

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
    int[] terms = new int[positions.length];
    for (int i = 0; i < terms.length; i++) {
      terms[i] = (int) SplitMix.draw(termStream, positions[i]);
    }
    int[] minima = MinHashKernel.minima(terms, factors, offsets);
    for (int k = 0; k < minima.length; k++) {
      long least = Integer.toUnsignedLong(minima[k] ^ Integer.MIN_VALUE);
      minima[k] = (int) (SplitMix.mix((long) k << 32 | least) >>> (Long.SIZE - layout.bits()));
    }
    return layout.write(minima, positions.length);
  }
}
