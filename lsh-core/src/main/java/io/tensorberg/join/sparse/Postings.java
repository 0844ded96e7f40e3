package io.tensorberg.join.sparse;

import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.block.JoinCursors;
import io.tensorberg.join.block.ListWalk;
import io.tensorberg.sketch.TermOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * Inverted lists over a run of rows, which are named by their ranks in some order. Terms are hashed
 * to lists, so a list may also have postings of other terms. Each list ascends by rank.
 *
 * <p>A posting takes 25 bytes at most, while it is built or with its {@link ListWalk}. Only a
 * quarter of the blocks' terms are listed at a time, to stay within {@link Block#footprint}.
 */
final class Postings {
  private static final int MAX_RUNS = 4;

  /** So many postings fit into the working space of any join. */
  private static final int FREE_POSTINGS = 1 << 16;

  /**
   * The filter has a byte for each posting, and then errs on about 4% of the terms. Up to this size
   * it has a word for each, and hardly ever errs.
   */
  private static final int CACHED_FILTER_WORDS = 1 << 15;

  /** A posting is a term, a rank and a payload, side by side to share a cache line. */
  private static final int WIDTH = 3;

  final int firstRank;
  final int endRank;
  private final int[] starts;
  private final int[] postings;

  /** A Bloom filter, which stays in a cache where the lists do not. */
  private final long[] filter;

  /** A term of a row, with 32 bits for the algorithm's own use. */
  static long entry(int term, int payload) {
    return (long) payload << 32 | term;
  }

  static int termOf(long entry) {
    return (int) entry;
  }

  static int payloadOf(long entry) {
    return (int) (entry >> 32);
  }

  /** Lists the entries of the ranks below {@code rows}, run by run, and joins each run in turn. */
  static JoinCursor inRuns(
      Terms terms, int rows, IntFunction<long[]> entries, Function<Postings, JoinCursor> join) {
    long budget = Math.max(FREE_POSTINGS, terms.occurrences / MAX_RUNS);
    int[] next = {0};
    return JoinCursors.concat(
        MAX_RUNS,
        unused -> {
          int first = next[0];
          List<long[]> run = new ArrayList<>();
          int count = 0;
          while (next[0] < rows && count <= budget) {
            terms.pair.collector().poll();
            long[] own = entries.apply(next[0]++);
            run.add(own);
            count += own.length;
          }
          return run.isEmpty() ? JoinCursor.DONE : join.apply(new Postings(first, run, count));
        });
  }

  private Postings(int firstRank, List<long[]> rows, int count) {
    this.firstRank = firstRank;
    endRank = firstRank + rows.size();
    starts = new int[count + 2];
    filter = new long[Math.max(count / Long.BYTES, Math.min(count, CACHED_FILTER_WORDS)) + 1];
    for (long[] row : rows) {
      for (long entry : row) {
        starts[list(termOf(entry))]++;
        filter[TermOrder.group(termOf(entry), filter.length)] |= filterBits(termOf(entry));
      }
    }
    for (int list = 1; list < starts.length; list++) {
      starts[list] += starts[list - 1];
    }
    // Each list is filled from its end, which leaves its start behind.
    postings = new int[WIDTH * count];
    for (int rank = endRank - 1; rank >= firstRank; rank--) {
      for (long entry : rows.remove(rank - firstRank)) {
        int at = WIDTH * --starts[list(termOf(entry))];
        postings[at] = termOf(entry);
        postings[at + 1] = rank;
        postings[at + 2] = payloadOf(entry);
      }
    }
  }

  private int list(int term) {
    return TermOrder.group(term, starts.length - 1);
  }

  private static long filterBits(int term) {
    long hash = term * 0xC2B2AE3D27D4EB4FL;
    return 1L << (hash >>> 58) | 1L << (hash >>> 52) | 1L << (hash >>> 46);
  }

  /** False for most terms that have no posting. */
  boolean mayHave(int term) {
    return missingBits(term) == 0;
  }

  private long missingBits(int term) {
    return ~filter[TermOrder.group(term, filter.length)] & filterBits(term);
  }

  /**
   * Lists the places of those of some terms that pass {@link #mayHave}, and returns their count.
   */
  int sift(int[] terms, int[] places) {
    int count = 0;
    for (int e = 0; e < terms.length; e++) {
      // A branch here would be mispredicted at each term that passes.
      long missing = missingBits(terms[e]);
      places[count] = e;
      count += (int) (((missing - 1) & ~missing) >>> 63);
    }
    return count;
  }

  int size() {
    return postings.length / WIDTH;
  }

  int term(int at) {
    return postings[WIDTH * at];
  }

  int rank(int at) {
    return postings[WIDTH * at + 1];
  }

  int payload(int at) {
    return postings[WIDTH * at + 2];
  }

  /** The place after the list that has a term. */
  int end(int term) {
    return starts[list(term) + 1];
  }

  /** The place of a term's first posting that is not before a rank, or else its list's end. */
  int seek(int term, int rank) {
    int at = starts[list(term)];
    int end = end(term);
    for (int high = end; at < high && rank(at) < rank; ) {
      int middle = (at + high) >>> 1;
      if (rank(middle) < rank) {
        at = middle + 1;
      } else {
        high = middle;
      }
    }
    while (at < end && term(at) != term) {
      at++;
    }
    return at;
  }
}
