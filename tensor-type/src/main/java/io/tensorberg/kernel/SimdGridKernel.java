package io.tensorberg.kernel;

import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Takes all the queries through the stages with one panel, which stays in the first-level cache.
 * They go in tiles of four. After each stage, the queries that still have a pair are dealt into new
 * tiles, so none waits for a harder one, and no branch depends on a single tile.
 */
final class SimdGridKernel extends GridKernel {
  /** At most 512 bits, so that a long has a bit for each row of a panel. */
  private static final VectorSpecies<Short> SHORTS =
      ShortVector.SPECIES_PREFERRED.vectorBitSize() > 512
          ? ShortVector.SPECIES_512
          : ShortVector.SPECIES_PREFERRED;

  private static final VectorSpecies<Integer> INTS = SHORTS.withLanes(int.class);
  private static final int LANES = SHORTS.length();
  private static final int WIDTH = 2 * LANES;
  private static final int TILE = Kernels.TILE_ROWS;
  private static final int LANES_PER_WORD = Long.SIZE / Short.SIZE;
  private static final int WORDS = LANES / LANES_PER_WORD;
  private static final int[] ALL = IntStream.range(0, MAX_QUERIES).toArray();

  /** Testing again after fewer values than this would cost more than it saves. */
  private static final int LEAST_STEP = 16;

  /** The share of the queries that should be done with a panel after its first test. */
  private static final float DONE_AT_FIRST = 0.8f;

  /** The place of a query that fails every test, and fills up the last tile. */
  private static final int FILLER = MAX_QUERIES;

  private final int[][] queries = new int[MAX_QUERIES + 1][];

  /** The dot products so far, by query and then by row. */
  private final short[] dots = new short[(MAX_QUERIES + 1) * WIDTH];

  /** The queries that still have a pair, and room to fill up their last tile. */
  private final int[] open = new int[MAX_QUERIES + TILE];

  /** See {@link #flag}. */
  private final long[] flags = new long[WORDS];

  /** The stage to test after each one. */
  private final int[] next;

  /** Rounded down, the first stage to test. Neighbouring panels need about the same one. */
  private float level;

  SimdGridKernel(int[] ends) {
    super(ends);
    next = new int[ends.length];
    for (int stage = 0, later = 0; stage < ends.length; stage++) {
      while (later < ends.length - 1 && ends[later] < ends[stage] + LEAST_STEP) {
        later++;
      }
      next[stage] = later;
    }
    int length = ends[ends.length - 1];
    queries[FILLER] = new int[length + QUERY_ENTRIES * ends.length];
    for (int stage = 0; stage < ends.length; stage++) {
      queries[FILLER][length + QUERY_ENTRIES * stage + 3] = doubled(-1);
    }
  }

  @Override
  public int width() {
    return WIDTH;
  }

  @Override
  public int sift(
      int[][] group, int count, short[][] panels, int firstPanel, int endPanel, int[] found) {
    System.arraycopy(group, 0, queries, 0, count);
    int last = ends.length - 1;
    int hits = 0;
    for (int p = firstPanel; p < endPanel; p++) {
      System.arraycopy(ALL, 0, open, 0, count);
      int stage = (int) level;
      int left = pass(count, panels[p], 0, stage);
      float excess = left - (1 - DONE_AT_FIRST) * count;
      level = Math.max(0, Math.min(last, level + excess / MAX_QUERIES));
      for (; left > 0 && stage < last; stage = next[stage]) {
        left = pass(left, panels[p], ends[stage], next[stage]);
      }
      for (int at = 0; at < left; at++) {
        flag(open[at], panels[p]);
        hits = collect(open[at], p, found, hits);
      }
    }
    return hits;
  }

  /** Takes the open queries from a value to the end of a stage. Returns how many stay open. */
  private int pass(int count, short[] panel, int from, int stage) {
    open[count] = FILLER;
    open[count + 1] = FILLER;
    open[count + 2] = FILLER;
    int kept = 0;
    for (int first = 0; first < count; first += TILE) {
      kept = advance(first, kept, panel, from, stage);
    }
    work += (long) (count + TILE - 1) / TILE * TILE * WIDTH * (ends[stage] - from + TEST_VALUES);
    return kept;
  }

