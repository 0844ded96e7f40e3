package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.scan.parquet.ParquetFile;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.shaded.org.apache.parquet.column.ColumnDescriptor;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;

/** The Parquet files of some tasks, whose footers are read a few files before they are needed. */
final class OpenFiles {
  private static final int FILES_AHEAD = 16;

  private final UUID scan;
  private final TableRead read;
  private final Iterator<FileScanTask> unopened;
  private final Map<String, Supplier<ParquetFile>> opened = new LinkedHashMap<>();

  /** The tasks of one file follow each other. */
  OpenFiles(UUID scan, TableRead read, List<FileScanTask> tasks) {
    this.scan = scan;
    this.read = read;
    unopened = tasks.iterator();
  }

  /** The file of a task. Tasks must be asked for in their order. */
  ParquetFile of(FileScanTask task) {
    String location = task.file().location();
    for (Iterator<String> earlier = opened.keySet().iterator();
        earlier.hasNext() && !earlier.next().equals(location); ) {
      earlier.remove();
    }
    open(task);
    while (opened.size() < FILES_AHEAD && unopened.hasNext()) {
      open(unopened.next());
    }
    return open(task).get();
  }

  private Supplier<ParquetFile> open(FileScanTask task) {
    DataFile file = task.file();
    return opened.computeIfAbsent(
        file.location(),
        unused -> ParquetFile.open(scan, read.io().newInputFile(file), file.fileSizeInBytes()));
  }

  /** The columns of a file that a projection reads, less those under some fields. */
  static List<ColumnDescriptor> columns(MessageType file, Schema projection, Set<Integer> skipped) {
    return ParquetSchemaUtil.pruneColumns(file, projection).getColumns().stream()
        .filter(
            column ->
                column.getPrimitiveType().getId() == null
                    || !skipped.contains(column.getPrimitiveType().getId().intValue()))
        .toList();
  }

  /** The items that some inputs expand to, made only as they are asked for. */
  static <T> Iterator<T> lazily(int inputs, IntFunction<List<T>> expand) {
    return Scala.asJava(
        Scala.asScala(IntStream.range(0, inputs).iterator())
            .flatMap(input -> Scala.asScala(expand.apply(input).iterator())));
  }
}
