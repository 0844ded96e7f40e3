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

  /** For each band, the probes in the order of their cells, and where each cell starts there. */
  final int[][] listed;

  final int[][] starts;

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
    listed = new int[bands][members.length];
    starts = new int[bands][(1 << cellBits) + 1];
    int words = probes.layout.words();
    for (int band = 0; band < bands; band++) {
      int[] ends = starts[band];
      for (int probe : members) {
        ends[cell(probes.signs(), probe * words, band)]++;
      }
      for (int cell = 1; cell < ends.length; cell++) {
        ends[cell] += ends[cell - 1];
      }
      // Filling each cell from its end leaves its start behind.
      for (int probe : members) {
        listed[band][--ends[cell(probes.signs(), probe * words, band)]] = probe;
      }
    }
  }

  /** The cell of a band of the signs that start at some word. */
  int cell(long[] signs, int first, int band) {
    int word = first + band * width / Long.SIZE;
    int shift = band * width % Long.SIZE;
    long bits = signs[word] >>> shift;
    if (shift + width > Long.SIZE) {
      bits |= signs[word + 1] << (Long.SIZE - shift);
    }
    bits &= (1L << width) - 1;
    return (int) (width <= cellBits ? bits : SplitMix.mix(bits) >>> (Long.SIZE - cellBits));
  }
}
