package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.spark.catalyst.AnalysisErrors;
import io.tensorberg.spark.shim.Build;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.apache.iceberg.BaseScanTaskGroup;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.Scan;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Every use of reflection on Iceberg. If a member is missing, scans stay unwrapped and a warning is
 * logged.
 */
final class IcebergInternals {
  private static final String PACKAGE = "org.apache.iceberg.spark.source.";

  /** Iceberg renamed the projection, and dropped the branch, in its module for Spark 4.1. */
  private static final boolean BRANCHED = List.of("3.5", "4.0").contains(Build.SPARK);

  private static final String PROJECTION = BRANCHED ? "expectedSchema" : "projection";
  private static final Logger LOG = LoggerFactory.getLogger(IcebergInternals.class);
  private static final @Nullable IcebergInternals INSTANCE = link();

  private final Class<?> scanClass = load("SparkPartitioningAwareScan");
  private final Method tasks = open(scanClass.getDeclaredMethod("tasks"));
  private final Method coreScan = open(scanClass.getDeclaredMethod("scan"));
  private final Method schema = open(load("SparkScan").getDeclaredMethod(PROJECTION));
  private final Class<?> partitionClass = load("SparkInputPartition");
  private final Method taskGroup = open(partitionClass.getDeclaredMethod("taskGroup"));
  private final Method table = open(partitionClass.getDeclaredMethod("table"));
  private final Method io = open(partitionClass.getDeclaredMethod("io"));
  private final Method projection = open(partitionClass.getDeclaredMethod(PROJECTION));
  private final Field groupingKey = field("groupingKeyType");
  private final Field caseSensitive = field("caseSensitive");
  private final Field cacheDeletes = field("cacheDeleteFilesOnExecutors");

  /** The constructor's arguments between the tasks and the preferred locations. */
  private final List<Field> readSettings = readSettings();

  private final Constructor<?> newPartition = partitionConstructor();

  private IcebergInternals() throws ReflectiveOperationException {}

  private static @Nullable IcebergInternals link() {
    try {
      return new IcebergInternals();
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      LOG.warn(
          "Queries will use neither buckets nor the fast reader, as this version of Iceberg is not supported",
          e);
      return null;
    }
  }

  private static Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(PACKAGE + name);
  }

  private Field field(String name) throws NoSuchFieldException {
    return open(partitionClass.getDeclaredField(name));
  }

  private List<Field> readSettings() throws NoSuchFieldException {
    List<Field> fields =
        new ArrayList<>(List.of(field("tableBroadcast"), field("fileIOBroadcast")));
    if (BRANCHED) {
      fields.add(field("branch"));
    }
    fields.addAll(List.of(field(PROJECTION + "String"), caseSensitive));
    return fields;
  }

  private Constructor<?> partitionConstructor() throws NoSuchMethodException {
    List<Class<?>> types = new ArrayList<>(List.of(groupingKey.getType(), ScanTaskGroup.class));
    readSettings.forEach(setting -> types.add(setting.getType()));
    types.addAll(List.of(String[].class, cacheDeletes.getType()));
    return open(partitionClass.getDeclaredConstructor(types.toArray(Class<?>[]::new)));
  }

  private static <T extends AccessibleObject> T open(T member) {
    member.setAccessible(true);
    return member;
  }

  static boolean available() {
    return INSTANCE != null;
  }

  static IcebergInternals get() {
    return Objects.requireNonNull(INSTANCE, "This version of Iceberg is not supported");
  }

  /** Whether a scan is Iceberg's, and reads the rows of data files. */
  boolean readsDataFiles(Scan scan) {
    return scanClass.isInstance(scan)
        && ((List<?>) call(tasks, scan))
            .stream().allMatch(task -> task instanceof FileScanTask file && !file.isDataTask());
  }

  @SuppressWarnings("unchecked")
  List<FileScanTask> tasks(Scan scan) {
    return (List<FileScanTask>) call(tasks, scan);
  }

  /** Iceberg's own table scan behind Spark's. It exists only if there are tasks. */
  org.apache.iceberg.Scan<?, ?, ?> coreScan(Scan scan) {
    return (org.apache.iceberg.Scan<?, ?, ?>) call(coreScan, scan);
  }

  Schema projection(Scan scan) {
    return (Schema) call(schema, scan);
  }

  List<FileScanTask> tasks(InputPartition partition) {
    return ((ScanTaskGroup<?>) call(taskGroup, partition))
        .tasks().stream().map(ScanTask::asFileScanTask).toList();
  }

  TableRead read(InputPartition partition) {
    return new TableRead(
        (Table) call(table, partition),
        (FileIO) call(io, partition),
        (Schema) call(projection, partition),
        (Boolean) reflect(() -> caseSensitive.get(partition)));
  }

  /** A copy of a partition that reads other tasks of the same scan. */
  InputPartition withTasks(InputPartition model, List<FileScanTask> newTasks) {
    return (InputPartition)
        reflect(
            () -> {
              List<Object> arguments = new ArrayList<>();
              arguments.add(groupingKey.get(model));
              arguments.add(new BaseScanTaskGroup<>(newTasks));
              for (Field setting : readSettings) {
                arguments.add(setting.get(model));
              }
              arguments.add(new String[0]);
              arguments.add(cacheDeletes.get(model));
              return newPartition.newInstance(arguments.toArray());
            });
  }

  private static Object call(Method method, Object target) {
    return reflect(() -> method.invoke(target));
  }

  private static Object reflect(Callable<Object> access) {
    try {
      return access.call();
    } catch (Exception e) {
      throw AnalysisErrors.sneak(
          e instanceof InvocationTargetException && e.getCause() != null ? e.getCause() : e);
    }
  }
}
