package io.tensorberg.kernel;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Gets the SIMD kernels compiled before a join needs them. Until C2 has compiled a kernel, the
 * vector API is emulated at a hundredth of its speed, and tasks that run it take the cores that the
 * compiler needs.
 */
public final class KernelWarmUp {
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  /** Enough to pass HotSpot's thresholds, and about 10 ms once the kernels are compiled. */
  private static final int ROUNDS = 8000;

  /** With and without a tail after the last whole vector, so that no branch is left out. */
  private static final int[] LENGTHS = {16, 37, 64};

  private KernelWarmUp() {}

  /** Starts a thread that exercises the kernels, the first time that it is called in a JVM. */
  public static void start() {
    if (!STARTED.getAndSet(true)) {
      Thread thread = new Thread(KernelWarmUp::run, "tensorberg-warm-up");
      thread.setDaemon(true);
      thread.start();
    }
  }

  private static void run() {
    Kernels kernels = Kernels.get();
    if (kernels instanceof ScalarKernels) {
      return;
    }
    Exercise[] exercises =
        Arrays.stream(LENGTHS).mapToObj(n -> new Exercise(kernels, n)).toArray(Exercise[]::new);
    for (int round = 0; round < ROUNDS; round++) {
      exercises[round % exercises.length].onRows();
    }
    for (int round = 0; round < ROUNDS; round++) {
      exercises[round % exercises.length].onPanels();
    }
    for (int round = 0; round < ROUNDS; round++) {
      exercises[round % exercises.length].onGrid(round);
    }
  }

  private static final class Exercise {
    private final Kernels kernels;
    private final GridKernel grid;
    private final float[][] rows;
    private final float[][] panels;
    private final float[][] products;
    private final int[][] queries = new int[Kernels.TILE_ROWS + 1][];
    private final short[][] gridPanels;
    private final int[] found;

    Exercise(Kernels kernels, int length) {
      this.kernels = kernels;
      grid = kernels.grid(new int[] {length / 4, length / 2, length});
      SplittableRandom random = new SplittableRandom(length);
      rows = new float[Kernels.TILE_ROWS][length];
      for (float[] row : rows) {
        for (int k = 0; k < length; k++) {
          row[k] = random.nextFloat();
        }
      }
      panels = kernels.pack(rows);
      products = new float[Kernels.TILE_ROWS][kernels.panelWidth()];
      int entries = length + 3 * GridKernel.QUERY_ENTRIES;
      Arrays.setAll(queries, q -> random.ints(entries).map(GridKernel::doubled).toArray());
      gridPanels = new short[1][entries * grid.width()];
      for (int at = 0; at < gridPanels[0].length; at++) {
        gridPanels[0][at] = (short) random.nextInt();
      }
      found = new int[queries.length * grid.width()];
    }

    void onRows() {
      products[0][0] =
          kernels.maxAbs(rows[0])
              + kernels.dot(rows[0], rows[1])
              + kernels.squaredDistance(rows[0], rows[1]);
    }

    void onPanels() {
      kernels.multiply(rows, 0, panels, 0, 1, products);
      kernels.select(products[0], products[0].length, products[0][0], found);
    }

    /** The queries stop at each stage in turn, and then pass them all. */
    void onGrid(int round) {
      for (int[] query : queries) {
        for (int stage = 0; stage < 3; stage++) {
          int limit = stage < round % 4 ? Short.MAX_VALUE / 2 : Short.MIN_VALUE;
          query[rows[0].length + GridKernel.QUERY_ENTRIES * stage + 3] = GridKernel.doubled(limit);
        }
      }
      grid.sift(queries, queries.length, gridPanels, 0, 1, found);
    }
  }
}
