package io.tensorberg.join.sparse;

import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.block.JoinCursors;
import io.tensorberg.tensor.Tensor;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;

/**
 * Finds the pairs whose similarity, a sum over their shared terms, reaches a positive threshold.
 *
 * <p>One side's rows are listed under their rarest terms, so many that the others alone cannot
 * reach the threshold. Each row of the other side adds up what it shares with those terms, and only
 * the rows whose sum leaves a chance are compared in full. Rows that share nothing cost nothing.
 */
abstract class OverlapJoin {
  final Terms terms;
  final Tensor[] listed;
  final Tensor[] probes;

  private final BlockPair pair;
  private final boolean listsLeft;
  private final double[] sums;

  /** For each listed row, one more than the latest probe that has met it. */
  private final int[] metBy;

  private final IntArrayList met = new IntArrayList();
  private int[] sifted = {};

  OverlapJoin(BlockPair pair, boolean listsLeft) {
    this.pair = pair;
    this.listsLeft = listsLeft;
    terms = new Terms(pair);
    listed = (listsLeft ? pair.left() : pair.right()).rows;
    probes = (listsLeft ? pair.right() : pair.left()).rows;
    sums = new double[listed.length];
    metBy = new int[listed.length];
  }

  /** The {@link Postings#entry entries} under which a row is listed. It is asked once. */
  abstract long[] entries(int row);

  /** What a shared term adds to a sum, from its posting's payload and its value in the probe. */
  abstract double share(int payload, float value);

  /** Whether a pair with some sum over the listed terms can reach the threshold. */
  abstract boolean mayReach(int row, int probe, double sum);

  abstract double similarity(Tensor row, Tensor probe);

  final JoinCursor run() {
    return Postings.inRuns(
        terms,
        listed.length,
        this::entries,
        postings ->
            JoinCursors.ofSteps(
                pair.self() ? postings.endRank : probes.length, probe -> probe(probe, postings)));
  }

  private void probe(int probe, Postings postings) {
    Tensor sparse = probes[probe].toSparse();
    addUp(probe, sparse, postings);
    for (int m = 0; m < met.size(); m++) {
      int row = met.getInt(m);
      int i = listsLeft ? row : probe;
      int j = listsLeft ? probe : row;
      if (mayReach(row, probe, sums[row]) && pair.admit(i, j)) {
        pair.offer(i, j, -similarity(listed[row], sparse));
      }
    }
  }

  private void addUp(int probe, Tensor sparse, Postings postings) {
    met.clear();
    int[] own = sparse.indices();
    int first = pair.first(probe);
    long visited = 0;
    sifted = IntArrays.grow(sifted, own.length, 0);
    for (int s = 0, count = postings.sift(own, sifted); s < count; s++) {
      int e = sifted[s];
      int term = own[e];
      for (int at = postings.seek(term, first), end = postings.end(term); at < end; at++) {
        visited++;
        if (postings.term(at) == term) {
          add(probe, postings.rank(at), share(postings.payload(at), sparse.values()[e]));
        }
      }
    }
    pair.collector().countVisited(visited);
  }

  private void add(int probe, int row, double share) {
    if (metBy[row] != probe + 1) {
      metBy[row] = probe + 1;
      sums[row] = 0;
      met.add(row);
    }
    sums[row] += share;
  }
}
