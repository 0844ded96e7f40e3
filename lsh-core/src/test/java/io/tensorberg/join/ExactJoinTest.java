package io.tensorberg.join;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.join.bits.BitScan;
import io.tensorberg.join.bits.PackedPair;
import io.tensorberg.join.bits.SegmentJoin;
import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.collect.DisjointSets;
import io.tensorberg.join.collect.FirstMatchCollector;
import io.tensorberg.join.collect.PairCollector;
import io.tensorberg.join.collect.SpanningPairCollector;
import io.tensorberg.join.collect.ThresholdCollector;
import io.tensorberg.join.collect.TopKCollector;
import io.tensorberg.join.dense.DenseSpace;
import io.tensorberg.join.dense.DenseSweep;
import io.tensorberg.join.sparse.BitsetScan;
import io.tensorberg.join.sparse.PostingScan;
import io.tensorberg.join.sparse.SetPrefixJoin;
import io.tensorberg.join.sparse.Terms;
import io.tensorberg.join.sparse.WeightPrefixJoin;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Storage;
import io.tensorberg.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import net.jqwik.api.Assume;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;

/**
 * Every exact algorithm against brute force, with the radius set to the distance of a real pair.
 */
@PropertyDefaults(tries = 24)
class ExactJoinTest {
  private record Case(
      List<Tensor> left, List<Tensor> right, boolean self, Metric metric, double radius) {
    /** For one algorithm by itself, which under cosine is never given a row of zeros. */
    static Case of(long seed, Metric metric, boolean dense) {
      return of(seed, metric, dense, false);
    }

    static Case of(long seed, Metric metric, boolean dense, boolean zeros) {
      Random random = new Random(seed);
      int dim =
          dense ? pick(random, 1, 2, 3, 15, 17, 33, 100, 257) : pick(random, 40, 299, 1 << 30);
      double density = dense ? 1 : pick(random, 2, 10, 30) / (double) dim;
      double scale = Math.pow(10, pick(random, -42, -20, -3, 0, 0, 0, 4, 19, 33));
      List<Tensor> rows = Rows.mixed(random, pick(random, 3, 40, 333, 700), dim, density, scale);
      if (metric == Metric.COSINE) {
        rows.removeIf(row -> !zeros && row.nnz() == 0);
        rows.add(Tensor.sparse(dim, new int[] {0}, new float[] {1}));
        rows.add(Tensor.sparse(dim, new int[] {0}, new float[] {-3e38f}));
      }
      return over(random, rows, metric);
    }

    /** Some rows as one block or cut in two, and a radius. */
    static Case over(Random random, List<Tensor> rows, Metric metric) {
      boolean self = random.nextBoolean();
      int cut = 1 + random.nextInt(rows.size() - 1);
      List<Tensor> left = self ? rows : rows.subList(0, cut);
      List<Tensor> right = self ? rows : rows.subList(cut, rows.size());
      double[] distances =
          left.stream()
              .limit(30)
              .flatMapToDouble(a -> right.stream().mapToDouble(b -> metric.distance(a, b)))
              .map(distance -> Double.isNaN(distance) ? 0 : distance)
              .sorted()
              .toArray();
      double radius = distances[(int) (distances.length * Math.pow(random.nextDouble(), 5))];
      return new Case(left, right, self, metric, radius);
    }

    /** Checks an algorithm for all pairs, for a spanning set of them, and for first matches. */
    void agrees(Function<BlockPair, JoinCursor> algorithm) {
      List<Rows.Pair> pairs = pairs();
      Block block = Block.of(left);
      Function<PairCollector, JoinCursor> join =
          collector ->
              algorithm.apply(
                  new BlockPair(block, self ? block : Block.of(right), self, metric, collector));
      ThresholdCollector matches = new ThresholdCollector(radius);
      assertThat(Rows.drain(join.apply(matches), matches, self)).isEqualTo(pairs);

      SpanningPairCollector spanning =
          self
              ? SpanningPairCollector.forSelfJoin(radius)
              : SpanningPairCollector.forTwoBlocks(radius);
      List<Rows.Pair> forest = Rows.drain(join.apply(spanning), spanning, self);
      assertThat(new HashSet<>(pairs).containsAll(forest)).isTrue();
      assertThat(groups(forest)).isEqualTo(groups(pairs));

      if (!self) {
        List<Integer> matched = new ArrayList<>();
        join.apply(
                new FirstMatchCollector(
                    radius, i -> i % 5 == 0, (i, j, distance) -> (i + j) % 3 > 0 && matched.add(i)))
            .finish(() -> {});
        assertThat(matched.stream().sorted().toList())
            .isEqualTo(
                pairs.stream()
                    .filter(pair -> pair.left() % 5 > 0 && (pair.left() + pair.right()) % 3 > 0)
                    .map(Rows.Pair::left)
                    .distinct()
                    .toList());
      }
    }

    List<Rows.Pair> pairs() {
      return Rows.bruteForce(Rows.compact(left), Rows.compact(right), self, metric, radius);
    }

    /** For each row of both sides, the first one that some pairs connect it to. */
    int[] groups(List<Rows.Pair> pairs) {
      DisjointSets sets = new DisjointSets();
      pairs.forEach(pair -> sets.join(pair.left(), pair.right() + (self ? 0 : left.size())));
      return IntStream.range(0, left.size() + right.size()).map(sets::find).toArray();
    }
  }

