package io.tensorberg.kernel;

/** The plain loop, in which each pair stops at the first stage that it fails. */
final class ScalarGridKernel extends GridKernel {
  private static final int WIDTH = 4;

  ScalarGridKernel(int[] ends) {
    super(ends);
  }

  @Override
  public int width() {
    return WIDTH;
  }

  @Override
  public int sift(
      int[][] queries, int count, short[][] panels, int firstPanel, int endPanel, int[] found) {
    int hits = 0;
    for (int row = firstPanel * WIDTH; row < endPanel * WIDTH; row++) {
      for (int q = 0; q < count; q++) {
        if (passes(queries[q], panels[row / WIDTH], row % WIDTH)) {
          found[hits++] = row * MAX_QUERIES + q;
        }
      }
    }
    return hits;
  }

  private boolean passes(int[] query, short[] panel, int slot) {
    int length = ends[ends.length - 1];
    int dot = 0;
    for (int stage = 0, k = 0; stage < ends.length; stage++) {
      work += ends[stage] - k + TEST_VALUES;
      for (; k < ends[stage]; k++) {
        dot += query[k] * panel[k * WIDTH + slot];
      }
      int own = length + QUERY_ENTRIES * stage;
      int other = (length + ROW_ENTRIES * stage) * WIDTH + slot;
      int sum =
          dot + query[own] * panel[other] + query[own + 1] * panel[other + WIDTH] + query[own + 2];
      if ((short) sum > (short) query[own + 3]) {
        return false;
      }
    }
    return true;
  }
}
