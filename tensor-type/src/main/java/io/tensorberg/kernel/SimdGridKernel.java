package io.tensorberg.kernel;

import java.util.Arrays;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Takes a tile of four queries by one panel through the stages, until few enough of its pairs are
 * left. Neighbouring tiles stop at about the same stage, so each skips the tests before that one.
 */
final class SimdGridKernel extends GridKernel {
  private static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
  private static final int LANES = SHORTS.length();
  private static final int WIDTH = 2 * LANES;
  private static final int LANES_PER_WORD = Long.SIZE / Short.SIZE;

  /** A pair that has outlasted most of its tile takes about this many more stages to fail. */
  private static final double STAGES_TO_FAIL = 1.2;

  /** The dot products of the current tile, by query and then by row. */
  private final short[] dots = new short[Kernels.TILE_ROWS * WIDTH];

  /**
   * The pairs that have passed each test so far. JDK 17 has no instruction for a mask's bits, so
   * each lane gathers its own: bit q for query q in the panel's lower half, and bit 4 + q in its
   * upper half.
   */
  private final long[] flags = new long[LANES / LANES_PER_WORD];

  /** For each stage, the most pairs that are not worth another. */
  private final int[] tolerated;

  /**
   * The first stage to test, in eighths. It falls by 2 when a tile stops there and rises by 3 when
   * one goes on, so it settles where three tiles in five need only one test.
   */
  private int level;

  SimdGridKernel(int[] ends, double pairWork) {
    super(ends);
    tolerated = new int[ends.length];
    for (int stage = 0; stage + 1 < ends.length; stage++) {
      double next = (double) dots.length * (ends[stage + 1] - ends[stage] + TEST_VALUES);
      tolerated[stage] = (int) (STAGES_TO_FAIL * next / pairWork);
    }
  }

  @Override
  public int width() {
    return WIDTH;
  }

  @Override
  public int sift(int[][] queries, short[][] panels, int firstPanel, int endPanel, int[] found) {
    int[] a = queries[0];
    int[] b = queries[1];
    int[] c = queries[2];
    int[] d = queries[3];
    int last = ends.length - 1;
    int count = 0;
    for (int p = firstPanel; p < endPanel; p++) {
      int firstStage = level >> 3;
      int stage = firstStage - 1;
      int left;
      clear(dots, flags);
      int from = 0;
      do {
        stage++;
        multiply(a, b, c, d, panels[p], from, ends[stage], dots);
        from = ends[stage];
        left = test(a, b, c, d, panels[p], ends[last], stage, dots, flags);
      } while (left > tolerated[stage] && stage < last);
      work += (from + TEST_VALUES * (stage - firstStage + 1L)) * dots.length;
      level = Math.max(0, level + (stage == firstStage ? -2 : 3));
      if (left > 0) {
        count = collect(p, found, count);
      }
    }
    return count;
  }

  private static void clear(short[] dots, long[] flags) {
    ShortVector zero = ShortVector.zero(SHORTS);
    for (int at = 0; at < Kernels.TILE_ROWS * WIDTH; at += LANES) {
      zero.intoArray(dots, at);
    }
    Arrays.fill(flags, 0x00FF00FF00FF00FFL);
  }

  private int collect(int panel, int[] found, int start) {
    int count = start;
    for (int word = 0; word < flags.length; word++) {
      for (long bits = flags[word]; bits != 0; bits &= bits - 1) {
        int lane = word * LANES_PER_WORD + Long.numberOfTrailingZeros(bits) / Short.SIZE;
        int bit = Long.numberOfTrailingZeros(bits) % Short.SIZE;
        int row = panel * WIDTH + bit / Kernels.TILE_ROWS * LANES + lane;
        found[count++] = row * Kernels.TILE_ROWS + bit % Kernels.TILE_ROWS;
      }
    }
    return count;
  }

  /** The eight sums stay in registers. */
  private static void multiply(
      int[] a, int[] b, int[] c, int[] d, short[] panel, int from, int to, short[] dots) {
    ShortVector a0 = ShortVector.fromArray(SHORTS, dots, 0 * LANES);
    ShortVector a1 = ShortVector.fromArray(SHORTS, dots, 1 * LANES);
    ShortVector b0 = ShortVector.fromArray(SHORTS, dots, 2 * LANES);
    ShortVector b1 = ShortVector.fromArray(SHORTS, dots, 3 * LANES);
    ShortVector c0 = ShortVector.fromArray(SHORTS, dots, 4 * LANES);
    ShortVector c1 = ShortVector.fromArray(SHORTS, dots, 5 * LANES);
    ShortVector d0 = ShortVector.fromArray(SHORTS, dots, 6 * LANES);
    ShortVector d1 = ShortVector.fromArray(SHORTS, dots, 7 * LANES);
    for (int k = from; k < to; k++) {
      ShortVector low = ShortVector.fromArray(SHORTS, panel, k * WIDTH);
      ShortVector high = ShortVector.fromArray(SHORTS, panel, k * WIDTH + LANES);
      ShortVector x = IntVector.broadcast(INTS, a[k]).reinterpretAsShorts();
      a0 = a0.add(low.mul(x));
      a1 = a1.add(high.mul(x));
      x = IntVector.broadcast(INTS, b[k]).reinterpretAsShorts();
      b0 = b0.add(low.mul(x));
      b1 = b1.add(high.mul(x));
      x = IntVector.broadcast(INTS, c[k]).reinterpretAsShorts();
      c0 = c0.add(low.mul(x));
      c1 = c1.add(high.mul(x));
      x = IntVector.broadcast(INTS, d[k]).reinterpretAsShorts();
      d0 = d0.add(low.mul(x));
      d1 = d1.add(high.mul(x));
    }
    a0.intoArray(dots, 0 * LANES);
    a1.intoArray(dots, 1 * LANES);
    b0.intoArray(dots, 2 * LANES);
    b1.intoArray(dots, 3 * LANES);
    c0.intoArray(dots, 4 * LANES);
    c1.intoArray(dots, 5 * LANES);
    d0.intoArray(dots, 6 * LANES);
    d1.intoArray(dots, 7 * LANES);
  }

