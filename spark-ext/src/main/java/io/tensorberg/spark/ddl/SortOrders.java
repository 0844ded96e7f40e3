package io.tensorberg.spark.ddl;

import io.tensorberg.spark.scan.IndexStatistics;
import io.tensorberg.spark.type.TensorColumn;
import java.util.Set;
import org.apache.iceberg.ReplaceSortOrder;
import org.apache.iceberg.SortField;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;
import org.apache.iceberg.types.TypeUtil;

/** Keeps a table's sort order in step with its tensor columns. */
final class SortOrders {
  private SortOrders() {}

  static void sortByKey(Table table, String column) {
    ReplaceSortOrder order = table.replaceSortOrder().asc(column + "." + TensorColumn.KEY);
    // In a wide table, Iceberg keeps bounds only for the first fields and those in the sort order.
    int fields = TypeUtil.getProjectedIds(table.schema()).size();
    if (fields > TableProperties.METRICS_MAX_INFERRED_COLUMN_DEFAULTS_DEFAULT) {
      IndexStatistics.FIELDS.stream()
          .filter(field -> !field.equals(TensorColumn.KEY))
          .forEach(field -> order.asc(column + "." + field));
    }
    order.commit();
  }

  /** Whether the order has no part but the fields of one column. */
  static boolean isOnlyBy(Table table, String column) {
    return table.sortOrder().fields().stream()
        .allMatch(
            field -> table.schema().findColumnName(field.sourceId()).startsWith(column + "."));
  }

  /** Takes the fields of some columns out of the order, as Iceberg cannot drop them otherwise. */
  static void remove(Table table, Set<String> columns) {
    ReplaceSortOrder order = table.replaceSortOrder();
    for (SortField field : table.sortOrder().fields()) {
      String name = table.schema().findColumnName(field.sourceId());
      if (columns.stream().noneMatch(column -> name.startsWith(column + "."))) {
        Term term = Expressions.transform(name, field.transform());
        if (field.direction() == org.apache.iceberg.SortDirection.ASC) {
          order.asc(term, field.nullOrder());
        } else {
          order.desc(term, field.nullOrder());
        }
      }
    }
    order.commit();
  }
}
