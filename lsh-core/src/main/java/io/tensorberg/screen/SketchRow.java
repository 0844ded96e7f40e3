package io.tensorberg.screen;

import io.tensorberg.kernel.Kernels;
import io.tensorberg.stored.SketchLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/** The sketch that is being screened, read in place. It is reused, and belongs to one thread. */
public final class SketchRow {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Each of a byte's bits in a byte of its own. */
  private static final long[] SPREAD =
      IntStream.range(0, 256)
          .mapToLong(
              bits -> IntStream.range(0, 8).mapToLong(i -> (long) (bits >> i & 1) << (8 * i)).sum())
          .toArray();

  final SketchLayout layout;

  /** The first plane. */
  final long[] signs;

  byte[] data = new byte[0];
  int start;

  private final byte[] levels;
  private final float[] code;
  private double spread = Double.NaN;

  public SketchRow(SketchLayout layout) {
    this.layout = layout;
    signs = new long[layout.words()];
    levels = new byte[layout.levels()];
    code = new float[layout.levels()];
  }

  /** Moves to some bytes. Returns false if they are no sketch of this layout. */
  public boolean pointTo(byte[] bytes, int offset, int length) {
    if (!layout.describes(bytes, offset, length)) {
      return false;
    }
    data = bytes;
    start = offset;
    spread = Double.NaN;
    for (int word = 0; word < signs.length; word++) {
      signs[word] = layout.word(bytes, offset, 0, word);
    }
    return true;
  }

  /** The vector that the levels stand for: odd integers, centred on zero. */
  float[] code() {
    decode();
    return code;
  }

  /** The tangent of the angle between the code and the rotated row. */
  double spread() {
    decode();
    return spread;
  }

  private void decode() {
    if (!Double.isNaN(spread)) {
      return;
    }
    for (int word = 0; word < signs.length; word++) {
      for (int part = 0; part < Long.BYTES; part++) {
        long eight = 0;
        for (int plane = 0; plane < layout.bits(); plane++) {
          long bits = layout.word(data, start, plane, word) >>> (Byte.SIZE * part);
          eight = eight << 1 | SPREAD[(int) bits & 255];
        }
        WORDS.set(levels, Long.SIZE * word + Byte.SIZE * part, eight);
      }
    }
    int top = (1 << layout.bits()) - 1;
    for (int i = 0; i < code.length; i++) {
      code[i] = (float) (2 * levels[i] - top);
    }
    double gain = SketchLayout.gain(data, start);
    spread = Math.sqrt(Math.max(0, Kernels.get().dot(code, code) / (gain * gain) - 1));
  }
}
