package io.tensorberg.spark.join.screen;

import io.tensorberg.plan.Side;
import io.tensorberg.screen.Probes;
import io.tensorberg.screen.SketchRow;
import io.tensorberg.spark.join.exec.IndeterminateExec;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.Shared;
import io.tensorberg.spark.join.exec.SideRows;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;

/** Brings one side of a join to the driver, as the probes for the other side's sketches. */
public final class ProbeRows {
  /** The most that the driver holds of them, and sends to each task. */
  private static final long MAX_BYTES = 128 << 20;

  private ProbeRows() {}

  /** The most probes that a task can take, as vectors or as stored sketches. */
  public static long capacity(TensorType type, boolean fromVectors, long taskMemory) {
    return Math.min(MAX_BYTES, taskMemory) / Probes.bytesEach(type, fromVectors);
  }

  /** Some vectors, or none once they have become too many. */
  private static final class Vectors implements Serializable {
    private static final long serialVersionUID = 1L;

    final ArrayList<Tensor> all = new ArrayList<>();
    long room = MAX_BYTES;

    void add(Tensor vector) {
      room -= vector.heapBytes();
      all.add(vector);
      if (room < 0) {
        all.clear();
      }
    }

    Vectors addAll(Vectors other) {
      other.all.forEach(this::add);
      room = Math.min(room, other.room);
      return this;
    }
  }

  /**
   * The vectors of a side that can have a partner. There are none if they are too many, or if one
   * has another length than the sketched rows, which the join itself will report.
   */
  static Optional<List<Tensor>> vectors(
      JoinWork work, Side side, RDD<InternalRow> rows, TensorType type) {
    if (rows.getNumPartitions() == 0 || IndeterminateExec.mayChange(rows)) {
      return Optional.empty();
    }
    JavaRDD<byte[]> parts =
        rows.toJavaRDD()
            .mapPartitions(
                own -> {
                  SideRows.Splitter splitter = work.splitter(side);
                  Vectors vectors = new Vectors();
                  own.forEachRemaining(
                      row -> Optional.ofNullable(splitter.vector(row)).ifPresent(vectors::add));
                  return List.of(SerializationUtils.serialize(vectors)).iterator();
                });
    Vectors found = Shared.merge(parts, Vectors::addAll);
    if (found.room < 0
        || found.all.size() > capacity(type, true, work.memory())
        || found.all.stream().anyMatch(vector -> vector.dim() != type.dim())) {
      return Optional.empty();
    }
    boolean needsDirection = work.spec().metric() == Metric.COSINE;
    return Optional.of(
        found.all.stream().filter(vector -> !needsDirection || vector.nnz() > 0).toList());
  }

  private static final class Sketches extends SketchPass<Sketches> {
    private static final long serialVersionUID = 1L;

    final Probes all;

    Sketches(TensorType type) {
      all = new Probes(type);
    }

    @Override
    void add(SketchRow sketch, long place) {
      all.add(sketch, place);
    }

    @Override
    void merge(Sketches other) {
      all.addAll(other.all);
    }
  }

  /** A side's stored sketches, if all its rows have one. */
  static Optional<Probes> sketches(SketchedSide side) {
    TensorType type = side.type();
    Sketches found = side.read(() -> new Sketches(type));
    return found.unsketched.isEmpty() ? Optional.of(found.all.inOrderOfPlaces()) : Optional.empty();
  }
}
