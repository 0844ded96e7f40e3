package io.tensorberg.plan;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * Cuts a join into tiles and packs them into tasks. Every cut makes some rows be read once more, so
 * the heaviest tile is halved only while that saves work, fits memory or evens out the tasks.
 */
final class Tiler {
  /** Past this many tiles, tasks loop over blocks instead. */
  private static final int MAX_TILES = 1 << 15;

  /** The work, in bytes read, that is not worth a task of its own. */
  private static final double LEAST_WORK = 1 << 17;

  /** How far a tile may exceed an even share of the tasks wanted, and of the slots. */
  private static final double OVER_TASK = 1.3;

  private static final double OVER_SLOT = 1.1;

  /** The shares of a tile's work that a cut adds if it is cheap, and saves if it pays by itself. */
  private static final double CHEAP = 0.03;

  private static final double PAYING = 0.1;

  private final Overlaps overlaps;
  private final TaskPlan.Limits limits;

  Tiler(Overlaps overlaps, TaskPlan.Limits limits) {
    this.overlaps = overlaps;
    this.limits = limits;
  }

  TaskPlan plan() {
    Region whole = Region.whole(overlaps, limits);
    List<Region> regions = whole.isEmpty() ? List.of() : cut(whole);
    double read = regions.stream().mapToDouble(region -> region.readBytes).sum();
    return new TaskPlan(pack(regions), overlaps.bucketPairs(), read / Math.max(1, whole.readBytes));
  }

  private List<Region> cut(Region whole) {
    PriorityQueue<Region> open = new PriorityQueue<>(heaviestFirst());
    List<Region> done = new ArrayList<>();
    open.add(whole);
    double total = whole.work;
    while (!open.isEmpty() && open.size() + done.size() < MAX_TILES) {
      Region region = open.remove();
      List<Region> parts = region.divide();
      double added = Region.work(parts) - region.work;
      int tiles = open.size() + done.size() + 1;
      if (!parts.isEmpty() && worthCutting(region, added, total, tiles)) {
        open.addAll(parts);
        total += added;
      } else {
        done.add(region);
      }
    }
    done.addAll(open);
    done.sort(heaviestFirst());
    return done;
  }

  private boolean worthCutting(Region region, double added, double total, int tiles) {
    // One side is held while the other streams past it, and a diagonal tile holds itself.
    double held = Math.min(region.leftBytes, region.rightBytes);
    boolean tooFew =
        tiles < limits.minTasks() || region.work > OVER_TASK * total / limits.minTasks();
    if (held > limits.memory() / 2.0 || tooFew) {
      return true;
    }
    double share = total / limits.slots();
    boolean cheap = added < CHEAP * region.work && region.work > share / 4;
    return region.work > LEAST_WORK
        && (added < -PAYING * region.work || cheap || region.work > OVER_SLOT * share);
  }

  /** Gives each tile, heaviest first, to the lightest task, in whole waves of tasks. */
  private List<List<Tile>> pack(List<Region> regions) {
    if (regions.isEmpty()) {
      return List.of();
    }
    double heaviest = Math.max(LEAST_WORK, regions.get(0).work);
    // Rounded up, as a task with two heavy tiles would take twice as long as the others.
    int waves = (int) Math.ceil(Region.work(regions) / heaviest / limits.slots());
    int count = Math.min(regions.size(), Math.max(limits.minTasks(), waves * limits.slots()));
    PriorityQueue<Task> tasks = new PriorityQueue<>(Comparator.comparingDouble(task -> task.work));
    for (Region region : regions) {
      Task task = tasks.size() < count ? new Task() : tasks.remove();
      task.tiles.add(region.tile());
      task.work += region.work;
      tasks.add(task);
    }
    return tasks.stream()
        .sorted(Comparator.comparingDouble(task -> -task.work))
        .map(task -> List.copyOf(task.tiles))
        .toList();
  }

  private static Comparator<Region> heaviestFirst() {
    return Comparator.comparingDouble(region -> -region.work);
  }

  private static final class Task {
    final List<Tile> tiles = new ArrayList<>();
    double work;
  }
}