  /** Applies a stage's test, and counts the pairs that are left. */
  private static int test(
      int[] a,
      int[] b,
      int[] c,
      int[] d,
      short[] panel,
      int length,
      int stage,
      short[] dots,
      long[] flags) {
    int own = length + QUERY_ENTRIES * stage;
    int other = (length + ROW_ENTRIES * stage) * WIDTH;
    ShortVector low = ShortVector.fromArray(SHORTS, panel, other);
    ShortVector high = ShortVector.fromArray(SHORTS, panel, other + LANES);
    ShortVector nextLow = ShortVector.fromArray(SHORTS, panel, other + WIDTH);
    ShortVector nextHigh = ShortVector.fromArray(SHORTS, panel, other + WIDTH + LANES);
    ShortVector bits = LongVector.fromArray(LONGS, flags, 0).reinterpretAsShorts();
    ShortVector x = IntVector.broadcast(INTS, a[own]).reinterpretAsShorts();
    ShortVector y = IntVector.broadcast(INTS, a[own + 1]).reinterpretAsShorts();
    ShortVector bias = IntVector.broadcast(INTS, a[own + 2]).reinterpretAsShorts();
    ShortVector limit = IntVector.broadcast(INTS, a[own + 3]).reinterpretAsShorts();
    ShortVector sum = ShortVector.fromArray(SHORTS, dots, 0 * LANES).add(bias);
    sum = sum.add(low.mul(x)).add(nextLow.mul(y));
    bits = bits.blend(bits.and((short) ~0x01), limit.lt(sum));
    sum = ShortVector.fromArray(SHORTS, dots, 1 * LANES).add(bias);
    sum = sum.add(high.mul(x)).add(nextHigh.mul(y));
    bits = bits.blend(bits.and((short) ~0x10), limit.lt(sum));
    x = IntVector.broadcast(INTS, b[own]).reinterpretAsShorts();
    y = IntVector.broadcast(INTS, b[own + 1]).reinterpretAsShorts();
    bias = IntVector.broadcast(INTS, b[own + 2]).reinterpretAsShorts();
    limit = IntVector.broadcast(INTS, b[own + 3]).reinterpretAsShorts();
    sum = ShortVector.fromArray(SHORTS, dots, 2 * LANES).add(bias);
    sum = sum.add(low.mul(x)).add(nextLow.mul(y));
    bits = bits.blend(bits.and((short) ~0x02), limit.lt(sum));
    sum = ShortVector.fromArray(SHORTS, dots, 3 * LANES).add(bias);
    sum = sum.add(high.mul(x)).add(nextHigh.mul(y));
    bits = bits.blend(bits.and((short) ~0x20), limit.lt(sum));
    x = IntVector.broadcast(INTS, c[own]).reinterpretAsShorts();
    y = IntVector.broadcast(INTS, c[own + 1]).reinterpretAsShorts();
    bias = IntVector.broadcast(INTS, c[own + 2]).reinterpretAsShorts();
    limit = IntVector.broadcast(INTS, c[own + 3]).reinterpretAsShorts();
    sum = ShortVector.fromArray(SHORTS, dots, 4 * LANES).add(bias);
    sum = sum.add(low.mul(x)).add(nextLow.mul(y));
    bits = bits.blend(bits.and((short) ~0x04), limit.lt(sum));
    sum = ShortVector.fromArray(SHORTS, dots, 5 * LANES).add(bias);
    sum = sum.add(high.mul(x)).add(nextHigh.mul(y));
    bits = bits.blend(bits.and((short) ~0x40), limit.lt(sum));
    x = IntVector.broadcast(INTS, d[own]).reinterpretAsShorts();
    y = IntVector.broadcast(INTS, d[own + 1]).reinterpretAsShorts();
    bias = IntVector.broadcast(INTS, d[own + 2]).reinterpretAsShorts();
    limit = IntVector.broadcast(INTS, d[own + 3]).reinterpretAsShorts();
    sum = ShortVector.fromArray(SHORTS, dots, 6 * LANES).add(bias);
    sum = sum.add(low.mul(x)).add(nextLow.mul(y));
    bits = bits.blend(bits.and((short) ~0x08), limit.lt(sum));
    sum = ShortVector.fromArray(SHORTS, dots, 7 * LANES).add(bias);
    sum = sum.add(high.mul(x)).add(nextHigh.mul(y));
    bits = bits.blend(bits.and((short) ~0x80), limit.lt(sum));
    bits.reinterpretAsLongs().intoArray(flags, 0);
    int left = 0;
    for (int word = 0; word < LANES / LANES_PER_WORD; word++) {
      left += Long.bitCount(flags[word]);
    }
    return left;
  }
}
