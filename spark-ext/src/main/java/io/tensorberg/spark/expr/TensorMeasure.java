package io.tensorberg.spark.expr;

import io.tensorberg.prune.Recall;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.type.TensorColumn;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * A function of two vectors that a join can run on. It also carries what analysis learns about
 * where it stands.
 */
public abstract sealed class TensorMeasure extends TensorExpression
    permits TensorContainment, TensorDistance, TensorDot {
  private static final long serialVersionUID = 1L;

  final Scope scope;

  record Scope(@Nullable Recall hint, Recall unhinted, boolean guarded, boolean links)
      implements Serializable {
    static final Scope NONE = new Scope(null, Recall.EXACT, false, false);
  }

  TensorMeasure(List<Expression> vectors, Scope scope) {
    super(vectors);
    this.scope = scope;
  }

  abstract TensorMeasure with(List<Expression> vectors, Scope other);

  /** Whether another is the same function, whatever its arguments. */
  abstract boolean sameFunction(TensorMeasure other);

  /** Whether greater values mean nearer rows. */
  public final boolean isSimilarity() {
    return !(this instanceof TensorDistance);
  }

  /** Whether the order of the arguments makes no difference. */
  public boolean isSymmetric() {
    return true;
  }

  @Override
  protected final Expression with(List<Expression> vectors) {
    return with(vectors, scope);
  }

  private TensorMeasure in(Scope other) {
    return with(Scala.list(children()), other);
  }

  /** The hint of the innermost query wins. */
  public final TensorMeasure withHint(Recall recall) {
    return scope.hint != null
        ? this
        : in(new Scope(recall, scope.unhinted, scope.guarded, scope.links));
  }

  /** Marks a place where a missed pair would become a false row. The setting cannot reach it. */
  public final TensorMeasure guard() {
    return in(new Scope(scope.hint, scope.unhinted, true, scope.links));
  }

  /** Lets a join leave out the pairs whose rows are connected by other pairs. */
  public final TensorMeasure forLinks() {
    return in(new Scope(scope.hint, scope.unhinted, scope.guarded, true));
  }

  public final boolean isForLinks() {
    return scope.links;
  }

  /** The same with another recall for when there is no hint. */
  public final TensorMeasure unhinted(Recall recall) {
    return in(new Scope(scope.hint, recall, scope.guarded, scope.links));
  }

  /** Overrules any hint. */
  public final TensorMeasure exact() {
    return in(new Scope(Recall.EXACT, scope.unhinted, scope.guarded, scope.links));
  }

  public final boolean isHintedBelowOne() {
    return scope.hint != null && scope.hint.probability() < 1;
  }

  public final Recall recall() {
    return Objects.requireNonNullElse(scope.hint, scope.unhinted);
  }

  /** Only the recall counts, and not how it came about. */
  @Override
  public final Expression canonicalized() {
    return with(
        List.of(child(0).canonicalized(), child(1).canonicalized()),
        // Only a hint lets sketches serve ORDER BY, so there it differs from the setting.
        new Scope(
            isHintedBelowOne() && isOfSketches() ? scope.hint : null,
            recall(),
            false,
            scope.links));
  }

  /** Whether an argument has stored sketches. */
  public final boolean isOfSketches() {
    return Scala.<Expression>stream(children())
        .anyMatch(vector -> vector.resolved() && TensorColumn.hasSketchField(vector.dataType()));
  }

  public final boolean isGuarded() {
    return scope.guarded;
  }

  /** Whether two always have the same value. */
  public final boolean sameValue(Expression other) {
    return other instanceof TensorMeasure that
        && sameFunction(that)
        && (hasArguments(that.child(0), that.child(1))
            || (isSymmetric() && hasArguments(that.child(1), that.child(0))));
  }

  private boolean hasArguments(Expression first, Expression second) {
    return child(0).semanticEquals(first) && child(1).semanticEquals(second);
  }

  /** Replaces this with its known value, wherever it occurs in an expression. */
  public final Expression reuseIn(Expression within, Expression value) {
    return Trees.replace(within, this::sameValue, value);
  }

  /** Whether both arguments are plain columns, so that padding either with NULL makes this NULL. */
  public final boolean isOfColumns() {
    return child(0) instanceof Attribute && child(1) instanceof Attribute;
  }

  @Override
  final Parameter parameter(int index) {
    return Parameter.TENSOR;
  }

  @Override
  public final DataType dataType() {
    return DataTypes.DoubleType;
  }
}
