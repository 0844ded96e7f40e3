package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.plan.Piece;
import io.tensorberg.prune.Extent;
import io.tensorberg.prune.Pruning;
import io.tensorberg.prune.Recall;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.util.TableScanUtil;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** How a scan's files become Spark partitions. */
public sealed interface Layout {
  /** Iceberg's own partitions. */
  record Unchanged() implements Layout {}

  /** Iceberg's own partitions in a range search, as its version does not let files be skipped. */
  record Unsupported() implements Layout {}

  /** Iceberg's own partitions, less some files. */
  sealed interface Pruned extends Layout {
    /** Tells which of a scan's files are read. */
    java.util.function.Predicate<FileScanTask> filter(Scan scan);
  }

  /**
   * Skips the files whose locations fail a condition on Iceberg's column {@code _file}.
   *
   * @param condition bound to a row of the location alone
   */
  record Located(Expression condition) implements Pruned {
    @Override
    public java.util.function.Predicate<FileScanTask> filter(Scan scan) {
      // If the condition throws, the file is read, and the query's own filter decides.
      Expression passes = new TryEval(new EqualNullSafe(condition, Literal.TrueLiteral()));
      return task -> {
        Object[] location = {UTF8String.fromString(task.file().location())};
        return !Boolean.FALSE.equals(passes.eval(new GenericInternalRow(location)));
      };
    }
  }

  /** Skips the files that hold nothing near a query. */
  record Near(
      String column, TensorType type, Tensor query, Metric metric, double radius, Recall recall)
      implements Pruned {
    @Override
    public java.util.function.Predicate<FileScanTask> filter(Scan scan) {
      Map<String, Extent> extents = IndexStatistics.of(scan, column);
      Pruning pruning = Pruning.of(metric, radius, recall, type);
      var reaches = pruning.reaching(query, type);
      return task -> reaches.test(extents.get(task.file().location()));
    }
  }

  /**
   * One partition for each piece that a join plans with: a row group, or several in a large table.
   *
   * @param column the column whose statistics describe the join's vectors, if there is one
   * @param dim their dimension, or 0 if it is not known
   * @param sketches the column whose sketches the query reads first, if it does
   */
  record Pieces(@Nullable String column, int dim, @Nullable SketchedColumn sketches)
      implements Layout {
    /** About how many pieces a large table is cut into. */
    private static final int WANTED = 2048;

    /**
     * What decoding and the join's own structures typically make of a file's size. If its rows take
     * more, a task joins them in several blocks.
     */
    private static final long EXPANSION = 6;

    /** A piece's expected memory for each value, which takes about four bytes in a file. */
    public static final long VALUE_BYTES = 4 * EXPANSION;

    /** What a row takes in a task beyond its values. */
    public static final long ROW_BYTES = 256;

    Map<FileScanTask, Piece> cut(Scan scan) {
      List<FileScanTask> files = IcebergInternals.get().tasks(scan);
      Map<String, Extent> extents =
          column == null || files.isEmpty() ? Map.of() : IndexStatistics.of(scan, column);
      long target =
          Math.max(1 << 20, files.stream().mapToLong(FileScanTask::length).sum() / WANTED);
      Map<FileScanTask, Piece> pieces = new LinkedHashMap<>();
      for (FileScanTask file : files) {
        for (FileScanTask task : file.length() > target ? split(file, target) : List.of(file)) {
          long rows = Math.max(1, task.estimatedRowsCount());
          long dense = dim == 0 ? Long.MAX_VALUE : (long) (rows * 8.0 * dim);
          long bytes = rows * ROW_BYTES + Math.min(dense, task.length() * EXPANSION);
          pieces.put(task, new Piece(rows, bytes, extents.get(file.file().location())));
        }
      }
      return pieces;
    }

    private static List<FileScanTask> split(FileScanTask file, long target) {
      // Without the offsets of row groups, most small splits would be empty.
      if (file.file().splitOffsets() == null) {
        return List.of(file);
      }
      List<FileScanTask> pieces = new ArrayList<>();
      List<FileScanTask> run = new ArrayList<>();
      long length = 0;
      for (FileScanTask group : file.split(target)) {
        run.add(group);
        length += group.length();
        if (length >= target) {
          pieces.addAll(TableScanUtil.mergeTasks(run));
          run.clear();
          length = 0;
        }
      }
      pieces.addAll(TableScanUtil.mergeTasks(run));
      return pieces;
    }
  }
}
