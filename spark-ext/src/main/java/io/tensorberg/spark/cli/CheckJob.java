package io.tensorberg.spark.cli;

import io.tensorberg.spark.jobs.Columns;
import io.tensorberg.spark.jobs.FileRewrite;
import io.tensorberg.spark.jobs.History;
import io.tensorberg.spark.jobs.IndexAudit;
import io.tensorberg.spark.type.TensorColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@SuppressWarnings("NullAway.Init")
@Command(
    name = "check",
    description = "Verifies every row's stored index. Exits with 1 if a fault remains.")
final class CheckJob extends Job {
  @Option(
      names = "--table",
      paramLabel = "TABLE",
      required = true,
      description = "A table with a tensor column.")
  private String table;

  @Option(names = "--column", paramLabel = "COLUMN", description = "Default: every tensor column.")
  private @Nullable String column;

  @Option(
      names = "--repair",
      description = "Rewrite the files whose index is missing, wrong or out of date.")
  private boolean repair;

  @Override
  int run(SparkSession spark) {
    History history = History.require(spark, table, "check");
    List<StructField> all = TensorColumn.fieldsOf(spark.table(table).schema());
    List<StructField> chosen =
        column == null ? all : List.of(Columns.vector(spark.table(table), column));
    if (chosen.isEmpty()) {
      throw new IllegalArgumentException(table + " has no tensor column");
    }
    List<IndexAudit> audits = audit(spark, chosen);
    Set<String> files = IndexAudit.repairable(audits, List.of());
    if (!files.isEmpty()) {
      List<StructField> others = all.stream().filter(field -> !chosen.contains(field)).toList();
      files = IndexAudit.repairable(audits, audit(spark, others));
    }
    if (repair && !files.isEmpty()) {
      progress("Rewriting " + files.size() + " files");
      int rewritten = FileRewrite.run(spark, history.table(), files);
      spark.catalog().refreshTable(table);
      print("Rewrote %,d files", rewritten);
      audits = audit(spark, chosen);
    } else if (!files.isEmpty()) {
      print("--repair would rewrite %,d files", files.size());
    }
    boolean sound =
        audits.stream()
            .flatMap(audit -> audit.rows.keySet().stream())
            .allMatch(IndexAudit.Fault.RECOUNTED::equals);
    return sound ? 0 : 1;
  }

  private List<IndexAudit> audit(SparkSession spark, List<StructField> fields) {
    List<IndexAudit> audits = new ArrayList<>();
    for (StructField field : fields) {
      TensorColumn tensor = TensorColumn.require(field);
      progress("Checking " + table + "." + field.name());
      IndexAudit audit = IndexAudit.of(spark.table(table), field, tensor);
      report(field.name(), tensor, audit);
      audits.add(audit);
    }
    return audits;
  }

  private void report(String name, TensorColumn tensor, IndexAudit audit) {
    print("%s: %,d rows%s", name, audit.total, audit.rows.isEmpty() ? ", all sound" : "");
    audit.rows.forEach(
        (fault, count) ->
            print(
                "  %,d %s, in %,d files",
                count, fault.description, audit.files.getOrDefault(fault, Set.of()).size()));
    if (!audit.firstError.isEmpty()) {
      print("  One of the malformed rows: %s", audit.firstError);
      // Copy-on-write cannot carry one malformed row past the change of another.
      print(
          "  Update or delete them all in one statement, WHERE %1$s IS NOT NULL AND TRY_CAST(%1$s AS tensor(dim=%2$s)) IS NULL",
          QuotingUtils.quoteIdentifier(name), tensor.type().dim());
    }
    long[] sizes =
        IntStream.range(0, tensor.buckets())
            .mapToLong(b -> audit.buckets.getOrDefault(b, 0L))
            .sorted()
            .toArray();
    print(
        "  Rows in each of %,d buckets: least %,d, median %,d, most %,d",
        sizes.length, sizes[0], sizes[sizes.length / 2], sizes[sizes.length - 1]);
  }
}
