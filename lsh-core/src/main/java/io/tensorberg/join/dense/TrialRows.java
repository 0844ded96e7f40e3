package io.tensorberg.join.dense;

import io.tensorberg.cost.DenseCosts;
import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.Positions;
import io.tensorberg.kernel.Kernels;
import io.tensorberg.sketch.PrincipalAxes;
import io.tensorberg.sketch.ProjectionBound;
import io.tensorberg.sketch.ProjectionBound.Description;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The rows on which a {@link DenseTrial} is made, with the radii that the left ones will have. */
final class TrialRows {
  private static final Kernels KERNELS = Kernels.get();
  private static final int TAIL_RANKS = 8;

  private final DenseSpace space;
  private final float[][] left;
  private final int[] rightRows;
  private final float[][] right;
  private final double[] radii;

  /** The pairs whose bounds are expected to be computed. */
  final double pairs;

  TrialRows(DenseSpace space) {
    this.space = space;
    BlockPair pair = space.pair();
    int[] sampled = Positions.sample(pair.left().size(), pair.trialSize() / 8, 2);
    int[] leftRows = pair.withoutEasyRows(sampled);
    pairs = pair.pairs() * (leftRows.length + 1) / (sampled.length + 1);
    left = space.leftPoints(leftRows);
    rightRows = Positions.sample(pair.right().size(), pair.trialSize(), 3);
    right = space.embedding().points(Positions.pick(pair.right().rows, rightRows));
    radii = new double[left.length];
    Arrays.setAll(radii, q -> likelyRadius(leftRows[q], left[q]));
  }

  /** In a search, the radius ends near the distance of the neighbours within the sample. */
  private double likelyRadius(int i, float[] point) {
    BlockPair pair = space.pair();
    double radius = Math.max(0, pair.radius(i));
    if (!pair.isSearch()) {
      return radius;
    }
    double[] squares =
        IntStream.range(0, right.length)
            .filter(s -> pair.wants(i, rightRows[s]))
            .mapToDouble(s -> KERNELS.squaredDistance(point, right[s]))
            .sorted()
            .toArray();
    if (squares.length == 0) {
      // Each pair is refused before its vectors are compared, so the bound need rule nothing out.
      return 0;
    }
    int rank = Math.min(squares.length - 1, pair.kthRankAmong(right.length));
    double wanted = (double) pair.k() * right.length / pair.right().size();
    return Math.min(
        radius, space.embedding().distance(wanted < 1 ? below(squares, wanted) : squares[rank]));
  }

  /**
   * The squared distance at a rank below 1, from those at ranks 1, 2 and so on. Near a point, the
   * number of rows grows as a power of the distance, whose exponent is Hill's estimate.
   */
  private static double below(double[] squares, double rank) {
    int last = Math.min(TAIL_RANKS, squares.length) - 1;
    double spread = 0;
    for (int r = 0; r < last && squares[0] > 0; r++) {
      spread += Math.log(squares[last] / squares[r]) / last;
    }
    return Math.min(squares[0], squares[last] * Math.pow(rank / (last + 1), spread));
  }

  /** The cost of trying one grid on some axes. */
  double gridNanos(int axes) {
    return (left.length + right.length)
            * (DenseCosts.describe(axes, axes) + DenseCosts.encode(axes))
        + DenseCosts.onGrid((double) left.length * right.length * axes);
  }

  /** The sampled points on some axes, and the key that spreads them best. */
  final class Projected {
    final PrincipalAxes axes;
    private final float[][] leftProjections;
    private final float[][] rightProjections;
    private final boolean keyedByNorm;

    Projected(PrincipalAxes axes) {
      this.axes = axes;
      leftProjections = KERNELS.products(left, axes.vectors());
      rightProjections = KERNELS.products(right, axes.vectors());
      // Norms would put a group's outermost rows together, and those connect to it last.
      keyedByNorm =
          !space.pair().collector().goal().skipsMatches()
              && on(1, true).windowShare() <= on(1, false).windowShare();
    }

    SieveSample on(int k) {
      return on(k, keyedByNorm);
    }

    private SieveSample on(int k, boolean byNorm) {
      ProjectionBound bound =
          byNorm
              ? ProjectionBound.keyedByNorm(space.embedding(), axes, k)
              : ProjectionBound.on(space.embedding(), axes, k);
      Description[] queries = new Description[left.length];
      Description[] others = new Description[right.length];
      Arrays.setAll(queries, q -> bound.describe(left[q], leftProjections[q]));
      Arrays.setAll(others, j -> bound.describe(right[j], rightProjections[j]));
      return new SieveSample(bound, queries, radii, others);
    }
  }
}