  private static int pick(Random random, int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  @Property(seed = "1")
  void chosenAlgorithm(@ForAll long seed, @ForAll Metric metric, @ForAll boolean dense) {
    Case.of(seed, metric, dense, true).agrees(p -> Rows.start(p, 1));
  }

  @Property(tries = 60, seed = "2")
  void denseSweepThroughAnySieve(@ForAll long seed, @ForAll boolean cosine, @ForAll boolean grid) {
    Case.of(seed, cosine ? Metric.COSINE : Metric.EUCLIDEAN, true)
        .agrees(
            pair -> {
              DenseSpace space = Rows.space(pair);
              return new DenseSweep(space, Rows.anySieve(space, seed, grid));
            });
  }

  @Property(seed = "3")
  void postingScan(@ForAll long seed, @ForAll Metric metric) {
    Assume.that(metric != Metric.HAMMING);
    Case.of(seed, metric, false).agrees(p -> PostingScan.costed(new Terms(p)).start());
  }

  @Property(seed = "4")
  void weightPrefix(@ForAll long seed, @ForAll boolean cosine) {
    Case.of(seed, cosine ? Metric.COSINE : Metric.EUCLIDEAN, false)
        .agrees(p -> WeightPrefixJoin.costed(new Terms(p)).start());
  }

  @Property(seed = "5")
  void setPrefix(@ForAll long seed) {
    Case sets = Case.of(seed, Metric.JACCARD, false);
    new Case(sets.left, sets.right, sets.self, sets.metric, Math.min(0.99, sets.radius))
        .agrees(p -> SetPrefixJoin.costed(new Terms(p)).start());
  }

  /** Rows in families of five, with so many terms that their lists are built in several runs. */
  @Property(tries = 8, seed = "15")
  void sparseRowsThatAreListedInSeveralRuns(@ForAll long seed, @ForAll boolean sets) {
    Random random = new Random(seed);
    List<Tensor> rows =
        Shapes.rows(
            100,
            i -> {
              int first = 10_000 * (i % 20) + random.nextInt(2000);
              return Shapes.set(
                  1 << 30, IntStream.range(first, first + 2000 + random.nextInt(2000)));
            });
    boolean self = random.nextBoolean();
    Case wide =
        new Case(
            self ? rows : rows.subList(0, 30),
            self ? rows : rows.subList(30, 100),
            self,
            sets ? Metric.JACCARD : Metric.COSINE,
            0.7);
    wide.agrees(p -> PostingScan.costed(new Terms(p)).start());
    wide.agrees(
        p ->
            (sets ? SetPrefixJoin.costed(new Terms(p)) : WeightPrefixJoin.costed(new Terms(p)))
                .start());
  }

  @Property(seed = "6")
  void bitsets(@ForAll long seed) {
    Case.of(seed, Metric.JACCARD, true).agrees(p -> BitsetScan.costed(p).start());
  }

  @Property(seed = "16")
  void packedBits(@ForAll long seed) {
    Random random = new Random(seed);
    int dim = pick(random, 1, 31, 64, 65, 256, 1100);
    Case bits = Case.over(random, Shapes.codes(pick(random, 3, 200), dim, seed), Metric.HAMMING);
    bits.agrees(p -> BitScan.costed(new PackedPair(p)).start());
    bits.agrees(p -> Rows.start(p, 1));
    searchAgrees(seed, bits, new BlockJoin(Metric.HAMMING, 1), Metric.HAMMING::distance);
    double fewer = Math.min(dim - 0.5, bits.radius);
    new Case(bits.left, bits.right, bits.self, Metric.HAMMING, fewer)
        .agrees(p -> SegmentJoin.costed(new PackedPair(p)).start());
  }

  /** Rows of all zeros and of all ones take the sliced counters to both of their ends. */
  @Property(tries = 8, seed = "17")
  void packedBitsInSeveralRuns(@ForAll long seed) {
    Random random = new Random(seed);
    int dim = pick(random, 1, 16, 63, 64, 130);
    List<Tensor> ends =
        Shapes.rows(8, i -> Shapes.set(dim, IntStream.range(0, i % 2 * dim)).toDense());
    List<Tensor> rows = Shapes.shuffled(Shapes.codes(4700, dim, seed), ends);
    List<Tensor> queries = Shapes.shuffled(rows.subList(0, 4), ends.subList(0, 2));
    Case few = new Case(queries, rows, false, Metric.HAMMING, pick(random, 0, 3, dim / 2, dim));
    few.agrees(p -> BitScan.costed(new PackedPair(p)).start());
    searchAgrees(seed, few, new BlockJoin(Metric.HAMMING, 1), Metric.HAMMING::distance);
  }

  @Example
  void aScanAndSegmentsAgreeOnALargeSelfJoin() {
    List<Tensor> rows = Shapes.codes(4700, 20, 1);
    Block block = Block.of(rows);
    List<List<Rows.Pair>> found = new ArrayList<>();
    for (boolean scan : List.of(true, false)) {
      ThresholdCollector matches = new ThresholdCollector(1);
      PackedPair pair = new PackedPair(new BlockPair(block, block, true, Metric.HAMMING, matches));
      JoinCursor cursor = (scan ? BitScan.costed(pair) : SegmentJoin.costed(pair)).start();
      found.add(Rows.drain(cursor, matches, true));
    }
    assertThat(found.get(0)).isEqualTo(found.get(1)).hasSizeGreaterThan(rows.size());
  }

  @Property(seed = "7")
  void nearestOverTwoBlocks(@ForAll long seed, @ForAll Metric metric, @ForAll boolean dense) {
    searchAgrees(
        seed, Case.of(seed, metric, dense, true), new BlockJoin(metric, 1), metric::distance);
  }

  @Property(seed = "8")
  void greatestDotProducts(@ForAll long seed, @ForAll boolean dense) {
    BlockJoin join = new BlockJoin(new Score.NegatedDot(), 1);
    searchAgrees(seed, Case.of(seed, Metric.COSINE, dense, true), join, (a, b) -> -a.dot(b));
  }

  private static void searchAgrees(
      long seed, Case rows, BlockJoin join, ToDoubleBiFunction<Tensor, Tensor> measure) {
    int k = pick(new Random(seed), 1, 3, 50);
    List<Tensor> block = new ArrayList<>();
    TopKCollector<Tensor> found = new TopKCollector<>(rows.left.size(), k);
    int half = rows.right.size() / 2;
    for (List<Tensor> part :
        List.of(rows.right.subList(0, half), rows.right.subList(half, rows.right.size()))) {
      block.clear();
      block.addAll(part);
      join.join(Block.of(rows.left), Block.of(block), found).finish(() -> {});
      found.retain(block::get);
    }
    List<Tensor> data = Rows.compact(rows.right);
    for (int i = 0; i < rows.left.size(); i++) {
      Tensor query = Storage.AUTO.apply(rows.left.get(i));
      List<TopKCollector.Neighbour<Tensor>> nearest = found.take(i);
      assertThat(nearest)
          .allMatch(n -> measure.applyAsDouble(query, n.row()) == n.distance())
          .hasSizeLessThanOrEqualTo((int) found.candidates());
      DoubleStream all = data.stream().mapToDouble(row -> measure.applyAsDouble(query, row));
      assertThat(nearest.stream().mapToDouble(TopKCollector.Neighbour::distance).toArray())
          .isEqualTo(all.filter(distance -> !Double.isNaN(distance)).sorted().limit(k).toArray());
    }
  }

  @Property(seed = "9")
  void equalKeysOnly(@ForAll long seed, @ForAll Metric metric, @ForAll boolean dense) {
    Case rows = Case.of(seed, metric, dense, true);
    long[] keys = new Random(seed).longs(800, -2, 2).toArray();
    ThresholdCollector matches = new ThresholdCollector(rows.radius);
    Block left = Block.of(rows.left);
    JoinCursor cursor =
        rows.self
            ? new BlockJoin(metric, 1).selfJoinSameKey(left, keys, matches)
            : new BlockJoin(metric, 1).joinSameKey(left, keys, Block.of(rows.right), keys, matches);
    assertThat(Rows.drain(cursor, matches, rows.self))
        .isEqualTo(
            rows.pairs().stream().filter(pair -> keys[pair.left()] == keys[pair.right()]).toList());
  }

  @Property(seed = "10")
  void fullAndSparseRowsInOneBlock(@ForAll long seed, @ForAll Metric metric) {
    Random random = new Random(seed);
    double scale = Math.pow(10, pick(random, -42, 0, 0, 33));
    List<Tensor> full = Rows.mixed(random, pick(random, 1, 60), 600, 1, scale);
    List<Tensor> sparse = Rows.compact(Rows.mixed(random, pick(random, 1, 200), 600, 0.01, scale));
    Case rows = Case.over(random, Shapes.shuffled(full, sparse), metric);
    rows.agrees(p -> Rows.start(p, 1));
    searchAgrees(seed, rows, new BlockJoin(metric, 1), metric::distance);
  }

  @Property(seed = "11")
  void outliersAndCopies(@ForAll long seed, @ForAll boolean cosine, @ForAll boolean dense) {
    Random random = new Random(seed);
    List<Tensor> plain =
        new ArrayList<>(
            Rows.compact(Rows.mixed(random, 300, dense ? 9 : 5000, dense ? 1 : 0.002, 1)));
    plain.removeIf(row -> row.nnz() == 0);
    List<Tensor> copied = Shapes.replace(plain, random.nextInt(3) / 4.0, row -> plain.get(0));
    float[] cells = {-9999, 1e12f, 1e20f, -3e38f};
    List<Tensor> all =
        copied.stream()
            .map(
                row ->
                    random.nextInt(10) > 0 ? row : Shapes.withCell(row, cells[random.nextInt(4)]))
            .toList();
    Metric metric = cosine ? Metric.COSINE : Metric.EUCLIDEAN;
    Case rows = Case.over(random, all, metric);
    rows.agrees(p -> Rows.start(p, 1));
    searchAgrees(seed, rows, new BlockJoin(metric, 1), metric::distance);
    searchAgrees(seed, rows, new BlockJoin(new Score.NegatedDot(), 1), (a, b) -> -a.dot(b));
  }
}
