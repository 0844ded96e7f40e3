package io.tensorberg.join;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Every exact method against brute force, with the radius set to the distance of a real pair. */
class ExactJoinTest {
  private record Case(
      List<Tensor> left, List<Tensor> right, boolean self, Metric metric, double radius) {
    static Case of(long seed, Metric metric, boolean dense) {
      Random random = new Random(seed);
      int dim =
          dense ? pick(random, 1, 2, 3, 15, 17, 33, 100, 257) : pick(random, 40, 999, 1 << 30);
      double density = dense ? 1 : pick(random, 2, 10, 30) / (double) dim;
      double scale = Math.pow(10, pick(random, -42, -20, -3, 0, 0, 0, 4, 19, 33));
      List<Tensor> rows = Rows.mixed(random, pick(random, 3, 40, 333, 700), dim, density, scale);
      if (metric == Metric.COSINE) {
        rows.removeIf(row -> row.nnz() == 0);
        rows.add(Tensor.sparse(dim, new int[] {0}, new float[] {1}));
        rows.add(Tensor.sparse(dim, new int[] {0}, new float[] {-3e38f}));
      }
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

    void agrees(Function<Pairing, Sweep> method) {
      Matches matches = new Matches(radius);
      Block block = Block.of(left);
      Pairing pairing = new Pairing(block, self ? block : Block.of(right), self, metric, matches);
      assertThat(Rows.drain(method.apply(pairing), matches, self))
          .isEqualTo(Rows.bruteForce(left, right, self, metric, radius));
    }
  }

  private static int pick(Random random, int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  @Property(tries = 300, seed = "1")
  void chosenMethod(@ForAll long seed, @ForAll Metric metric, @ForAll boolean dense) {
    Case.of(seed, metric, dense)
        .agrees(p -> new BlockJoin(metric, 1).sweep(p.left(), p.right(), p.sink()));
  }

  @Property(tries = 300, seed = "2")
  void denseSweepOnAnyAxes(@ForAll long seed, @ForAll boolean cosine) {
    Case.of(seed, cosine ? Metric.COSINE : Metric.EUCLIDEAN, true)
        .agrees(
            pairing -> {
              DenseSpace space = new DenseSpace(pairing);
              int wanted = 1 + new Random(seed).nextInt(space.dim);
              Axes axes = Axes.fit(space.sample(100, seed), wanted);
              int k = axes.count();
              return new DenseSweep(
                  space, axes, k == space.dim ? Outline.whole(k) : Outline.on(axes, k, space.dim));
            });
  }

  @Property(tries = 200, seed = "3")
  void postingScan(@ForAll long seed, @ForAll Metric metric) {
    Case.of(seed, metric, false).agrees(p -> PostingScan.method(new Terms(p)).start().get());
  }

  @Property(tries = 300, seed = "4")
  void weightPrefix(@ForAll long seed, @ForAll boolean cosine) {
    Case.of(seed, cosine ? Metric.COSINE : Metric.EUCLIDEAN, false)
        .agrees(p -> WeightPrefixJoin.method(new Terms(p)).start().get());
  }

  @Property(tries = 300, seed = "5")
  void setPrefix(@ForAll long seed) {
    Case sets = Case.of(seed, Metric.JACCARD, false);
    new Case(sets.left, sets.right, sets.self, sets.metric, Math.min(0.99, sets.radius))
        .agrees(p -> SetPrefixJoin.method(new Terms(p)).start().get());
  }

  @Property(tries = 50, seed = "6")
  void bitsets(@ForAll long seed) {
    Case.of(seed, Metric.JACCARD, true).agrees(p -> BitsetScan.method(p).start().get());
  }

  @Property(tries = 200, seed = "7")
  void nearestOverTwoBlocks(@ForAll long seed, @ForAll Metric metric, @ForAll boolean dense) {
    searchAgrees(seed, Case.of(seed, metric, dense), new BlockJoin(metric, 1), metric::distance);
  }

  @Property(tries = 200, seed = "8")
  void greatestDotProducts(@ForAll long seed, @ForAll boolean dense) {
    BlockJoin join = new BlockJoin(Metric.COSINE, 1, true);
    searchAgrees(seed, Case.of(seed, Metric.COSINE, dense), join, (a, b) -> -a.dot(b));
  }

  private static void searchAgrees(
      long seed, Case rows, BlockJoin join, ToDoubleBiFunction<Tensor, Tensor> measure) {
    int k = pick(new Random(seed), 1, 3, 50);
    Neighbours<Integer> found = new Neighbours<>(rows.left.size(), k, j -> j);
    int half = rows.right.size() / 2;
    for (List<Tensor> block :
        List.of(rows.right.subList(0, half), rows.right.subList(half, rows.right.size()))) {
      join.sweep(Block.of(rows.left), Block.of(block), found).finish(() -> {});
    }
    for (int i = 0; i < rows.left.size(); i++) {
      Tensor query = rows.left.get(i);
      DoubleStream all = rows.right.stream().mapToDouble(row -> measure.applyAsDouble(query, row));
      assertThat(found.of(i).stream().mapToDouble(Neighbours.Neighbour::distance).toArray())
          .isEqualTo(all.filter(distance -> !Double.isNaN(distance)).sorted().limit(k).toArray());
    }
  }

  @Test
  void stopWordsAddNoCandidates() {
    Random random = new Random(8);
    List<Tensor> rows = new ArrayList<>();
    for (int i = 0; i < 20_000; i++) {
      TreeMap<Integer, Double> entries = new TreeMap<>();
      IntStream.concat(IntStream.range(0, 5), random.ints(20, 5, 1 << 20))
          .forEach(position -> entries.put(position, 1.0));
      rows.add(Rows.sparse(1 << 20, entries));
    }
    Block block = Block.of(rows);
    for (Metric metric : Metric.values()) {
      Matches matches = new Matches(metric == Metric.EUCLIDEAN ? 3 : 0.3);
      assertThat(Rows.drain(new BlockJoin(metric, 1).sweep(block, block, matches), matches, true))
          .hasSize(rows.size());
      assertThat(matches.candidates()).isLessThan(2L * rows.size());
    }
  }
}
