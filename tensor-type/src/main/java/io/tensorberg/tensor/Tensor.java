package io.tensorberg.tensor;

import io.tensorberg.kernel.Kernels;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A vector of finite float32 values, held dense or sparse. The form never changes a result.
 *
 * <p>A tensor owns the arrays that it is given and shares those that it returns. Nobody may change
 * them afterwards.
 */
@SuppressWarnings("InconsistentHashCode") // equals reads the same fields, through Distances.
public final class Tensor implements Serializable {
  private static final long serialVersionUID = 1L;

  private final int dim;
  private final int @Nullable [] indices;
  private final float[] values;

  private Tensor(int dim, int @Nullable [] indices, float[] values) {
    this.dim = dim;
    this.indices = indices;
    this.values = values;
  }

  public static Tensor dense(float... values) {
    Checks.dim(Checks.storedValues(values.length));
    if (!Float.isFinite(Kernels.get().maxAbs(values))) {
      for (int i = 0; i < values.length; i++) {
        Checks.finite(values[i], i);
      }
    }
    return new Tensor(values.length, null, values);
  }

  /** Takes zero-based indices in any order, drops zero values, and refuses a repeated index. */
  public static Tensor sparse(int dim, int[] indices, float[] values) {
    Checks.dim(dim);
    Checks.storedValues(values.length);
    if (indices.length != values.length) {
      throw new IllegalArgumentException(
          "Invalid sparse tensor: " + indices.length + " indices but " + values.length + " values");
    }
    boolean canonical = true;
    for (int i = 0, previous = -1; i < indices.length; previous = indices[i++]) {
      if (indices[i] < 0 || indices[i] >= dim) {
        throw new IllegalArgumentException(
            "Invalid tensor index: " + indices[i] + " (must be between 0 and " + (dim - 1) + ")");
      }
      canonical &= Checks.finite(values[i], indices[i]) != 0 && indices[i] > previous;
    }
    return canonical ? new Tensor(dim, indices, values) : sorted(dim, indices, values);
  }

  private static Tensor sorted(int dim, int[] indices, float[] values) {
    long[] entries = new long[indices.length];
    Arrays.setAll(entries, i -> (long) indices[i] << 32 | i);
    Arrays.sort(entries);
    int[] keptIndices = new int[countNonZeros(values)];
    float[] keptValues = new float[keptIndices.length];
    for (int i = 0, kept = 0; i < entries.length; i++) {
      int index = (int) (entries[i] >> 32);
      if (i > 0 && index == (int) (entries[i - 1] >> 32)) {
        throw new IllegalArgumentException(
            "Invalid sparse tensor: index " + index + " is repeated");
      }
      if (values[(int) entries[i]] != 0) {
        keptIndices[kept] = index;
        keptValues[kept++] = values[(int) entries[i]];
      }
    }
    return new Tensor(dim, keptIndices, keptValues);
  }

  public int dim() {
    return dim;
  }

  public boolean isDense() {
    return indices == null;
  }

  /** The ascending positions of a sparse tensor's values. */
  public int[] indices() {
    return Objects.requireNonNull(indices, "A dense tensor has no indices");
  }

  /** The stored values: all of a dense tensor's, and the non-zeros of a sparse one. */
  public float[] values() {
    return values;
  }

  /** The position of the stored value number {@code entry}. */
  public int position(int entry) {
    return indices == null ? entry : indices[entry];
  }

  public int nnz() {
    return indices == null ? countNonZeros(values) : indices.length;
  }

  private static int countNonZeros(float[] values) {
    int count = 0;
    for (float value : values) {
      count += nonZero(value);
    }
    return count;
  }

  /** One for any value but 0.0 and -0.0, without a branch. */
  public static int nonZero(float value) {
    return -(Float.floatToRawIntBits(value) & Integer.MAX_VALUE) >>> 31;
  }

  public double norm() {
    return Math.sqrt(Distances.squaredNorm(this));
  }

  public double dot(Tensor other) {
    Checks.sameDim(dim, other.dim);
    return Distances.dot(this, other);
  }

  /** The share of this tensor's non-zero positions that another has too, or NaN if it has none. */
  public double containmentIn(Tensor other) {
    Checks.sameDim(dim, other.dim);
    return Distances.containment(this, other);
  }

  /** The same direction at length 1. A zero vector has no direction, and stays as it is. */
  public Tensor normalize() {
    double norm = norm();
    if (norm == 0) {
      return this;
    }
    float[] scaled = new float[values.length];
    for (int i = 0; i < scaled.length; i++) {
      scaled[i] = (float) (values[i] / norm);
    }
    return indices == null ? new Tensor(dim, null, scaled) : sparse(dim, indices, scaled);
  }

  public Tensor toDense() {
    if (indices == null) {
      return this;
    }
    float[] all = new float[Checks.storedValues(dim)];
    for (int i = 0; i < indices.length; i++) {
      all[indices[i]] = values[i];
    }
    return new Tensor(dim, null, all);
  }

  public Tensor toSparse() {
    if (indices != null) {
      return this;
    }
    int[] positions = new int[nnz()];
    float[] nonZeros = new float[positions.length];
    for (int i = 0, kept = 0; kept < positions.length; i++) {
      positions[kept] = i;
      nonZeros[kept] = values[i];
      kept += values[i] != 0 ? 1 : 0;
    }
    return new Tensor(dim, positions, nonZeros);
  }

  /** Roughly the bytes of heap that this tensor holds. */
  public long heapBytes() {
    return 56 + (indices == null ? 4L : 8L) * values.length;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Tensor that
        && dim == that.dim
        && Distances.squaredEuclidean(this, that) == 0;
  }

  @Override
  public int hashCode() {
    int hash = dim;
    for (int i = 0; i < values.length; i++) {
      if (values[i] != 0) {
        hash = 31 * (31 * hash + position(i)) + Float.hashCode(values[i]);
      }
    }
    return hash;
  }

  @Override
  public String toString() {
    return indices == null
        ? Arrays.toString(values)
        : "(" + dim + ", " + Arrays.toString(indices) + ", " + Arrays.toString(values) + ")";
  }
}