  /**
   * Repeats a query's last test, to learn which rows pass. JDK 17 has no instruction for a mask's
   * bits, so each lane of the flags gets two: bit 0 for the panel's lower half, and 1 for its
   * upper.
   */
  private void flag(int q, short[] panel) {
    int last = ends.length - 1;
    int[] query = queries[q];
    int own = ends[last] + QUERY_ENTRIES * last;
    int other = (ends[last] + ROW_ENTRIES * last) * WIDTH;
    ShortVector x = IntVector.broadcast(INTS, query[own]).reinterpretAsShorts();
    ShortVector y = IntVector.broadcast(INTS, query[own + 1]).reinterpretAsShorts();
    ShortVector bias = IntVector.broadcast(INTS, query[own + 2]).reinterpretAsShorts();
    ShortVector limit = IntVector.broadcast(INTS, query[own + 3]).reinterpretAsShorts();
    ShortVector low =
        ShortVector.fromArray(SHORTS, dots, q * WIDTH)
            .add(bias)
            .add(ShortVector.fromArray(SHORTS, panel, other).mul(x))
            .add(ShortVector.fromArray(SHORTS, panel, other + WIDTH).mul(y));
    ShortVector high =
        ShortVector.fromArray(SHORTS, dots, q * WIDTH + LANES)
            .add(bias)
            .add(ShortVector.fromArray(SHORTS, panel, other + LANES).mul(x))
            .add(ShortVector.fromArray(SHORTS, panel, other + WIDTH + LANES).mul(y));
    ShortVector bits = ShortVector.broadcast(SHORTS, (short) 3);
    bits = bits.blend(bits.and((short) 2), limit.lt(low));
    bits = bits.blend(bits.and((short) 1), limit.lt(high));
    bits.reinterpretAsLongs().intoArray(flags, 0);
  }

  /** Appends the flagged pairs. The words are interleaved, so that one loop finds them all. */
  private int collect(int q, int panel, int[] found, int start) {
    long bits = 0;
    for (int word = 0; word < WORDS; word++) {
      bits |= flags[word] << (2 * word);
    }
    int hits = start;
    for (; bits != 0; bits &= bits - 1) {
      int bit = Long.numberOfTrailingZeros(bits);
      int lane = bit % Short.SIZE / 2 * LANES_PER_WORD + bit / Short.SIZE;
      int row = bit % 2 * LANES + lane;
      found[hits++] = (panel * WIDTH + row) * MAX_QUERIES + q;
    }
    return hits;
  }

