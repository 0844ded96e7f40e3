package io.tensorberg.sketch;

import io.tensorberg.kernel.Kernels;
import io.tensorberg.tensor.Tensor;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;

/**
 * Shortens points so that one dot product bounds their distance from below.
 *
 * <p>A point's vector is its first k projections z, the length p of what they leave out, and one
 * more slot. Since a.b is at most z(a).z(b) + p(a) p(b), points within r of each other have
 *
 * <pre>z(a).z(b) + p(a) p(b) - |b|^2 / 2  >=  |a|^2 / 2 - r^2 / 2</pre>
 *
 * <p>The last slot holds -|b|^2 / 2, and 1 in a query, which makes the left-hand side one dot
 * product. Squared lengths are shrunk by a margin that covers every rounding error.
 */
public final class ProjectionBound implements Describer<ProjectionBound.Description> {
  private static final long serialVersionUID = 1;

  /**
   * What the bound keeps of a row.
   *
   * @param key by which rows can be sorted: the projection on the first axis, or else the norm
   * @param norm at least the length of the row's point
   */
  @SuppressWarnings("ArrayRecordComponent")
  public record Description(float[] vector, float key, float norm) {}

  private final EuclideanEmbedding embedding;
  private final float[][] directions;
  private final int k;
  private final boolean keyedByNorm;
  private final double keyError;
  private final double residualError;
  private final double margin;

  /**
   * The bound on the first k axes. If k is the dimension it keeps whole points, and needs one axis.
   */
  public static ProjectionBound on(EuclideanEmbedding embedding, PrincipalAxes axes, int k) {
    return new ProjectionBound(embedding, axes, k, false);
  }

  /** The same with norms as keys, which spread further where no axis stands out. */
  public static ProjectionBound keyedByNorm(
      EuclideanEmbedding embedding, PrincipalAxes axes, int k) {
    return new ProjectionBound(embedding, axes, k, true);
  }

  private ProjectionBound(
      EuclideanEmbedding embedding, PrincipalAxes axes, int k, boolean keyedByNorm) {
    this.embedding = embedding;
    this.k = k;
    this.keyedByNorm = keyedByNorm;
    boolean whole = k == embedding.dim();
    directions = Arrays.copyOf(axes.vectors(), !whole ? k : keyedByNorm ? 0 : 1);
    double error = whole ? 0 : axes.error(k);
    double lengthError = 1.1 * (embedding.dim() + k + 8) * Rounding.UNIT;
    residualError = 3 * error + lengthError;
    margin = 3 * error + 5 * lengthError;
    keyError = keyedByNorm ? residualError : axes.error(1);
  }

  /** The dimension of the rows. */
  public int dim() {
    return embedding.dim();
  }

  /** The number of values in a description's vector. */
  public int length() {
    return k + 2;
  }

  @Override
  public void describeAll(Tensor[] rows, ObjIntConsumer<Description> out) {
    embedding.project(
        rows, directions, (i, point, projections) -> out.accept(describe(point, projections), i));
  }

  /** Describes a point whose projections on the axes are already known. */
  public Description describe(float[] point, float[] projections) {
    boolean whole = k == point.length;
    float[] vector = new float[k + 2];
    System.arraycopy(whole ? point : projections, 0, vector, 0, k);
    double squared = Kernels.get().dot(point, point);
    double atLeast = squared * (1 + residualError);
    if (!whole) {
      vector[k] = rootAbove(atLeast - Kernels.get().dot(vector, vector));
    }
    vector[k + 1] = (float) (-squared * (1 - margin) / 2);
    float norm = rootAbove(atLeast);
    return new Description(vector, keyedByNorm ? norm : projections[0], norm);
  }

  private static float rootAbove(double squared) {
    return Math.nextUp((float) Math.sqrt(Math.max(0, squared) + Rounding.TINY));
  }

  /** Turns a vector into a query in place, and returns the half squared length for {@link #cut}. */
  public float toQuery(float[] vector) {
    float half = -vector[k + 1];
    vector[k + 1] = 1;
    return half;
  }

  /** The least product that a query can have with the vector of a row within {@code radius}. */
  public float cut(float half, double radius) {
    if (radius < 0) {
      return Float.POSITIVE_INFINITY;
    }
    double reach = embedding.reach(radius);
    return Math.max(
        -Float.MAX_VALUE, Math.nextDown((float) (half - reach * reach / 2 - Rounding.TINY)));
  }

  /** How far from the key of a row with some norm the key of a row within {@code radius} can be. */
  public double keyReach(float norm, double radius) {
    if (radius < 0) {
      return Double.NEGATIVE_INFINITY;
    }
    // The other point is at most norm + reach long, and each key errs in proportion to its length.
    double reach = embedding.reach(radius);
    return reach * (1 + 2 * keyError) + 4 * keyError * norm + Math.sqrt(Rounding.TINY);
  }

  /**
   * How far from the vector of a row with some norm the vector of a row within {@code radius} can
   * be, leaving out their last slots.
   *
   * <p>With v = (z, p) and -h in the last slot, the bound says that v(a).v(b) - h(b) >= h(a) - r^2
   * / 2. That is |v(a) - v(b)|^2 <= r^2 + x(a) + x(b), where x = |v|^2 - 2 h. Rounding up leaves
   * |v|^2 less than one margin above the point's squared length, and 2 h is about one margin below
   * it.
   */
  public double vectorReach(float norm, double radius) {
    double reach = embedding.reach(radius);
    double squares = (double) norm * norm + (norm + reach) * (norm + reach);
    return Math.sqrt(reach * reach + 2 * margin * squares + 8 * Rounding.TINY);
  }

  /** False only if the two rows are further apart than {@code radius}. */
  public boolean mayBeWithin(Description a, Description b, double radius) {
    float[] query = a.vector.clone();
    float cut = cut(toQuery(query), radius);
    return Kernels.get().dot(query, b.vector) >= cut;
  }
}
