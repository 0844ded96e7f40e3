package io.tensorberg.spark.ddl;

import io.tensorberg.spark.scan.IndexStatistics;
import io.tensorberg.spark.type.TensorColumn;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.ReplaceSortOrder;
import org.apache.iceberg.SortDirection;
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

  /** Sorts by a column's key, if the order has no part but the fields of those that it replaces. */
  static void moveTo(Table table, String column, Set<String> replaced) {
    if (table.sortOrder().fields().stream().allMatch(field -> isOf(table, field, replaced))) {
      sortByKey(table, column);
    }
  }

  private static boolean isOf(Table table, SortField field, Set<String> columns) {
    String name = table.schema().findColumnName(field.sourceId());
    return columns.stream().anyMatch(column -> name.startsWith(column + "."));
  }

  /**
   * Takes the fields of some columns out of the order, as Iceberg cannot drop them otherwise. If
   * they were all of it, the heir's key takes their place.
   */
  static void remove(Table table, Set<String> columns, Optional<String> heir) {
    if (table.sortOrder().isSorted()) {
      heir.ifPresent(column -> moveTo(table, column, columns));
    }
    ReplaceSortOrder order = table.replaceSortOrder();
    for (SortField field : table.sortOrder().fields()) {
      if (!isOf(table, field, columns)) {
        Term term =
            Expressions.transform(
                table.schema().findColumnName(field.sourceId()), field.transform());
        if (field.direction() == SortDirection.ASC) {
          order.asc(term, field.nullOrder());
        } else {
          order.desc(term, field.nullOrder());
        }
      }
    }
    order.commit();
  }
}
