package io.tensorberg.join;

import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.collect.ThresholdCollector;
import io.tensorberg.join.dense.DenseSpace;
import io.tensorberg.join.dense.DenseVerifier;
import io.tensorberg.join.dense.FloatSieve;
import io.tensorberg.join.dense.GridSieve;
import io.tensorberg.join.dense.Sieve;
import io.tensorberg.sketch.PrincipalAxes;
import io.tensorberg.sketch.ProjectionBound;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Storage;
import io.tensorberg.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** Seeded rows with near-duplicates, exact duplicates and zeros among them. */
public final class Rows {
  public record Pair(int left, int right, double distance) {}

  private Rows() {}

  public static List<Tensor> mixed(
      Random random, int count, int dim, double density, double scale) {
    List<Tensor> rows = new ArrayList<>();
    double offset = random.nextInt(4) == 0 && density == 1 ? 1e4 : 0;
    while (rows.size() < count) {
      TreeMap<Integer, Double> entries = new TreeMap<>();
      int kind = random.nextInt(10);
      if (kind < 4 && !rows.isEmpty()) {
        Tensor parent = rows.get(random.nextInt(rows.size()));
        for (int e = 0; e < parent.values().length; e++) {
          if (kind == 0 || density == 1 || random.nextInt(8) > 0) {
            double noise = kind * 0.05 * random.nextGaussian() * scale;
            entries.put(parent.position(e), parent.values()[e] + noise);
          }
        }
      } else if (random.nextInt(30) > 0) {
        long stored = density == 1 ? dim : 1 + random.nextInt(1 + (int) (2.0 * dim * density));
        for (int e = 0; e < stored; e++) {
          int position = density == 1 ? e : (int) Math.pow(dim, random.nextDouble());
          double spread = density == 1 ? 1 / Math.sqrt(1 + e / 4.0) : 1;
          entries.put(position % dim, (offset + spread * random.nextGaussian()) * scale);
        }
      }
      Tensor row = sparse(dim, entries);
      rows.add(dim < 2000 && random.nextBoolean() ? row.toDense() : row);
    }
    Collections.shuffle(rows, random);
    return rows;
  }

  public static Tensor sparse(int dim, SortedMap<Integer, Double> entries) {
    float[] values = new float[entries.size()];
    int e = 0;
    for (double value : entries.values()) {
      values[e++] = (float) value;
    }
    return Tensor.sparse(dim, entries.keySet().stream().mapToInt(i -> i).toArray(), values);
  }

  static JoinCursor start(BlockPair pair, double recall) {
    BlockJoin join = new BlockJoin(pair.metric(), recall);
    return pair.self()
        ? join.selfJoin(pair.left(), pair.collector())
        : join.join(pair.left(), pair.right(), pair.collector());
  }

  static DenseSpace space(BlockPair pair) {
    BlockPair dense = pair.map(Block::toDense);
    return new DenseSpace(dense, DenseSpace.fitEmbedding(dense), new DenseVerifier(dense));
  }

  /** Runs a join to its end. A pair of a self-join is listed with its smaller row first. */
  public static List<Pair> drain(JoinCursor cursor, ThresholdCollector matches, boolean self) {
    List<Pair> pairs = new ArrayList<>();
    while (cursor.step()) {
      for (int m = 0; m < matches.size(); m++) {
        int i = matches.left(m);
        int j = matches.right(m);
        pairs.add(
            self && j < i
                ? new Pair(j, i, matches.distance(m))
                : new Pair(i, j, matches.distance(m)));
      }
      matches.clear();
    }
    pairs.sort(Comparator.comparingInt(Pair::left).thenComparingInt(Pair::right));
    return pairs;
  }

  /** The smaller form of each row, which has the same distances and gives them sooner. */
  public static List<Tensor> compact(List<Tensor> rows) {
    return rows.stream().map(Storage.AUTO::apply).toList();
  }

  public static List<Pair> bruteForce(
      List<Tensor> left, List<Tensor> right, boolean self, Metric metric, double radius) {
    List<Pair> pairs = new ArrayList<>();
    for (int i = 0; i < left.size(); i++) {
      for (int j = self ? i : 0; j < right.size(); j++) {
        double distance = metric.distance(left.get(i), right.get(j));
        if (distance <= radius) {
          pairs.add(new Pair(i, j, distance));
        }
      }
    }
    return pairs;
  }

  /** A sieve on any axes and either key. A grid's scale may blur all rows, or overflow all sums. */
  static Sieve anySieve(DenseSpace space, long seed, boolean grid) {
    SplittableRandom random = new SplittableRandom(seed);
    float[][] sample = space.embedding().points(space.pair().sample(100, seed));
    PrincipalAxes axes = PrincipalAxes.fit(sample, 1 + random.nextInt(space.dim()));
    int k = random.nextInt(4) == 0 ? space.dim() : axes.count();
    ProjectionBound bound =
        random.nextBoolean()
            ? ProjectionBound.on(space.embedding(), axes, k)
            : ProjectionBound.keyedByNorm(space.embedding(), axes, k);
    float scale = (float) Math.pow(2, random.nextGaussian(-5, 4));
    return grid
        ? new GridSieve(bound, scale, Math.pow(2, random.nextDouble(7, 13)))
        : new FloatSieve(bound);
  }
}
