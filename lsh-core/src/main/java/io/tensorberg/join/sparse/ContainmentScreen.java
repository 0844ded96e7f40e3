package io.tensorberg.join.sparse;

import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.BlockPair;
import io.tensorberg.sketch.TermOrder;
import io.tensorberg.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The filter of {@link ContainmentJoin}, for rows that come one at a time. It passes every row that
 * contains one of some sets, and few others. The rest need never be kept in a block, and the sets
 * are listed once for all of them.
 */
public final class ContainmentScreen implements Predicate<Tensor> {
  /** Nearly all terms have no posting, so the filter's errors would be most of the work. */
  private static final int FILTER_BYTES = 4;

  /** A posting while it is built. */
  private static final long BYTES_PER_TERM = 24 + FILTER_BYTES;

  private static final long BYTES_PER_SET = 40;

  private final int dim;
  private final Postings postings;
  private final int[] leastListed;

  /** For each set, the number of the latest row that has met it, and the terms that they share. */
  private final long[] metBy;

  private final int[] shared;
  private long rows;

  /** The most heap that a screen for some sets takes, beside the working space of a join. */
  public static long footprint(Block sets) {
    return BYTES_PER_TERM * sets.storedValues() + BYTES_PER_SET * sets.size();
  }

  /**
   * Lists the sets, and keeps neither block.
   *
   * @param pair the sets on the left, all of one dimension, and on the right some rows like those
   *     to come, which show what terms are rare
   * @param least the least share that matches, above 0 and at most 1
   */
  public ContainmentScreen(BlockPair pair, double least) {
    Tensor[] sets = pair.left().rows;
    dim = pair.dim();
    leastListed = new int[sets.length];
    metBy = new long[sets.length];
    shared = new int[sets.length];
    TermOrder order = new Terms(pair).order;
    List<long[]> entries = new ArrayList<>();
    for (int set = 0; set < sets.length; set++) {
      pair.collector().poll();
      leastListed[set] = ContainmentJoin.leastListed(sets[set], least);
      entries.add(ContainmentJoin.entries(sets[set], least, order));
    }
    postings =
        new Postings(0, entries, entries.stream().mapToInt(own -> own.length).sum(), FILTER_BYTES);
  }

  /** A row of another dimension passes, so that the join can refuse it. */
  @Override
  public boolean test(Tensor row) {
    rows++;
    for (int term : row.toSparse().indices()) {
      if (postings.mayHave(term) && completesASet(term)) {
        return true;
      }
    }
    return row.dim() != dim;
  }

  private boolean completesASet(int term) {
    for (int at = postings.seek(term, 0), end = postings.end(term); at < end; at++) {
      if (postings.term(at) == term) {
        int set = postings.rank(at);
        shared[set] = metBy[set] == rows ? shared[set] + 1 : 1;
        metBy[set] = rows;
        if (shared[set] >= leastListed[set]) {
          return true;
        }
      }
    }
    return false;
  }
}
