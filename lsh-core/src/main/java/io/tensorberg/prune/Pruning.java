package io.tensorberg.prune;

import io.tensorberg.hash.Hasher;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides from statistics alone which sets of rows need not be compared. */
public final class Pruning {
  /** The stored norm's error, with room to spare. */
  private static final double NORM_ERROR = 1e-6;

  private final Metric metric;
  private final double radius;
  private final long hashId;
  private final @Nullable BiPredicate<Extent, Extent> keyBound;
  private final double risk;

  private Pruning(
      Metric metric,
      double radius,
      long hashId,
      @Nullable BiPredicate<Extent, Extent> keyBound,
      double risk) {
    this.metric = metric;
    this.radius = radius;
    this.hashId = hashId;
    this.keyBound = keyBound;
    this.risk = risk;
  }

  /**
   * The bounds for a query. Below recall 1 they risk at most half of the misses that it allows.
   *
   * @param type the hash function that both sides are declared to have, if there is one
   */
  public static Pruning of(Metric metric, double radius, Recall recall, @Nullable TensorType type) {
    if (type == null || (type.metric() != metric && !recall.sameKey())) {
      return new Pruning(metric, radius, 0, null, 0);
    }
    long id = Hasher.id(type);
    if (recall.sameKey()) {
      return new Pruning(metric, radius, id, Extent::overlaps, 0);
    }
    double risk = (1 - recall.probability()) / 2;
    int hashes = type.numHashes();
    return switch (type.family()) {
      case BRP -> {
        // A random direction shows more than t of a distance with chance 2 exp(-dim t^2 / 2).
        double shown = Math.sqrt(2 * Math.log(2 * hashes / risk) / type.dim());
        CellBound bound = new CellBound(type, radius * Math.min(1, shown) * (1 + NORM_ERROR));
        yield new Pruning(metric, radius, id, bound, shown < 1 ? risk : 0);
      }
      case MINHASH -> {
        double split = 1 - Math.pow(1 - Math.min(1, radius), hashes);
        yield split <= risk
            ? new Pruning(metric, radius, id, Extent::overlaps, split)
            : new Pruning(metric, radius, id, null, 0);
      }
      case SIMHASH ->
          new Pruning(metric, radius, id, risk > 0 ? signBound(hashes, radius, risk) : null, risk);
    };
  }

  /** For a score that no statistic bounds. It rules out only the sets that have no vector. */
  public static Pruning none() {
    return new Pruning(Metric.JACCARD, 0, 0, null, 0);
  }

  /** For rows that can match only within a bucket. See {@link Extent#ofBucket}. */
  public static Pruning byBucket() {
    // Under Jaccard, no bound is taken from the norms.
    return new Pruning(Metric.JACCARD, 0, 0, Extent::overlaps, 0);
  }

  /** A range of keys fixes their leading bits. Too many of those differ only by rare chance. */
  private static BiPredicate<Extent, Extent> signBound(int hashes, double radius, double risk) {
    double flip = Math.acos(Math.max(-1, Math.min(1, 1 - radius))) / Math.PI;
    int[] cuts = IntStream.rangeClosed(0, hashes).map(n -> Binomial.cut(n, flip, risk)).toArray();
    return (a, b) -> {
      if (!a.bucketedLike(b)) {
        return true;
      }
      // The bits looked at must not depend on the rows, so the bucket count alone chooses them.
      int bits = Math.min(hashes, Integer.SIZE - Integer.numberOfLeadingZeros(a.buckets() - 1));
      long varying = (a.minKey() ^ a.maxKey()) | (b.minKey() ^ b.maxKey());
      int unknown = Math.max(hashes - bits, Long.SIZE - Long.numberOfLeadingZeros(varying));
      return Long.bitCount((a.minKey() ^ b.minKey()) >>> unknown) <= cuts[bits];
    };
  }

  /** Whether stored keys, and not only norms, take part. */
  public boolean usesKeys() {
    return keyBound != null;
  }

  /** The most likely that any one true pair is lost to these bounds. */
  public double risk() {
    return risk;
  }

  public boolean mayMatch(@Nullable Extent a, @Nullable Extent b) {
    if (!(radius >= 0) || Extent.EMPTY.equals(a) || Extent.EMPTY.equals(b)) {
      return false;
    }
    if (a == null || b == null) {
      return true;
    }
    if (metric == Metric.EUCLIDEAN && (normsApart(a, b) || normsApart(b, a))) {
      return false;
    }
    return keyBound == null || a.hashId() != hashId || b.hashId() != hashId || keyBound.test(a, b);
  }

  /** Tells the extents of a column that may hold a match for one query. */
  public Predicate<@Nullable Extent> reaching(Tensor query, TensorType type) {
    Map<Integer, Extent> byBuckets = new HashMap<>();
    return rows -> {
      int buckets = rows == null ? 1 : Math.max(1, rows.buckets());
      return mayMatch(
          rows, byBuckets.computeIfAbsent(buckets, count -> Extent.of(query, type, count)));
    };
  }

  private boolean normsApart(Extent longer, Extent shorter) {
    return longer.minNorm() * (1 - NORM_ERROR) > (shorter.maxNorm() + radius) * (1 + NORM_ERROR);
  }
}
