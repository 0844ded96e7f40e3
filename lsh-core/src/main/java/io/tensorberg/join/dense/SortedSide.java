package io.tensorberg.join.dense;

import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.Positions;
import io.tensorberg.join.collect.PairCollector;
import io.tensorberg.sketch.ProjectionBound;
import java.util.Arrays;

/** One block's descriptions under a {@link ProjectionBound}, and the order of their keys. */
final class SortedSide {
  final Described described;

  /** The rows' positions, by ascending key. */
  final int[] order;

  SortedSide(Block block, ProjectionBound bound, PairCollector collector) {
    described = new Described(block.rows, bound, collector);
    order = Positions.ascending(described.keys);
  }

  /** The positions of up to {@code count} rows, from a rank in the order of the keys. */
  int[] rows(int rank, int count) {
    return Arrays.copyOfRange(order, rank, Math.min(order.length, rank + count));
  }

  /** The key at a rank, or the last key for a rank past the end. */
  float keyAt(int rank) {
    return described.keys[order[Math.min(rank, order.length - 1)]];
  }
}
