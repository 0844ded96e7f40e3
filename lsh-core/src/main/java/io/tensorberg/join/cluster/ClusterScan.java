package io.tensorberg.join.cluster;

import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.block.JoinCursors;
import io.tensorberg.join.block.Positions;
import io.tensorberg.join.dense.DenseSpace;
import io.tensorberg.join.dense.Described;
import io.tensorberg.join.dense.PackedRun;
import io.tensorberg.join.dense.QueryBatch;
import io.tensorberg.join.dense.Sieve;
import io.tensorberg.tensor.Tensor;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Compares queries with the clusters near them. Within those clusters it is exact. */
final class ClusterScan {
  private static final int QUERIES_PER_STEP = 1024;

  /** A run is about this large, so that it stays in the second-level cache. */
  private static final int RUN_BYTES = 128 << 10;

  /** The most pairs of a query and a cluster that are held at once. */
  private static final int BATCH_CELLS = 1 << 21;

  private static final int BATCH_QUERIES = 1 << 14;

  /** The clusters within this stretch hold most of a query's neighbours, so they go early. */
  private static final float NEAR = 0.25f;

  final Clusters clusters;
  private final DenseSpace space;
  private final Sieve sieve;

  /** Each cluster's rows. */
  private final Run[][] runs;

  /** Each right row's place in its cluster. */
  private final int[] ranks;

  private record Run(PackedRun rows, float lowKey, float highKey) {}

  /** Divides the right rows into at most {@code count} clusters. */
  ClusterScan(DenseSpace space, Sieve sieve, int count) {
    this.space = space;
    this.sieve = sieve;
    Described right = describe(space.pair().right().rows);
    clusters = Clusters.of(right.vectors, count, space.pair().collector()::poll);
    ranks = new int[right.keys.length];
    runs = Arrays.stream(clusters.members).map(rows -> pack(right, rows)).toArray(Run[][]::new);
  }

  private Described describe(Tensor[] rows) {
    return new Described(rows, sieve.bound(), space.pair().collector());
  }

  private Run[] pack(Described right, int[] members) {
    int[] order = Positions.ascending(Positions.pick(right.keys, members));
    for (int rank = 0; rank < order.length; rank++) {
      order[rank] = members[order[rank]];
      ranks[order[rank]] = rank;
    }
    int runRows = sieve.runRows(RUN_BYTES, 1);
    Run[] packed = new Run[(members.length + runRows - 1) / runRows];
    for (int r = 0; r < packed.length; r++) {
      int[] rows =
          Arrays.copyOfRange(order, r * runRows, Math.min(order.length, (r + 1) * runRows));
      packed[r] =
          new Run(
              sieve.pack(rows, right.take(rows, sieve)),
              right.keys[rows[0]],
              right.keys[rows[rows.length - 1]]);
    }
    return packed;
  }

  /** Searches for all the left rows, each in the clusters within a stretch. */
  JoinCursor search(float maxStretch, double discount) {
    int queries = space.pair().left().size();
    int size =
        Math.min(
            BATCH_QUERIES, BATCH_CELLS / Math.max(clusters.count(), sieve.bound().length() / 2));
    return JoinCursors.concat(
        (queries + size - 1) / size,
        batch -> {
          int first = batch * size;
          int[] rows = IntStream.range(first, Math.min(queries, first + size)).toArray();
          return new Queries(space, rows, discount).search(maxStretch);
        });
  }

  /** For each of some right rows within a left row's radius, its {@link Sieve#bearableDiscount}. */
  double[][] bearableDiscounts(int[] queries, double[] radii, int[][] rows) {
    Described left = describe(Positions.pick(space.pair().left().rows, queries));
    float[][] vectors = left.take(Positions.all(queries.length), sieve);
    double[][] discounts = new double[queries.length][];
    Arrays.setAll(
        discounts,
        q ->
            Arrays.stream(rows[q])
                .mapToDouble(
                    j -> sieve.bearableDiscount(vectors[q], left.norms[q], radii[q], vector(j)))
                .toArray());
    return discounts;
  }

  /** A right row's encoded vector. */
  private float[] vector(int row) {
    int runRows = sieve.runRows(RUN_BYTES, 1);
    return runs[clusters.clusterOf[row]][ranks[row] / runRows].rows.vector(ranks[row] % runRows);
  }

  /** Some left rows that are searched for together. */
  final class Queries {
    /** See {@link Centres#stretches}. */
    final float[][] stretches;

    private final QueryBatch batch;
    private final IntArrayList inReach = new IntArrayList();

    /** The left rows at some positions, whose candidates go to the verifier of a space. */
    Queries(DenseSpace target, int[] rows, double discount) {
      Described left = describe(Positions.pick(space.pair().left().rows, rows));
      stretches = clusters.centres.stretches(left.vectors);
      float[][] vectors = left.take(Positions.all(rows.length), sieve);
      batch = new QueryBatch(target, sieve, rows, vectors, left.keys, left.norms, discount);
    }

    /**
     * Visits each query's nearest clusters, which shrinks its radius early, and then the others
     * within a stretch. A query that still lacks neighbours goes on to the rest.
     */
    JoinCursor search(float maxStretch) {
      float[] bounds = {-1, 0, Math.min(NEAR, maxStretch), maxStretch, Float.POSITIVE_INFINITY};
      return JoinCursors.concat(
          bounds.length - 1,
          round -> {
            IntArrayList[] visitors =
                visitors(bounds[round], bounds[round + 1], round == bounds.length - 2);
            return JoinCursors.concat(visitors.length, c -> visit(runs[c], visitors[c]));
          });
    }

    /** For each cluster, the queries whose stretch to it lies in a range. */
    private IntArrayList[] visitors(float above, float upTo, boolean onlyIfShortOfK) {
      IntArrayList[] visitors = new IntArrayList[clusters.count()];
      Arrays.setAll(visitors, c -> new IntArrayList());
      for (int q : above < upTo ? batch.byDifficulty() : new int[0]) {
        if (!onlyIfShortOfK || batch.radius(q) == Double.POSITIVE_INFINITY) {
          float[] row = stretches[q];
          for (int c = 0; c < row.length; c++) {
            if (row[c] > above && row[c] <= upTo) {
              visitors[c].add(q);
            }
          }
        }
      }
      return visitors;
    }

    private JoinCursor visit(Run[] cluster, IntArrayList queries) {
      int parts = (queries.size() + QUERIES_PER_STEP - 1) / QUERIES_PER_STEP;
      return JoinCursors.ofSteps(
          cluster.length * parts,
          step -> {
            Run run = cluster[step % cluster.length];
            int from = step / cluster.length * QUERIES_PER_STEP;
            inReach.clear();
            for (int at = from; at < Math.min(queries.size(), from + QUERIES_PER_STEP); at++) {
              if (batch.reaches(queries.getInt(at), run.lowKey, run.highKey)) {
                inReach.add(queries.getInt(at));
              }
            }
            batch.scan(inReach, run.rows);
          });
    }
  }
}
