package io.tensorberg.spark.join.screen;

import io.tensorberg.screen.SketchRow;
import java.io.Serializable;

/** What one task makes of the sketches that it reads. It is then merged with the others. */
abstract class SketchPass<T extends SketchPass<T>> implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The rows that no sketch can rule out. */
  final Selection unsketched = new Selection();

  /** Takes the sketch of the row at a {@link Places place}. */
  abstract void add(SketchRow sketch, long place);

  /** Ends a task's work, after which the pass is serialized. */
  void finish() {}

  /** Takes in the outcome of another task, apart from {@link #unsketched}. */
  abstract void merge(T other);
}
