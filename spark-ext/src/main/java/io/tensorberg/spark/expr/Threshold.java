package io.tensorberg.spark.expr;

import io.tensorberg.spark.catalyst.Trees;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Abs;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.types.DataTypes;

/**
 * An upper bound on a distance, found in a condition. These forms have one, in either direction and
 * with {@code <}, {@code <=} or {@code =}: {@code dist < d}, {@code c - dist > s}.
 *
 * @param bound an expression without columns. Every row that passes is within it
 */
public record Threshold(TensorDistance distance, Expression bound) {
  /** The thresholds among the terms of a conjunction. */
  public static Stream<Threshold> in(Expression condition) {
    return Trees.conjuncts(condition).stream().flatMap(Threshold::of);
  }

  private static Stream<Threshold> of(Expression term) {
    if (!(term instanceof BinaryComparison comparison) || term instanceof EqualNullSafe) {
      return Stream.empty();
    }
    Expression a = comparison.left();
    Expression b = comparison.right();
    if (term instanceof EqualTo) {
      return Stream.concat(atMost(a, b), atMost(b, a));
    }
    return term instanceof LessThan || term instanceof LessThanOrEqual
        ? atMost(a, b)
        : atMost(b, a);
  }

  private static Stream<Threshold> atMost(Expression small, Expression large) {
    if (small instanceof TensorDistance distance && isFixed(large)) {
      return Stream.of(new Threshold(distance, large));
    }
    if (large instanceof Subtract similarity
        && similarity.right() instanceof TensorDistance distance
        && isFixed(similarity.left())
        && isFixed(small)) {
      // The slack covers the rounding of this subtraction and of the user's.
      Expression size = new Add(new Abs(similarity.left()), new Abs(small));
      Expression slack = new Multiply(size, new Literal(1e-15, DataTypes.DoubleType));
      return Stream.of(
          new Threshold(distance, new Add(new Subtract(similarity.left(), small), slack)));
    }
    return Stream.empty();
  }

  private static boolean isFixed(Expression e) {
    return e.references().isEmpty() && e.deterministic();
  }

  /** The value of a bound. NULL admits nothing, and NaN everything, as Spark orders it last. */
  public static double radius(Expression bound) {
    Double value = (Double) bound.eval(null);
    return value == null ? -1 : value.isNaN() ? Double.POSITIVE_INFINITY : value;
  }
}
