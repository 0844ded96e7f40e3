package io.tensorberg.cost;

/** Rough costs of screening one row by its stored sketch, in nanoseconds. */
public final class ScreenCosts {
  /** Comparing one word of signs, in a scan of all probes. */
  private static final double SCANNED_WORD = 0.6;

  /** Finding a band's cell, and reaching each probe in it. Both are random accesses. */
  private static final double LOOK_UP = 8;

  private static final double LISTED_PROBE = 4;

  /** The tighter bound, for a pair whose signs agree well enough. */
  public static final double REFINE = 80;

  private ScreenCosts() {}

  public static double scan(double probes, int words) {
    return probes * words * SCANNED_WORD;
  }

  /** Looking a row up in some bands, and comparing it with the probes that are found in all. */
  public static double bands(int bands, double found, int words) {
    return bands * LOOK_UP + found * LISTED_PROBE + scan(found, words);
  }
}
