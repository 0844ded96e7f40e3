package io.tensorberg.spark;

import static io.tensorberg.spark.catalyst.IcebergRuntime.minor;

import io.tensorberg.spark.catalyst.IcebergRuntime;
import io.tensorberg.spark.shim.Build;
import java.util.List;

/** Checks the platform. This class must load where Iceberg is missing and on any Spark. */
public final class Versions {
  private static final List<String> BUILDS =
      List.of("3.5_2.12", "4.0_2.13", "4.1_2.13", "4.2_2.13");

  private Versions() {}

  public static void check() {
    String version = org.apache.spark.package$.MODULE$.SPARK_VERSION();
    String scalaVersion = scala.util.Properties.versionNumberString();
    if (!version.startsWith(Build.SPARK + ".") || !scalaVersion.startsWith(Build.SCALA + ".")) {
      throw new IllegalStateException(mismatch(version, scalaVersion));
    }
    if (IcebergRuntime.isOutOfReach()) {
      // Its tables would open, and be read and changed as if they had no tensors.
      throw new IllegalStateException(IcebergRuntime.advice());
    }
  }

  static String mismatch(String spark, String scala) {
    String build = minor(spark) + "_" + minor(scala);
    String advice =
        BUILDS.contains(build)
            ? "Use tensorberg-spark-runtime-%s, which mvn -Pspark-%s -DskipTests package builds"
                .formatted(build, minor(spark))
            : "There are jars only for these versions of Spark and Scala: "
                + String.join(", ", BUILDS);
    return "This Tensorberg jar is built for Spark %s, but this is Spark %s with Scala %s. %s"
        .formatted(Build.SPARK, spark, minor(scala), advice);
  }
}
