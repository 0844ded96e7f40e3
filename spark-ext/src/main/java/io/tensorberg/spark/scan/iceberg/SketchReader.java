package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.screen.SketchRow;
import io.tensorberg.spark.scan.parquet.BinaryField;
import io.tensorberg.spark.scan.parquet.BulkRows;
import io.tensorberg.spark.scan.parquet.Decompressor;
import io.tensorberg.spark.scan.parquet.ParquetFile;
import io.tensorberg.spark.scan.parquet.ReadAhead;
import io.tensorberg.spark.scan.parquet.RowGroupRead;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.stored.SketchLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.parquet.ParquetMetricsRowGroupFilter;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.column.page.PageReadStore;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.codegen.GeneratePredicate;
import org.jspecify.annotations.Nullable;

/** Reads the sketches of some pieces of one scan, in the rows that are live and pass its filter. */
public final class SketchReader {
  private final SketchedColumn column;
  private final TableRead read;
  private final List<FileScanTask> tasks;
  private final Visitor visitor;
  private final OpenFiles files;
  private final Schema filterProjection;
  private final @Nullable BasePredicate filter;
  private final SketchRow sketch;

  /** Receives the rows that have a vector. Pieces are numbered as they were given. */
  public interface Visitor {
    /** A row at a position of its piece's file. */
    void sketched(int piece, int position, SketchRow sketch);

    /** A row whose sketch is missing, or was made by another function. */
    void unsketched(int piece, int position);

    /** A piece that has no sketches, or that can only be read as a whole. */
    void whole(int piece);
  }

  private record Group(
      int piece,
      ParquetFile file,
      ParquetFile.RowGroup rowGroup,
      ColumnDescriptor sketches,
      RowGroupRead read) {}

  /** The pieces must have the same {@link PiecePartition#sketches}. */
  public static void read(List<PiecePartition> pieces, Visitor visitor) {
    try {
      new SketchReader(pieces, visitor).run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private SketchReader(List<PiecePartition> pieces, Visitor visitor) {
    column = Objects.requireNonNull(pieces.get(0).sketches());
    read = IcebergInternals.get().read(PiecePartition.unwrap(pieces.get(0)));
    tasks = pieces.stream().map(PiecePartition::task).toList();
    this.visitor = visitor;
    files =
        new OpenFiles(pieces.get(0).scan(), read, tasks.stream().filter(this::canScreen).toList());
    filterProjection =
        new Schema(
            column.filterColumns().stream().map(read.projection().asStruct()::field).toList());
    // Spark's usual predicate computes shared subexpressions first, outside their guards.
    filter =
        column.filterColumns().isEmpty()
            ? null
            : GeneratePredicate.generate(column.filter(), false);
    sketch = new SketchRow(SketchLayout.of(column.type()));
  }

  private boolean canScreen(FileScanTask task) {
    return BulkReader.canRead(read, List.of(task))
        && task.file().recordCount() <= Integer.MAX_VALUE;
  }

  private void run() throws IOException {
    if (filter != null) {
      filter.initialize(TaskContext.getPartitionId());
    }
    Iterator<Group> groups =
        new ReadAhead<>(OpenFiles.lazily(tasks.size(), this::groups), Group::read);
    PositionDeleteIndex deleted = PositionDeleteIndex.empty();
    ParquetFile current = null;
    try (Decompressor decompressor = new Decompressor()) {
      while (groups.hasNext()) {
        TaskContext.get().killTaskIfInterrupted();
        Group group = groups.next();
        if (!group.file().equals(current)) {
          current = group.file();
          deleted = read.deleted(tasks.get(group.piece()));
        }
        visit(group, group.read().pages(decompressor), deleted);
      }
    }
  }

  /** The row groups of a piece that its filter leaves. */
  private List<Group> groups(int piece) {
    FileScanTask task = tasks.get(piece);
    ParquetFile file = canScreen(task) ? files.of(task) : null;
    ColumnDescriptor sketches = file == null ? null : sketches(file.schema());
    if (file == null || sketches == null) {
      visitor.whole(piece);
      return List.of();
    }
    List<ColumnDescriptor> columns = new ArrayList<>(List.of(sketches));
    if (filter != null) {
      columns.addAll(OpenFiles.columns(file.schema(), filterProjection, Set.of()));
    }
    var statistics =
        new ParquetMetricsRowGroupFilter(read.projection(), task.residual(), read.caseSensitive());
    return file.rowGroups(task.start(), task.length()).stream()
        .filter(group -> filter == null || statistics.shouldRead(file.schema(), group.block()))
        .map(
            group ->
                new Group(
                    piece, file, group, sketches, new RowGroupRead(file, group, columns, null)))
        .toList();
  }

  private @Nullable ColumnDescriptor sketches(MessageType file) {
    int id =
        read.projection()
            .asStruct()
            .field(column.name())
            .type()
            .asStructType()
            .field(TensorColumn.SKETCH)
            .fieldId();
    return file.getColumns().stream()
        .filter(
            stored ->
                stored.getPrimitiveType().getId() != null
                    && stored.getPrimitiveType().getId().intValue() == id)
        .findFirst()
        .orElse(null);
  }

  private void visit(Group group, PageReadStore pages, PositionDeleteIndex deleted)
      throws IOException {
    MessageType file = group.file().schema();
    BinaryField sketches = new BinaryField(file, group.sketches(), pages);
    BulkRows others = null;
    if (filter != null) {
      others = new BulkRows(filterProjection, file, read.constants(tasks.get(group.piece())));
      others.start(pages);
    }
    boolean anyDeleted = !deleted.isEmpty();
    int first = (int) group.rowGroup().firstRow();
    for (int position = first, end = first + (int) pages.getRowCount();
        position < end;
        position++) {
      boolean hasVector = sketches.next();
      boolean passes = filter == null || others == null || filter.eval(others.next());
      if (!hasVector || !passes || (anyDeleted && deleted.isDeleted(position))) {
        continue;
      }
      if (sketch.pointTo(sketches.array(), sketches.start(), sketches.length())) {
        visitor.sketched(group.piece(), position, sketch);
      } else {
        visitor.unsketched(group.piece(), position);
      }
    }
  }
}
