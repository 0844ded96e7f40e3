package io.tensorberg.spark.join;

import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;

/** The memory of one block, from Spark's memory manager. A block that is refused more just ends. */
final class Reservation extends MemoryConsumer {
  private static final long STEP = 1 << 20;

  /** A task may always hold this much, so that it moves on however tight memory is. */
  private static final long FLOOR = 4 << 20;

  private final double headroom;

  /**
   * Reserves memory for blocks.
   *
   * @param headroom how many times a block's size must be obtainable while it loads. The surplus is
   *     then given back, for the other block and for the operators around the join
   */
  Reservation(TaskContext context, double headroom) {
    super(context.taskMemoryManager(), MemoryMode.ON_HEAP);
    this.headroom = headroom;
    context.addTaskCompletionListener(
        (org.apache.spark.util.TaskCompletionListener) done -> trim(0));
  }

  /** Whether a block of some size may grow. */
  boolean covers(long bytes) {
    long missing = (long) (bytes * headroom) - getUsed();
    return missing <= 0 || bytes < FLOOR || acquireMemory(missing + STEP) >= missing;
  }

  void trim(long bytes) {
    if (getUsed() > bytes) {
      freeMemory(getUsed() - bytes);
    }
  }

  @Override
  public long spill(long size, MemoryConsumer trigger) {
    return 0;
  }
}
