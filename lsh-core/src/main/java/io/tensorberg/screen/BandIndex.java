package io.tensorberg.screen;

import io.tensorberg.cost.ScreenCosts;
import io.tensorberg.tensor.SplitMix;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Lists probes by bands of their signs, so that a row meets only those with which it shares a band.
 * A band of w bits agrees with probability (1 - p)^w, where p is the chance that a bit differs. A
 * probe is listed only if all its bands then fail with a probability of at most {@code miss}.
 */
final class BandIndex {
  private static final int MIN_WIDTH = 6;
  private static final int MAX_WIDTH = 32;
  private static final int MAX_BANDS = 20;
  private static final int HEAD = 4;
  private static final int SAMPLED_PAIRS = 2048;

  /**
   * A choice of bands.
   *
   * @param chance the greatest flip chance of a probe that is listed
   * @param nanos what a row is expected to cost
   */
  record Shape(int width, int bands, double chance, double nanos) {}

  final int bands;
  private final int width;
  private final int cellBits;

  /** The probes in the order of their cells, band after band, and where each cell starts there. */
  final int[] listed;

  private final int[] starts;

  /** The probes in one row's cells: the first few of each cell, and where the others are listed. */
  static final class Cells {
    final int[] heads = new int[HEAD * MAX_BANDS];
    final int[] tailStarts = new int[MAX_BANDS];
    final int[] tailEnds = new int[MAX_BANDS];
    int headCount;
    int tailCount;
  }

  /** The probes that every row has to meet. */
  final int[] unlisted;

  /**
   * The cheapest bands, or none, for rows that differ from the probes as those do among themselves.
   */
  static Shape choose(Probes probes, double[] chances, double miss) {
    int words = probes.layout.words();
    double[] ascending = Arrays.stream(chances).sorted().toArray();
    double[] agreement = sampleAgreement(probes);
    Shape best = none(probes);
    for (int width = MIN_WIDTH; width <= MAX_WIDTH; width++) {
      int power = width;
      double shared =
          Arrays.stream(agreement).map(same -> Math.pow(same, power)).average().orElse(1);
      int count = 0;
      for (int bands = 1; bands <= Math.min(MAX_BANDS, probes.layout.levels() / width); bands++) {
        double chance = 1 - Math.pow(1 - Math.pow(miss, 1.0 / bands), 1.0 / width);
        while (count < ascending.length && ascending[count] <= chance) {
          count++;
        }
        double found = (double) bands * count * (shared + Math.scalb(1.0, -cellBits(count)));
        double nanos =
            ScreenCosts.bands(bands, found, words)
                + ScreenCosts.scan(ascending.length - count, words);
        best = nanos < best.nanos() ? new Shape(width, bands, chance, nanos) : best;
      }
    }
    return best;
  }

  /** No bands, so that each row meets every probe. */
  static Shape none(Probes probes) {
    return new Shape(0, 0, -1, ScreenCosts.scan(probes.size(), probes.layout.words()));
  }

  /** The share of the signs that agree, in some pairs of probes. */
  private static double[] sampleAgreement(Probes probes) {
    int size = probes.size();
    int words = probes.layout.words();
    double[] agreement = new double[size < 2 ? 0 : SAMPLED_PAIRS];
    for (int pair = 0; pair < agreement.length; pair++) {
      int a = Math.floorMod(SplitMix.draw(1, pair), size);
      int b = (a + 1 + Math.floorMod(SplitMix.draw(2, pair), size - 1)) % size;
      long[] signs = Arrays.copyOfRange(probes.signs(), b * words, (b + 1) * words);
      agreement[pair] = 1 - (double) probes.differing(a, signs) / probes.layout.levels();
    }
    return agreement;
  }

  /** About a cell for each probe, but no fewer than stay in the CPU's cache. */
  private static int cellBits(int probes) {
    return Math.max(13, Integer.SIZE - 1 - Integer.numberOfLeadingZeros(probes));
  }

  BandIndex(Probes probes, double[] chances, Shape shape) {
    bands = shape.bands();
    width = shape.width();
    int[] members =
        IntStream.range(0, chances.length).filter(p -> chances[p] <= shape.chance()).toArray();
    unlisted =
        IntStream.range(0, chances.length).filter(p -> chances[p] > shape.chance()).toArray();
    cellBits = cellBits(members.length);
    listed = new int[bands * members.length + HEAD];
    starts = new int[(bands << cellBits) + 1];
    int words = probes.layout.words();
    for (int band = 0; band < bands; band++) {
      for (int probe : members) {
        starts[cell(probes.signs(), probe * words, band)]++;
      }
    }
    for (int cell = 1; cell < starts.length; cell++) {
      starts[cell] += starts[cell - 1];
    }
    // Filling each cell from its end leaves its start behind.
    for (int band = 0; band < bands; band++) {
      for (int probe : members) {
        listed[--starts[cell(probes.signs(), probe * words, band)]] = probe;
      }
    }
  }

  /** Finds a row's cells. Their lengths cannot be predicted, so no branch depends on them. */
  void look(long[] signs, Cells found) {
    int[] heads = found.heads;
    int headCount = 0;
    int tailCount = 0;
    for (int band = 0; band < bands; band++) {
      int cell = cell(signs, 0, band);
      int from = starts[cell];
      int to = starts[cell + 1];
      heads[headCount] = listed[from];
      heads[headCount + 1] = listed[from + 1];
      heads[headCount + 2] = listed[from + 2];
      heads[headCount + 3] = listed[from + 3];
      int spare = from + HEAD - to;
      headCount += HEAD - (spare & ~(spare >> 31));
      found.tailStarts[tailCount] = from + HEAD;
      found.tailEnds[tailCount] = to;
      tailCount += spare >>> 31;
    }
    found.headCount = headCount;
    found.tailCount = tailCount;
  }

  /** The cell of a band of the signs that start at some word. */
  private int cell(long[] signs, int first, int band) {
    int word = first + band * width / Long.SIZE;
    int shift = band * width % Long.SIZE;
    long bits = signs[word] >>> shift;
    if (shift + width > Long.SIZE) {
      bits |= signs[word + 1] << (Long.SIZE - shift);
    }
    bits &= (1L << width) - 1;
    long own = width <= cellBits ? bits : (bits * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - cellBits);
    return band << cellBits | (int) own;
  }
}
