package io.tensorberg.join.sparse;

import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.tensor.Tensor;
import it.unimi.dsi.fastutil.longs.LongArrays;

/**
 * The exact containment join, which lists the contained rows. A row that may lack m of a set's
 * terms has at least c of any m + c of them. With c = 1 that is the usual prefix filter, and a
 * somewhat larger c rules out the rows that share only a stock phrase.
 */
public final class ContainmentJoin extends OverlapJoin {
  /** Of the terms that a set must share, one in this many is listed too. */
  private static final int TERMS_PER_EXTRA = 8;

  private final double least;

  /** For each set, how many of its listed terms a partner has at least. */
  private final int[] leastListed;

  /**
   * Starts the join.
   *
   * @param ofLeft whether the left rows are the contained ones
   * @param least the least share that matches, which is positive
   */
  public static JoinCursor start(BlockPair pair, boolean ofLeft, double least) {
    return least > 1 ? JoinCursor.DONE : new ContainmentJoin(pair, ofLeft, least).run();
  }

  private ContainmentJoin(BlockPair pair, boolean ofLeft, double least) {
    super(pair, ofLeft);
    this.least = least;
    leastListed = new int[listed.length];
  }

  @Override
  long[] entries(int row) {
    int[] all = listed[row].toSparse().indices();
    if (all.length == 0) {
      return LongArrays.EMPTY_ARRAY;
    }
    int needed = needed(all.length);
    leastListed[row] = 1 + needed / TERMS_PER_EXTRA;
    // A rank has its term in the low bits, as an entry does, and the payload is never read.
    return terms.order.first(all, all.length - needed + leastListed[row]);
  }

  /** The fewest shared terms that match, by the same division that defines the result. */
  private int needed(int size) {
    int needed = Math.max(1, (int) (least * size) - 1);
    while ((double) needed / size < least) {
      needed++;
    }
    return needed;
  }

  @Override
  double share(int payload, float value) {
    return 1;
  }

  @Override
  boolean mayReach(int row, int probe, double sum) {
    return sum >= leastListed[row];
  }

  @Override
  double similarity(Tensor row, Tensor probe) {
    return row.containmentIn(probe);
  }
}
