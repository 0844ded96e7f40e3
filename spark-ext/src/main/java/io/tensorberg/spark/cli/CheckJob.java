package io.tensorberg.spark.cli;

import io.tensorberg.spark.actions.check.Check;
import io.tensorberg.spark.actions.check.IndexAudit;
import io.tensorberg.spark.type.TensorColumn;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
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
      description = "Rewrite the files whose index or sketch is missing, wrong or out of date.")
  private boolean repair;

  @Override
  int run(SparkSession spark) {
    Check.Result result =
        new Check(spark)
            .table(table)
            .column(column)
            .repair(repair)
            .onProgress(this::progress)
            .execute();
    result.audits().forEach(this::report);
    for (String other : result.blockingColumns()) {
      print(
          "Some files cannot be repaired, as column %s has malformed rows in them. Check that column",
          other);
    }
    if (result.repair().isPresent()) {
      print("Rewrote %,d files", result.repair().get().rewrittenFiles());
      result.repair().get().audits().forEach(this::report);
    } else if (result.repairableFiles() > 0) {
      print("--repair would rewrite %,d files", result.repairableFiles());
    }
    return result.isSound() ? 0 : 1;
  }

  private void report(Check.ColumnAudit checked) {
    String name = checked.name();
    TensorColumn tensor = checked.column();
    IndexAudit audit = checked.audit();
    print("%s: %,d rows%s", name, audit.total, audit.rows.isEmpty() ? ", all sound" : "");
    audit.rows.forEach(
        (fault, count) ->
            print(
                "  %,d %s, in %,d files", count, fault.description, audit.filesWith(fault).size()));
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
