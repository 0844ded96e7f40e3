package io.tensorberg.kernel;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * Kernels on {@code jdk.incubator.vector}, using only what both JDK 17 and 25 compile to vector
 * instructions. No vector crosses a method boundary, where C2 might box it.
 */
final class SimdKernels implements Kernels {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final int LANES = FLOATS.length();
  private static final int WIDTH = 2 * LANES;

  static int lanes() {
    return LANES;
  }

  @Override
  public GridKernel grid(int[] ends) {
    return new SimdGridKernel(ends);
  }

  @Override
  public int panelWidth() {
    return WIDTH;
  }

  @Override
  public void multiply(
      float[][] rows, int firstRow, float[][] panels, int firstPanel, int endPanel, float[][] out) {
    int last = rows.length - 1;
    float[] a = rows[firstRow];
    float[] b = rows[Math.min(firstRow + 1, last)];
    float[] c = rows[Math.min(firstRow + 2, last)];
    float[] d = rows[Math.min(firstRow + 3, last)];
    for (int p = firstPanel; p < endPanel; p++) {
      tile(a, b, c, d, panels[p], out, (p - firstPanel) * WIDTH);
    }
  }

  /**
   * Four rows by one panel. Its eight sums stay in registers, and hide the latency of FMA. A value
   * is broadcast by its bits, since JDK 25 makes much slower code for a float.
   */
  private static void tile(
      float[] a, float[] b, float[] c, float[] d, float[] panel, float[][] out, int at) {
    FloatVector a0 = FloatVector.zero(FLOATS);
    FloatVector a1 = a0;
    FloatVector b0 = a0;
    FloatVector b1 = a0;
    FloatVector c0 = a0;
    FloatVector c1 = a0;
    FloatVector d0 = a0;
    FloatVector d1 = a0;
    for (int k = 0; k < a.length; k++) {
      FloatVector low = FloatVector.fromArray(FLOATS, panel, k * WIDTH);
      FloatVector high = FloatVector.fromArray(FLOATS, panel, k * WIDTH + LANES);
      FloatVector x =
          IntVector.broadcast(INTS, Float.floatToRawIntBits(a[k])).reinterpretAsFloats();
      a0 = low.fma(x, a0);
      a1 = high.fma(x, a1);
      x = IntVector.broadcast(INTS, Float.floatToRawIntBits(b[k])).reinterpretAsFloats();
      b0 = low.fma(x, b0);
      b1 = high.fma(x, b1);
      x = IntVector.broadcast(INTS, Float.floatToRawIntBits(c[k])).reinterpretAsFloats();
      c0 = low.fma(x, c0);
      c1 = high.fma(x, c1);
      x = IntVector.broadcast(INTS, Float.floatToRawIntBits(d[k])).reinterpretAsFloats();
      d0 = low.fma(x, d0);
      d1 = high.fma(x, d1);
    }
    a0.intoArray(out[0], at);
    a1.intoArray(out[0], at + LANES);
    b0.intoArray(out[1], at);
    b1.intoArray(out[1], at + LANES);
    c0.intoArray(out[2], at);
    c1.intoArray(out[2], at + LANES);
    d0.intoArray(out[3], at);
    d1.intoArray(out[3], at + LANES);
  }

  @Override
  public int select(float[] values, int length, float cut, int[] found) {
    int count = 0;
    for (int i = 0; i < length; i += LANES) {
      // JDK 17 has no instruction for a mask's bits, so the rare hits are found by a scalar scan.
      if (FloatVector.fromArray(FLOATS, values, i).compare(VectorOperators.GE, cut).anyTrue()) {
        for (int j = i; j < i + LANES; j++) {
          found[count] = j;
          count += values[j] >= cut ? 1 : 0;
        }
      }
    }
    return count;
  }

  @Override
  public float dot(float[] a, float[] b) {
    FloatVector even = FloatVector.zero(FLOATS);
    FloatVector odd = even;
    int i = 0;
    for (; i <= a.length - WIDTH; i += WIDTH) {
      even = FloatVector.fromArray(FLOATS, a, i).fma(FloatVector.fromArray(FLOATS, b, i), even);
      int j = i + LANES;
      odd = FloatVector.fromArray(FLOATS, a, j).fma(FloatVector.fromArray(FLOATS, b, j), odd);
    }
    float sum = even.add(odd).reduceLanes(VectorOperators.ADD);
    for (; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }

  @Override
  public float squaredDistance(float[] a, float[] b) {
    FloatVector even = FloatVector.zero(FLOATS);
    FloatVector odd = even;
    int i = 0;
    for (; i <= a.length - WIDTH; i += WIDTH) {
      FloatVector x = FloatVector.fromArray(FLOATS, a, i).sub(FloatVector.fromArray(FLOATS, b, i));
      even = x.fma(x, even);
      int j = i + LANES;
      FloatVector y = FloatVector.fromArray(FLOATS, a, j).sub(FloatVector.fromArray(FLOATS, b, j));
      odd = y.fma(y, odd);
    }
    float sum = even.add(odd).reduceLanes(VectorOperators.ADD);
    for (; i < a.length; i++) {
      sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
  }

  /** Magnitudes order as their bits do, and the infinities and NaNs come last. */
  @Override
  public float maxAbs(float[] values) {
    IntVector lanes = IntVector.zero(INTS);
    int i = 0;
    for (; i <= values.length - LANES; i += LANES) {
      lanes =
          lanes.max(
              FloatVector.fromArray(FLOATS, values, i).reinterpretAsInts().and(Integer.MAX_VALUE));
    }
    int max = lanes.reduceLanes(VectorOperators.MAX);
    for (; i < values.length; i++) {
      max = Math.max(max, Float.floatToRawIntBits(values[i]) & Integer.MAX_VALUE);
    }
    return Float.intBitsToFloat(max);
  }

  @Override
  public String toString() {
    return "SIMD, " + FLOATS.vectorBitSize() + " bits";
  }
}
