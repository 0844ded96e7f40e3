package io.tensorberg.spark.ddl;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.TableCatalogCapability;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Stands in for the user's catalog during one statement, so that a table's tensor columns,
 * partitioning and sort order change together in one commit.
 *
 * <p>Of the methods that create a table it has the oldest, to which Spark's later ones lead.
 */
@SuppressWarnings("deprecation")
final class StatementCatalog implements StagingTableCatalog {

  private final StagingTableCatalog catalog;
  private final Consumer<Transaction> alteration;

  /** The alteration runs within {@link #alterTable}, before the changes that Spark passes. */
  StatementCatalog(StagingTableCatalog catalog, Consumer<Transaction> alteration) {
    this.catalog = catalog;
    this.alteration = alteration;
  }

  @Override
  public StagedTable stageCreate(
      Identifier name, StructType schema, Transform[] partitions, Map<String, String> properties) {
    return new NewTable(catalog, name, schema, partitions, properties)
        .stage(catalog::stageCreate, Catalog.TableBuilder::createTransaction);
  }

  @Override
  public StagedTable stageReplace(
      Identifier name, StructType schema, Transform[] partitions, Map<String, String> properties) {
    return new NewTable(catalog, name, schema, partitions, properties)
        .stage(catalog::stageReplace, Catalog.TableBuilder::replaceTransaction);
  }

  @Override
  public StagedTable stageCreateOrReplace(
      Identifier name, StructType schema, Transform[] partitions, Map<String, String> properties) {
    return new NewTable(catalog, name, schema, partitions, properties)
        .stage(catalog::stageCreateOrReplace, Catalog.TableBuilder::createOrReplaceTransaction);
  }

  @Override
  public org.apache.spark.sql.connector.catalog.Table createTable(
      Identifier name, StructType schema, Transform[] partitions, Map<String, String> properties) {
    return new NewTable(catalog, name, schema, partitions, properties).create();
  }

  @Override
  public org.apache.spark.sql.connector.catalog.Table alterTable(
      Identifier name, TableChange... changes) throws NoSuchTableException {
    Table table = ((SparkTable) catalog.loadTable(name)).table();
    Transaction transaction = table.newTransaction();
    Set<String> sketches = SketchProperties.fieldsIn(table.schema());
    alteration.accept(transaction);
    if (changes.length > 0) {
      Spark3Util.applySchemaChanges(transaction.updateSchema(), List.of(changes)).commit();
    }
    SketchProperties.follow(transaction.table(), sketches);
    transaction.commitTransaction();
    catalog.invalidateTable(name);
    return catalog.loadTable(name);
  }

  @Override
  public org.apache.spark.sql.connector.catalog.Table loadTable(Identifier name)
      throws NoSuchTableException {
    return catalog.loadTable(name);
  }

  @Override
  public Identifier[] listTables(String[] namespace) throws NoSuchNamespaceException {
    return catalog.listTables(namespace);
  }

  @Override
  public boolean tableExists(Identifier name) {
    return catalog.tableExists(name);
  }

  @Override
  public void invalidateTable(Identifier name) {
    catalog.invalidateTable(name);
  }

  @Override
  public boolean dropTable(Identifier name) {
    return catalog.dropTable(name);
  }

  @Override
  public void renameTable(Identifier from, Identifier to)
      throws NoSuchTableException, TableAlreadyExistsException {
    catalog.renameTable(from, to);
  }

  @Override
  public Set<TableCatalogCapability> capabilities() {
    return catalog.capabilities();
  }

  @Override
  public boolean useNullableQuerySchema() {
    return catalog.useNullableQuerySchema();
  }

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    catalog.initialize(name, options);
  }

  @Override
  public String name() {
    return catalog.name();
  }
}
