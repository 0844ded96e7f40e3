package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.tensor.TensorType;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.TryEval;

/**
 * The column of a scan whose sketches a query reads first.
 *
 * @param filter the scan's conditions that do not need the vector, bound to {@code filterColumns}.
 *     A row for which it is false need not be looked at
 * @param valuesOnly whether the query needs nothing of the column's index fields
 */
public record SketchedColumn(
    String name, TensorType type, Expression filter, List<String> filterColumns, boolean valuesOnly)
    implements Serializable {
  /** For a scan's vector, under some conditions on the scan's own columns. */
  public static SketchedColumn of(
      Attribute vector, TensorType type, List<Expression> conditions, boolean valuesOnly) {
    List<Expression> early =
        conditions.stream()
            .filter(term -> term.deterministic() && !SubqueryExpression.hasSubquery(term))
            .filter(term -> term.references().nonEmpty() && !term.references().contains(vector))
            .toList();
    List<Attribute> columns = Scala.list(AttributeSet.apply(Scala.<Expression>seq(early)).toSeq());
    // If a condition throws, the row is kept, and the query's own filter decides.
    Expression filter =
        early.stream()
            .<Expression>map(term -> new TryEval(new EqualNullSafe(term, Literal.TrueLiteral())))
            .map(passes -> (Expression) new Not(new EqualNullSafe(passes, Literal.FalseLiteral())))
            .reduce(And::new)
            .orElse(Literal.TrueLiteral());
    return new SketchedColumn(
        vector.name(),
        type,
        Trees.bind(filter, columns),
        columns.stream().map(Attribute::name).toList(),
        valuesOnly);
  }
}
