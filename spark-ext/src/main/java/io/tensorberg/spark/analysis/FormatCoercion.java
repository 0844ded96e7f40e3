package io.tensorberg.spark.analysis;

import io.tensorberg.spark.catalyst.Pending;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.ConvertFormat;
import io.tensorberg.spark.type.Formats;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.ResolveUnion$;
import org.apache.spark.sql.catalyst.analysis.UnresolvedInlineTable;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.HigherOrderFunction;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UpCast;
import org.apache.spark.sql.catalyst.expressions.UpdateFields;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SetOperation;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.types.DataType;
import scala.collection.Seq;

/**
 * Lets tensors of the two formats meet. Where Spark needs one type for several values, those of
 * format 2 lose their sketches. A cast, and a view that is older than a change of {@code
 * sketch_bits}, get the format that they name.
 */
public final class FormatCoercion {
  private FormatCoercion() {}

  /** Runs first, for what Spark refuses as soon as it is resolved, before any extension's turn. */
  public static LogicalPlan hold(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Scala.total(FormatCoercion::holdNode));
  }

  private static LogicalPlan holdNode(LogicalPlan node) {
    if (node instanceof Union union && union.byName()) {
      return union.childrenResolved()
          ? narrowInputs(union, true)
          : union.mapChildren(
              input ->
                  isHeld(input) ? input : new Filter(new Pending(Literal.TrueLiteral()), input));
    }
    return node instanceof Project && !node.resolved()
        ? node.transformExpressionsUp(Scala.total(FormatCoercion::prepare))
        : node;
  }

  private static boolean isHeld(LogicalPlan input) {
    return input instanceof Filter filter && filter.condition() instanceof Pending;
  }

  /** A view reads each of its columns through an UpCast to the type that it was created with. */
  private static Expression prepare(Expression e) {
    return e instanceof UpCast cast
            && cast.target() instanceof DataType type
            && !(cast.child() instanceof ConvertFormat)
            && (Formats.holdsPlain(type) || Formats.holdsSketched(type))
        ? cast.mapChildren(value -> new ConvertFormat(value, type))
        : e;
  }

  public static LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Scala.total(FormatCoercion::coerceNode));
  }

  private static LogicalPlan coerceNode(LogicalPlan node) {
    if (node instanceof Union union && union.byName()) {
      LogicalPlan released =
          union.mapChildren(input -> isHeld(input) ? input.children().head() : input);
      // Resolved at once, a long chain of unions takes one of the analyser's limited iterations.
      return released.childrenResolved()
          ? ResolveUnion$.MODULE$.apply(narrowInputs(released, true))
          : node;
    }
    if (node instanceof Union || node instanceof SetOperation) {
      return node.childrenResolved() && !node.resolved() ? narrowInputs(node, false) : node;
    }
    LogicalPlan coerced = node.transformExpressionsUp(Scala.total(FormatCoercion::coerce));
    return coerced instanceof UnresolvedInlineTable values ? narrowRows(values) : coerced;
  }

  private static Expression coerce(Expression e) {
    if (e.children().isEmpty() || !e.childrenResolved()) {
      return prepare(e);
    }
    if (e instanceof ConvertFormat converted) {
      return converted.changesNothing() ? converted.child(0) : e;
    }
    if (e instanceof Cast || (e instanceof UpCast cast && cast.target() instanceof DataType)) {
      return e.resolved() ? e : e.mapChildren(value -> ConvertFormat.like(value, e.dataType()));
    }
    // A lambda's variables have their types already, and neither a window's frame nor a change of a
    // field has one. IN needs its subquery as it is.
    if (e.resolved()
        || e instanceof HigherOrderFunction
        || e instanceof WindowSpecDefinition
        || e instanceof InSubquery
        || e instanceof UpdateFields
        || e.checkInputDataTypes().isSuccess()) {
      return e;
    }
    return areMixed(Scala.stream(e.children())) ? e.mapChildren(ConvertFormat::withoutSketches) : e;
  }

  private static boolean areMixed(Stream<Expression> values) {
    List<DataType> types = values.map(Expression::dataType).distinct().toList();
    return types.size() > 1
        && types.stream().anyMatch(Formats::holdsSketched)
        && types.stream().anyMatch(Formats::holdsPlain);
  }

  private static LogicalPlan narrowInputs(LogicalPlan operation, boolean byName) {
    List<LogicalPlan> inputs = Scala.list(operation.children());
    return operation.mapChildren(
        input -> {
          List<NamedExpression> columns = new ArrayList<>(Scala.list(input.output()));
          boolean changed = false;
          for (int i = 0; i < columns.size(); i++) {
            Attribute column = input.output().apply(i);
            int position = i;
            if (Formats.holdsSketched(column.dataType())
                && areMixed(
                    inputs.stream()
                        .flatMap(
                            other ->
                                byName
                                    ? named(other, column.name())
                                    : at(other.output(), position)))) {
              columns.set(i, Trees.alias(ConvertFormat.withoutSketches(column), column.name()));
              changed = true;
            }
          }
          return changed ? new Project(Scala.seq(columns), input) : input;
        });
  }

  private static Stream<Expression> named(LogicalPlan input, String name) {
    return Scala.<Attribute>stream(input.output())
        .filter(column -> Trees.sameName(column.name(), name))
        .map(Expression.class::cast);
  }

  private static Stream<Expression> at(Seq<? extends Expression> row, int position) {
    return Scala.<Expression>stream(row).skip(position).limit(1);
  }

  /**
   * Spark refuses VALUES once its last cell is resolved, so a cell that is not counts as format 1.
   */
  private static LogicalPlan narrowRows(UnresolvedInlineTable values) {
    List<Seq<Expression>> rows = Scala.list(values.rows());
    List<Integer> mixed =
        IntStream.range(0, values.names().size())
            .filter(
                column -> needsNarrowing(rows.stream().flatMap(row -> at(row, column)).toList()))
            .boxed()
            .toList();
    if (mixed.isEmpty()) {
      return values;
    }
    List<Seq<Expression>> narrowed = new ArrayList<>();
    for (Seq<Expression> row : rows) {
      narrowed.add(
          Scala.seq(
              IntStream.range(0, row.size())
                  .mapToObj(
                      i ->
                          mixed.contains(i) && row.apply(i).resolved()
                              ? ConvertFormat.withoutSketches(row.apply(i))
                              : row.apply(i))));
    }
    return Trees.copy(values, values.rows(), Scala.seq(narrowed));
  }

  private static boolean needsNarrowing(List<Expression> cells) {
    List<Expression> resolved = cells.stream().filter(Expression::resolved).toList();
    return resolved.stream().anyMatch(cell -> Formats.holdsSketched(cell.dataType()))
        && (areMixed(resolved.stream())
            || cells.stream().anyMatch(cell -> !cell.resolved() && !isCastToSketched(cell)));
  }

  private static boolean isCastToSketched(Expression cell) {
    return cell instanceof Alias alias
        ? isCastToSketched(alias.child())
        : cell instanceof Cast && Formats.holdsSketched(cell.dataType());
  }
}
