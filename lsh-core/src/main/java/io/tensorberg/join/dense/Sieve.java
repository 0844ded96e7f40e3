package io.tensorberg.join.dense;

import io.tensorberg.kernel.GridKernel;
import io.tensorberg.sketch.ProjectionBound;

/** Applies a {@link ProjectionBound} to many pairs at once, in some kind of arithmetic. */
public sealed interface Sieve permits FloatSieve, GridSieve {
  /** The most queries that are sifted together. */
  int GROUP = GridKernel.MAX_QUERIES;

  ProjectionBound bound();

  /** The rows in one panel of a run. */
  int width();

  /** The bytes that a row takes in a run. */
  int rowBytes();

  /** A vector of the bound in the form that the other methods take. It may be the same array. */
  float[] encode(float[] vector);

  /** Lays out the vectors of the right rows at some positions. */
  PackedRun pack(int[] rows, float[][] vectors);

  /**
   * Takes over some vectors as queries.
   *
   * @param norms those of their descriptions
   * @param discount 0 loses no pair. Above that, the sieve may assume that the axes which it has
   *     not looked at hold this many times as much of a pair's squared distance as of the query's
   *     squared length
   */
  Queries queries(float[][] vectors, float[] norms, double discount);

  /** The greatest discount under which a query is sure to find a row that is within its radius. */
  double bearableDiscount(float[] query, float norm, double radius, float[] row);

  /** Some left rows, each named by its place among them. */
  interface Queries {
    /** Sets how far a query looks. It must be called before the query is sifted. */
    void setRadius(int q, double radius);

    /**
     * Finds the pairs that the bound does not rule out, of a group's first {@code count} queries
     * with some panels of a run that this sieve packed. The padding after its last row may pass
     * too.
     *
     * @param found receives each pair as its slot in the run * GROUP + its place in the group
     * @return how many there are
     */
    int sift(int[] group, int count, PackedRun run, int firstPanel, int endPanel, int[] found);
  }

  /** How many rows make a run of about some bytes, in whole panels. */
  default int runRows(int bytes, int minRows) {
    int rows = Math.min(PackedRun.MAX_ROWS, Math.max(minRows, bytes / rowBytes()));
    return Math.max(1, rows / width()) * width();
  }
}