  /**
   * Takes the tile at a place in {@link #open} to the end of a stage, with its eight sums in
   * registers. Its queries that still have a pair move up to follow the {@code start} kept so far.
   *
   * @return how many have been kept now
   */
  private int advance(int first, int start, short[] panel, int from, int stage) {
    int qa = open[first];
    int qb = open[first + 1];
    int qc = open[first + 2];
    int qd = open[first + 3];
    int[] a = queries[qa];
    int[] b = queries[qb];
    int[] c = queries[qc];
    int[] d = queries[qd];
    ShortVector a0 = ShortVector.zero(SHORTS);
    ShortVector a1 = a0;
    ShortVector b0 = a0;
    ShortVector b1 = a0;
    ShortVector c0 = a0;
    ShortVector c1 = a0;
    ShortVector d0 = a0;
    ShortVector d1 = a0;
    if (from > 0) {
      a0 = ShortVector.fromArray(SHORTS, dots, qa * WIDTH);
      a1 = ShortVector.fromArray(SHORTS, dots, qa * WIDTH + LANES);
      b0 = ShortVector.fromArray(SHORTS, dots, qb * WIDTH);
      b1 = ShortVector.fromArray(SHORTS, dots, qb * WIDTH + LANES);
      c0 = ShortVector.fromArray(SHORTS, dots, qc * WIDTH);
      c1 = ShortVector.fromArray(SHORTS, dots, qc * WIDTH + LANES);
      d0 = ShortVector.fromArray(SHORTS, dots, qd * WIDTH);
      d1 = ShortVector.fromArray(SHORTS, dots, qd * WIDTH + LANES);
    }
    int to = ends[stage];
    for (int k = from; k < to; k++) {
      ShortVector low = ShortVector.fromArray(SHORTS, panel, k * WIDTH);
      ShortVector high = ShortVector.fromArray(SHORTS, panel, k * WIDTH + LANES);
      ShortVector x;
      x = IntVector.broadcast(INTS, a[k]).reinterpretAsShorts();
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
    a0.intoArray(dots, qa * WIDTH);
    a1.intoArray(dots, qa * WIDTH + LANES);
    b0.intoArray(dots, qb * WIDTH);
    b1.intoArray(dots, qb * WIDTH + LANES);
    c0.intoArray(dots, qc * WIDTH);
    c1.intoArray(dots, qc * WIDTH + LANES);
    d0.intoArray(dots, qd * WIDTH);
    d1.intoArray(dots, qd * WIDTH + LANES);

    int own = ends[ends.length - 1] + QUERY_ENTRIES * stage;
    int other = (ends[ends.length - 1] + ROW_ENTRIES * stage) * WIDTH;
    ShortVector low = ShortVector.fromArray(SHORTS, panel, other);
    ShortVector high = ShortVector.fromArray(SHORTS, panel, other + LANES);
    ShortVector x;
    x = IntVector.broadcast(INTS, a[own]).reinterpretAsShorts();
    a0 = a0.add(low.mul(x));
    a1 = a1.add(high.mul(x));
    x = IntVector.broadcast(INTS, b[own]).reinterpretAsShorts();
    b0 = b0.add(low.mul(x));
    b1 = b1.add(high.mul(x));
    x = IntVector.broadcast(INTS, c[own]).reinterpretAsShorts();
    c0 = c0.add(low.mul(x));
    c1 = c1.add(high.mul(x));
    x = IntVector.broadcast(INTS, d[own]).reinterpretAsShorts();
    d0 = d0.add(low.mul(x));
    d1 = d1.add(high.mul(x));
    low = ShortVector.fromArray(SHORTS, panel, other + WIDTH);
    high = ShortVector.fromArray(SHORTS, panel, other + WIDTH + LANES);
    ShortVector bias;
    ShortVector limit;
    int kept = start;
    x = IntVector.broadcast(INTS, a[own + 1]).reinterpretAsShorts();
    bias = IntVector.broadcast(INTS, a[own + 2]).reinterpretAsShorts();
    limit = IntVector.broadcast(INTS, a[own + 3]).reinterpretAsShorts();
    x = a0.add(bias).add(low.mul(x)).min(a1.add(bias).add(high.mul(x)));
    open[kept] = qa;
    kept += limit.lt(x).allTrue() ? 0 : 1;
    x = IntVector.broadcast(INTS, b[own + 1]).reinterpretAsShorts();
    bias = IntVector.broadcast(INTS, b[own + 2]).reinterpretAsShorts();
    limit = IntVector.broadcast(INTS, b[own + 3]).reinterpretAsShorts();
    x = b0.add(bias).add(low.mul(x)).min(b1.add(bias).add(high.mul(x)));
    open[kept] = qb;
    kept += limit.lt(x).allTrue() ? 0 : 1;
    x = IntVector.broadcast(INTS, c[own + 1]).reinterpretAsShorts();
    bias = IntVector.broadcast(INTS, c[own + 2]).reinterpretAsShorts();
    limit = IntVector.broadcast(INTS, c[own + 3]).reinterpretAsShorts();
    x = c0.add(bias).add(low.mul(x)).min(c1.add(bias).add(high.mul(x)));
    open[kept] = qc;
    kept += limit.lt(x).allTrue() ? 0 : 1;
    x = IntVector.broadcast(INTS, d[own + 1]).reinterpretAsShorts();
    bias = IntVector.broadcast(INTS, d[own + 2]).reinterpretAsShorts();
    limit = IntVector.broadcast(INTS, d[own + 3]).reinterpretAsShorts();
    x = d0.add(bias).add(low.mul(x)).min(d1.add(bias).add(high.mul(x)));
    open[kept] = qd;
    kept += limit.lt(x).allTrue() ? 0 : 1;
    return kept;
  }
}
