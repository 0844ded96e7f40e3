package io.tensorberg.spark.expr;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;

/** {@code tensor_distance}. It is NULL where the metric is undefined, as for a cosine with zero. */
public final class TensorDistance extends TensorMeasure {
  private static final long serialVersionUID = 1L;

  private final @Nullable Metric metric;

  TensorDistance(List<Expression> vectors, @Nullable Metric metric, Scope scope) {
    super(vectors, scope);
    this.metric = metric;
  }

  public boolean hasMetric() {
    return metric != null;
  }

  public Metric metric() {
    return metric == null ? Metric.EUCLIDEAN : metric;
  }

  public TensorDistance withMetric(Metric chosen) {
    return new TensorDistance(Scala.list(children()), chosen, scope);
  }

  @Override
  TensorMeasure with(List<Expression> vectors, Scope other) {
    return new TensorDistance(vectors, metric, other);
  }

  @Override
  boolean sameFunction(TensorMeasure other) {
    return other instanceof TensorDistance that && metric == that.metric;
  }

  @Override
  public @Nullable Object compute(Object[] values) {
    double distance = metric().distance((Tensor) values[0], (Tensor) values[1]);
    return Double.isNaN(distance) ? null : distance;
  }

  @Override
  public String prettyName() {
    return "tensor_distance";
  }

  @Override
  public String sql() {
    return format(child(0).sql(), child(1).sql());
  }

  @Override
  public String toString() {
    return format(child(0).toString(), child(1).toString());
  }

  private String format(String a, String b) {
    return prettyName() + "(" + a + ", " + b + (metric == null ? "" : ", '" + metric + "'") + ")";
  }

  @Override
  protected List<Object> options() {
    return Arrays.asList(metric, scope);
  }
}
