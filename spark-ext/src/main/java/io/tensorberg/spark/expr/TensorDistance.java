package io.tensorberg.spark.expr;

import io.tensorberg.lsh.Recall;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** {@code tensor_distance}, which also carries what analysis learns about where it stands. */
public final class TensorDistance extends TensorExpression {
  private static final long serialVersionUID = 1L;

  private final @Nullable Metric metric;
  private final Scope scope;

  private record Scope(@Nullable Recall hint, boolean guarded, boolean links)
      implements Serializable {}

  TensorDistance(List<Expression> vectors, @Nullable Metric metric) {
    this(vectors, metric, new Scope(null, false, false));
  }

  private TensorDistance(List<Expression> vectors, @Nullable Metric metric, Scope scope) {
    super(vectors);
    this.metric = metric;
    this.scope = scope;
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

  private TensorDistance in(Scope other) {
    return new TensorDistance(Scala.list(children()), metric, other);
  }

  /** The hint of the innermost query wins. */
  public TensorDistance withHint(Recall recall) {
    return scope.hint != null ? this : in(new Scope(recall, scope.guarded, scope.links));
  }

  /** Marks a place where a missed pair would become a false row. The setting cannot reach it. */
  public TensorDistance guard() {
    return in(new Scope(scope.hint, true, scope.links));
  }

  /** Lets a join leave out the pairs whose rows are connected by other pairs. */
  public TensorDistance forLinks() {
    return in(new Scope(scope.hint, scope.guarded, true));
  }

  public boolean isForLinks() {
    return scope.links;
  }

  /** The recall that the user has asked for here, if any. */
  public Optional<Recall> recall() {
    Optional<Recall> setting = Settings.RECALL.get();
    return Optional.ofNullable(scope.hint).or(() -> setting.filter(unused -> !scope.guarded));
  }

  /** The same where the query itself has asked to be approximate, and so needs no guard. */
  public Optional<Recall> unguardedRecall() {
    return Optional.ofNullable(scope.hint).or(Settings.RECALL::get);
  }

  public boolean isGuarded() {
    return scope.guarded;
  }

  /** A guard that holds nothing back must not keep a query from finding its cached result. */
  @Override
  public Expression canonicalized() {
    boolean idle = Settings.RECALL.get().orElse(Recall.EXACT).equals(Recall.EXACT);
    return new TensorDistance(
        List.of(child(0).canonicalized(), child(1).canonicalized()),
        metric,
        new Scope(scope.hint, scope.guarded && !idle, scope.links));
  }

  /** Whether two always have the same value. */
  public boolean sameValue(Expression other) {
    return other instanceof TensorDistance that
        && metric == that.metric
        && (hasArguments(that.child(0), that.child(1))
            || hasArguments(that.child(1), that.child(0)));
  }

  private boolean hasArguments(Expression first, Expression second) {
    return child(0).semanticEquals(first) && child(1).semanticEquals(second);
  }

  /** Replaces this distance with its known value, wherever it occurs in an expression. */
  public Expression reuseIn(Expression within, Expression value) {
    return within.transformDown(Scala.total(e -> sameValue(e) ? value : e));
  }

  /** Whether padding either side of an outer join with NULLs makes this NULL. */
  public boolean isOfColumns() {
    return child(0) instanceof Attribute && child(1) instanceof Attribute;
  }

  @Override
  Parameter parameter(int index) {
    return Parameter.TENSOR;
  }

  @Override
  public @Nullable Object compute(Object[] values) {
    double distance = metric().distance((Tensor) values[0], (Tensor) values[1]);
    return Double.isNaN(distance) ? null : distance;
  }

  @Override
  public DataType dataType() {
    return DataTypes.DoubleType;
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

  @Override
  protected Expression with(List<Expression> vectors) {
    return new TensorDistance(vectors, metric, scope);
  }
}
