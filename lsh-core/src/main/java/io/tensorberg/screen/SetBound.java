package io.tensorberg.screen;

import io.tensorberg.stored.SketchLayout;

/**
 * Bounds of Jaccard distances. Two sets at distance d have different MinHashes with probability d,
 * and b bits of those then differ with probability 1 - 2^-b. So the differing bits of the first
 * plane, and the differing levels, are both binomial. The sets' sizes give a bound that is certain.
 */
final class SetBound extends SketchBound {
  private static final double ROUNDING = 1e-12;

  private final FlipChances levelFlips;

  SetBound(Probes probes, double miss) {
    super(probes, miss * (probes.layout.bits() == 1 ? 1 : SIGNS_SHARE));
    levelFlips = new FlipChances(probes.layout.levels(), miss * (1 - SIGNS_SHARE));
  }

  @Override
  double atLeast(int probe, SketchRow row, int differing, double limit) {
    SketchLayout layout = row.layout;
    int start = probes.start(probe);
    int a = SketchLayout.size(probes.data(), start);
    int b = SketchLayout.size(row.data, row.start);
    if (a == 0 && b == 0) {
      return Double.POSITIVE_INFINITY;
    }
    int levels = 0;
    for (int word = 0; word < layout.words(); word++) {
      long any = 0;
      for (int plane = 0; plane < layout.bits(); plane++) {
        any |=
            layout.word(probes.data(), start, plane, word)
                ^ layout.word(row.data, row.start, plane, word);
      }
      levels += Long.bitCount(any);
    }
    double byLevels = levelFlips.atLeast(levels) / (1 - 1.0 / (1 << layout.bits()));
    double bySizes = 1 - (double) Math.min(a, b) / Math.max(a, b) - ROUNDING;
    return Math.min(1, Math.max(bySizes, Math.max(2 * signFlips.atLeast(differing), byLevels)));
  }

  @Override
  double flipChance(int probe, double radius) {
    return radius >= 1 ? 1 : radius / 2;
  }
}
