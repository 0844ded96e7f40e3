package io.tensorberg.spark;

import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/** The one setting: {@code spark.sql.extensions=io.tensorberg.spark.TensorbergExtensions}. */
public final class TensorbergExtensions implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    Versions.check();
    Injections.into(extensions);
    return BoxedUnit.UNIT;
  }
}
