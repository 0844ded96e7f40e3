package io.tensorberg.spark.ddl;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.shim.Classic;
import io.tensorberg.spark.type.TensorColumn;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.spark.source.HasIcebergCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.FieldName;
import org.apache.spark.sql.catalyst.analysis.ResolvedFieldName;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.AddColumns;
import org.apache.spark.sql.catalyst.plans.logical.AddPartitionField;
import org.apache.spark.sql.catalyst.plans.logical.DescribeColumn;
import org.apache.spark.sql.catalyst.plans.logical.DescribeRelation;
import org.apache.spark.sql.catalyst.plans.logical.DropColumns;
import org.apache.spark.sql.catalyst.plans.logical.DropPartitionField;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.QualifiedColType;
import org.apache.spark.sql.catalyst.plans.logical.RenameColumn;
import org.apache.spark.sql.catalyst.plans.logical.ReplacePartitionField;
import org.apache.spark.sql.catalyst.plans.logical.ShowCreateTable;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy;
import org.apache.spark.sql.execution.datasources.v2.ExtendedDataSourceV2Strategy;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/** Hands Spark's own DDL operators a catalog or a table that understands tensor columns. */
public final class DdlStrategy extends SparkStrategy {
  private final SparkSession spark;

  public DdlStrategy(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof AddPartitionField
        || plan instanceof DropPartitionField
        || plan instanceof ReplacePartitionField) {
      // Our parser accepts these even where Iceberg's extension is not loaded.
      return Scala.seq(new ExtendedDataSourceV2Strategy(Classic.of(spark)).apply(plan));
    }
    Safeguards.check(spark, plan);
    LogicalPlan adapted = adapt(plan);
    return adapted == null
        ? Scala.seqOf()
        : Scala.seq(new DataSourceV2Strategy(Classic.of(spark)).apply(adapted));
  }

  private static @Nullable LogicalPlan adapt(LogicalPlan plan) {
    if (plan instanceof V2CreateTablePlan create
        && create.name() instanceof ResolvedIdentifier name
        && name.catalog() instanceof HasIcebergCatalog
        && name.catalog() instanceof StagingTableCatalog catalog
        && hasTensorColumn(create)) {
      LogicalPlan standIn = Trees.copy(name, catalog, new StatementCatalog(catalog, unused -> {}));
      // Once a statement's query is analysed, its name is not a child.
      return Trees.copy(plan, name, standIn);
    }
    if (plan.children().size() != 1
        || !(plan.children().head() instanceof ResolvedTable resolved)
        || !(resolved.table() instanceof SparkTable table)) {
      return null;
    }
    if (plan instanceof DropColumns drop
        && resolved.catalog() instanceof StagingTableCatalog catalog) {
      Set<String> dropped = tensorColumns(table);
      dropped.retainAll(
          Scala.<FieldName>stream(drop.columnsToDrop()).map(f -> f.name().mkString(".")).toList());
      Optional<String> successor =
          tensorColumns(table).stream()
              .filter(column -> !dropped.contains(column))
              .sorted()
              .findFirst();
      StatementCatalog altering =
          new StatementCatalog(
              catalog, transaction -> SortOrders.remove(transaction.table(), dropped, successor));
      return dropped.isEmpty() ? null : on(plan, resolved, altering, table);
    }
    if (resolved.catalog() instanceof StagingTableCatalog catalog && addsOrRenamesSketches(plan)) {
      return on(plan, resolved, new StatementCatalog(catalog, unused -> {}), table);
    }
    if (plan instanceof DescribeColumn describe && describe.column() instanceof Attribute column) {
      return ShownTable.shown(column.dataType())
          .map(
              type ->
                  describe.copy(
                      resolved,
                      column.withDataType(type),
                      describe.isExtended(),
                      describe.output()))
          .orElse(null);
    }
    boolean shows = plan instanceof DescribeRelation || plan instanceof ShowCreateTable;
    return shows && !tensorColumns(table).isEmpty()
        ? on(plan, resolved, resolved.catalog(), new ShownTable(table))
        : null;
  }

  private static boolean addsOrRenamesSketches(LogicalPlan plan) {
    if (plan instanceof RenameColumn rename && rename.column() instanceof ResolvedFieldName name) {
      return TensorColumn.hasSketchField(name.field().dataType());
    }
    return plan instanceof AddColumns add
        && Scala.<QualifiedColType>stream(add.columnsToAdd())
            .anyMatch(column -> TensorColumn.hasSketchField(column.dataType()));
  }

  private static boolean hasTensorColumn(V2CreateTablePlan create) {
    List<Bucketing> buckets =
        Scala.<Transform>stream(create.partitioning())
            .flatMap(t -> Bucketing.of(t).stream())
            .toList();
    boolean needed = false;
    for (StructField field : create.tableSchema().fields()) {
      needed |= buckets.stream().anyMatch(bucket -> bucket.isOver(field.name(), field.dataType()));
      needed |= TensorColumn.of(field.dataType()).isPresent();
    }
    return needed;
  }

  private static Set<String> tensorColumns(SparkTable table) {
    return TensorColumn.fieldsOf(table.schema()).stream()
        .map(StructField::name)
        .collect(Collectors.toCollection(HashSet::new));
  }

  private static LogicalPlan on(
      LogicalPlan plan,
      ResolvedTable resolved,
      TableCatalog catalog,
      org.apache.spark.sql.connector.catalog.Table table) {
    return plan.withNewChildren(
        Scala.seqOf(
            resolved.copy(catalog, resolved.identifier(), table, resolved.outputAttributes())));
  }
}
