package io.tensorberg.join.cluster;

import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.Positions;
import io.tensorberg.join.block.Verifier;
import io.tensorberg.join.collect.TopKCollector;
import io.tensorberg.join.dense.DenseSpace;
import io.tensorberg.join.dense.DenseVerifier;
import io.tensorberg.join.dense.Sieve;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How much an approximate search may leave out, from random queries that are answered in full. A
 * few of them choose the discount. The others then choose the stretch, and count what that discount
 * loses as lost, so the promise rests on them alone.
 *
 * @param stretch see {@link Centres#stretches}
 * @param discount see {@link Sieve#queries}
 */
record Calibration(float stretch, double discount) {
  /** One more query is sampled for the discount for every so many. */
  private static final int SAMPLED_PER_PILOT = 6;

  /**
   * The share of the queries that may lose a neighbour to the discount, over the share that may be
   * missed. Queries are counted, since a few unusual ones bear most of the losses.
   */
  private static final double DISCOUNT_MISSES = 0.5;

  /** A sampled query's true neighbours, nearest first, by what a search needs to find each. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Answer(float[] stretches, double[] discounts) {
    float[] stretchesAt(double discount) {
      float[] needed = stretches.clone();
      for (int n = 0; n < needed.length; n++) {
        needed[n] = discounts[n] < discount ? Float.POSITIVE_INFINITY : needed[n];
      }
      return needed;
    }
  }

  static Calibration of(
      DenseSpace space, ClusterScan scan, DenseVerifier estimator, int sampled, double miss) {
    int queries = space.pair().left().size();
    int[] judges = Positions.sample(queries, sampled, 10);
    IntOpenHashSet judging = new IntOpenHashSet(judges);
    int[] pilots =
        Arrays.stream(Positions.sample(queries, 1 + sampled / SAMPLED_PER_PILOT, 17))
            .filter(i -> !judging.contains(i))
            .toArray();
    int[] rows = IntStream.concat(Arrays.stream(pilots), Arrays.stream(judges)).sorted().toArray();

    Answer[] answers = answer(space, scan, estimator, rows);
    double[] bearable =
        Arrays.stream(pilots)
            .mapToObj(i -> answers[Arrays.binarySearch(rows, i)].discounts)
            .flatMapToDouble(discounts -> Arrays.stream(discounts).min().stream())
            // Only the queries that can still lose a neighbour count.
            .filter(Double::isFinite)
            .sorted()
            .toArray();
    // Of n values, the i-th least has about i / (n + 1) of any others below it.
    int rank = (int) (DISCOUNT_MISSES * miss * (bearable.length + 1));
    double discount = rank == 0 ? 0 : Math.min(1, bearable[rank - 1]);
    // A filter may leave a query no neighbour, and that shows nothing about the others.
    List<float[]> needed =
        Arrays.stream(judges)
            .mapToObj(i -> answers[Arrays.binarySearch(rows, i)].stretchesAt(discount))
            .filter(stretches -> stretches.length > 0)
            .toList();
    boolean tooFew = needed.size() < Math.min(judges.length, StretchLimit.leastSampleSize(miss));
    float stretch = tooFew ? Float.POSITIVE_INFINITY : limit(needed, space.pair().k(), miss);
    return new Calibration(stretch, stretch == Float.POSITIVE_INFINITY ? 0 : discount);
  }

  /** Among several blocks, only the nearest few of each are left in the end. */
  private static float limit(List<float[]> needed, int k, double miss) {
    return IntStream.iterate(1, ranks -> ranks < 2 * k, ranks -> 2 * ranks)
        .mapToObj(ranks -> StretchLimit.least(needed, ranks, miss))
        .reduce(0f, Math::max);
  }

  /** Searches exactly for the left rows at some ascending positions. */
  private static Answer[] answer(
      DenseSpace space, ClusterScan scan, DenseVerifier estimator, int[] rows) {
    BlockPair pair = space.pair();
    TopKCollector<Integer> truth = new TopKCollector<>(rows.length, pair.k());
    Verifier byEstimate =
        new Verifier() {
          @Override
          public double radius(int i) {
            return truth.radius(Arrays.binarySearch(rows, i));
          }

          @Override
          public void verify(int i, int j) {
            if (pair.wants(i, j)) {
              truth.offer(Arrays.binarySearch(rows, i), j, estimator.estimate(i, j));
            }
          }
        };
    ClusterScan.Queries sample =
        scan.new Queries(new DenseSpace(pair, space.embedding(), byEstimate), rows, 0);
    sample.search(Float.POSITIVE_INFINITY).finish(pair.collector()::poll);
    truth.retain(j -> j);
    double[] radii = new double[rows.length];
    int[][] neighbours = new int[rows.length][];
    for (int q = 0; q < rows.length; q++) {
      // No search has a smaller radius than this final one, so none is harder on a neighbour.
      radii[q] = Math.min(truth.radius(q), pair.radius(rows[q]));
      neighbours[q] = truth.take(q).stream().mapToInt(TopKCollector.Neighbour::row).toArray();
    }
    double[][] discounts = scan.bearableDiscounts(rows, radii, neighbours);
    Answer[] answers = new Answer[rows.length];
    for (int q = 0; q < rows.length; q++) {
      float[] stretches = new float[neighbours[q].length];
      for (int n = 0; n < stretches.length; n++) {
        stretches[n] = sample.stretches[q][scan.clusters.clusterOf[neighbours[q][n]]];
        // What the rows of earlier blocks have displaced, no discount can lose.
        if (estimator.estimate(rows[q], neighbours[q][n]) > pair.radius(rows[q])) {
          discounts[q][n] = Double.POSITIVE_INFINITY;
        }
      }
      answers[q] = new Answer(stretches, discounts[q]);
    }
    return answers;
  }
}
