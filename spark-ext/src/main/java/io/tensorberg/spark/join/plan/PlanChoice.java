package io.tensorberg.spark.join.plan;

import io.tensorberg.cost.RouteCosts;
import io.tensorberg.plan.TaskPlan;
import io.tensorberg.route.choice.Routers;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.spark.join.exec.JoinDistribution;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.tensor.Metric;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Which plan a join gets, from what is known before any row is read.
 *
 * @param reason for EXPLAIN
 */
record PlanChoice(boolean routed, String reason) {
  /**
   * Chooses.
   *
   * @param tiles the tiles that the join would have, or null if the size of a side is not known
   * @param radius NaN if it is not known yet
   * @param unroutable see {@link JoinPattern#unroutable}
   * @param bytes the memory that the rows of both sides are expected to take
   */
  static PlanChoice of(
      Settings.Plan asked,
      JoinSpec spec,
      double radius,
      @Nullable String unroutable,
      @Nullable TaskPlan tiles,
      double bytes) {
    if (asked == Settings.Plan.TILED) {
      return new PlanChoice(false, "as asked");
    }
    String lacking = unroutable != null ? unroutable : lackingMethod(spec, radius);
    if (asked == Settings.Plan.ROUTED) {
      return new PlanChoice(
          lacking == null, lacking == null ? "as asked" : "there are no routes " + lacking);
    }
    if (tiles == null) {
      return new PlanChoice(false, "the size of a side is not known yet");
    }
    if (tiles.readFactor() <= RouteCosts.FEW_READS) {
      return new PlanChoice(false, "each file is read only a few times");
    }
    if (lacking != null) {
      return new PlanChoice(false, "there are no routes " + lacking);
    }
    return RouteCosts.worthSampling(tiles.readFactor() * bytes)
        ? new PlanChoice(
            true,
            String.format(Locale.ROOT, "tiles would read each file %.1f times", tiles.readFactor()))
        : new PlanChoice(false, "the sides are too small for routes to pay");
  }

  private static @Nullable String lackingMethod(JoinSpec spec, double radius) {
    if (spec.recall().sameKey()) {
      return "under same-key";
    }
    if (spec.distribution().cover() == JoinDistribution.Cover.WHOLE_LEFT_ROWS) {
      return spec.isSearch() ? "for so many neighbours" : "for the target of a MERGE";
    }
    double recall = spec.recall().probability();
    if (spec.isSearch()) {
      return recall == 1
          ? "for EXACT NEAREST"
          : spec.metric() == Metric.JACCARD ? "for neighbours by jaccard" : null;
    }
    return Double.isNaN(radius) || Routers.mayApply(spec.metric(), radius, recall)
        ? null
        : "for this metric at this threshold";
  }

  @Override
  public String toString() {
    return "plan=" + (routed ? "routed" : "tiled") + " (" + reason + ")";
  }
}
