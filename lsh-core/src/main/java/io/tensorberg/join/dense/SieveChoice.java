package io.tensorberg.join.dense;

/**
 * A sieve, and what a trial expects of it in nanoseconds.
 *
 * @param preparing describing and packing all the rows
 * @param sifting the bounds of all the pairs whose keys are within reach
 * @param verifying the pairs that pass, if each radius is right from the start
 */
public record SieveChoice(Sieve sieve, double preparing, double sifting, double verifying) {
  /**
   * How a join uses its sieve: what share it does of the sifting and the verifying, and at what
   * discount.
   */
  public record Use(double sifted, double verified, double discount) {
    public static final Use IN_FULL = new Use(1, 1, 0);
  }

  public double nanos(Use use) {
    return preparing + use.sifted * sifting + use.verified * verifying;
  }
}
