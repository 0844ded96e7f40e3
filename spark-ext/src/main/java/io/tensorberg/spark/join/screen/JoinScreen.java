package io.tensorberg.spark.join.screen;

import io.tensorberg.cost.RouteCosts;
import io.tensorberg.join.collect.Goal;
import io.tensorberg.plan.Side;
import io.tensorberg.screen.Probes;
import io.tensorberg.screen.RadiusScreen;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.join.exec.JoinNotes;
import io.tensorberg.spark.join.exec.JoinSpec;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.tensor.Tensor;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Cuts the sides of a join down to the rows whose sketches allow a partner. The planner marks the
 * scans that are to be screened. If it marks one side, the other's vectors are the probes. If it
 * marks both, the smaller side's own sketches are, and both sides shrink.
 */
public final class JoinScreen {
  /** A threshold join leaves the rest of its misses to its tasks or routes. */
  private static final double SHARE_OF_MISSES = 0.8;

  /** Each query of a search meets every sketch, and has some pages of its own fetched. */
  private static final int MAX_QUERIES = 1024;

  private static final int MIN_ROWS_PER_NEIGHBOUR = 256;

  private final JoinWork work;
  private final JoinSpec spec;
  private final JoinNotes notes;
  private final Sides whole;
  private final double miss;

  /** What the join goes on with. Its work allows only for the risk that is left. */
  public record Sides(JoinWork work, RDD<InternalRow> left, RDD<InternalRow> right) {
    public boolean reduced() {
      return left instanceof SelectedRdd || right instanceof SelectedRdd;
    }
  }

  public static Sides apply(
      JoinWork work, RDD<InternalRow> left, RDD<InternalRow> right, JoinNotes notes) {
    Sides whole = new Sides(work, left, right);
    SketchedSide a = SketchedSide.of(left).orElse(null);
    SketchedSide b = SketchedSide.of(right).orElse(null);
    if (a == null && b == null) {
      return whole;
    }
    notes.screened("ran without sketches");
    JoinScreen screen = new JoinScreen(whole, notes);
    if (a != null && b != null) {
      return a.rowCount() <= b.rowCount()
          ? screen.bySketches(a, b, Side.RIGHT)
          : screen.bySketches(b, a, Side.LEFT);
    }
    return a != null
        ? screen.byVectors(a, Side.LEFT)
        : screen.byVectors(Objects.requireNonNull(b), Side.RIGHT);
  }

  private JoinScreen(Sides whole, JoinNotes notes) {
    work = whole.work();
    spec = work.spec();
    this.notes = notes;
    this.whole = whole;
    // No file is skipped by its keys once a side is reduced, so that takes none of the risk.
    miss = (1 - work.recall()) * (spec.isSearch() ? 1 : SHARE_OF_MISSES);
  }

  private Sides byVectors(SketchedSide screened, Side side) {
    List<Tensor> vectors =
        ProbeRows.vectors(work, side.other(), side.of(whole.right(), whole.left()), screened.type())
            .orElse(null);
    if (vectors == null) {
      return whole;
    }
    if (vectors.isEmpty()) {
      return reduce(whole, side, screened, new Selection());
    }
    // Only now is it known how many queries their filters leave.
    if (spec.goal() instanceof Goal.TopK top
        && (vectors.size() > MAX_QUERIES
            || (long) vectors.size() * top.k() * MIN_ROWS_PER_NEIGHBOUR > screened.rowCount())) {
      return whole;
    }
    Probes probes = Probes.of(screened.type(), vectors);
    if (spec.goal() instanceof Goal.TopK top) {
      NearestRounds rounds =
          new NearestRounds(
              screened, probes, spec.metric(), top.k(), Double.POSITIVE_INFINITY, miss);
      return reduce(
          whole, side, screened, rounds.select(KthDistances.ofJoin(work, vectors, top.k())));
    }
    return within(screened, probes, RadiusScreen.Partners.FIRST, 1)
        .map(pass -> reduce(whole, side, screened, pass.selection()))
        .orElse(whole);
  }

  private Sides bySketches(SketchedSide smaller, SketchedSide screened, Side side) {
    Probes probes = ProbeRows.sketches(smaller).orElse(null);
    RadiusScreen.Partners partners =
        spec.isSelfJoin() ? RadiusScreen.Partners.FIRST_OTHER : RadiusScreen.Partners.MARKED;
    RadiusPass pass =
        probes == null
            ? null
            : within(screened, probes, partners, RouteCosts.FEW_READS).orElse(null);
    if (probes == null || pass == null) {
      return whole;
    }
    Sides sides = reduce(whole, side, screened, pass.selection());
    if (spec.isSelfJoin()) {
      return new Sides(sides.work(), sides.right(), sides.right());
    }
    Selection partnered = new Selection();
    pass.marked()
        .ifPresent(marked -> marked.stream().mapToLong(probes::place).forEach(partnered::add));
    return pass.marked().isPresent() ? reduce(sides, side.other(), smaller, partnered) : sides;
  }

  /** Screens a side, unless that is expected to cost more than reading it some number of times. */
  private Optional<RadiusPass> within(
      SketchedSide screened, Probes probes, RadiusScreen.Partners partners, double reads) {
    RadiusScreen screen = RadiusScreen.of(probes, spec.metric(), work.radius(), miss);
    double budget = reads * screened.nanosPerRow();
    return screen.nanosPerRow() > budget
        ? Optional.empty()
        : Optional.of(RadiusPass.run(screened, screen, partners, budget));
  }

  /** A side whose rows may be output without a partner stays as it is. */
  private Sides reduce(Sides sides, Side side, SketchedSide screened, Selection selection) {
    SelectedRdd rows = screened.select(selection);
    if (spec.marks(side) || rows.rowCount() == screened.rowCount()) {
      return sides;
    }
    notes.screened("sketches left %d of %d rows".formatted(rows.rowCount(), screened.rowCount()));
    // Some task has to pad the queries of a search.
    if (spec.isSearch() && rows.getNumPartitions() == 0) {
      return new Sides(
          work,
          sides.left(),
          rows.context().parallelize(Scala.seqOf(), 1, Scala.tag(InternalRow.class)));
    }
    return new Sides(
        work.afterRisk(miss), side.of(rows, sides.left()), side.of(sides.right(), rows));
  }
}
