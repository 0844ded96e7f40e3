package io.tensorberg.spark.analysis.write;

import io.tensorberg.spark.catalyst.Pending;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.ConvertFormat;
import io.tensorberg.spark.expr.IndexTensor;
import io.tensorberg.spark.expr.TensorCall;
import io.tensorberg.spark.type.TensorColumn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.InsertStarAction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.UpdateStarAction;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/**
 * Lets arrays, ML vectors and text be written to tensor columns, and tensors of either format to
 * plain structs of the other's shape.
 *
 * <p>Spark checks a write's types as soon as both its ends are resolved, before any extension has a
 * turn. So {@link #hold} keeps a write unresolved, and {@link #apply} converts and releases it.
 */
public final class WriteCoercion {
  private WriteCoercion() {}

  public static LogicalPlan hold(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Scala.total(WriteCoercion::holdNode));
  }

  private static LogicalPlan holdNode(LogicalPlan node) {
    if (node.resolved() || Scala.stream(node.expressions()).anyMatch(Pending.class::isInstance)) {
      return node;
    }
    if (node instanceof V2WriteCommand write && !isHeld(write.query())) {
      return (LogicalPlan)
          write.withNewQuery(new Filter(new Pending(Literal.TrueLiteral()), write.query()));
    }
    if (node instanceof UpdateTable update) {
      Expression condition = Scala.optional(update.condition()).orElse(Literal.TrueLiteral());
      return withCondition(update, new Pending(condition));
    }
    return node instanceof MergeIntoTable merge
        ? Trees.copy(merge, merge.mergeCondition(), new Pending(merge.mergeCondition()))
        : node;
  }

  private static boolean isHeld(LogicalPlan query) {
    return query instanceof Filter filter && filter.condition() instanceof Pending;
  }

  private static LogicalPlan withCondition(UpdateTable update, Expression condition) {
    return update.copy(update.table(), update.assignments(), Option.apply(condition));
  }

  public static LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Scala.total(WriteCoercion::coerce));
  }

  private static LogicalPlan coerce(LogicalPlan node) {
    if (node instanceof InsertIntoStatement insert
        && insert.table().resolved()
        && insert.query().resolved()) {
      LogicalPlan table = insert.table();
      List<String> targets = Scala.list(insert.userSpecifiedCols());
      if (targets.isEmpty()) {
        targets =
            names(insert.byName() ? insert.query() : table).stream()
                .filter(name -> insert.byName() || !isStaticPartition(insert, name))
                .toList();
      }
      return insert.withNewChildren(
          Scala.seqOf(
              convert(insert.query(), targets, table, table instanceof DataSourceV2Relation)));
    }
    if (node instanceof V2WriteCommand write
        && write.query() instanceof Filter held
        && isHeld(held)
        && held.child().resolved()
        && write.table() instanceof LogicalPlan table
        && table.resolved()) {
      List<String> targets = names(write.isByName() ? held.child() : table);
      return (LogicalPlan) write.withNewQuery(convert(held.child(), targets, table, true));
    }
    if ((node instanceof UpdateTable || node instanceof MergeIntoTable) && isPending(node)) {
      // Schema evolution passes over a converted value, and may come before all are resolved.
      LogicalPlan converted =
          node.transformExpressionsUp(Scala.total(WriteCoercion::convertAssignment));
      return Scala.<Expression>stream(converted.expressions())
              .anyMatch(part -> part.exists(WriteCoercion::isOpen))
          ? converted
          : converted.mapExpressions(e -> e instanceof Pending pending ? pending.child(0) : e);
    }
    return node;
  }

  private static boolean isStaticPartition(InsertIntoStatement insert, String column) {
    return Scala.asJava(insert.partitionSpec()).entrySet().stream()
        .anyMatch(entry -> entry.getValue().isDefined() && Trees.sameName(entry.getKey(), column));
  }

  private static boolean isPending(LogicalPlan statement) {
    return statement.childrenResolved()
        && Scala.stream(statement.expressions()).anyMatch(Pending.class::isInstance);
  }

  private static boolean isOpen(Expression e) {
    return e instanceof UpdateStarAction
        || e instanceof InsertStarAction
        || (e instanceof Assignment && !e.childrenResolved());
  }

  private static Expression convertAssignment(Expression e) {
    if (!(e instanceof Assignment set) || !set.childrenResolved()) {
      return e;
    }
    return new Assignment(
        set.key(),
        set.key() instanceof Attribute key
            ? convert(set.value(), key)
            : ConvertFormat.like(set.value(), set.key().dataType()));
  }

  private static List<String> names(LogicalPlan plan) {
    return Scala.<Attribute>stream(plan.output()).map(Attribute::name).toList();
  }

  private static LogicalPlan convert(
      LogicalPlan query, List<String> targets, LogicalPlan table, boolean indexes) {
    List<NamedExpression> columns = new ArrayList<>(Scala.list(query.output()));
    Map<ExprId, String> written = new HashMap<>();
    for (int i = 0; i < Math.min(columns.size(), targets.size()); i++) {
      Attribute source = query.output().apply(i);
      for (Attribute target : Scala.<Attribute>list(table.output())) {
        Expression converted = source;
        if (Trees.sameName(target.name(), targets.get(i))) {
          converted =
              indexes ? convert(source, target) : ConvertFormat.like(source, target.dataType());
        }
        if (!(converted instanceof Attribute)) {
          columns.set(i, Trees.alias(converted, source.name()));
          written.put(source.exprId(), target.name());
        }
      }
    }
    return written.isEmpty() || isConverted(query)
        ? query
        : new Project(Scala.seq(columns), nameColumns(query, written));
  }

  private static boolean isConverted(LogicalPlan query) {
    return query instanceof Project project
        && Scala.stream(project.projectList())
            .anyMatch(
                c ->
                    c instanceof Alias alias
                        && alias.child() instanceof IndexTensor index
                        && index.isWrite());
  }

  private static Expression convert(Expression value, Attribute target) {
    TensorColumn column = TensorColumn.declared(target.dataType()).orElse(null);
    if (column == null) {
      return ConvertFormat.like(value, target.dataType());
    }
    return value instanceof IndexTensor index && index.indexesFor(column)
        ? value
        : new IndexTensor(naming(value, target.name()), column, target.name());
  }

  /** Has the functions that make a written value name its column when they refuse their input. */
  private static LogicalPlan nameColumns(LogicalPlan query, Map<ExprId, String> written) {
    return query instanceof Project
        ? query.mapExpressions(
            e ->
                e instanceof Alias alias && written.containsKey(alias.exprId())
                    ? naming(e, written.get(alias.exprId()))
                    : e)
        : query;
  }

  private static Expression naming(Expression value, String column) {
    return value.transformUp(
        Scala.total(e -> e instanceof TensorCall call ? call.writingTo(column) : e));
  }
}
