package io.tensorberg.spark;

/** Checks the platform. This class must load where Iceberg is missing and on any Spark. */
public final class Versions {
  private Versions() {}

  public static void check() {
    String version = org.apache.spark.package$.MODULE$.SPARK_VERSION();
    if (!version.startsWith("4.1.")) {
      throw new IllegalStateException(
          "This Tensorberg jar is built for Spark 4.1, but this is Spark "
              + version
              + ". Run it on Spark 4.1, or remove it from spark.sql.extensions");
    }
    try {
      Class.forName(
          "org.apache.iceberg.spark.SparkCatalog", false, Versions.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(
          "Tensorberg cannot find Iceberg. Add --packages"
              + " org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0, or give that jar in"
              + " the same way as Tensorberg's: both in --jars, or both on the class path",
          e);
    }
  }
}
