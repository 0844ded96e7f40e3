package io.tensorberg.spark.join.screen;

import io.tensorberg.screen.RadiusScreen;
import io.tensorberg.screen.SketchRow;
import io.tensorberg.spark.join.exec.Places;
import io.tensorberg.spark.join.exec.Shared;
import java.util.BitSet;
import java.util.Optional;

/** Selects the rows that may be within the radius of some probe. */
final class RadiusPass extends SketchPass<RadiusPass> {
  private static final long serialVersionUID = 1L;

  private final transient RadiusScreen.Pass screen;
  private final Selection near = new Selection();
  private final BitSet marked = new BitSet();
  private boolean exhausted;

  /** See {@link RadiusScreen#start} for the arguments. */
  static RadiusPass run(
      SketchedSide side, RadiusScreen screen, RadiusScreen.Partners partners, double budget) {
    Shared<RadiusScreen> shared = new Shared<>(side.context(), screen);
    try {
      return side.read(() -> new RadiusPass(shared.get().start(partners, budget)));
    } finally {
      shared.release();
    }
  }

  private RadiusPass(RadiusScreen.Pass screen) {
    this.screen = screen;
  }

  @Override
  void add(SketchRow sketch, long place) {
    if (screen.isExhausted()) {
      near.addWhole(Places.piece(place));
    } else if (screen.mayMatch(sketch, place)) {
      near.add(place);
    }
  }

  @Override
  void finish() {
    marked.or(screen.marked());
    exhausted = screen.isExhausted();
  }

  @Override
  void merge(RadiusPass other) {
    near.addAll(other.near);
    marked.or(other.marked);
    exhausted |= other.exhausted;
  }

  Selection selection() {
    return near.addAll(unsketched);
  }

  /** The probes that may have a partner, if every row was compared with them. */
  Optional<BitSet> marked() {
    return exhausted || !unsketched.isEmpty() ? Optional.empty() : Optional.of(marked);
  }
}
