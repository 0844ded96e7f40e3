package io.tensorberg.kernel;

import java.util.Arrays;
import java.util.function.ObjIntConsumer;

/**
 * The float32 inner loops, in SIMD where the JVM and CPU allow.
 *
 * <p>Sums run in no fixed order, so results differ between machines in their last bits. A sum of n
 * products is within {@code n * 2^-24 / (1 - n * 2^-24)} of the true one, relative to the sum of
 * their magnitudes. Callers use them as filters with that margin, and never to decide a match.
 */
public interface Kernels {
  /** The rows that {@link #multiply} takes at a time. */
  int TILE_ROWS = 4;

  /** The kernels for this JVM, chosen once. {@code -Dtensorberg.simd=false} forces scalar ones. */
  static Kernels get() {
    return KernelChoice.CHOSEN;
  }

  static Kernels scalar() {
    return new ScalarKernels();
  }

  /** A 16-bit kernel whose stages end after some numbers of values, in ascending order. */
  GridKernel grid(int[] ends);

  /** The rows in one panel. A panel is dimension-major: row r's value k is at k * width + r. */
  int panelWidth();

  /**
   * Takes the dot product of {@link #TILE_ROWS} rows with every row of some panels.
   *
   * @param rows the rows, from {@code firstRow}. The last one stands in for any past the end
   * @param out one array for each of the rows, filled from 0 in the order of the panels' rows
   */
  void multiply(
      float[][] rows, int firstRow, float[][] panels, int firstPanel, int endPanel, float[][] out);

  /**
   * Finds the values that are at least {@code cut}.
   *
   * @param length how many values to look at, a multiple of the panel width
   * @param found receives their positions, and is at least {@code length} long
   * @return how many there are
   */
  int select(float[] values, int length, float cut, int[] found);

  float dot(float[] a, float[] b);

  float squaredDistance(float[] a, float[] b);

  /** The largest magnitude, which is finite only if all the values are. */
  float maxAbs(float[] values);

  /** Lays rows of one length out as panels. The last panel is padded with zeros. */
  default float[][] pack(float[][] rows) {
    int width = panelWidth();
    float[][] panels = new float[(rows.length + width - 1) / width][];
    for (int r = 0; r < rows.length; r++) {
      float[] row = rows[r];
      if (r % width == 0) {
        panels[r / width] = new float[row.length * width];
      }
      float[] panel = panels[r / width];
      for (int k = 0, at = r % width; k < row.length; k++, at += width) {
        panel[at] = row[k];
      }
    }
    return panels;
  }

  /** Every dot product of {@code rows} with {@code others}: one array for each of the rows. */
  default float[][] products(float[][] rows, float[][] others) {
    float[][] products = new float[rows.length][];
    forEachProduct(rows, others, (row, r) -> products[r] = Arrays.copyOf(row, others.length));
    return products;
  }

  /** The same for one row after another, in an array that may be longer and is reused. */
  default void forEachProduct(float[][] rows, float[][] others, ObjIntConsumer<float[]> visitor) {
    float[][] panels = pack(others);
    float[][] tile = new float[TILE_ROWS][panels.length * panelWidth()];
    for (int r = 0; r < rows.length; r++) {
      if (r % TILE_ROWS == 0) {
        multiply(rows, r, panels, 0, panels.length, tile);
      }
      visitor.accept(tile[r % TILE_ROWS], r);
    }
  }
}
