package io.tensorberg.spark.ddl;

import io.tensorberg.spark.catalyst.AnalysisErrors;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TypeChange;
import io.tensorberg.tensor.TensorType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.AlterTableCommand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.execution.command.AlterTableChangeColumnCommand;
import org.jspecify.annotations.Nullable;

/**
 * ALTER COLUMN ... TYPE tensor(...), which can change {@code sketch_bits} and nothing else. It
 * changes only the schema: each row says which sketch it has, if any.
 */
public final class SketchBits {
  private static final String NOT_A_TENSOR =
      "A column cannot change its type to a tensor. Add a tensor column, and UPDATE it from this one";

  private SketchBits() {}

  public static LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof AlterTableChangeColumnCommand change
        && TypeChange.text(change.newColumn().dataType()).isPresent()) {
      throw AnalysisErrors.refuse(NOT_A_TENSOR);
    }
    if (!(plan instanceof AlterTableCommand alter)
        || !plan.resolved()
        || !(alter.table() instanceof ResolvedTable resolved)
        || !altersColumns(plan)
        // Spark cannot list a change of a default value before that has been folded.
        || Trees.mentions(plan, e -> e.nodeName().equals("DefaultValueExpression"))) {
      return plan;
    }
    List<TableChange> changes = Scala.list(alter.changes());
    Map<String, String> types = new LinkedHashMap<>();
    for (TableChange change : changes) {
      if (change instanceof TableChange.UpdateColumnType update) {
        TypeChange.text(update.newDataType())
            .ifPresent(text -> types.put(String.join(".", update.fieldNames()), text));
      }
    }
    if (types.isEmpty()) {
      return plan;
    }
    if (types.size() < changes.size()) {
      throw AnalysisErrors.refuse(
          "Change a tensor's type once, and in a statement without other changes");
    }
    if (!(resolved.table() instanceof SparkTable table)
        || !(resolved.catalog() instanceof StagingTableCatalog catalog)) {
      throw AnalysisErrors.refuse(NOT_A_TENSOR);
    }
    // Refuses during analysis. The commit checks again, on the schema that it changes.
    types.forEach((column, text) -> altered(table.table().schema().asStruct().field(column), text));
    StatementCatalog altering =
        new StatementCatalog(catalog, transaction -> alter(transaction, types));
    return new SetTableProperties(
        ResolvedTable.create(altering, resolved.identifier(), table), Scala.map(Map.of()));
  }

  /** The node is AlterColumn or AlterColumns, by the version of Spark. */
  private static boolean altersColumns(LogicalPlan plan) {
    return plan.nodeName().startsWith("AlterColumn");
  }

  private static TensorColumn altered(Types.@Nullable NestedField field, String text) {
    TensorColumn current =
        field == null
            ? null
            : TensorColumn.declared(SparkSchemaUtil.convert(field.type())).orElse(null);
    if (field == null || current == null) {
      throw AnalysisErrors.refuse(NOT_A_TENSOR);
    }
    TensorType before = current.type();
    TensorType after = AnalysisErrors.checked(() -> before.with(text));
    if (!after.withSketchBits(before.sketchBits()).equals(before)) {
      throw AnalysisErrors.refuse(
          ("Cannot change %s from %s to %s, as only sketch_bits can change in place. "
                  + "For any other parameter, add a new tensor column and UPDATE it from this one")
              .formatted(field.name(), before, text));
    }
    // Leaving it out could mean to keep the sketches, or to drop them.
    if (before.isSketched() && !text.toLowerCase(Locale.ROOT).contains("sketch_bits")) {
      throw AnalysisErrors.refuse(
          "The column %s has sketch_bits=%s. Give sketch_bits to change it, or sketch_bits=0 to drop the sketches"
              .formatted(field.name(), before.sketchBits()));
    }
    return new TensorColumn(after, current.buckets());
  }

  private static void alter(Transaction transaction, Map<String, String> types) {
    Types.StructType columns = transaction.table().schema().asStruct();
    UpdateSchema schema = transaction.updateSchema();
    types.forEach(
        (name, text) -> {
          TensorColumn column = altered(columns.field(name), text);
          schema.updateColumnDoc(name + "." + TensorColumn.KEY, column.keyDoc());
          boolean hasField =
              columns.field(name).type().asStructType().field(TensorColumn.SKETCH) != null;
          if (column.type().isSketched() && !hasField) {
            schema.addColumn(name, TensorColumn.SKETCH, Types.BinaryType.get());
          } else if (!column.type().isSketched() && hasField) {
            schema.deleteColumn(name + "." + TensorColumn.SKETCH);
          }
        });
    schema.commit();
  }
}
