package io.tensorberg.spark.actions.check;

import static io.tensorberg.spark.actions.ActionOption.COLUMN;
import static io.tensorberg.spark.actions.ActionOption.TABLE;

import io.tensorberg.spark.actions.Action;
import io.tensorberg.spark.actions.Columns;
import io.tensorberg.spark.actions.Input;
import io.tensorberg.spark.type.TensorColumn;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Table;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Verifies the index stored in every row of a table, and on request repairs it. */
public final class Check extends Action<Check, Check.Result> {
  private @Nullable Input table;
  private @Nullable String column;
  private boolean repair;

  /** The audit of one tensor column. */
  public record ColumnAudit(String name, TensorColumn column, IndexAudit audit) {}

  /** A repair that was made, and the audits after it. */
  public record Repair(int rewrittenFiles, List<ColumnAudit> audits) {}

  /**
   * What was found and done.
   *
   * @param repairableFiles the files with a fault that a rewrite mends
   * @param blockingColumns the columns that were not asked for, and whose malformed rows keep other
   *     such files from being rewritten
   */
  public record Result(
      List<ColumnAudit> audits,
      int repairableFiles,
      List<String> blockingColumns,
      Optional<Repair> repair) {
    /** Whether the checked columns have no fault left. */
    public boolean isSound() {
      return latestAudits().stream().allMatch(c -> c.audit.isSound());
    }

    /** The state of the table, after the repair if one was made. */
    public Summary summary() {
      return new Summary(
          isSound(),
          latestAudits().stream().map(Faults::of).toList(),
          repair.isPresent() ? 0 : repairableFiles,
          repair.map(Repair::rewrittenFiles).orElse(0),
          blockingColumns);
    }

    private List<ColumnAudit> latestAudits() {
      return repair.map(Repair::audits).orElse(audits);
    }
  }

  /**
   * A result in plain numbers.
   *
   * @param sound whether no fault is left
   * @param repairableFiles the files that a repair would rewrite
   */
  public record Summary(
      boolean sound,
      List<Faults> columns,
      int repairableFiles,
      int rewrittenFiles,
      List<String> blockingColumns) {}

  /**
   * A column's rows, and how many have each fault.
   *
   * @param formerSketch the rows that still have format 2 in a column whose sketches were dropped
   */
  public record Faults(
      String column,
      long rows,
      long missingKey,
      long staleKey,
      long foreignKey,
      long earlierBucketCount,
      long malformed,
      long missingSketch,
      long staleSketch,
      long formerSketch) {
    private static Faults of(ColumnAudit checked) {
      Map<IndexAudit.Fault, Long> rows = checked.audit.rows;
      return new Faults(
          checked.name,
          checked.audit.total,
          rows.getOrDefault(IndexAudit.Fault.MISSING, 0L),
          rows.getOrDefault(IndexAudit.Fault.STALE, 0L),
          rows.getOrDefault(IndexAudit.Fault.FOREIGN, 0L),
          rows.getOrDefault(IndexAudit.Fault.RECOUNTED, 0L),
          rows.getOrDefault(IndexAudit.Fault.MALFORMED, 0L),
          rows.getOrDefault(IndexAudit.Fault.MISSING_SKETCH, 0L),
          rows.getOrDefault(IndexAudit.Fault.STALE_SKETCH, 0L),
          rows.getOrDefault(IndexAudit.Fault.FORMER_SKETCH, 0L));
    }
  }

  public Check(SparkSession spark) {
    super(spark);
  }

  /** An Iceberg table with a tensor column. */
  public Check table(String name) {
    table = new Input.Named(spark, TABLE, name);
    return this;
  }

  /** The default is every tensor column. */
  public Check column(@Nullable String column) {
    this.column = column;
    return this;
  }

  /** Whether to rewrite the files whose index or sketch is missing, wrong or out of date. */
  public Check repair(boolean repair) {
    this.repair = repair;
    return this;
  }

  @Override
  public Result execute() {
    Input input = TABLE.require(table);
    Table iceberg = input.requireIceberg("check").table();
    List<StructField> all = TensorColumn.fieldsOf(input.rows().schema());
    List<StructField> chosen = column == null ? all : List.of(Columns.vector(input.rows(), column));
    if (chosen.isEmpty()) {
      throw TABLE.invalid("%s has no tensor column", input.name());
    }
    List<ColumnAudit> audits = audit(input, chosen);

    // A rewrite indexes every tensor column of a file, and fails on a malformed row in any of them.
    Set<String> files = new HashSet<>();
    audits.forEach(c -> c.audit.files.values().forEach(files::addAll));
    audits.forEach(c -> files.removeAll(c.audit.filesWith(IndexAudit.Fault.MALFORMED)));
    List<String> blocking = new ArrayList<>();
    for (StructField other : all) {
      if (!files.isEmpty()
          && !chosen.contains(other)
          && files.removeAll(audit(input, other).audit.filesWith(IndexAudit.Fault.MALFORMED))) {
        blocking.add(other.name());
      }
    }
    if (!repair || files.isEmpty()) {
      return new Result(audits, files.size(), blocking, Optional.empty());
    }
    progress("Rewriting " + files.size() + " files");
    int rewritten = FileRewrite.run(spark, iceberg, files);
    spark.catalog().refreshTable(input.name());
    Repair made = new Repair(rewritten, audit(input, chosen));
    return new Result(audits, files.size(), blocking, Optional.of(made));
  }

  private List<ColumnAudit> audit(Input input, List<StructField> fields) {
    List<ColumnAudit> audits = new ArrayList<>();
    for (StructField field : fields) {
      progress("Checking " + input.name() + "." + field.name());
      audits.add(audit(input, field));
    }
    return audits;
  }

  private static ColumnAudit audit(Input input, StructField field) {
    TensorColumn tensor =
        TensorColumn.of(field.dataType())
            .orElseThrow(() -> COLUMN.invalid("%s is not declared as tensor(...)", field.name()));
    return new ColumnAudit(field.name(), tensor, IndexAudit.of(input.rows(), field, tensor));
  }
}
