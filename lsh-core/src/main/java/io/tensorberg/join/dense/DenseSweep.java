package io.tensorberg.join.dense;

import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.block.JoinCursors;
import io.tensorberg.join.block.Positions;
import io.tensorberg.join.collect.Goal;
import io.tensorberg.sketch.ProjectionBound;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The exact dense join. Both sides are sorted by the key of a {@link ProjectionBound} and merged: a
 * batch of left rows meets the runs of right rows in its window, nearest first, through a {@link
 * Sieve}.
 *
 * <p>In a spanning join, a run moves its largest group of connected rows to its front, and the
 * queries that are connected to the group skip it.
 */
public final class DenseSweep implements JoinCursor {
  private static final int BATCH_ROWS = 1024;
  private static final int BATCH_FLOATS = 1 << 20;

  /** A run is about this large, so that it stays in the second-level cache. */
  private static final int RUN_BYTES = 128 << 10;

  /** A query that is not yet connected meets a whole run, so these are shorter. */
  private static final int SPANNING_RUN_BYTES = 32 << 10;

  private static final int MIN_RUN_ROWS = 64;

  /** A smaller group of connected rows is not worth reordering a run. */
  private static final int MIN_GROUP = 16;

  private static final int FIRST_QUERIES = 8;

  private final DenseSpace space;
  private final BlockPair pair;
  private final Sieve sieve;
  private final boolean spanning;
  private final SortedSide left;
  private final SortedSide right;
  private final int runRows;
  private final int batchRows;
  private final PackedRun[] runs;

  /** For each run, how many rows at its front are connected to each other. */
  private final int[] groupSizes;

  private final JoinCursor batches;

  public DenseSweep(DenseSpace space, Sieve sieve) {
    this.space = space;
    this.sieve = sieve;
    ProjectionBound bound = sieve.bound();
    pair = space.pair();
    spanning = pair.collector().goal() instanceof Goal.Spanning;
    runRows = sieve.runRows(spanning ? SPANNING_RUN_BYTES : RUN_BYTES, MIN_RUN_ROWS);
    batchRows =
        Math.max(1, Math.min(BATCH_ROWS, BATCH_FLOATS / bound.length()) / runRows) * runRows;
    right = new SortedSide(pair.right(), bound, pair.collector());
    runs = new PackedRun[(right.order.length + runRows - 1) / runRows];
    for (int r = 0; r < runs.length; r++) {
      int[] rows = right.rows(r * runRows, runRows);
      runs[r] = sieve.pack(rows, right.described.take(rows, sieve));
    }
    groupSizes = new int[runs.length];
    left = pair.self() ? right : new SortedSide(pair.left(), bound, pair.collector());
    batches =
        JoinCursors.concat(
            (left.order.length + batchRows - 1) / batchRows, b -> new Window(b * batchRows));
  }

  @Override
  public boolean step() {
    return batches.step();
  }

  private float lowKey(int run) {
    return right.keyAt(run * runRows);
  }

  private float highKey(int run) {
    return right.keyAt((run + 1) * runRows - 1);
  }

  /**
   * Moves the rows of a run that are connected to a left row to its front, if they outnumber its
   * group.
   */
  private boolean gatherGroup(int run, int i) {
    int[] rows = runs[run].rows;
    int[] group = Positions.where(rows.length, slot -> !pair.wants(i, rows[slot]));
    if (group.length <= groupSizes[run] || group.length < Math.min(MIN_GROUP, rows.length)) {
      return false;
    }
    int[] others = Positions.where(rows.length, slot -> pair.wants(i, rows[slot]));
    runs[run] =
        runs[run].reorder(
            sieve, IntStream.concat(Arrays.stream(group), Arrays.stream(others)).toArray());
    groupSizes[run] = group.length;
    return true;
  }

  /** One batch of left rows, which meets the runs above and below its keys in turn. */
  private final class Window implements JoinCursor {
    private final int[] rows;
    private final QueryBatch batch;
    private final double lowKey;
    private final double highKey;

    /** In a self-join, the runs before this one hold the batch's own rows. */
    private final int endOfDiagonal;

    private double maxReach;
    private final IntArrayList outsiders = new IntArrayList();
    private final IntArrayList members = new IntArrayList();

    /** Whether all the queries are known to be connected to each other. */
    private boolean allConnected;

    private int above;
    private int below;

    Window(int rank) {
      lowKey = left.keyAt(rank);
      highKey = left.keyAt(rank + batchRows - 1);
      float[][] vectors;
      if (pair.self()) {
        above = rank / runRows;
        below = -1;
        endOfDiagonal = Math.min(runs.length, above + batchRows / runRows);
        List<PackedRun> own = Arrays.asList(runs).subList(above, endOfDiagonal);
        rows = own.stream().flatMapToInt(run -> Arrays.stream(run.rows)).toArray();
        vectors =
            own.stream()
                .flatMap(run -> IntStream.range(0, run.rows.length).mapToObj(run::vector))
                .toArray(float[][]::new);
      } else {
        rows = left.rows(rank, batchRows);
        vectors = left.described.take(rows, sieve);
        float middle = left.keyAt(rank + rows.length / 2);
        while (above < runs.length - 1 && highKey(above) < middle) {
          above++;
        }
        below = above - 1;
        endOfDiagonal = 0;
      }
      float[] keys = Positions.pick(left.described.keys, rows);
      batch =
          new QueryBatch(
              space, sieve, rows, vectors, keys, Positions.pick(left.described.norms, rows), 0);
      maxReach = batch.maxKeyReach();
    }

    @Override
    public boolean step() {
      boolean up = above < runs.length && lowKey(above) - highKey <= maxReach;
      boolean down = below >= 0 && lowKey - highKey(below) <= maxReach;
      if (up) {
        meet(above++);
      }
      if (down) {
        meet(below--);
      }
      return up || down;
    }

    private void meet(int run) {
      if (!spanning) {
        scan(run, 0, rows.length);
        if (batch.takeBusiestRow(1) >= 0) {
          maxReach = batch.maxKeyReach();
        }
        return;
      }
      boolean oneGroup = groupSizes[run] == runs[run].rows.length;
      if (oneGroup && allConnected && !pair.wants(rows[0], runs[run].rows[0])) {
        return;
      }
      // A few queries go first, so that the others find the run's group already gathered.
      int connected = 0;
      for (int from = 0, to = FIRST_QUERIES; from < rows.length; from = to, to *= FIRST_QUERIES) {
        scan(run, from, Math.min(to, rows.length));
        connected += members.size();
        int busiest = batch.takeBusiestRow(Math.min(MIN_GROUP, runs[run].rows.length));
        if (busiest >= 0 && gatherGroup(run, busiest)) {
          connected = 0;
        }
      }
      allConnected |= connected == rows.length;
    }

    /** Joins a run with those of a range of queries that are in reach of its keys. */
    private void scan(int run, int from, int to) {
      double low = lowKey(run);
      double high = highKey(run);
      int groupSize = groupSizes[run];
      outsiders.clear();
      members.clear();
      for (int q = from; q < to; q++) {
        if (batch.reaches(q, low, high)) {
          (groupSize > 0 && connects(rows[q], runs[run].rows[0]) ? members : outsiders).add(q);
        }
      }
      batch.scan(outsiders, runs[run], 0, run < endOfDiagonal);
      if (groupSize < runs[run].rows.length) {
        batch.scan(members, runs[run], groupSize, run < endOfDiagonal);
      }
    }

    /** Whether two rows are connected, once their own distance has been tried. */
    private boolean connects(int i, int j) {
      space.verifier().verify(i, j);
      return !pair.wants(i, j);
    }
  }
}
