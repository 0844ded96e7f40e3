package io.tensorberg.join.dense;

import io.tensorberg.kernel.GridKernel;

/**
 * The queries of a {@link GridSieve}, which test that a row's grid point B is within L of their
 * own.
 *
 * <p>A query's point is rounded once more, to u C, and L grows by as much as that moves it. The
 * step u is 1 for most queries. For a long one, whose sums are larger and would overflow, it is 2,
 * 4 or 8. With h from the row, the kernel takes the whole number
 *
 * <pre>x = ceil(u |C|^2 / 2) + (8 / u) h - C.B</pre>
 *
 * <p>It lies from |u C - B|^2 / (2 u) to less than 8 / u + 1 above that. So a pair within L has 0
 * &lt;= x &lt;= L^2 / (2 u) + 8 / u + 1. The kernel has x only modulo 2^16, which never increases
 * it. It compares signed numbers, so x and its limit are both moved down by 2^15.
 */
final class GridQueries implements Sieve.Queries {
  private static final int UNIT = 1 << GridSieve.UNIT_BITS;

  private final GridSieve sieve;
  private final float[] norms;
  private final double discount;
  private final int[][] queries;
  private final int[] steps;

  /** At least how far the second rounding has moved each query, in any stage. */
  private final double[] moves;

  private final double[] reaches;

  /** By query and stage, what the discount leaves of the reach. */
  private final float[][] kept;

  private final int[][] sifted = new int[Sieve.GROUP][];
  private int knownGrowths;

  GridQueries(GridSieve sieve, float[][] vectors, float[] norms, double discount) {
    this.sieve = sieve;
    this.norms = norms;
    this.discount = discount;
    knownGrowths = sieve.growths;
    queries = new int[vectors.length][];
    steps = new int[vectors.length];
    moves = new double[vectors.length];
    reaches = new double[vectors.length];
    kept = new float[discount > 0 ? vectors.length : 0][];
    for (int q = 0; q < vectors.length; q++) {
      // The power of two nearest to the ratio of this query's sums to a typical one's.
      double ratio = (1 + Math.pow(norms[q] / sieve.typicalNorm, 2)) / 2;
      steps[q] = Integer.highestOneBit((int) Math.max(1, Math.min(UNIT, ratio * Math.sqrt(2))));
      queries[q] = toQuery(q, vectors[q]);
    }
    for (int q = 0; q < kept.length; q++) {
      kept[q] = sieve.restShares(vectors[q], norms[q]);
      for (int stage = 0; stage < kept[q].length; stage++) {
        // Never 0, which an infinite reach could not be multiplied by.
        kept[q][stage] = Math.nextUp((float) Math.sqrt(Math.max(0, 1 - discount * kept[q][stage])));
      }
    }
  }

  private int[] toQuery(int q, float[] vector) {
    int step = steps[q];
    int shift = Integer.numberOfTrailingZeros(step);
    int[] query = new int[sieve.axes + GridKernel.QUERY_ENTRIES * sieve.ends.length];
    int squared = 0;
    long moved = 0;
    for (int stage = 0, k = 0; stage < sieve.ends.length; stage++) {
      for (; k < sieve.ends[stage]; k++) {
        int value = ((int) vector[k] + step / 2) >> shift;
        int move = value * step - (int) vector[k];
        query[k] = GridKernel.doubled(-value);
        squared += value * value;
        moved += (long) move * move;
      }
      int rest = ((int) vector[sieve.axes + GridKernel.ROW_ENTRIES * stage] + step / 2) >> shift;
      int at = sieve.axes + GridKernel.QUERY_ENTRIES * stage;
      query[at] = GridKernel.doubled(-rest);
      query[at + 1] = GridKernel.doubled(UNIT / step);
      int half = (step * (squared + rest * rest) + 1) >> 1;
      query[at + 2] = GridKernel.doubled(half + Short.MIN_VALUE);
    }
    moves[q] = Math.sqrt(moved + Math.pow(step >> 1, 2));
    return query;
  }

  @Override
  public void setRadius(int q, double radius) {
    reaches[q] = sieve.reach(norms[q], radius);
    setLimits(q);
  }

  private void setLimits(int q) {
    double perStep = 1.0 / steps[q];
    for (int stage = 0; stage < sieve.ends.length; stage++) {
      double reach =
          moves[q]
              + (discount > 0
                  ? sieve.likelyRounded(reaches[q] * kept[q][stage], stage)
                  : reaches[q] + 2 * sieve.errors[stage]);
      int limit = Math.min(0xFFFF, (int) ((reach * reach / 2 + UNIT) * perStep + 1));
      queries[q][sieve.axes + GridKernel.QUERY_ENTRIES * stage + 3] =
          GridKernel.doubled(limit + Short.MIN_VALUE);
    }
  }

  @Override
  public int sift(
      int[] group, int count, PackedRun run, int firstPanel, int endPanel, int[] found) {
    if (knownGrowths != sieve.growths) {
      knownGrowths = sieve.growths;
      for (int q = 0; q < queries.length; q++) {
        setLimits(q);
      }
    }
    for (int r = 0; r < count; r++) {
      sifted[r] = queries[group[r]];
    }
    return sieve.kernel.sift(
        sifted, count, ((GridSieve.Run) run).panels, firstPanel, endPanel, found);
  }
}
