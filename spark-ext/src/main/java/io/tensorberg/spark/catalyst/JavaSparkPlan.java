package io.tensorberg.spark.catalyst;

import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;

/** What a Scala case class would give a physical operator. It is a value of its arguments. */
public abstract class JavaSparkPlan extends SparkPlan {
  private static final long serialVersionUID = 1L;

  /** Everything that makes this operator what it is. Spark finds its expressions among these. */
  protected abstract List<Object> arguments();

  protected abstract SparkPlan withChildren(List<SparkPlan> children);

  /** Makes a copy of this operator, in its session and with its tags. */
  protected final SparkPlan copy(Supplier<SparkPlan> make) {
    // An operator belongs to the session that is active as it is made.
    SparkPlan copy = session() == null ? make.get() : session().withActive(make::get);
    copy.copyTagsFrom(this);
    return copy;
  }

  /** Spark's method under Scala 2.12. */
  @SuppressWarnings("MissingOverride")
  public final SparkPlan withNewChildrenInternal(
      scala.collection.IndexedSeq<SparkPlan> newChildren) {
    return withChildren(Scala.list(newChildren));
  }

  /** Spark's method under Scala 2.13. */
  @SuppressWarnings("MissingOverride")
  public final SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> newChildren) {
    return withChildren(Scala.list(newChildren));
  }

  @Override
  public final int productArity() {
    return arguments().size();
  }

  @Override
  public final Object productElement(int index) {
    return arguments().get(index);
  }

  @Override
  public final boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof JavaSparkPlan that
        && canEqual(that)
        && arguments().equals(that.arguments());
  }

  @Override
  public final int hashCode() {
    return arguments().hashCode();
  }
}
