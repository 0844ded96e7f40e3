package io.tensorberg.bench;

import io.tensorberg.kernel.GridKernel;
import io.tensorberg.kernel.Kernels;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Nanoseconds for one pair of vectors on one core. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(KernelBenchmark.ROWS * KernelBenchmark.ROWS)
@Warmup(iterations = 2, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsPrepend = "--add-modules=jdk.incubator.vector")
public class KernelBenchmark {
  static final int ROWS = 128;

  @Param({"64", "384", "784"})
  public int dim;

  @Param({"true", "false"})
  public boolean simd;

  private Kernels kernels;
  private float[][] rows;
  private float[][] panels;
  private final float[][] products = new float[Kernels.TILE_ROWS][ROWS];

  private GridKernel grid;
  private int[][] queries;
  private short[][] gridPanels;
  private final int[] found = new int[GridKernel.MAX_QUERIES * ROWS];

  @Setup
  public void makeRows() {
    kernels = simd ? Kernels.get() : Kernels.scalar();
    if (simd && !kernels.toString().startsWith("SIMD")) {
      throw new IllegalStateException("SIMD is off");
    }
    Random random = new Random(1);
    rows = new float[ROWS][dim];
    for (float[] row : rows) {
      for (int k = 0; k < dim; k++) {
        row[k] = random.nextFloat();
      }
    }
    panels = kernels.pack(rows);
    grid = kernels.grid(new int[] {dim});
    queries = new int[GridKernel.MAX_QUERIES][];
    Arrays.setAll(
        queries,
        q -> random.ints(dim + GridKernel.QUERY_ENTRIES).map(GridKernel::doubled).toArray());
    gridPanels = new short[ROWS / grid.width()][(dim + GridKernel.ROW_ENTRIES) * grid.width()];
    for (short[] panel : gridPanels) {
      for (int at = 0; at < panel.length; at++) {
        panel[at] = (short) random.nextInt();
      }
    }
    for (int[] query : queries) {
      query[dim + 3] = GridKernel.doubled(Short.MIN_VALUE + 100);
    }
  }

  @Benchmark
  public float[][] tiled() {
    for (int first = 0; first < ROWS; first += Kernels.TILE_ROWS) {
      kernels.multiply(rows, first, panels, 0, panels.length, products);
    }
    return products;
  }

  @Benchmark
  public int onGrid() {
    int count = 0;
    for (int first = 0; first < ROWS; first += queries.length) {
      count += grid.sift(queries, queries.length, gridPanels, 0, gridPanels.length, found);
    }
    return count;
  }

  @Benchmark
  public float pairByPair() {
    float sum = 0;
    for (float[] a : rows) {
      for (float[] b : rows) {
        sum += kernels.squaredDistance(a, b);
      }
    }
    return sum;
  }
}
