package io.tensorberg.screen;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.stored.Sketcher;
import io.tensorberg.tensor.HashFamily;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The promise of the screens, for pairs that lie exactly at the radius. */
class ScreensTest {
  private static final int PAIRS = 1500;
  private static final double MISS = 0.05;

  /** The losses that a true share of {@link #MISS} exceeds about once in a thousand runs. */
  private static final int MOST_LOST = (int) (PAIRS * MISS + 3.1 * Math.sqrt(PAIRS * MISS));

  /**
   * A row and its partner. They differ in a few values or in all, and may lie far from the origin.
   */
  private static Tensor[] pair(Random random, TensorType type, int values, double offset) {
    int[] positions = random.ints(0, type.dim()).distinct().limit(values).toArray();
    float[] a = new float[values];
    float[] b = new float[values];
    boolean sets = type.family() == HashFamily.MINHASH;
    for (int i = 0; i < values; i++) {
      a[i] = sets ? (i % 10 == 0 ? 0 : 1) : (float) (offset + random.nextGaussian());
      b[i] = sets ? (i % 10 == 1 ? 0 : 1) : a[i] + (float) (0.3 * random.nextGaussian());
    }
    return new Tensor[] {
      Tensor.sparse(type.dim(), positions, a), Tensor.sparse(type.dim(), positions, b)
    };
  }

  private static SketchRow sketch(Sketcher sketcher, Tensor tensor) {
    SketchRow row = new SketchRow(sketcher.layout());
    byte[] bytes = sketcher.sketch(tensor);
    assertThat(row.pointTo(bytes, 0, bytes.length)).isTrue();
    return row;
  }

  private static Probes probes(TensorType type, List<Tensor> tensors, boolean stored) {
    if (!stored) {
      return Probes.of(type, tensors);
    }
    Probes probes = new Probes(type);
    Sketcher sketcher = Sketcher.of(type);
    tensors.forEach(tensor -> probes.add(sketch(sketcher, tensor), probes.size()));
    return probes;
  }

  @ParameterizedTest
  @CsvSource({
    "brp, 2, 2, 2, euclidean, 0",
    "brp, 64, 64, 1, euclidean, 0",
    "brp, 100, 100, 2, euclidean, 30",
    "brp, 256, 256, 4, cosine, 0",
    "simhash, 200, 200, 2, cosine, 3",
    "simhash, 1000, 3, 1, cosine, 0",
    "simhash, 1048576, 40, 2, cosine, 0",
    "brp, 1048576, 5, 4, euclidean, 1",
    "minhash, 1048576, 100, 1, jaccard, 0",
    "minhash, 100, 10, 2, jaccard, 0",
    "minhash, 1048576, 500, 4, jaccard, 0"
  })
  void boundsSeldomExceedTheDistance(
      String family, int dim, int values, int bits, String name, double offset) {
    TensorType type =
        TensorType.parse(
            "tensor(dim=%d, hash_func=%s, sketch_bits=%d)".formatted(dim, family, bits));
    Metric metric = Metric.parse(name);
    Random random = new Random(dim);
    List<Tensor[]> pairs =
        Stream.generate(() -> pair(random, type, values, offset)).limit(PAIRS).toList();
    Sketcher sketcher = Sketcher.of(type);
    for (boolean stored : List.of(false, true)) {
      Probes probes = probes(type, pairs.stream().map(pair -> pair[0]).toList(), stored);
      SketchBound bound = SketchBound.of(probes, metric, MISS);
      int lost = 0;
      for (int p = 0; p < PAIRS; p++) {
        SketchRow row = sketch(sketcher, pairs.get(p)[1]);
        double distance = metric.distance(pairs.get(p)[0], pairs.get(p)[1]);
        int differing = probes.differing(p, row.signs);
        boolean holds = bound.atLeast(p, row, differing, distance) <= distance;
        assertThat(!holds || differing <= bound.mostDiffering(p, distance))
            .as("the cut follows from the bound")
            .isTrue();
        lost += holds ? 0 : 1;
      }
      assertThat(lost).as("stored: %s", stored).isLessThanOrEqualTo(MOST_LOST);
    }
  }

