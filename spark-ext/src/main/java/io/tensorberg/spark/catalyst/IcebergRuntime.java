package io.tensorberg.spark.catalyst;

import org.apache.spark.package$;
import scala.util.Properties;

/**
 * Whether Iceberg's runtime jar is there. It is optional, and this is the only check for it: code
 * that names Iceberg's classes is entered only if {@link #isPresent}.
 */
public final class IcebergRuntime {
  private static final String CATALOG = "org/apache/iceberg/spark/SparkCatalog.class";
  private static final String RELEASE = "1.12.0";
  private static final boolean PRESENT = isIn(IcebergRuntime.class.getClassLoader());

  private IcebergRuntime() {}

  public static boolean isPresent() {
    return PRESENT;
  }

  /** Whether the session has Iceberg in a class loader that Tensorberg's classes cannot see. */
  public static boolean isOutOfReach() {
    ClassLoader session = Thread.currentThread().getContextClassLoader();
    return !PRESENT && session != null && isIn(session);
  }

  private static boolean isIn(ClassLoader loader) {
    return loader.getResource(CATALOG) != null;
  }

  /** What to tell a user who lacks Iceberg. */
  public static String advice() {
    String spark = minor(package$.MODULE$.SPARK_VERSION());
    String artifact =
        "iceberg-spark-runtime-" + spark + "_" + minor(Properties.versionNumberString());
    String addition =
        spark.equals("4.2")
            ? "Add %s from a release later than %s, which has none".formatted(artifact, RELEASE)
            : "Add --packages org.apache.iceberg:%s:%s".formatted(artifact, RELEASE);
    return "Tensorberg cannot find Iceberg. "
        + addition
        + ". Give it in the same way as Tensorberg's jar: both to Spark's launcher, or both on the"
        + " class path";
  }

  /** The same, for a statement or an option that needs it. */
  public static String advice(String neededBy) {
    return neededBy + " needs an Iceberg table, but " + advice();
  }

  /** A version without its patch number, as the names of runtime jars have it. */
  public static String minor(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }
}
