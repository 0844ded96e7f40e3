package io.tensorberg.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.sun.management.HotSpotDiagnosticMXBean;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiPredicate;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KernelsTest {
  private static final List<Kernels> BOTH = List.of(Kernels.get(), Kernels.scalar());

  private static float[][] rows(Random random, int count, int dim) {
    float[][] rows = new float[count][dim];
    for (float[] row : rows) {
      for (int k = 0; k < dim; k++) {
        row[k] = (float) random.nextGaussian();
      }
    }
    return rows;
  }

  @Test
  void simdIsOnAtTheWidthThatTheJvmAllows() {
    String bytes =
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .getVMOption("MaxVectorSize")
            .getValue();
    assertThat(Kernels.get().toString()).startsWith(bytes.equals("16") ? "SIMD, 128 bits" : "SIMD");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 7, 8, 15, 16, 17, 31, 32, 33, 65, 784})
  void sumsAreWithinTheirStatedError(int dim) {
    Random random = new Random(dim);
    float[][] left = rows(random, 1 + dim % 7, dim);
    float[][] right = rows(random, 30 + dim % 41, dim);
    for (Kernels kernels : BOTH) {
      float[][] products = kernels.products(left, right);
      for (int i = 0; i < left.length; i++) {
        for (int j = 0; j < right.length; j++) {
          Tensor a = Tensor.dense(left[i]);
          Tensor b = Tensor.dense(right[j]);
          float[] x = left[i];
          float[] y = right[j];
          double error =
              bound(dim)
                  * IntStream.range(0, dim).mapToDouble(k -> Math.abs((double) x[k] * y[k])).sum();
          double squared = Math.pow(Metric.EUCLIDEAN.distance(a, b), 2);
          assertThat((double) products[i][j]).isCloseTo(a.dot(b), within(error));
          assertThat((double) kernels.dot(left[i], right[j])).isCloseTo(a.dot(b), within(error));
          assertThat((double) kernels.squaredDistance(left[i], right[j]))
              .isCloseTo(squared, within(bound(dim + 3) * squared));
        }
      }
    }
  }

  private static double bound(int operations) {
    return operations * 0x1p-24 / (1 - operations * 0x1p-24);
  }

  @Test
  void aLaterRunOfPanelsIsWrittenFromTheStart() {
    float[][] rows = rows(new Random(2), 100, 9);
    for (Kernels kernels : BOTH) {
      float[][] panels = kernels.pack(rows);
      float[][] out = new float[Kernels.TILE_ROWS][2 * kernels.panelWidth()];
      kernels.multiply(rows, 4, panels, 1, 3, out);
      assertThat(out[1])
          .containsExactly(
              Arrays.copyOfRange(
                  kernels.products(rows, rows)[5], kernels.panelWidth(), 3 * kernels.panelWidth()));
    }
  }

  @Test
  void selectFindsExactlyTheValuesAtTheCutOrAbove() {
    float[] values = rows(new Random(1), 1, 256)[0];
    for (Kernels kernels : BOTH) {
      for (float cut : new float[] {-9, 0, values[255], 2, 9}) {
        int[] found = new int[256];
        assertThat(Arrays.copyOf(found, kernels.select(values, 256, cut, found)))
            .containsExactly(IntStream.range(0, 256).filter(i -> values[i] >= cut).toArray());
      }
    }
  }

  /** The left-hand side of a stage's test. */
  private static short gridSum(
      int[] query, short[] panel, int slot, int width, int[] ends, int stage) {
    int own = ends[ends.length - 1] + GridKernel.QUERY_ENTRIES * stage;
    int other = (ends[ends.length - 1] + GridKernel.ROW_ENTRIES * stage) * width + slot;
    int dot = IntStream.range(0, ends[stage]).map(k -> query[k] * panel[k * width + slot]).sum();
    return (short)
        (dot + query[own] * panel[other] + query[own + 1] * panel[other + width] + query[own + 2]);
  }

  @ParameterizedTest
  @CsvSource({"1, 4", "2, 1", "6, 7", "9, 13", "9, 32", "6, 64"})
  void theGridFindsThePairsThatPassEveryStage(int stages, int count) {
    Random random = new Random(stages);
    int[] ends = IntStream.rangeClosed(1, stages).map(stage -> stage * stage).toArray();
    int length = ends[stages - 1];
    for (Kernels kernels : BOTH) {
      GridKernel grid = kernels.grid(ends);
      int width = grid.width();
      short[][] panels = new short[9][(length + GridKernel.ROW_ENTRIES * stages) * width];
      for (short[] panel : panels) {
        for (int at = 0; at < panel.length; at++) {
          panel[at] = (short) random.nextInt();
        }
      }
      int[][] queries = new int[GridKernel.MAX_QUERIES][];
      IntBinaryOperator sum =
          (pair, stage) -> {
            int row = pair / queries.length;
            return gridSum(
                queries[pair % queries.length],
                panels[row / width],
                row % width,
                width,
                ends,
                stage);
          };
      IntUnaryOperator limitAt = stage -> length + GridKernel.QUERY_ENTRIES * stage + 3;
      BiPredicate<Integer, Integer> passes =
          (pair, stage) ->
              sum.applyAsInt(pair, stage)
                  <= (short) queries[pair % queries.length][limitAt.applyAsInt(stage)];
      int first = queries.length * width;
      int[] found = new int[7 * first];
      for (int round = 0; round < 40; round++) {
        int entries = length + GridKernel.QUERY_ENTRIES * stages;
        Arrays.setAll(queries, q -> random.ints(entries).map(GridKernel::doubled).toArray());
        // One pair is exactly at its limits. In every other round, little else passes.
        int chosen = first + random.nextInt(7 * width) * queries.length + random.nextInt(count);
        for (int stage = 0; stage < stages; stage++) {
          for (int q = 0; q < queries.length && round % 2 == 0; q++) {
            queries[q][limitAt.applyAsInt(stage)] = GridKernel.doubled(Short.MIN_VALUE + 300);
          }
          queries[chosen % queries.length][limitAt.applyAsInt(stage)] =
              GridKernel.doubled(sum.applyAsInt(chosen, stage));
        }
        int[] pairs = Arrays.copyOf(found, grid.sift(queries, count, panels, 1, 8, found));
        assertThat(Arrays.stream(pairs))
            .doesNotHaveDuplicates()
            .allMatch(pair -> pair >= first && pair < 8 * first)
            .allMatch(pair -> pair % queries.length < count && passes.test(pair, stages - 1))
            .containsAll(
                IntStream.range(first, 8 * first)
                    .filter(pair -> pair % queries.length < count)
                    .filter(
                        pair ->
                            IntStream.range(0, stages).allMatch(stage -> passes.test(pair, stage)))
                    .boxed()
                    .toList());
      }
    }
  }

  @Test
  void maxAbsSeesEveryPlace() {
    for (Kernels kernels : BOTH) {
      for (int at = 0; at < 37; at++) {
        float[] values = new float[37];
        values[at] = -2;
        assertThat(kernels.maxAbs(values)).isEqualTo(2);
        values[at] = Float.NaN;
        assertThat(kernels.maxAbs(values)).isNaN();
      }
    }
  }
}
