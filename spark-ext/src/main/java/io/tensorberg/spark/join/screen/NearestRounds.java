package io.tensorberg.spark.join.screen;

import io.tensorberg.screen.Candidates;
import io.tensorberg.screen.NearestScreen;
import io.tensorberg.screen.Probes;
import io.tensorberg.screen.RadiusScreen;
import io.tensorberg.screen.SketchRow;
import io.tensorberg.tensor.Metric;
import java.util.Arrays;
import java.util.function.Function;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Selects the rows among which some queries have their k nearest, in three rounds.
 *
 * <ol>
 *   <li>The sketches give each query a shortlist of the rows with the least lower bounds.
 *   <li>The first few of those are read. The k-th of their true distances is a radius that holds at
 *       least k rows, and so all the true neighbours.
 *   <li>Every row whose bound is within that radius is selected, and so are those of round 2.
 * </ol>
 *
 * A true neighbour is lost only if its own bound is above its distance, which has a probability of
 * at most {@code miss}.
 *
 * @param limit a distance beyond which no row is wanted, or infinity
 */
record NearestRounds(
    SketchedSide side, Probes queries, Metric metric, int k, double limit, double miss) {
  private static final int SHORTLIST_PER_NEIGHBOUR = 48;
  private static final int FIRST_PER_NEIGHBOUR = 2;
  private static final int MIN_FIRST = 16;

  /** The entries of all the shortlists, unless k itself needs more. */
  private static final int MAX_ENTRIES = 1 << 19;

  /**
   * Reads some rows, and gives each query's k-th distance among them, or infinity if they are
   * fewer.
   */
  interface Measure extends Function<RDD<InternalRow>, double[]> {}

  private static final class Shortlists extends SketchPass<Shortlists> {
    private static final long serialVersionUID = 1L;

    private final transient NearestScreen screen;
    private final Candidates[] candidates;

    Shortlists(NearestScreen screen) {
      this.screen = screen;
      candidates = screen.candidates();
    }

    @Override
    void add(SketchRow sketch, long place) {
      screen.add(sketch, place);
    }

    @Override
    void finish() {
      Arrays.stream(candidates).forEach(Candidates::trim);
    }

    @Override
    void merge(Shortlists other) {
      for (int query = 0; query < candidates.length; query++) {
        candidates[query].addAll(other.candidates[query]);
      }
    }
  }

  Selection select(Measure measure) {
    int first = Math.max(MIN_FIRST, FIRST_PER_NEIGHBOUR * k);
    int length =
        Math.max(
            first,
            Math.min(
                SHORTLIST_PER_NEIGHBOUR * Math.max(k, MIN_FIRST), MAX_ENTRIES / queries.size()));
    Shortlists found = shortlists(side, queries, metric, miss, length);
    Selection selection = new Selection();
    double[] radii = {};
    // A filter on the vector itself may leave fewer than k of the first rows.
    for (int count : new int[] {first, length}) {
      Arrays.stream(found.candidates).flatMapToLong(own -> own.best(count)).forEach(selection::add);
      radii =
          Arrays.stream(measure.apply(side.select(selection)))
              .map(kth -> Math.min(kth, limit))
              .toArray();
      if (Arrays.stream(radii).allMatch(Double::isFinite)) {
        return selection.addAll(found.unsketched).addAll(within(found.candidates, radii));
      }
    }
    return side.everything();
  }

  /** Static, as its tasks cannot hold the side. */
  private static Shortlists shortlists(
      SketchedSide side, Probes queries, Metric metric, double miss, int length) {
    return side.read(() -> new Shortlists(new NearestScreen(queries, metric, miss, length)));
  }

  /** The sketches are read again only for the queries whose shortlists end within their radii. */
  private Selection within(Candidates[] candidates, double[] radii) {
    Selection selection = new Selection();
    double[] open = new double[radii.length];
    for (int query = 0; query < radii.length; query++) {
      candidates[query].within(radii[query]).forEach(selection::add);
      open[query] = candidates[query].limit() <= radii[query] ? radii[query] : -1;
    }
    if (Arrays.stream(open).anyMatch(radius -> radius >= 0)) {
      RadiusScreen screen = RadiusScreen.continuing(queries, metric, open, miss);
      selection.addAll(
          RadiusPass.run(side, screen, RadiusScreen.Partners.FIRST, Double.POSITIVE_INFINITY)
              .selection());
    }
    return selection;
  }
}
