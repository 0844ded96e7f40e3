package io.tensorberg.plan;

import io.tensorberg.lsh.Pruning;
import java.util.List;

/**
 * The tasks of a join, heaviest first.
 *
 * @param readFactor how many times the kept bytes are read, on average, if each tile fits memory
 */
public record TaskPlan(List<List<Tile>> tasks, BucketPairs bucketPairs, double readFactor) {
  /** Past 1,024 pieces a side, neighbouring buckets are counted together. */
  public record BucketPairs(long kept, long all) {}

  /**
   * What a plan must suit.
   *
   * @param slots the tasks that can run at once
   * @param minTasks the tasks wanted, even if fewer would read less
   * @param memory the bytes of rows that one task can hold
   * @param split whether a bucket may be divided among tasks
   * @param keyed whether a task compares only rows with equal keys
   * @param sparse whether it finds its pairs through inverted lists, which pass over most of them
   */
  public record Limits(
      int slots, int minTasks, long memory, boolean split, boolean keyed, boolean sparse) {}

  /** Plans a join. Passing one list as both sides plans each unordered pair once. */
  public static TaskPlan of(List<Piece> left, List<Piece> right, Pruning pruning, Limits limits) {
    Runs leftRuns = new Runs(left);
    Runs rightRuns = left == right ? leftRuns : new Runs(right);
    return new Tiler(new Overlaps(leftRuns, rightRuns, pruning), limits).plan();
  }
}
