package io.tensorberg.screen;

import io.tensorberg.tensor.Metric;
import java.util.Arrays;

/** One thread's pass over some rows, which keeps those with the least bounds for each probe. */
public final class NearestScreen {
  private final Probes probes;
  private final SketchBound bound;
  private final Candidates[] candidates;
  private final int[] cuts;

  /** Keeps {@code wanted} rows for each probe. A bound fails with a probability of {@code miss}. */
  public NearestScreen(Probes probes, Metric metric, double miss, int wanted) {
    this.probes = probes;
    bound = SketchBound.of(probes, metric, miss);
    candidates = new Candidates[probes.size()];
    Arrays.setAll(candidates, unused -> new Candidates(wanted));
    cuts = new int[probes.size()];
    Arrays.fill(cuts, probes.layout.levels());
  }

  public void add(SketchRow row, long place) {
    for (int probe = 0; probe < cuts.length; probe++) {
      int differing = probes.differing(probe, row.signs);
      if (differing <= cuts[probe]) {
        offer(probe, row, differing, place);
      }
    }
  }

  private void offer(int probe, SketchRow row, int differing, long place) {
    Candidates own = candidates[probe];
    double least = bound.atLeast(probe, row, differing, own.limit());
    if (least < own.limit() && own.add(least, place)) {
      cuts[probe] = bound.mostDiffering(probe, own.limit());
    }
  }

  /** Each probe's candidates, which go on changing as rows are added. */
  public Candidates[] candidates() {
    return candidates;
  }
}
