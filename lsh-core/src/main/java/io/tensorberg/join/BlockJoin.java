package io.tensorberg.join;

import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.block.JoinCursors;
import io.tensorberg.join.collect.Goal;
import io.tensorberg.join.collect.PairCollector;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.io.Serializable;
import java.util.Arrays;

/**
 * Joins blocks of rows in memory, by whichever algorithm their own rows show to be cheapest.
 *
 * @param recall the least chance with which each wanted pair is found, or in a top-k search the
 *     share of the neighbours that is found
 */
public record BlockJoin(Score score, double recall) implements Serializable {
  /** Past this dimension, rows are always joined as sparse ones. */
  public static final int MAX_DENSE_DIM = Block.MAX_DENSE_DIM;

  /**
   * With fewer queries, comparing them with every copy of a row is cheaper than finding the copies.
   */
  private static final int MIN_QUERIES_TO_DROP_COPIES = 4;

  public BlockJoin(Metric metric, double recall) {
    this(new Score.Distance(metric), recall);
  }

  /** Pairs each left row with each right row. The two may be one block. */
  public JoinCursor join(Block left, Block right, PairCollector collector) {
    return start(left, right, false, collector);
  }

  /**
   * Finds each unordered pair of a block's rows once, in either order, a row's pair with itself
   * included. The collector must want all pairs, or a spanning set of them.
   */
  public JoinCursor selfJoin(Block block, PairCollector collector) {
    return start(block, block, true, collector);
  }

  /** Like {@link #join}, but pairs only rows with equal keys, which are given by the rows' ids. */
  public JoinCursor joinSameKey(
      Block left, long[] leftKeys, Block right, long[] rightKeys, PairCollector collector) {
    KeyGroups groups = new KeyGroups(left.pick(leftKeys), right.pick(rightKeys));
    return JoinCursors.concat(
        groups.count(),
        g -> join(left.select(groups.left(g)), right.select(groups.right(g)), collector));
  }

  /** Like {@link #selfJoin}, but pairs only rows with equal keys. */
  public JoinCursor selfJoinSameKey(Block block, long[] keys, PairCollector collector) {
    KeyGroups groups = new KeyGroups(block.pick(keys), block.pick(keys));
    return JoinCursors.concat(
        groups.count(), g -> selfJoin(block.select(groups.left(g)), collector));
  }

  private JoinCursor start(Block left, Block right, boolean self, PairCollector collector) {
    Goal goal = collector.goal();
    boolean suits =
        goal instanceof Goal.Spanning spanning
            ? spanning.selfJoin() == self
            : !self || goal instanceof Goal.AllPairs;
    if (!suits) {
      throw new IllegalArgumentException(
          "Cannot collect " + goal + " from " + (self ? "a self-join" : "two blocks"));
    }
    if (left.size() > 0 && right.size() > 0) {
      if (collector.isFiltered() && dims(left, right).length > 1) {
        return byDim(left, right, collector);
      }
      left.checkDim(right.rows[0].dim());
      right.checkDim(left.rows[0].dim());
    }
    Block data =
        goal instanceof Goal.TopK top
                && left.size() >= MIN_QUERIES_TO_DROP_COPIES
                && !collector.isFiltered()
            ? Copies.atMost(top.k(), right)
            : right;
    AlgorithmChooser chooser = new AlgorithmChooser(recall);
    if (!(score instanceof Score.Distance distance)) {
      return goal instanceof Goal.TopK && score instanceof Score.NegatedDot
          ? DotSearch.start(left, data, collector, chooser)
          : SimilarityJoin.start(score, left, right, self, collector);
    }
    BlockPair pair = new BlockPair(left, data, self, distance.metric(), collector);
    return chooser.start(
        goal instanceof Goal.Spanning ? new CopyLinker(pair).distinctRows() : pair);
  }

  private static int[] dims(Block... blocks) {
    return Arrays.stream(blocks)
        .flatMap(block -> Arrays.stream(block.rows))
        .mapToInt(Tensor::dim)
        .distinct()
        .toArray();
  }

  /** Rows of different lengths are an error only in a pair that the filter lets through. */
  private JoinCursor byDim(Block left, Block right, PairCollector collector) {
    int[] dims = dims(left);
    return JoinCursors.concat(
        dims.length,
        d -> {
          Block own = left.filter(i -> left.rows[i].dim() == dims[d]);
          Block others = right.filter(j -> right.rows[j].dim() != dims[d]);
          JoinCursor check =
              JoinCursors.ofSteps(
                  own.size(),
                  i ->
                      others
                          .filter(j -> collector.wants(own.ids[i], others.ids[j]))
                          .checkDim(dims[d]));
          return JoinCursors.then(
              check, () -> join(own, right.filter(j -> right.rows[j].dim() == dims[d]), collector));
        });
  }
}
