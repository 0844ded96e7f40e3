package io.tensorberg.join.cluster;

import io.tensorberg.cost.DenseCosts;
import io.tensorberg.join.block.CostedAlgorithm;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.dense.DenseSpace;
import io.tensorberg.join.dense.DenseSweep;
import io.tensorberg.join.dense.DenseTrial;
import io.tensorberg.join.dense.DenseVerifier;
import io.tensorberg.join.dense.Sieve;
import io.tensorberg.join.dense.SieveChoice;
import io.tensorberg.join.dense.SieveChoice.Use;

/**
 * The search for the neighbours of dense rows. The data is clustered, and each query looks first in
 * the clusters near it. An approximate search stops there. A random sample of the queries is
 * answered in full, which shows how far they all have to look. docs/recall.md has the maths.
 */
public final class ClusterSearch {
  private static final int MIN_CLUSTERS = 8;
  private static final int MAX_CLUSTERS = 2048;
  private static final int MAX_SAMPLE = 4096;

  /** Clustering costs about one part in this many of comparing all pairs. */
  private static final int PARTS = 32;

  /** An exact search needs only a good first radius, for which a few large clusters are enough. */
  private static final int EXACT_ROWS_PER_CLUSTER = 384;

  /** A sweep starts far from the neighbours, and verifies several times as many pairs for that. */
  private static final Use SWEEP = new Use(1, 4, 0);

  /** What an approximate search is assumed to do, until it has been calibrated. */
  private static final Use APPROXIMATE = new Use(0.25, 0.5, 0.6);

  private ClusterSearch() {}

  /** The cheapest search that misses at most a share of the neighbours, which may be 0. */
  public static JoinCursor start(DenseSpace space, DenseVerifier estimator, double miss) {
    int queries = space.pair().left().size();
    int rows = space.pair().right().size();
    int count = miss == 0 ? 0 : clustersFor(queries, rows, space.pair().k(), miss);
    int fewer = Math.min(MAX_CLUSTERS, Math.min(queries / PARTS, rows / EXACT_ROWS_PER_CLUSTER));
    Use use = count > 0 ? APPROXIMATE : fewer >= MIN_CLUSTERS ? Use.IN_FULL : SWEEP;
    DenseTrial trial = new DenseTrial(space);
    SieveChoice few = trial.onFewAxes(use);
    SieveChoice choice = trial.improve(few, use, few.nanos(use));
    Sieve sieve = choice.sieve();

    CostedAlgorithm exact =
        new CostedAlgorithm(choice.nanos(SWEEP), () -> new DenseSweep(space, sieve));
    if (fewer >= MIN_CLUSTERS) {
      exact =
          exact.orCheaper(
              new CostedAlgorithm(
                  choice.nanos(Use.IN_FULL) + clustering(space, sieve, fewer),
                  () -> exactly(space, sieve, fewer)));
    }
    if (count == 0) {
      return exact.start();
    }
    int sampled = (int) StretchLimit.sampleSize(queries, miss);
    double nanos =
        choice.nanos(APPROXIMATE)
            + clustering(space, sieve, count)
            + choice.sifting() * sampled / queries;
    return nanos < exact.nanos()
        ? approximately(space, sieve, estimator, count, sampled, miss)
        : exact.start();
  }

  private static double clustering(DenseSpace space, Sieve sieve, int count) {
    double products =
        Clusters.products(space.pair().right().size(), count)
            + (double) count * space.pair().left().size();
    return products * DenseCosts.nearestCentre(sieve.bound().length());
  }

  /** The number of clusters for two blocks, or 0 if clustering them cannot pay. */
  public static int clustersFor(int queries, int rows, int k, double miss) {
    int count = Math.min(MAX_CLUSTERS, Math.min(queries / PARTS, rows / 64));
    boolean hopeless =
        count < MIN_CLUSTERS
            || StretchLimit.sampleSize(queries, miss) > Math.min(MAX_SAMPLE, queries / 4.0)
            || 8L * k > rows;
    return hopeless ? 0 : count;
  }

  /** Looks in all the clusters. The nearest go first, so the sieve rules out most of the others. */
  public static JoinCursor exactly(DenseSpace space, Sieve sieve, int clusters) {
    return new ClusterScan(space, sieve, clusters).search(Float.POSITIVE_INFINITY, 0);
  }

  /** Clusters the right rows, calibrates the search on some sampled queries, and starts it. */
  public static JoinCursor approximately(
      DenseSpace space,
      Sieve sieve,
      DenseVerifier estimator,
      int clusters,
      int sampled,
      double miss) {
    ClusterScan scan = new ClusterScan(space, sieve, clusters);
    Calibration calibration = Calibration.of(space, scan, estimator, sampled, miss);

    return scan.search(calibration.stretch(), calibration.discount());
  }
}
