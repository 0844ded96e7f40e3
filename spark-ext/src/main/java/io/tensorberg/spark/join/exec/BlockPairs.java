package io.tensorberg.spark.join.exec;

import io.tensorberg.plan.Side;
import java.util.Iterator;
import java.util.Objects;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * A block nested loop over a task's rows, in bounded memory. A block of one side is held while the
 * other side streams past it, block by block. The smaller side is held, or in a search the queries.
 */
public final class BlockPairs {
  private static final long MIN_SMALL_BLOCK = 32 << 20;
  private static final int STREAMED_PER_HELD = 24;

  private final JoinWork work;
  private final Iterator<? extends RowGroups> remaining;
  private final Reservation heldMemory;
  private final Reservation streamedMemory;

  private @Nullable Walk walk;
  private RowBlock held;
  private RowBlock streamed;

  /** The bytes of the rows that have outlived their streamed blocks. */
  private long retained;

  /** The state within one pair of groups. */
  private final class Walk {
    final RowGroups groups;
    final Side heldSide;
    final RowReader holding;
    @Nullable RowReader streaming;

    Walk(RowGroups groups) {
      this.groups = groups;
      heldSide = work.spec().isSearch() || groups.isDiagonal() ? Side.LEFT : groups.smaller();
      holding = groups.read(heldSide);
    }
  }

  public BlockPairs(JoinWork work, Iterator<? extends RowGroups> groups) {
    this.work = work;
    work.spec().score().warmUp();
    remaining = groups;
    heldMemory = new Reservation(TaskContext.get(), work.spec(), 2.5);
    streamedMemory = new Reservation(TaskContext.get(), work.spec(), 1.5);
    held = RowBlock.of(work.spec());
    streamed = held;
  }

  /** Moves to the next held block, which may be of the next groups. */
  boolean nextHeld() {
    retained = 0;
    while (true) {
      held =
          work.spec().isSearch()
              ? RowBlock.ofQueries(work.spec(), work.bytesPerQuery())
              : RowBlock.of(work.spec());
      streamed = held;
      streamedMemory.trim(0);
      heldMemory.trim(0);
      // Neighbours of varying width need room beside their queries.
      long limit = work.neighboursVary() ? work.memory() / 3 : heldLimit();
      if (walk != null && load(walk.holding, held, heldMemory, limit)) {
        walk.holding.park();
        walk.streaming = null;
        notePeak();
        return true;
      }
      if (!remaining.hasNext()) {
        walk = null;
        return false;
      }
      walk = new Walk(remaining.next());
    }
  }

  private long heldLimit() {
    return work.memory() * 2 / 3;
  }

  /** Moves to the next block that the held one has to meet. On a diagonal it meets itself first. */
  boolean nextStreamed() {
    Walk current = walk;
    if (current == null) {
      return false;
    }
    if (current.streaming == null && current.groups.isDiagonal()) {
      current.streaming = current.holding.fork();
      return true;
    }
    if (current.streaming == null) {
      current.streaming = current.groups.read(current.heldSide.other());
    }
    streamed = RowBlock.of(work.spec());
    streamedMemory.trim(0);
    boolean more = load(current.streaming, streamed, streamedMemory, streamedLimit());
    notePeak();
    return more;
  }

  /**
   * The garbage collector copies the rows of a large block several times, and under some scores
   * that costs more than joining them. There a block need only outweigh preparing the held one.
   */
  private long streamedLimit() {
    long free = Math.max(work.memory() / 3, work.memory() - held.bytes() - retained);
    return work.spec().score().needsLargeBlocks()
        ? free
        : Math.min(free, Math.max(MIN_SMALL_BLOCK, STREAMED_PER_HELD * held.bytes()));
  }

  /** Fills a block, up to a limit and to what can be reserved. Returns false if no row was left. */
  private static boolean load(RowReader reader, RowBlock block, Reservation memory, long limit) {
    boolean more = true;
    while (more
        && (block.bytes() == 0 || (block.bytes() < limit && memory.covers(block.bytes())))) {
      more = reader.readInto(block);
    }
    memory.trim(block.bytes());
    return block.bytes() > 0;
  }

  /**
   * Counts rows of the streamed block that are to outlive it.
   *
   * @return false if they do not fit beside the next block, so that all must be released first
   */
  boolean retain(long bytes) {
    retained += bytes;
    streamedMemory.trim(0);
    heldMemory.covers(held.bytes() + retained);
    return held.bytes() + retained <= heldLimit();
  }

  void releaseRetained() {
    retained = 0;
    heldMemory.trim(held.bytes());
  }

  private void notePeak() {
    work.metrics().notePeak(held.bytes() + retained + (isDiagonal() ? 0 : streamed.bytes()));
  }

  /** The groups that the current blocks are of. */
  RowGroups groups() {
    return Objects.requireNonNull(walk).groups;
  }

  /** Whether the held block is meeting itself. */
  boolean isDiagonal() {
    return streamed == held;
  }

  RowBlock left() {
    return walk == null || walk.heldSide == Side.LEFT ? held : streamed;
  }

  RowBlock right() {
    return walk == null || walk.heldSide == Side.LEFT ? streamed : held;
  }
}
