package io.tensorberg.spark.join.exec;

import io.tensorberg.spark.catalyst.Scala;
import java.io.Serializable;
import java.util.function.BinaryOperator;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.jspecify.annotations.Nullable;

/** A value that is sent to each executor once. It needs nothing of the session's serializer. */
public final class Shared<T extends Serializable> implements Serializable {
  private static final long serialVersionUID = 1L;

  private final Broadcast<byte[]> bytes;
  private transient @Nullable T value;

  public Shared(SparkContext context, T value) {
    bytes = context.broadcast(SerializationUtils.serialize(value), Scala.<byte[]>tag(byte[].class));
  }

  public T get() {
    if (value == null) {
      value = decode(bytes.value());
    }
    return value;
  }

  /** Frees its copies, once no job will ask for it again. */
  public void release() {
    bytes.destroy();
  }

  /** Merges two values, and may reuse either. */
  public interface Merge<T> extends BinaryOperator<T>, Serializable {}

  /** Runs a job whose tasks each give one serialized value, and merges those. */
  public static <T extends Serializable> T merge(JavaRDD<byte[]> values, Merge<T> merge) {
    return decode(
        values.treeReduce(
            (a, b) -> SerializationUtils.serialize(merge.apply(decode(a), decode(b)))));
  }

  /** Reads what Java has serialized, with the classes of jars that were added to Spark too. */
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public static <T> T decode(byte[] serialized) {
    return org.apache.spark.util.Utils.deserialize(serialized, Shared.class.getClassLoader());
  }
}
