package io.tensorberg.join.dense;

import io.tensorberg.kernel.Kernels;
import io.tensorberg.sketch.ProjectionBound;

/** The bound as it stands, in float32. It suits rows and radii of any mix of magnitudes. */
public record FloatSieve(ProjectionBound bound) implements Sieve {
  private static final Kernels KERNELS = Kernels.get();

  @Override
  public int width() {
    return KERNELS.panelWidth();
  }

  @Override
  public int rowBytes() {
    return Float.BYTES * bound.length();
  }

  @Override
  public float[] encode(float[] vector) {
    return vector;
  }

  @Override
  public PackedRun pack(int[] rows, float[][] vectors) {
    return new Run(rows, vectors);
  }

  @Override
  public Queries queries(float[][] vectors, float[] norms, double discount) {
    return new Cuts(bound, vectors);
  }

  /** This sieve takes no discount. */
  @Override
  public double bearableDiscount(float[] query, float norm, double radius, float[] row) {
    return Double.POSITIVE_INFINITY;
  }

  private static final class Run extends PackedRun {
    final float[][] panels;

    Run(int[] rows, float[][] vectors) {
      super(rows);
      panels = KERNELS.pack(vectors);
    }

    @Override
    public float[] vector(int slot) {
      int width = KERNELS.panelWidth();
      float[] panel = panels[slot / width];
      float[] vector = new float[panel.length / width];
      for (int k = 0, at = slot % width; k < vector.length; k++, at += width) {
        vector[k] = panel[at];
      }
      return vector;
    }
  }

  private static final class Cuts implements Queries {
    private final ProjectionBound bound;
    private final float[][] vectors;
    private final float[] halves;
    private final float[] cuts;
    private final float[][] tileVectors = new float[Kernels.TILE_ROWS][];
    private final float[][] products = new float[Kernels.TILE_ROWS][PackedRun.MAX_ROWS];
    private final int[] selected = new int[PackedRun.MAX_ROWS];

    Cuts(ProjectionBound bound, float[][] vectors) {
      this.bound = bound;
      this.vectors = vectors;
      halves = new float[vectors.length];
      cuts = new float[vectors.length];
      for (int q = 0; q < vectors.length; q++) {
        halves[q] = bound.toQuery(vectors[q]);
      }
    }

    @Override
    public void setRadius(int q, double radius) {
      cuts[q] = bound.cut(halves[q], radius);
    }

    @Override
    public int sift(
        int[] group, int count, PackedRun run, int firstPanel, int endPanel, int[] found) {
      int width = KERNELS.panelWidth();
      int hits = 0;
      for (int place = 0; place < count; place++) {
        int r = place % tileVectors.length;
        if (r == 0) {
          for (int t = 0; t < tileVectors.length; t++) {
            tileVectors[t] = vectors[group[Math.min(place + t, count - 1)]];
          }
          KERNELS.multiply(tileVectors, 0, ((Run) run).panels, firstPanel, endPanel, products);
        }
        int length = (endPanel - firstPanel) * width;
        int passing = KERNELS.select(products[r], length, cuts[group[place]], selected);
        for (int at = 0; at < passing; at++) {
          found[hits++] = (firstPanel * width + selected[at]) * GROUP + place;
        }
      }
      return hits;
    }
  }
}
