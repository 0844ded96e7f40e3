package io.tensorberg.prune;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.tensor.HashFamily;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Storage;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PruningTest {
  private static Tensor around(Random random, float[] centre, double spread) {
    float[] values = new float[centre.length];
    for (int k = 0; k < values.length; k++) {
      values[k] = (float) (centre[k] + spread * random.nextGaussian());
    }
    return Tensor.dense(values);
  }

  @Property(tries = 5000, seed = "1")
  void exactBoundsNeverLoseAPair(@ForAll long seed) {
    Random random = new Random(seed);
    int dim = 1 + random.nextInt(3);
    double scale = Math.pow(10, random.nextInt(14) - 2);
    TensorType type =
        new TensorType(dim, HashFamily.BRP, 1 + random.nextInt(16), 1, seed, Storage.AUTO, 0);
    int buckets = 1 + random.nextInt(random.nextBoolean() ? 40 : 3000);
    Tensor a = around(random, new float[dim], scale);
    Tensor b = around(random, a.values(), Math.pow(10, random.nextInt(3) - 1));
    Extent left = Extent.of(a, type, buckets);
    Extent right = Extent.of(b, type, buckets);
    if (random.nextBoolean()) {
      left = Extent.union(left, Extent.of(around(random, a.values(), 2), type, buckets));
    }
    double radius = Metric.EUCLIDEAN.distance(a, b);
    assertThat(Pruning.of(Metric.EUCLIDEAN, radius, Recall.EXACT, type).mayMatch(left, right))
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource({"brp, euclidean", "simhash, cosine"})
  void belowRecallOneTheyRiskWhatTheySay(String family, String name) {
    Metric metric = Metric.parse(name);
    Random random = new Random(2);
    int lost = 0;
    int pruned = 0;
    for (int seed = 0; seed < 2000; seed++) {
      TensorType type =
          TensorType.parse("tensor(dim=200, hash_func=" + family + ", seed=" + seed + ")");
      Tensor a = around(random, new float[200], 1);
      Tensor b = around(random, a.values(), 0.1);
      Pruning pruning = Pruning.of(metric, metric.distance(a, b), new Recall(0.8, false), type);
      assertThat(pruning.risk()).isLessThanOrEqualTo(0.1);
      Extent extent = Extent.of(a, type, 256);
      lost += pruning.mayMatch(extent, Extent.of(b, type, 256)) ? 0 : 1;
      Tensor far = around(random, new float[200], 1);
      pruned += pruning.mayMatch(extent, Extent.of(far, type, 256)) ? 0 : 1;
    }
    assertThat(lost).isLessThan(200);
    assertThat(pruned).isGreaterThan(1200);
  }

  @Test
  void keysOfAnotherFunctionPruneNothing() {
    TensorType type = TensorType.parse("tensor(dim=2)");
    TensorType other = TensorType.parse("tensor(dim=2, seed=1)");
    Tensor row = Tensor.dense(50, 70);
    Pruning pruning = Pruning.of(Metric.EUCLIDEAN, 0, Recall.EXACT, type);
    assertThat(pruning.mayMatch(Extent.of(row, type, 9), Extent.of(row, other, 9))).isTrue();
  }
}
