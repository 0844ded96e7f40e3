package io.tensorberg.join.dense;

import io.tensorberg.join.collect.PairCollector;
import io.tensorberg.sketch.ProjectionBound;
import io.tensorberg.tensor.Tensor;
import it.unimi.dsi.fastutil.floats.FloatArrays;

/** Some rows' descriptions under a {@link ProjectionBound}, by position. */
public final class Described {
  public final float[] keys;
  public final float[] norms;

  /** Empty for a row whose vector has been taken. */
  public final float[][] vectors;

  public Described(Tensor[] rows, ProjectionBound bound, PairCollector collector) {
    keys = new float[rows.length];
    norms = new float[rows.length];
    vectors = new float[rows.length][];
    bound.describeAll(
        rows,
        (description, i) -> {
          collector.poll();
          keys[i] = description.key();
          norms[i] = description.norm();
          vectors[i] = description.vector();
        });
  }

  /** Encodes some rows' vectors, hands them over and forgets them, so that none is held twice. */
  public float[][] take(int[] rows, Sieve sieve) {
    float[][] taken = new float[rows.length][];
    for (int at = 0; at < rows.length; at++) {
      taken[at] = sieve.encode(vectors[rows[at]]);
      vectors[rows[at]] = FloatArrays.EMPTY_ARRAY;
    }
    return taken;
  }
}
