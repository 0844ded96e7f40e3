package io.tensorberg.spark.join;

import io.tensorberg.plan.Tile;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Builds a join's result. An inner join is just its tiles. In the other kinds no one tile knows
 * whether a row has a partner, so the tiles' marks are sent to a second pass over that row's side.
 */
record Phases(
    JoinWork work, List<List<Tile>> tasks, RDD<InternalRow> left, RDD<InternalRow> right) {
  RDD<InternalRow> result() {
    JoinSpec spec = work.spec();
    if (spec.neighbours() > 0) {
      return new TileRdd<>(work, tasks, left, right, NearestTask::new);
    }
    if (spec.type() instanceof InnerLike) {
      return new TileRdd<>(work, tasks, left, right, ThresholdTask::new);
    }
    JavaRDD<Object> found =
        new TileRdd<>(work, tasks, left, right, Phases::pagesThenMarks).toJavaRDD();
    if (!spec.emitsPairs()) {
      return secondPass(found, true).rdd();
    }
    // The marks are needed a stage before the pairs, which wait on the disks of the executors.
    found.persist(StorageLevel.DISK_ONLY());
    int width = work.output().width();
    JavaRDD<InternalRow> rows =
        found
            .filter(item -> item instanceof byte[])
            .flatMap(page -> RowPages.unpack((byte[]) page, width));
    rows = spec.padsLeft() ? rows.union(secondPass(found, true)) : rows;
    return (spec.padsRight() ? rows.union(secondPass(found, false)) : rows).rdd();
  }

  private static Iterator<Object> pagesThenMarks(JoinWork work, BlockPairs blocks) {
    ThresholdTask task = new ThresholdTask(work, blocks);
    Stream<Object> pages =
        Stream.<Object>generate(() -> task.hasNext() ? RowPages.pack(task) : null)
            .takeWhile(Objects::nonNull);
    // The marks are asked for only after the last page.
    return Stream.concat(pages, Stream.of(task).flatMap(ThresholdTask::marks)).iterator();
  }

  private JavaRDD<InternalRow> secondPass(JavaRDD<Object> found, boolean isLeft) {
    JavaRDD<InternalRow> side = (isLeft ? left : right).toJavaRDD();
    JoinWork shared = work;
    // A piece's number is its own hash, so each partition receives the marks of one piece.
    JavaRDD<long[]> marks =
        found
            .filter(item -> item instanceof Tuple2)
            .map(item -> (Tuple2<?, ?>) item)
            .mapToPair(
                bits ->
                    new Tuple2<>(
                        isLeft ? (Integer) bits._1() : ~(Integer) bits._1(), (long[]) bits._2()))
            .filter(bits -> bits._1() >= 0)
            .partitionBy(new HashPartitioner(side.getNumPartitions()))
            .values();
    return side.zipPartitions(marks, (rows, words) -> new Decided(shared, isLeft, rows, words));
  }

  /** The rows of one piece that are output by themselves. */
  private static final class Decided extends RowStream {
    private final JoinWork work;
    private final boolean isLeft;
    private final Iterator<InternalRow> rows;
    private final BitSet matched = new BitSet();
    private final Output.Builder output;
    private final UnsafeProjection keep;
    private int ordinal;

    Decided(JoinWork work, boolean isLeft, Iterator<InternalRow> rows, Iterator<long[]> marks) {
      this.work = work;
      this.isLeft = isLeft;
      this.rows = rows;
      marks.forEachRemaining(words -> matched.or(BitSet.valueOf(words)));
      output = work.output().new Builder();
      keep = (isLeft ? work.left() : work.right()).keep();
    }

    @Override
    @Nullable InternalRow find() {
      JoinType type = work.spec().type();
      while (rows.hasNext()) {
        InternalRow row = rows.next();
        boolean hasPartner = matched.get(ordinal++);
        if (type instanceof ExistenceJoin || hasPartner == type.equals(LeftSemi$.MODULE$)) {
          work.metrics().output().add(1L);
          InternalRow kept = keep.apply(row);
          return isLeft ? output.leftAlone(kept, hasPartner) : output.rightAlone(kept);
        }
      }
      return null;
    }
  }
}
