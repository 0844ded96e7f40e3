package io.tensorberg.kernel;

/** Plain loops, with enough independent sums in the tile to keep a scalar unit busy. */
final class ScalarKernels implements Kernels {
  private static final int WIDTH = 4;

  @Override
  public GridKernel grid(int[] ends) {
    return new ScalarGridKernel(ends);
  }

  @Override
  public int panelWidth() {
    return WIDTH;
  }

  @Override
  public void multiply(
      float[][] rows, int firstRow, float[][] panels, int firstPanel, int endPanel, float[][] out) {
    for (int r = 0; r < TILE_ROWS; r++) {
      float[] row = rows[Math.min(firstRow + r, rows.length - 1)];
      for (int p = firstPanel; p < endPanel; p++) {
        float[] panel = panels[p];
        float sum0 = 0;
        float sum1 = 0;
        float sum2 = 0;
        float sum3 = 0;
        for (int k = 0; k < row.length; k++) {
          sum0 += row[k] * panel[k * WIDTH];
          sum1 += row[k] * panel[k * WIDTH + 1];
          sum2 += row[k] * panel[k * WIDTH + 2];
          sum3 += row[k] * panel[k * WIDTH + 3];
        }
        int at = (p - firstPanel) * WIDTH;
        out[r][at] = sum0;
        out[r][at + 1] = sum1;
        out[r][at + 2] = sum2;
        out[r][at + 3] = sum3;
      }
    }
  }

  @Override
  public int select(float[] values, int length, float cut, int[] found) {
    int count = 0;
    for (int i = 0; i < length; i++) {
      if (values[i] >= cut) {
        found[count++] = i;
      }
    }
    return count;
  }

  @Override
  public float dot(float[] a, float[] b) {
    float sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }

  @Override
  public float squaredDistance(float[] a, float[] b) {
    float sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
  }

  @Override
  public float maxAbs(float[] values) {
    float max = 0;
    for (float value : values) {
      max = Math.max(max, Math.abs(value));
    }
    return max;
  }

  @Override
  public String toString() {
    return "scalar";
  }
}
