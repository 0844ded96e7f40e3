package io.tensorberg.tensor;

import java.util.Arrays;

/** The values of a column's {@code hash_func}. */
public enum HashFamily {
  BRP(Metric.EUCLIDEAN, 2, 16),
  MINHASH(Metric.JACCARD, 2, 64),
  SIMHASH(Metric.COSINE, 16, 63);

  private final Metric metric;
  private final int defaultHashes;
  private final int maxHashes;

  HashFamily(Metric metric, int defaultHashes, int maxHashes) {
    this.metric = metric;
    this.defaultHashes = defaultHashes;
    this.maxHashes = maxHashes;
  }

  /** The family that a column's {@code metric} stands for. */
  static HashFamily forMetric(String name) {
    Metric[] indexed = Arrays.stream(values()).map(HashFamily::metric).toArray(Metric[]::new);
    Metric metric = Checks.choice("metric", name, indexed);
    return values()[Arrays.asList(indexed).indexOf(metric)];
  }

  /** The metric to which this family is sensitive, and so a column's default. */
  public Metric metric() {
    return metric;
  }

  int defaultHashes() {
    return defaultHashes;
  }

  int maxHashes() {
    return maxHashes;
  }

  @Override
  public String toString() {
    return Checks.label(this);
  }
}
