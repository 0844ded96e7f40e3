package io.tensorberg.join.dense;

import io.tensorberg.cost.DenseCosts;
import io.tensorberg.join.dense.SieveChoice.Use;
import io.tensorberg.sketch.PrincipalAxes;

/**
 * Tries bounds on several numbers of axes on a sample of pairs, to find the cheapest {@link Sieve}.
 */
public final class DenseTrial {
  /** With its two other slots, each of these gives a vector of a multiple of 8 values. */
  private static final int[] AXIS_COUNTS = {6, 14, 22, 30, 46, 62, 94, 126, 158, 190, 254};

  private static final int FEW_AXES = 62;
  private static final int MANY_AXES = 254;

  /** A sample for fitting axes may hold this many values, however small the blocks are. */
  private static final int FIT_FLOATS = 1 << 20;

  /**
   * The grid's scales, relative to the one at which a typical pair overflows. The fine ones suit a
   * radius so small that few sums fall within it by chance.
   */
  private static final double[] GRID_SCALES = {0.45, 0.6, 0.73, 0.87, 1.2, 2, 8};

  /** Up to half this many grids are tried, so sifting in float32 must cost at least as much. */
  private static final int GRID_TRIALS = 30;

  private final DenseSpace space;
  private final TrialRows rows;
  private final double pairs;

  /** The share of the pairs whose keys are within reach, on the axes that were fitted last. */
  private double windowShare = 1;

  public DenseTrial(DenseSpace space) {
    this.space = space;
    rows = new TrialRows(space);
    pairs = rows.pairs;
  }

  /** The cheapest sieve on a few axes, for some use. */
  public SieveChoice onFewAxes(Use use) {
    return cheapest(FEW_AXES, use);
  }

  /**
   * Fits more axes and tries those too, if there is enough to gain.
   *
   * @param nanos the cost of the best algorithm so far, which may be one without a sieve
   */
  public SieveChoice improve(SieveChoice best, Use use, double nanos) {
    int dim = space.dim();
    double floor =
        preparing(MANY_AXES / 3)
            + use.sifted() * pairs * windowShare * DenseCosts.onGrid(AXIS_COUNTS[1])
            + 2 * fitNanos(MANY_AXES);
    boolean onlyVerifying =
        best.sieve() instanceof GridSieve && best.sieve().bound().length() < dim;
    if (onlyVerifying && use.verified() * best.verifying() < 4 * fitNanos(MANY_AXES)) {
      return best;
    }
    return nanos > floor && dim > MANY_AXES / 3
        ? cheaper(best, cheapest(Math.min(MANY_AXES, dim * 3 / 4), use), use)
        : best;
  }

  private static SieveChoice cheaper(SieveChoice a, SieveChoice b, Use use) {
    return b.nanos(use) < a.nanos(use) ? b : a;
  }

  private SieveChoice cheapest(int maxAxes, Use use) {
    int dim = space.dim();
    boolean worthFitting = fitNanos(maxAxes) < use.sifted() * pairs * DenseCosts.bound(dim) / 2;
    int count = worthFitting ? Math.min(maxAxes, dim) : 1;
    float[][] points = space.embedding().points(space.pair().sample(fitSize(count), 4));
    TrialRows.Projected sample = rows.new Projected(PrincipalAxes.fit(points, count));
    SieveSample whole = sample.on(dim);
    windowShare = whole.windowShare();
    SieveChoice best = inFloats(whole);
    int widest = worthFitting ? sample.axes.count() : dim;
    boolean grids = use.sifted() * siftingInFloats(widest) > GRID_TRIALS * rows.gridNanos(widest);
    float scale = grids ? gridScale(sample.on(widest), use) : 0;
    if (grids) {
      best = cheaper(best, onGrid(whole, scale, use), use);
    }
    for (int wanted : AXIS_COUNTS) {
      int k = Math.min(wanted, sample.axes.count());
      boolean floats = preparing(k) + use.sifted() * siftingInFloats(k) < best.nanos(use);
      if (k == dim || !(floats || grids)) {
        break;
      }
      SieveSample shortened = sample.on(k);
      if (grids) {
        SieveChoice grid = onGrid(shortened, scale, use);
        best = cheaper(best, grid, use);
        // More axes only add stages at the end, which can save no more than the verifying.
        grids = use.verified() * grid.verifying() > grid.preparing() / 8;
      }
      if (floats) {
        best = cheaper(best, inFloats(shortened), use);
      }
      if (k == sample.axes.count()) {
        break;
      }
    }
    return best;
  }

  private float gridScale(SieveSample sample, Use use) {
    double overflow = sample.overflowScale();
    float best = 0;
    double least = Double.POSITIVE_INFINITY;
    for (double share : GRID_SCALES) {
      double nanos = onGrid(sample, (float) (share * overflow), use).nanos(use);
      best = nanos < least ? (float) (share * overflow) : best;
      least = Math.min(least, nanos);
    }
    return best;
  }

  private SieveChoice inFloats(SieveSample sample) {
    int k = sample.bound().length() - 2;
    Sieve sieve = new FloatSieve(sample.bound());
    return new SieveChoice(sieve, preparing(k), siftingInFloats(k), verifying(sample, sieve, 0));
  }

  private double siftingInFloats(int axes) {
    return pairs * windowShare * DenseCosts.bound(axes);
  }

  private SieveChoice onGrid(SieveSample sample, float scale, Use use) {
    int k = sample.bound().length() - 2;
    GridSieve sieve = new GridSieve(sample.bound(), scale, sample.typicalNorm());
    double verifying = verifying(sample, sieve, use.discount());
    return new SieveChoice(
        sieve,
        preparing(k) + space.pair().rows() * DenseCosts.encode(k),
        pairs * windowShare * DenseCosts.onGrid(sample.share(sieve.kernel.work())),
        verifying);
  }

  private double preparing(int axes) {
    return space.pair().rows() * DenseCosts.describe(space.dim(), axes);
  }

  private double verifying(SieveSample sample, Sieve sieve, double discount) {
    return pairs * sample.passingShare(sieve, discount) * DenseCosts.verify(space.dim());
  }

  /** Fitting holds three copies of its sample, which must stay within the rows' footprint. */
  private int fitSize(int axes) {
    return Math.min(32 + 8 * axes, Math.max(space.pair().rows() / 4, FIT_FLOATS / space.dim()));
  }

  private double fitNanos(int axes) {
    return DenseCosts.fitAxes(space.dim(), Math.min(axes, space.dim()), fitSize(axes));
  }
}
