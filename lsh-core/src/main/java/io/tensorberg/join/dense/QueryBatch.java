package io.tensorberg.join.dense;

import io.tensorberg.join.block.Positions;
import io.tensorberg.join.block.Verifier;
import io.tensorberg.join.collect.Goal;
import io.tensorberg.join.collect.PairCollector;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;

/**
 * Some left rows that meet runs of right rows together. Their pairs go through a {@link Sieve}, and
 * those that pass are verified. A query is named by its place in the batch.
 */
public final class QueryBatch {
  private static final int GROUP = Sieve.GROUP;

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
   * fastest at first, and a first match closes a row, so there this starts at one and doubles.
   */
  private final int[] strides;

  private final int[] group = new int[GROUP];
  private final int[] groupHits = new int[GROUP];
  private final int[] found;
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
    found = new int[Math.min(GROUP, rows.length) * PackedRun.MAX_ROWS];
    strides = new int[rows.length];
    boolean shrinks = space.pair().isSearch() || counter.goal() instanceof Goal.FirstMatch;
    Arrays.fill(strides, shrinks ? 1 : PackedRun.MAX_ROWS);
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
   * The queries, ordered by how far they look beside the distance of a typical row. Queries that
   * are neighbours in this order need about as many axes, and are best sifted together.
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
    for (int first = 0; first < chosen.size(); first += GROUP) {
      int count = Math.min(GROUP, chosen.size() - first);
      int stride = PackedRun.MAX_ROWS;
      for (int r = 0; r < count; r++) {
        group[r] = chosen.getInt(first + r);
        stride = Math.min(stride, strides[group[r]]);
      }
      for (int from = firstPanel; from < endPanel; ) {
        int to = Math.min(endPanel, from + stride);
        int hits = queries.sift(group, count, run, from, to, found);
        if (hits > 0) {
          verifyHits(hits, count, run.rows, diagonal);
        }
        stride += to - from;
        from = to;
      }
      for (int r = 0; r < count; r++) {
        strides[group[r]] = Math.min(PackedRun.MAX_ROWS, strides[group[r]] + endPanel - firstPanel);
      }
    }
  }

  private void verifyHits(int hits, int count, int[] others, boolean diagonal) {
    for (int hit = 0; hit < hits; hit++) {
      int r = found[hit] % GROUP;
      int slot = found[hit] / GROUP;
      int i = rows[group[r]];
      if (slot < others.length) {
        groupHits[r]++;
        if (!(diagonal && others[slot] < i)) {
          verifier.verify(i, others[slot]);
        }
      }
    }
    for (int r = 0; r < count; r++) {
      int q = group[r];
      if (groupHits[r] > busiestHits) {
        busiestHits = groupHits[r];
        busiestRow = rows[q];
      }
      double radius = groupHits[r] > 0 ? verifier.radius(rows[q]) : radii[q];
      if (radius != radii[q]) {
        setRadius(q, radius);
      }
      groupHits[r] = 0;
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
