package io.tensorberg.stored;

import io.tensorberg.tensor.HashFamily;
import io.tensorberg.tensor.SplitMix;
import io.tensorberg.tensor.TensorType;
import java.io.Serializable;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Where the parts of a column's sketches lie: a header, and then one plane for each bit of the
 * levels, the highest first. All numbers are little-endian.
 *
 * @param id the fingerprint of the function, with which each sketch starts
 * @param ofSets whether the levels come from MinHashes, and not from a rotated vector
 * @param levels the number of rotated dimensions or MinHashes, a multiple of 64
 */
public record SketchLayout(int id, boolean ofSets, int levels, int bits) implements Serializable {
  /** Longer vectors are first folded to {@link #FOLDED_DIM} dimensions. */
  static final int MAX_UNFOLDED_DIM = 8192;

  private static final int FOLDED_DIM = 512;
  private static final int MINHASHES = 128;
  private static final int SKETCH_VERSION = 1;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  public static SketchLayout of(TensorType type) {
    if (!type.isSketched()) {
      throw new IllegalArgumentException(type + " has no sketches");
    }
    boolean ofSets = type.family() == HashFamily.MINHASH;
    long id =
        SplitMix.fold(SKETCH_VERSION, ofSets ? 2 : 1, type.dim(), type.sketchBits(), type.seed());
    int rotated =
        isFolded(type) ? FOLDED_DIM : (type.dim() + Long.SIZE - 1) / Long.SIZE * Long.SIZE;
    return new SketchLayout((int) id, ofSets, ofSets ? MINHASHES : rotated, type.sketchBits());
  }

  /** Whether two columns have sketches of one function. */
  public static boolean areSame(TensorType a, TensorType b) {
    return a.isSketched() && b.isSketched() && of(a).equals(of(b));
  }

  public static boolean isFolded(TensorType type) {
    return type.family() != HashFamily.MINHASH && type.dim() > MAX_UNFOLDED_DIM;
  }

  /** The 64-bit words of one plane. */
  public int words() {
    return levels / Long.SIZE;
  }

  public int bytes() {
    return headerBytes() + bits * levels / Byte.SIZE;
  }

  private int headerBytes() {
    return ofSets ? 8 : 16;
  }

  /** Whether some bytes are a sketch that this function made. */
  public boolean describes(byte[] data, int start, int length) {
    return length == bytes() && (int) INTS.get(data, start) == id;
  }

  public long word(byte[] data, int start, int plane, int word) {
    return (long) WORDS.get(data, start + headerBytes() + Long.BYTES * (plane * words() + word));
  }

  /** A set's number of non-zero positions. */
  public static int size(byte[] data, int start) {
    return (int) INTS.get(data, start + 4);
  }

  /** The length of the folded vector over that of the row, and 1 if it is not folded. */
  public static float ratio(byte[] data, int start) {
    return Float.intBitsToFloat((int) INTS.get(data, start + 4));
  }

  /** The row's Euclidean length, which is infinite if float32 cannot hold it. */
  public static float length(byte[] data, int start) {
    return Float.intBitsToFloat((int) INTS.get(data, start + 8));
  }

  /** The dot product of the code with the rotated unit vector, or 0 if there is no direction. */
  public static float gain(byte[] data, int start) {
    return Float.intBitsToFloat((int) INTS.get(data, start + 12));
  }

  /** A sketch of some levels, with the words of its header that follow the id. */
  byte[] write(int[] values, int... header) {
    byte[] sketch = new byte[bytes()];
    INTS.set(sketch, 0, id);
    for (int i = 0; i < header.length; i++) {
      INTS.set(sketch, Integer.BYTES * (i + 1), header[i]);
    }
    int at = headerBytes();
    for (int bit = bits - 1; bit >= 0; bit--) {
      for (int first = 0; first < levels; first += Long.SIZE, at += Long.BYTES) {
        long word = 0;
        for (int i = 0; i < Long.SIZE; i++) {
          word |= (long) (values[first + i] >>> bit & 1) << i;
        }
        WORDS.set(sketch, at, word);
      }
    }
    return sketch;
  }
}
