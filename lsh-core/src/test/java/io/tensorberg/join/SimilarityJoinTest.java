package io.tensorberg.join;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.join.block.Block;
import io.tensorberg.join.collect.FirstMatchCollector;
import io.tensorberg.join.collect.ThresholdCollector;
import io.tensorberg.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;

/** Thresholds on dot products and on containment, against brute force. */
@PropertyDefaults(tries = 30)
class SimilarityJoinTest {
  private static final Score DOT = new Score.NegatedDot();
  private static final int DIM = 1 << 30;

  private static List<Tensor> awkwardRows(Random random) {
    int dim = List.of(1, 17, 100, 600, DIM).get(random.nextInt(5));
    double scale = Math.pow(10, List.of(-42, -3, 0, 0, 19, 33).get(random.nextInt(6)));
    List<Tensor> rows = Rows.mixed(random, 250, dim, dim <= 100 ? 1 : 10.0 / dim, scale);
    return dim == 600 ? Shapes.shuffled(rows, Rows.mixed(random, 5, dim, 1, scale)) : rows;
  }

  /** Checks all pairs and first matches, at zero, just above it, and at the scores of two pairs. */
  private static void assertAgrees(
      Score score, List<Tensor> left, List<Tensor> right, boolean self, Random random) {
    List<Rows.Pair> all = new ArrayList<>();
    for (int i = 0; i < left.size(); i++) {
      for (int j = self ? i : 0; j < right.size(); j++) {
        all.add(new Rows.Pair(i, j, score.of(left.get(i), right.get(j))));
      }
    }
    double[] sorted =
        all.stream().mapToDouble(Rows.Pair::distance).filter(Double::isFinite).sorted().toArray();
    double high = sorted[(int) (sorted.length * Math.pow(random.nextDouble(), 5))];
    double low = sorted[sorted.length - 1 - random.nextInt(sorted.length / 50)];
    BlockJoin join = new BlockJoin(score, 1);
    for (double radius : new double[] {0, -Double.MIN_VALUE, high, low}) {
      List<Rows.Pair> pairs = all.stream().filter(pair -> pair.distance() <= radius).toList();
      assertThat(pairs(join, left, right, self, new ThresholdCollector(radius)).equals(pairs))
          .as("all pairs within %s", radius)
          .isTrue();
      if (!self) {
        List<Integer> matched = new ArrayList<>();
        FirstMatchCollector first =
            new FirstMatchCollector(
                radius, i -> i % 5 == 0, (i, j, value) -> (i + j) % 3 > 0 && matched.add(i));
        join.join(Block.of(left), Block.of(right), first).finish(() -> {});
        assertThat(matched.stream().sorted().toList())
            .isEqualTo(
                pairs.stream()
                    .filter(pair -> pair.left() % 5 > 0 && (pair.left() + pair.right()) % 3 > 0)
                    .map(Rows.Pair::left)
                    .distinct()
                    .toList());
      }
    }
  }

  private static List<Rows.Pair> pairs(
      BlockJoin join, List<Tensor> left, List<Tensor> right, boolean self, ThresholdCollector to) {
    Block block = Block.of(left);
    return Rows.drain(
        self ? join.selfJoin(block, to) : join.join(block, Block.of(right), to), to, self);
  }

  @Property(seed = "1")
  void dotProducts(@ForAll long seed, @ForAll boolean self) {
    Random random = new Random(seed);
    List<Tensor> rows = awkwardRows(random);
    int cut = 1 + random.nextInt(rows.size() - 1);
    assertAgrees(
        DOT,
        self ? rows : rows.subList(0, cut),
        self ? rows : rows.subList(cut, rows.size()),
        self,
        random);
  }

  @Property(seed = "2")
  void containment(@ForAll long seed, @ForAll boolean ofLeft) {
    Random random = new Random(seed);
    List<Tensor> rows = awkwardRows(random);
    Score score = new Score.NegatedContainment(ofLeft);
    assertAgrees(score, rows.subList(0, 120), rows.subList(80, rows.size()), false, random);
  }

  @Example
  void longRowsThatAreListedInSeveralRuns() {
    Random random = new Random(3);
    List<Tensor> rows =
        Shapes.rows(
            60,
            i -> {
              int first = 10_000 * (i % 10) + random.nextInt(2000);
              return Shapes.set(DIM, IntStream.range(first, first + 1000 + random.nextInt(3000)));
            });
    assertAgrees(DOT, rows, rows, true, random);
    assertAgrees(new Score.NegatedContainment(false), rows.subList(0, 9), rows, false, random);
  }

  @Example
  void stockTermsAndRowsThatShareNothingCostNothing() {
    List<Tensor> documents = Shapes.templated(5000, DIM, 5, 60, 4);
    List<Tensor> items =
        Shapes.rows(
            500, i -> Shapes.set(DIM, Arrays.stream(documents.get(10 * i).indices(), 0, 15)));
    ThresholdCollector contained = new ThresholdCollector(-0.8);
    BlockJoin byShare = new BlockJoin(new Score.NegatedContainment(true), 1);
    assertThat(pairs(byShare, items, documents, false, contained)).hasSize(items.size());
    assertThat(contained.visited()).isLessThan(20L * items.size());

    ThresholdCollector products = new ThresholdCollector(-Double.MIN_VALUE);
    List<Tensor> apart = Shapes.templated(3000, DIM, 0, 5, 5);
    assertThat(pairs(new BlockJoin(DOT, 1), apart, apart, true, products)).hasSize(apart.size());
    assertThat(products.candidates()).isEqualTo(apart.size());
  }

  @Example
  void anExistsOnRowsThatAllMatchIsLinear() {
    Block block = Block.of(Shapes.templated(4000, DIM, 40, 2, 6));
    FirstMatchCollector first = new FirstMatchCollector(-0.9, i -> false, (i, j, value) -> i != j);
    new BlockJoin(new Score.NegatedContainment(true), 1).join(block, block, first).finish(() -> {});
    assertThat(first.visited() + first.candidates()).isLessThan(2L * block.size());
  }
}
