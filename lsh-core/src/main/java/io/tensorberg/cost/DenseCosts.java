package io.tensorberg.cost;

import io.tensorberg.kernel.Kernels;

/** Rough costs of the algorithms for dense rows, in nanoseconds. */
public final class DenseCosts {
  /** One multiply-add inside a SIMD tile. */
  private static final double MULTIPLY_ADD = 0.5 / Kernels.get().panelWidth();

  /** The same in 16 bits, where a tile is wider, but multiplying and adding are two operations. */
  private static final double GRID_MULTIPLY_ADD = 0.6 / Kernels.get().grid(new int[] {1}).width();

  /** Comparing a product with its cut costs as much as this many more dimensions. */
  private static final int SELECT_DIMENSIONS = 8;

  /** Allocating, sorting and packing one row's description. */
  private static final double PREPARE_ROW = 100;

  private static final double ENCODE_VALUE = 3;

  /** Scaling and centring one value. */
  private static final double EMBED_VALUE = 0.3;

  /** Fetching a candidate that is not in the cache, and reading each of its values. */
  private static final double VERIFY_PAIR = 30;

  private static final double VERIFY_VALUE = 0.15 + 2.0 / Kernels.get().panelWidth();

  /** Fitting principal axes reads its sample this many times. */
  private static final int FIT_PASSES = 5;

  /** Assigning one value of a row to its cluster, and packing it. */
  private static final double CLUSTER_VALUE = 2;

  private static final double COMPARE_CENTRE = 1;

  private static final int MIN_PREPARED_PAIRS = 4096;
  private static final int MIN_PAIRS_PER_ROW = 8;

  private DenseCosts() {}

  /** Whether there are enough pairs for preparing the rows to save more than it costs. */
  public static boolean worthPreparing(double pairs, int rows) {
    return pairs >= MIN_PREPARED_PAIRS + (double) MIN_PAIRS_PER_ROW * rows;
  }

  /** One pair's bound on some axes. */
  public static double bound(int axes) {
    return (axes + SELECT_DIMENSIONS) * MULTIPLY_ADD;
  }

  /** Some multiply-adds on a 16-bit grid. */
  public static double onGrid(double multiplyAdds) {
    return multiplyAdds * GRID_MULTIPLY_ADD;
  }

  /** One row's projections on some directions. */
  public static double project(int dim, int directions) {
    return dim * (EMBED_VALUE + directions * MULTIPLY_ADD);
  }

  /** One row's description on some axes. With as many axes as dimensions, nothing is projected. */
  public static double describe(int dim, int axes) {
    return PREPARE_ROW + project(dim, axes == dim ? 0 : axes) + axes;
  }

  /** Rounding one row's description to a grid. */
  public static double encode(int axes) {
    return axes * ENCODE_VALUE;
  }

  /** One candidate's distance in float32. */
  public static double verify(int dim) {
    return VERIFY_PAIR + dim * VERIFY_VALUE;
  }

  public static double fitAxes(int dim, int axes, int sampleSize) {
    return dim * (sampleSize * FIT_PASSES * (1 + axes * MULTIPLY_ADD) + (double) axes * axes);
  }

  /** One row's product with one centre, and its share of finding the nearest. */
  public static double nearestCentre(int length) {
    return bound(length) + COMPARE_CENTRE;
  }

  /** One row's share of clustering, apart from its products with the centres. */
  public static double cluster(int dim) {
    return PREPARE_ROW + dim * CLUSTER_VALUE;
  }
}
