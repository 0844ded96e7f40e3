package io.tensorberg.kernel;

/**
 * Tests pairs by dot products of whole numbers, modulo 2^16. A vector register holds twice as many
 * of them as of floats, and they have no rounding error.
 *
 * <p>The test comes in stages, each on a longer prefix of the n values. After those values, a row
 * has two factors for each stage, and a query has two factors, a bias and a limit. A pair passes a
 * stage if, in signed 16-bit numbers,
 *
 * <pre>the prefixes' dot product + the factors' dot product + the bias  &lt;=  the limit</pre>
 *
 * <p>A panel holds {@link #width} rows, with row r's entry k at k * width + r. A query's entries
 * are as {@link #doubled} gives them. An instance belongs to one thread.
 */
public abstract sealed class GridKernel permits ScalarGridKernel, SimdGridKernel {
  /** The entries for each stage in a row, and in a query. */
  public static final int ROW_ENTRIES = 2;

  public static final int QUERY_ENTRIES = 4;

  /** The most queries that {@link #sift} takes at a time. */
  public static final int MAX_QUERIES = 64;

  /** Applying a stage's test costs as much as this many more values. */
  static final int TEST_VALUES = 16;

  /** The length of each stage's prefix, in ascending order. The last is n. */
  final int[] ends;

  long work;

  GridKernel(int[] ends) {
    this.ends = ends;
  }

  /** The low 16 bits of a number in both halves of an int, which is cheaper to broadcast. */
  public static int doubled(int value) {
    return value << Short.SIZE | (value & 0xFFFF);
  }

  /** The rows in one panel. */
  public abstract int width();

  /**
   * Tests the first {@code count} queries with the rows of some panels. It finds all the pairs that
   * pass every stage. It may skip any test but the last, and so find some others.
   *
   * @param found receives each pair as row * MAX_QUERIES + query, in no order. The rows count from
   *     panel 0
   * @return how many there are
   */
  public abstract int sift(
      int[][] queries, int count, short[][] panels, int firstPanel, int endPanel, int[] found);

  /** The multiplications so far, with the tests counted as their equivalent. */
  public final long work() {
    return work;
  }
}
