package io.tensorberg.join.dense;

import io.tensorberg.join.block.Positions;
import io.tensorberg.join.block.Verifier;
import io.tensorberg.join.collect.PairCollector;
import io.tensorberg.kernel.Kernels;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;

/**
 * Some left rows that meet runs of right rows together. Their pairs go through a {@link Sieve}, and
 * those that pass are verified. A query is named by its place in the batch.
 */
public final class QueryBatch {
  private static final int TILE = Kernels.TILE_ROWS;

  private final Sieve sieve;
  private final Sieve.Queries queries;
  private final Verifier verifier;
  private final PairCollector counter;
  private final int[] rows;
  private final float[] keys;
  private final float[] norms;
  private final double[] radii;

  /** How far from its key each query has to look. */
  private final double[] keyReaches;

  /**
   * How many panels a query may meet before its radius is read again. A search's radius shrinks
   * fastest at first, so there this starts at one and doubles.
   */
  private final int[] strides;

  private final int[] tile = new int[TILE];
  private final int[] tileHits = new int[TILE];
  private final int[] found = new int[TILE * PackedRun.MAX_ROWS];
  private int busiestRow = -1;
  private int busiestHits;

  /**
   * Takes over the encoded vectors of the left rows at some positions, as {@link Sieve#queries}.
   */
  public QueryBatch(
      DenseSpace space,
      Sieve sieve,
      int[] rows,
      float[][] vectors,
      float[] keys,
      float[] norms,
      double discount) {
    this.sieve = sieve;
    this.rows = rows;
    this.keys = keys;
    this.norms = norms;
    queries = sieve.queries(vectors, norms, discount);
    verifier = space.verifier();
    counter = space.pair().collector();
    radii = new double[rows.length];
    keyReaches = new double[rows.length];
    strides = new int[rows.length];
    Arrays.fill(strides, space.pair().isSearch() ? 1 : PackedRun.MAX_ROWS);
    for (int q = 0; q < rows.length; q++) {
      setRadius(q, verifier.radius(rows[q]));
    }
  }

  private void setRadius(int q, double radius) {
    radii[q] = radius;
    keyReaches[q] = sieve.bound().keyReach(norms[q], radius);
    queries.setRadius(q, radius);
  }

  /** A query's radius after its latest candidate. */
  public double radius(int q) {
    return radii[q];
  }

  /**
   * The queries, ordered by how far they look beside the distance of a typical row. A tile is as
   * slow as its hardest query, so it should hold neighbours in this order.
   */
  public int[] byDifficulty() {
    float typical = norms[Positions.ascending(norms)[norms.length / 2]];
    float[] difficulties = new float[rows.length];
    for (int q = 0; q < rows.length; q++) {
      double reach = sieve.bound().vectorReach(norms[q], Math.max(0, radii[q]));
      difficulties[q] =
          (float) (reach / Math.sqrt((double) norms[q] * norms[q] + (double) typical * typical));
    }
    return Positions.ascending(difficulties);
  }

  /** Whether a query may have a partner among rows whose keys are in a range. */
  public boolean reaches(int q, double lowKey, double highKey) {
    return lowKey - keys[q] <= keyReaches[q] && keys[q] - highKey <= keyReaches[q];
  }

  /** The furthest that any query has to look from its key. */
  double maxKeyReach() {
    double most = Double.NEGATIVE_INFINITY;
    for (double reach : keyReaches) {
      most = reach > most ? reach : most;
    }
    return most;
  }

  /** Joins some of the queries with all the rows of a run. */
  public void scan(IntList chosen, PackedRun run) {
    scan(chosen, run, 0, false);
  }

  /**
   * Joins some of the queries with the rows of a run from about {@code firstSlot} on.
   *
   * @param diagonal whether the run's rows are among the queries of a self-join, so that each pair
   *     comes up in both orders
   */
  void scan(IntList chosen, PackedRun run, int firstSlot, boolean diagonal) {
    int width = sieve.width();
    int firstPanel = firstSlot / width;
    int endPanel = (run.rows.length + width - 1) / width;
    counter.countVisited((long) chosen.size() * (run.rows.length - firstPanel * width));
    for (int first = 0; first < chosen.size(); first += TILE) {
      int count = Math.min(TILE, chosen.size() - first);
      int stride = PackedRun.MAX_ROWS;
      for (int r = 0; r < TILE; r++) {
        tile[r] = chosen.getInt(first + Math.min(r, count - 1));
        stride = Math.min(stride, strides[tile[r]]);
      }
      for (int from = firstPanel; from < endPanel; ) {
        int to = Math.min(endPanel, from + stride);
        int hits = queries.sift(tile, run, from, to, found);
        if (hits > 0) {
          verifyHits(hits, count, run.rows, diagonal);
        }
        stride += to - from;
        from = to;
      }
      for (int r = 0; r < count; r++) {
        strides[tile[r]] = Math.min(PackedRun.MAX_ROWS, strides[tile[r]] + endPanel - firstPanel);
      }
    }
  }

  /** Only the first {@code count} queries of the tile are real. */
  private void verifyHits(int hits, int count, int[] others, boolean diagonal) {
    for (int hit = 0; hit < hits; hit++) {
      int r = found[hit] % TILE;
      int slot = found[hit] / TILE;
      int i = rows[tile[r]];
      if (r < count && slot < others.length) {
        tileHits[r]++;
        if (!(diagonal && others[slot] < i)) {
          verifier.verify(i, others[slot]);
        }
      }
    }
    for (int r = 0; r < count; r++) {
      int q = tile[r];
      if (tileHits[r] > busiestHits) {
        busiestHits = tileHits[r];
        busiestRow = rows[q];
      }
      double radius = tileHits[r] > 0 ? verifier.radius(rows[q]) : radii[q];
      if (radius != radii[q]) {
        setRadius(q, radius);
      }
      tileHits[r] = 0;
    }
  }

  /**
   * The left row that had the most hits in one run since the last call, or -1 if none had as many
   * as {@code minHits}.
   */
  int takeBusiestRow(int minHits) {
    int row = busiestHits >= minHits ? busiestRow : -1;
    busiestHits = 0;
    return row;
  }
}
