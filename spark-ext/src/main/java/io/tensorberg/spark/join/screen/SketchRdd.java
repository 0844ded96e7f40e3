package io.tensorberg.spark.join.screen;

import io.tensorberg.screen.SketchRow;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.join.exec.Places;
import io.tensorberg.spark.join.exec.Shared;
import io.tensorberg.spark.scan.iceberg.PiecePartition;
import io.tensorberg.spark.scan.iceberg.SketchReader;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;

/** The tasks of a pass over stored sketches. Each gives its serialized {@link SketchPass}. */
final class SketchRdd extends RDD<byte[]> {
  private static final long serialVersionUID = 1L;

  private final transient Partition[] tasks;
  private final SketchedSide.Start<? extends SketchPass<?>> start;

  /** Some pieces of one scan, and their numbers within their side. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Task(int index, int[] numbers, List<PiecePartition> pieces) implements Partition {}

  /** Runs a task for each run of pieces, and merges their outcomes. */
  static <T extends SketchPass<T>> T run(
      SparkContext context,
      List<PiecePartition> pieces,
      List<int[]> runs,
      SketchedSide.Start<T> start) {
    Partition[] tasks = new Partition[runs.size()];
    Arrays.setAll(
        tasks,
        t -> new Task(t, runs.get(t), Arrays.stream(runs.get(t)).mapToObj(pieces::get).toList()));
    return Shared.<T>merge(
        new SketchRdd(context, tasks, start).toJavaRDD(),
        (a, b) -> {
          a.merge(b);
          a.unsketched.addAll(b.unsketched);
          return a;
        });
  }

  private SketchRdd(
      SparkContext context, Partition[] tasks, SketchedSide.Start<? extends SketchPass<?>> start) {
    super(context, Scala.seqOf(), Scala.tag(byte[].class));
    this.tasks = tasks;
    this.start = start;
  }

  @Override
  public Partition[] getPartitions() {
    return tasks;
  }

  @Override
  public scala.collection.Iterator<byte[]> compute(Partition partition, TaskContext context) {
    Task task = (Task) partition;
    SketchPass<?> pass = start.get();
    SketchReader.read(
        task.pieces(),
        new SketchReader.Visitor() {
          @Override
          public void sketched(int piece, int position, SketchRow sketch) {
            pass.add(sketch, Places.of(task.numbers()[piece], position));
          }

          @Override
          public void unsketched(int piece, int position) {
            pass.unsketched.add(Places.of(task.numbers()[piece], position));
          }

          @Override
          public void whole(int piece) {
            pass.unsketched.addWhole(task.numbers()[piece]);
          }
        });
    pass.finish();
    return Scala.asScala(List.of(SerializationUtils.serialize(pass)).iterator());
  }
}
