package io.tensorberg.spark.join.screen;

import io.tensorberg.join.BlockJoin;
import io.tensorberg.join.block.Block;
import io.tensorberg.join.collect.TopKCollector;
import io.tensorberg.plan.Side;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.Shared;
import io.tensorberg.spark.join.exec.SideRows;
import io.tensorberg.tensor.Tensor;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** The k least distances of each of some queries, over any rows. */
final class KthDistances implements Serializable {
  private static final long serialVersionUID = 1L;

  private static final int BLOCK_ROWS = 4096;

  private final int k;
  private final double[][] least;

  private KthDistances(int k, double[][] least) {
    this.k = k;
    this.least = least;
  }

  /** For the one query whose distances an expression over the rows gives. */
  static NearestRounds.Measure ofKey(Expression bound, int k) {
    return rows ->
        run(
            rows,
            1,
            own -> {
              DoubleStream.Builder distances = DoubleStream.builder();
              own.forEachRemaining(
                  row -> Optional.ofNullable((Double) bound.eval(row)).ifPresent(distances::add));
              return new KthDistances(
                  k, new double[][] {distances.build().sorted().limit(k).toArray()});
            });
  }

  /** For the queries of a NEAREST join, over rows of its right side. */
  static NearestRounds.Measure ofJoin(JoinWork work, List<Tensor> queries, int k) {
    return rows -> run(rows, queries.size(), own -> search(work, queries, k, own));
  }

  private static KthDistances search(
      JoinWork work, List<Tensor> queries, int k, Iterator<InternalRow> rows) {
    SideRows.Splitter splitter = work.splitter(Side.RIGHT);
    TopKCollector<Integer> best = new TopKCollector<>(queries.size(), k);
    while (rows.hasNext()) {
      List<Tensor> block = new ArrayList<>();
      while (block.size() < BLOCK_ROWS && rows.hasNext()) {
        Optional.ofNullable(splitter.vector(rows.next())).ifPresent(block::add);
      }
      new BlockJoin(work.spec().metric(), 1)
          .join(Block.of(queries), Block.of(block), best)
          .finish(TaskContext.get()::killTaskIfInterrupted);
      best.retain(id -> id);
    }
    double[][] least = new double[queries.size()][];
    Arrays.setAll(
        least,
        query ->
            best.take(query).stream().mapToDouble(TopKCollector.Neighbour::distance).toArray());
    return new KthDistances(k, least);
  }

  private interface Task extends Function<Iterator<InternalRow>, KthDistances>, Serializable {}

  private static double[] run(RDD<InternalRow> rows, int queries, Task task) {
    if (rows.getNumPartitions() == 0) {
      return DoubleStream.generate(() -> Double.POSITIVE_INFINITY).limit(queries).toArray();
    }
    JavaRDD<byte[]> parts =
        rows.toJavaRDD()
            .mapPartitions(
                own -> List.of(SerializationUtils.serialize(task.apply(own))).iterator());
    KthDistances all = Shared.merge(parts, KthDistances::merge);
    return Arrays.stream(all.least)
        .mapToDouble(own -> own.length < all.k ? Double.POSITIVE_INFINITY : own[all.k - 1])
        .toArray();
  }

  private KthDistances merge(KthDistances other) {
    Arrays.setAll(
        least,
        query ->
            DoubleStream.concat(Arrays.stream(least[query]), Arrays.stream(other.least[query]))
                .sorted()
                .limit(k)
                .toArray());
    return this;
  }
}
