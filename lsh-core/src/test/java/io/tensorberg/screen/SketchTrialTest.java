package io.tensorberg.screen;

import static org.assertj.core.api.Assertions.assertThat;

import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SketchTrialTest {
  private static final long TABLE_ROWS = 1_000_000;

  /** Rows around 40 centres. */
  private static List<Tensor> sample(int dim, double offset) {
    Random random = new Random(1);
    return Stream.generate(
            () -> {
              Random centre = new Random(7919L * random.nextInt(40));
              float[] values = new float[dim];
              for (int i = 0; i < dim; i++) {
                values[i] =
                    (float)
                        (offset + centre.nextGaussian() + (i < 4 ? 4 * random.nextGaussian() : 0));
              }
              return Tensor.dense(values);
            })
        .limit(2000)
        .toList();
  }

  private static SketchTrial.Outcome run(int dim, double offset, int bits, OptionalDouble radius) {
    return new SketchTrial(sample(dim, offset), TABLE_ROWS, Metric.EUCLIDEAN, radius)
        .run(TensorType.parse("tensor(dim=%s, sketch_bits=%s)".formatted(dim, bits)));
  }

  @Test
  void moreBitsLeaveFewerCandidates() {
    double one = run(128, 0, 1, OptionalDouble.empty()).candidates();
    double four = run(128, 0, 4, OptionalDouble.empty()).candidates();
    assertThat(four).isGreaterThan(9).isLessThan(one);
  }

  @Test
  void aSearchThatFindsNothingCostsJustTheSketches() {
    SketchTrial.Outcome outcome = run(128, 0, 2, OptionalDouble.of(0.01));
    assertThat(outcome.bytes()).isEqualTo(48);
    assertThat(outcome.relativeCost()).isEqualTo(48 / 512.0);
  }

  @Test
  void narrowRowsAndRowsFarFromTheOriginGainNothing() {
    assertThat(run(4, 0, 1, OptionalDouble.empty()).relativeCost()).isGreaterThan(1);
    assertThat(run(128, 1000, 1, OptionalDouble.empty()).relativeCost()).isGreaterThan(1);
  }
}
