package io.tensorberg.join.cluster;

import io.tensorberg.join.block.Positions;
import io.tensorberg.kernel.Kernels;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.stream.Stream;

/** The right rows in groups, by a few rounds of k-means on a sample of their bound's vectors. */
final class Clusters {
  private static final int SAMPLED_PER_CLUSTER = 24;
  private static final int ROUNDS = 3;

  /** The rows of each cluster. None is empty. */
  final int[][] members;

  final int[] clusterOf;

  /** Their last slots are zero, as a vector's last slot is no coordinate. */
  final Centres centres;

  /** Makes at most {@code count} clusters. There must be at least as many rows. */
  static Clusters of(float[][] vectors, int count, Runnable poll) {
    float[][] sample =
        Positions.pick(vectors, Positions.sample(vectors.length, SAMPLED_PER_CLUSTER * count, 8));
    for (int s = 0; s < sample.length; s++) {
      sample[s] = sample[s].clone();
      sample[s][sample[s].length - 1] = 0;
    }
    return new Clusters(vectors, Centres.fit(sample, count, ROUNDS, poll), poll);
  }

  /** The products of two vectors that {@link #of} takes. */
  static double products(int rows, int count) {
    return (double) count * (rows + ROUNDS * SAMPLED_PER_CLUSTER * count);
  }

  private Clusters(float[][] vectors, Centres fitted, Runnable poll) {
    IntArrayList[] groups =
        Stream.generate(IntArrayList::new).limit(fitted.count()).toArray(IntArrayList[]::new);
    Kernels.get()
        .forEachProduct(
            vectors,
            fitted.points(),
            (products, i) -> {
              poll.run();
              groups[fitted.nearest(products)].add(i);
            });
    int[] used = Positions.where(groups.length, c -> !groups[c].isEmpty());
    centres = Centres.at(Positions.pick(fitted.points(), used));
    members = Arrays.stream(used).mapToObj(c -> groups[c].toIntArray()).toArray(int[][]::new);
    clusterOf = new int[vectors.length];
    for (int c = 0; c < members.length; c++) {
      for (int row : members[c]) {
        clusterOf[row] = c;
      }
    }
  }

  int count() {
    return members.length;
  }
}