  @ParameterizedTest
  @CsvSource({"simhash, 256, 256, false", "simhash, 256, 256, true", "minhash, 1048576, 100, true"})
  void bandsKeepPairsAtTheRadiusAndDropStrangers(
      String family, int dim, int values, boolean stored) {
    TensorType type =
        TensorType.parse("tensor(dim=%d, hash_func=%s, sketch_bits=2)".formatted(dim, family));
    Random random = new Random(1);
    List<Tensor[]> pairs =
        Stream.generate(() -> pair(random, type, values, 0)).limit(PAIRS).toList();
    double radius =
        pairs.stream()
            .mapToDouble(pair -> type.metric().distance(pair[0], pair[1]))
            .sorted()
            .toArray()[PAIRS / 2];
    Probes probes = probes(type, pairs.stream().map(pair -> pair[0]).toList(), stored);
    RadiusScreen screen = RadiusScreen.of(probes, type.metric(), radius, MISS);
    assertThat(screen.nanosPerRow()).isLessThan(BandIndex.none(probes).nanos() / 2);

    Sketcher sketcher = Sketcher.of(type);
    RadiusScreen.Pass pass = screen.start(RadiusScreen.Partners.MARKED, Double.POSITIVE_INFINITY);
    int[] near =
        IntStream.range(0, PAIRS)
            .filter(p -> type.metric().distance(pairs.get(p)[0], pairs.get(p)[1]) <= radius)
            .toArray();
    long lost =
        Arrays.stream(near)
            .filter(
                p -> !pass.mayMatch(sketch(sketcher, pairs.get(p)[1]), -1) || !pass.marked().get(p))
            .count();
    assertThat((double) lost / near.length).isLessThanOrEqualTo((double) MOST_LOST / PAIRS);
    assertThat(
            IntStream.range(0, 200)
                .filter(p -> pass.mayMatch(sketch(sketcher, pair(random, type, values, 0)[0]), -1)))
        .isEmpty();
  }

  @Test
  void aPassThatSpendsItsBudgetKeepsEveryRow() {
    TensorType type = TensorType.parse("tensor(dim=64, sketch_bits=1)");
    Random random = new Random(2);
    Probes probes = Probes.of(type, List.of(pair(random, type, 64, 0)));
    RadiusScreen.Pass pass =
        RadiusScreen.of(probes, Metric.EUCLIDEAN, 0.1, MISS)
            .start(RadiusScreen.Partners.FIRST, 1e-9);
    SketchRow stranger = sketch(Sketcher.of(type), pair(random, type, 64, 0)[0]);
    assertThat(pass.mayMatch(stranger, 0)).isFalse();
    assertThat(pass.mayMatch(stranger, 0)).isTrue();
  }

  @Test
  void extremeRowsAreNeverRuledOutOfTheirOwnDistance() {
    TensorType type = TensorType.parse("tensor(dim=3, sketch_bits=2)");
    List<Tensor> rows =
        List.of(
            Tensor.dense(0, 0, 0),
            Tensor.dense(Float.MIN_VALUE, Float.MIN_VALUE, 0),
            Tensor.dense(3e38f, -3e38f, 3e38f),
            Tensor.dense(1, 1e-30f, 0),
            Tensor.dense(-1, 0, 0));
    for (Tensor a : rows) {
      for (Tensor b : rows) {
        for (Metric metric : List.of(Metric.EUCLIDEAN, Metric.COSINE)) {
          double distance = metric.distance(a, b);
          RadiusScreen screen =
              RadiusScreen.of(
                  Probes.of(type, List.of(a)), metric, Double.isNaN(distance) ? 2 : distance, 1e-6);
          assertThat(
                  screen
                      .start(RadiusScreen.Partners.FIRST, 1e9)
                      .mayMatch(sketch(Sketcher.of(type), b), 0))
              .as("%s of %s and %s", metric, a, b)
              .isEqualTo(!Double.isNaN(distance));
        }
      }
    }
  }

  @Test
  void shortlistsOfTwoPassesHoldEveryRowBelowTheirLimit() {
    TensorType type = TensorType.parse("tensor(dim=64, sketch_bits=2)");
    Random random = new Random(3);
    Sketcher sketcher = Sketcher.of(type);
    List<SketchRow> rows =
        Stream.generate(() -> sketch(sketcher, pair(random, type, 64, 0)[0])).limit(2000).toList();
    Probes probe = Probes.of(type, List.of(pair(random, type, 64, 0)[0]));
    List<NearestScreen> passes =
        Stream.generate(() -> new NearestScreen(probe, Metric.COSINE, MISS, 20)).limit(2).toList();
    for (int row = 0; row < rows.size(); row++) {
      passes.get(row % 2).add(rows.get(row), row);
    }
    Candidates found = passes.get(0).candidates()[0];
    found.addAll(passes.get(1).candidates()[0]);

    SketchBound bound = SketchBound.of(probe, Metric.COSINE, MISS);
    List<Double> bounds =
        rows.stream().map(row -> bound.atLeast(0, row, probe.differing(0, row.signs), 2)).toList();
    List<Long> ranked =
        LongStream.range(0, rows.size())
            .boxed()
            .sorted(Comparator.comparing(row -> bounds.get(row.intValue())))
            .toList();
    assertThat(found.best(100).boxed()).containsExactlyElementsOf(ranked.subList(0, 20));
    assertThat(found.limit()).isEqualTo(bounds.get(ranked.get(20).intValue()));
  }
}
