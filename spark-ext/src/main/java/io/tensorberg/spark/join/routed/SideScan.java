package io.tensorberg.spark.join.routed;

import io.tensorberg.plan.Side;
import io.tensorberg.spark.join.exec.ClusterResources;
import io.tensorberg.spark.join.exec.IndeterminateExec;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.Places;
import io.tensorberg.spark.join.exec.RowBlock;
import io.tensorberg.spark.join.exec.Shared;
import io.tensorberg.spark.join.exec.SideRows;
import java.io.Serializable;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.PartitionPruningRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;

/** A pass over the rows of one side, piece by piece. */
record SideScan(JoinWork work, Side side, RDD<InternalRow> rows) {
  private static final int MAX_FOLD_TASKS = 32;
  private static final int BATCH_ROWS = 1024;
  private static final long MAX_BATCH_BYTES = 8 << 20;

  /** What a task makes of one piece. */
  interface Pass<T> extends Serializable {
    Iterator<T> run(int piece, Iterator<RowBlock> batches);
  }

  /** One partition for each piece. */
  <T> JavaRDD<T> map(Pass<T> pass) {
    JoinWork shared = work;
    Side own = side;
    return rows.toJavaRDD()
        .mapPartitionsWithIndex(
            (piece, input) -> pass.run(piece, batches(shared, own, piece, input)), false);
  }

  /** Makes the empty state of a {@link #fold}. */
  interface Start<T> extends Supplier<T>, Serializable {}

  /** Adds a batch to a state. */
  interface Add<T> extends BiConsumer<T, RowBlock>, Serializable {}

  /** Folds the rows of some pieces into one state. That may be large, so only a few tasks run. */
  <T extends Serializable> T fold(
      IntPredicate pieces, Start<T> start, Add<T> add, Shared.Merge<T> merge) {
    BitSet chosen = new BitSet();
    IntStream.range(0, rows.getNumPartitions()).filter(pieces).forEach(chosen::set);
    if (chosen.isEmpty()) {
      return start.get();
    }
    var read =
        (scala.Function1<Object, Object> & Serializable) piece -> chosen.get((Integer) piece);
    int tasks = Math.min(MAX_FOLD_TASKS, ClusterResources.of(rows.context()).slots());
    // States travel as bytes, so that they need nothing of the session's serializer.
    JavaRDD<byte[]> states =
        PartitionPruningRDD.create(map((piece, batches) -> batches).rdd(), read)
            .toJavaRDD()
            .coalesce(tasks)
            .mapPartitions(
                batches -> {
                  T own = start.get();
                  batches.forEachRemaining(batch -> add.accept(own, batch));
                  return List.of(SerializationUtils.serialize(own)).iterator();
                });
    return Shared.merge(states, merge);
  }

  /** Whether a later pass may be given other rows than an earlier one. */
  boolean mayChange() {
    return IndeterminateExec.mayChange(rows);
  }

  /** The rows of a piece in small blocks, which end at the same rows in every attempt. */
  static Iterator<RowBlock> batches(
      JoinWork work, Side side, int piece, Iterator<InternalRow> rows) {
    SideRows.Splitter splitter = work.splitter(side);
    long limit = Math.min(MAX_BATCH_BYTES, work.memory() / 4);
    return new Iterator<>() {
      private long ordinal;

      @Override
      public boolean hasNext() {
        return rows.hasNext();
      }

      @Override
      public RowBlock next() {
        TaskContext.get().killTaskIfInterrupted();
        RowBlock batch =
            work.spec().isSearch() && side == Side.LEFT
                ? RowBlock.ofQueries(work.spec(), 0)
                : RowBlock.of(work.spec());
        long first = ordinal;
        do {
          splitter.addTo(batch, rows.next(), Places.of(piece, ordinal++));
        } while (ordinal - first < BATCH_ROWS && batch.bytes() < limit && rows.hasNext());
        work.metrics().read().add(ordinal - first);
        return batch;
      }
    };
  }
}
