package io.tensorberg.join;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.BlockPair;
import io.tensorberg.join.block.Positions;
import io.tensorberg.join.cluster.ClusterSearch;
import io.tensorberg.join.collect.TopKCollector;
import io.tensorberg.join.dense.DenseSpace;
import io.tensorberg.join.dense.DenseTrial;
import io.tensorberg.join.dense.DenseVerifier;
import io.tensorberg.join.dense.Described;
import io.tensorberg.join.dense.GridSieve;
import io.tensorberg.join.dense.PackedRun;
import io.tensorberg.join.dense.Shortlist;
import io.tensorberg.join.dense.Sieve;
import io.tensorberg.join.dense.SieveChoice;
import io.tensorberg.sketch.PrincipalAxes;
import io.tensorberg.sketch.ProjectionBound;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterSearchTest {
  /** Rows that spread over some of 32 dimensions, with one in ten far from the others. */
  private static Block cloud(int count, int spread, long seed) {
    Random random = new Random(seed);
    return Block.of(
        Stream.generate(
                () -> {
                  float[] values = new float[32];
                  double scale = random.nextInt(10) == 0 ? 4 : 1;
                  for (int k = 0; k < values.length; k++) {
                    values[k] = (float) (random.nextGaussian() * (k < spread ? scale : 0.01));
                  }
                  return Tensor.dense(values);
                })
            .limit(count)
            .toList());
  }

  private static TopKCollector<Integer> exactly(Block queries, Block data, Metric metric, int k) {
    TopKCollector<Integer> truth = new TopKCollector<>(queries.size(), k);
    new BlockJoin(metric, 1).join(queries, data, truth).finish(() -> {});
    truth.retain(j -> j);
    return truth;
  }

  private static TopKCollector<Integer> byClusters(
      Block queries,
      Block data,
      Metric metric,
      int k,
      int clusters,
      double miss,
      Function<DenseSpace, Sieve> sieves) {
    TopKCollector<Integer> found = new TopKCollector<>(queries.size(), k);
    search(queries, data, metric, clusters, miss, sieves, found);
    return found;
  }

  private static void search(
      Block queries,
      Block data,
      Metric metric,
      int clusters,
      double miss,
      Function<DenseSpace, Sieve> sieves,
      TopKCollector<Integer> found) {
    BlockPair pair = new BlockPair(queries, data, false, metric, found).map(Block::toDense);
    DenseVerifier estimator = new DenseVerifier(pair);
    Shortlist shortlist = new Shortlist(pair, estimator);
    DenseSpace space = new DenseSpace(pair, DenseSpace.fitEmbedding(pair), shortlist);
    Sieve sieve = sieves.apply(space);
    shortlist
        .after(
            miss == 0
                ? ClusterSearch.exactly(space, sieve, clusters)
                : ClusterSearch.approximately(space, sieve, estimator, clusters, 200, miss))
        .finish(() -> {});
    found.retain(j -> j);
  }

  private static Sieve onFewAxes(DenseSpace space) {
    float[][] sample = space.embedding().points(space.pair().sample(200, 1));
    PrincipalAxes axes = PrincipalAxes.fit(sample, 24);
    return new GridSieve(ProjectionBound.on(space.embedding(), axes, 24), 0.04f, 3000);
  }

  private static Sieve cheapest(DenseSpace space) {
    return new DenseTrial(space).onFewAxes(SieveChoice.Use.IN_FULL).sieve();
  }

  private static double recall(
      TopKCollector<Integer> found, TopKCollector<Integer> truth, int queries) {
    return IntStream.range(0, queries)
        .mapToDouble(
            i -> {
              List<TopKCollector.Neighbour<Integer>> wanted = truth.take(i);
              List<TopKCollector.Neighbour<Integer>> got = found.take(i);
              assertThat(got).hasSameSizeAs(wanted).doesNotHaveDuplicates();
              double last = wanted.get(wanted.size() - 1).distance();
              return got.stream().filter(n -> n.distance() <= last).count()
                  / (double) wanted.size();
            })
        .average()
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({
    "EUCLIDEAN, 6, 10, 0.95",
    "EUCLIDEAN, 32, 10, 0.95",
    "EUCLIDEAN, 6, 1, 0.8",
    "COSINE, 8, 10, 0.5",
    "COSINE, 32, 1, 0.95",
    "COSINE, 4, 300, 0.9"
  })
  void theShareFoundKeepsThePromise(Metric metric, int spread, int k, double promise) {
    Block queries = cloud(1500, spread, 1);
    Block data = cloud(4000, spread, 2);
    TopKCollector<Integer> found =
        byClusters(queries, data, metric, k, 60, 1 - promise, ClusterSearchTest::cheapest);
    assertThat(recall(found, exactly(queries, data, metric, k), queries.size()))
        .isBetween(promise, 1 - (1 - promise) / 10);
  }

  /** In a single cluster, only the sieve's discount can lose a neighbour. */
  @Test
  void aDiscountTakesOnlyItsShareOfTheMisses() {
    double promise = 0.6;
    Block queries = cloud(800, 32, 1);
    Block data = cloud(2000, 32, 2);
    TopKCollector<Integer> found =
        byClusters(
            queries, data, Metric.EUCLIDEAN, 10, 1, 1 - promise, ClusterSearchTest::onFewAxes);
    assertThat(recall(found, exactly(queries, data, Metric.EUCLIDEAN, 10), queries.size()))
        .isStrictlyBetween(1 - (1 - promise) / 2, 1.0);
  }

  /** Each row is at the very radius, where the rounding of a coarse grid decides. */
  @ParameterizedTest
  @CsvSource({"0.002", "0.04"})
  void aRowIsFoundUnderTheDiscountThatItBears(float scale) {
    Block queries = cloud(2000, 32, 1);
    Block data = cloud(2000, 32, 2);
    BlockPair pair =
        new BlockPair(queries, data, false, Metric.EUCLIDEAN, new TopKCollector<>(2000, 1));
    ProjectionBound bound =
        onFewAxes(new DenseSpace(pair, DenseSpace.fitEmbedding(pair), pair)).bound();
    Sieve sieve = new GridSieve(bound, scale, 3000);
    Described left = new Described(queries.rows, bound, pair.collector());
    int[] all = Positions.all(2000);
    float[][] asked = left.take(all, sieve);
    float[][] rows = new Described(data.rows, bound, pair.collector()).take(all, sieve);
    int discounted = 0;
    for (int i : all) {
      double radius = pair.distance(i, i);
      double discount =
          Math.min(1, sieve.bearableDiscount(asked[i], left.norms[i], radius, rows[i]));
      discounted += discount > 0 ? 1 : 0;
      Sieve.Queries one =
          sieve.queries(new float[][] {asked[i]}, new float[] {left.norms[i]}, discount);
      one.setRadius(0, radius);
      PackedRun run = sieve.pack(new int[1], new float[][] {rows[i]});
      assertThat(one.sift(new int[1], 1, run, 0, 1, new int[sieve.width()])).isPositive();
    }
    assertThat(discounted).isGreaterThan(1000);
  }

  @Test
  void theLossesOfManyBlocksDoNotAddUp() {
    double promise = 0.8;
    Block queries = cloud(600, 32, 1);
    Block data = cloud(6000, 32, 2);
    TopKCollector<Integer> found = new TopKCollector<>(queries.size(), 1);
    for (int first = 0; first < data.size(); first += 150) {
      Block block = data.select(IntStream.range(first, first + 150).toArray());
      search(queries, block, Metric.EUCLIDEAN, 1, 1 - promise, ClusterSearchTest::onFewAxes, found);
    }
    assertThat(recall(found, exactly(queries, data, Metric.EUCLIDEAN, 1), queries.size()))
        .isGreaterThan(promise);
  }

  @Property(tries = 60, seed = "1")
  void awkwardRowsStillGetKNeighbours(@ForAll long seed) {
    Random random = new Random(seed);
    double scale = Math.pow(10, random.nextInt(-30, 30));
    List<Tensor> rows = Rows.mixed(random, 400, 1 + random.nextInt(40), 1, scale);
    Block queries = Block.of(rows.subList(0, 150));
    Block data = Block.of(rows.subList(100, 400));
    int k = 1 + random.nextInt(400);
    TopKCollector<Integer> found =
        byClusters(queries, data, Metric.EUCLIDEAN, k, 30, 0.4, ClusterSearchTest::cheapest);
    assertThat(recall(found, exactly(queries, data, Metric.EUCLIDEAN, k), queries.size()))
        .isGreaterThan(0.6);
  }

  @Property(tries = 40, seed = "2")
  void allTheClustersHoldTheExactNeighbours(@ForAll long seed, @ForAll boolean grid) {
    Random random = new Random(seed);
    double scale = Math.pow(10, random.nextInt(-30, 30));
    List<Tensor> rows = Rows.mixed(random, 500, 1 + random.nextInt(40), 1, scale);
    List<Tensor> data = rows.subList(30, 500);
    int k = 1 + random.nextInt(20);
    TopKCollector<Integer> found =
        byClusters(
            Block.of(rows.subList(0, 61)),
            Block.of(data),
            Metric.EUCLIDEAN,
            k,
            1 + random.nextInt(12),
            0,
            space -> Rows.anySieve(space, seed, grid));
    for (int i = 0; i < 61; i++) {
      Tensor query = rows.get(i);
      DoubleStream all = data.stream().mapToDouble(row -> Metric.EUCLIDEAN.distance(query, row));
      assertThat(found.take(i).stream().mapToDouble(TopKCollector.Neighbour::distance).toArray())
          .isEqualTo(all.sorted().limit(k).toArray());
    }
  }

  @Test
  void theJoinChoosesClustersWhereTheyPay() {
    Block queries = cloud(4000, 8, 3);
    Block data = cloud(20_000, 8, 4);
    TopKCollector<Integer> found = new TopKCollector<>(queries.size(), 10);
    new BlockJoin(Metric.EUCLIDEAN, 0.9).join(queries, data, found).finish(() -> {});
    found.retain(j -> j);
    assertThat(recall(found, exactly(queries, data, Metric.EUCLIDEAN, 10), queries.size()))
        .isBetween(0.9, 0.99);
  }

  @Test
  void aFewLongRowsInEachBlockAreFoundByTheirDotProducts() {
    Block queries = cloud(2000, 32, 5);
    TopKCollector<Integer> truth = new TopKCollector<>(queries.size(), 10);
    TopKCollector<Integer> found = new TopKCollector<>(queries.size(), 10);
    for (int block = 0; block < 6; block++) {
      Block data = cloud(6000, 32, 6 + block);
      new BlockJoin(new Score.NegatedDot(), 1).join(queries, data, truth).finish(() -> {});
      truth.retain(j -> j);
      new BlockJoin(new Score.NegatedDot(), 0.7).join(queries, data, found).finish(() -> {});
      found.retain(j -> j);
    }
    assertThat(recall(found, truth, queries.size())).isBetween(0.7, 0.99);
  }

  @Test
  void settingUpCanBeStopped() {
    TopKCollector<Integer> found = new TopKCollector<>(4000, 10);
    found.pollWith(
        () -> {
          throw new CancellationException();
        });
    assertThatThrownBy(
            () ->
                new BlockJoin(Metric.EUCLIDEAN, 0.9)
                    .join(cloud(4000, 8, 3), cloud(20_000, 8, 4), found))
        .isInstanceOf(CancellationException.class);
  }
}
