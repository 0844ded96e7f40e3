package io.tensorberg.screen;

import io.tensorberg.cost.ScreenCosts;
import io.tensorberg.tensor.Metric;
import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Tells the rows that may lie within the radius of some probe. A pair within its radius is lost
 * with a probability of at most {@code miss}. It is safe to share between threads.
 */
public final class RadiusScreen implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The share of the risk that the bands take. */
  private static final double BANDS_SHARE = 0.6;

  /** A pass may spend the budget of this many rows before it has seen them. */
  private static final int CREDIT_ROWS = 4096;

  private final Probes probes;
  private final Metric metric;
  private final double[] radii;
  private final double miss;
  private final boolean banded;
  private transient @Nullable Tables tables;

  /** What is derived from the probes, once in each process. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Tables(SketchBound bound, int[] cuts, BandIndex.Shape shape, BandIndex index) {}

  /** What a pass does with a row's partners. */
  public enum Partners {
    /** It stops at the first. */
    FIRST,
    /** The probes are the screened rows, and it stops at the first that is not the row itself. */
    FIRST_OTHER,
    /** It marks every one. */
    MARKED
  }

  private RadiusScreen(Probes probes, Metric metric, double[] radii, double miss, boolean banded) {
    this.probes = probes;
    this.metric = metric;
    this.radii = radii;
    this.miss = miss;
    this.banded = banded;
  }

  public static RadiusScreen of(Probes probes, Metric metric, double radius, double miss) {
    double[] radii = new double[probes.size()];
    Arrays.fill(radii, radius);
    return new RadiusScreen(probes, metric, radii, miss, probes.size() > 1);
  }

  /**
   * A screen on just the bounds of a {@link NearestScreen} with the same risk, so at no further
   * one.
   */
  public static RadiusScreen continuing(Probes probes, Metric metric, double[] radii, double miss) {
    return new RadiusScreen(probes, metric, radii, miss, false);
  }

  private synchronized Tables tables() {
    if (tables == null) {
      double bandsMiss = banded ? miss * BANDS_SHARE : 0;
      SketchBound bound = SketchBound.of(probes, metric, miss - bandsMiss);
      double[] chances = new double[radii.length];
      Arrays.setAll(chances, probe -> bound.flipChance(probe, radii[probe]));
      int[] cuts = Arrays.stream(chances).mapToInt(bound.signFlips::mostDiffering).toArray();
      BandIndex.Shape shape =
          banded ? BandIndex.choose(probes, chances, bandsMiss) : BandIndex.none(probes);
      tables = new Tables(bound, cuts, shape, new BandIndex(probes, chances, shape));
    }
    return tables;
  }

  /** What a row is expected to cost, if it is like the probes. */
  public double nanosPerRow() {
    return tables().shape().nanos();
  }

  /**
   * Starts on some rows.
   *
   * @param budget the nanoseconds that a row may cost on average, by the counts of its comparisons
   */
  public Pass start(Partners partners, double budget) {
    return new Pass(tables(), partners, budget);
  }

  /** One thread's pass over some rows. */
  public final class Pass {
    private final SketchBound bound;
    private final int[] cuts;
    private final BandIndex index;
    private final Partners partners;
    private final double budget;
    private final BitSet marked = new BitSet();

    /**
     * For each probe, the last row that it was closely compared with. They may share many bands.
     */
    private final long[] compared = new long[radii.length];

    private final BandIndex.Cells cells = new BandIndex.Cells();
    private long rows;
    private double credit;
    private boolean found;

    private Pass(Tables tables, Partners partners, double budget) {
      bound = tables.bound();
      cuts = tables.cuts();
      index = tables.index();
      this.partners = partners;
      this.budget = budget;
      credit = CREDIT_ROWS * budget;
    }

    /** Whether a row has to be read. Once the budget is spent, every row has. */
    public boolean mayMatch(SketchRow row, long place) {
      if (isExhausted()) {
        return true;
      }
      found = false;
      rows++;
      int words = row.signs.length;
      credit += budget - ScreenCosts.scan(index.unlisted.length, words);
      index.look(row.signs, cells);
      credit -= ScreenCosts.bands(index.bands, cells.headCount, words);
      boolean done =
          meet(row, place, index.unlisted, 0, index.unlisted.length)
              || meet(row, place, cells.heads, 0, cells.headCount);
      for (int tail = 0; tail < cells.tailCount && !done; tail++) {
        credit -= ScreenCosts.bands(0, cells.tailEnds[tail] - cells.tailStarts[tail], words);
        done = meet(row, place, index.listed, cells.tailStarts[tail], cells.tailEnds[tail]);
      }
      return found;
    }

    /** Compares a row with some probes, and returns whether it need meet no others. */
    private boolean meet(SketchRow row, long place, int[] listed, int from, int to) {
      for (int at = from; at < to; at++) {
        int probe = listed[at];
        int differing = probes.differing(probe, row.signs);
        if (differing <= cuts[probe] && compare(probe, row, place, differing)) {
          return true;
        }
      }
      return false;
    }

    private boolean compare(int probe, SketchRow row, long place, int differing) {
      if (compared[probe] == rows
          || (found && marked.get(probe))
          || (partners == Partners.FIRST_OTHER && probes.place(probe) == place)) {
        return false;
      }
      compared[probe] = rows;
      credit -= ScreenCosts.REFINE;
      if (bound.atLeast(probe, row, differing, radii[probe]) <= radii[probe]) {
        found = true;
        marked.set(probe);
      }
      return found && partners != Partners.MARKED;
    }

    public boolean isExhausted() {
      return credit < 0;
    }

    /** The probes that have a partner among the rows so far, unless the budget is spent. */
    public BitSet marked() {
      return marked;
    }
  }
}
