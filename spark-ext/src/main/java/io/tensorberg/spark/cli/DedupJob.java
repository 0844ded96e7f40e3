package io.tensorberg.spark.cli;

import static io.tensorberg.spark.actions.ActionOption.INCREMENTAL;
import static io.tensorberg.spark.actions.ActionOption.INPUT;
import static io.tensorberg.spark.actions.ActionOption.OUTPUT;
import static io.tensorberg.spark.actions.ActionOption.REPORT;
import static io.tensorberg.spark.actions.ActionOption.TABLE;
import static io.tensorberg.spark.actions.ActionOption.TEXT;
import static io.tensorberg.spark.actions.ActionOption.THRESHOLD;
import static io.tensorberg.spark.actions.ActionOption.WRITE_KEPT;

import io.tensorberg.spark.actions.dedup.Dedup;
import picocli.CommandLine.Command;

@Command(
    name = "dedup",
    description =
        "Groups near-duplicates. Writes the rows to keep, or id, group_id and keep for every row.")
final class DedupJob extends ActionJob<Dedup, Dedup.Result> {
  DedupJob() {
    super(Dedup.class, Dedup::new);
    require(TABLE, INPUT);
    require(THRESHOLD, TEXT);
    require(OUTPUT, WRITE_KEPT, REPORT);
  }

  @Override
  int report(Dedup.Result result) {
    Dedup.Summary summary = result.summary(Options::flag);
    progress("Done");
    print(
        "%s: %,d to keep and %,d duplicates%s",
        given(OUTPUT)
            .map(table -> format("Wrote %,d rows to %s", summary.rows(), table))
            .orElse(format("Read %,d rows", summary.rows())),
        summary.kept(),
        summary.duplicates(),
        summary.snapshot().isPresent() || given(OUTPUT).isPresent()
            ? ", as of snapshot " + summary.snapshot().map(Object::toString).orElse("none")
            : "");
    given(WRITE_KEPT).ifPresent(path -> print("Wrote %,d rows to %s", summary.kept(), path));
    given(REPORT).ifPresent(path -> print("Wrote the report to %s", path));
    print(
        "Compared by %s distance, with threshold %s. Rows in the largest group: %,d",
        summary.metric(), summary.threshold(), summary.largestGroup());
    if (summary.emptyRows() > 0) {
      print(
          "%,d empty rows: %s",
          summary.emptyRows(),
          given(TEXT).isPresent()
              ? "their text is NULL, so they match nothing and are kept"
              : "their tensor is NULL or all zeros. NULL matches nothing, and nor do zeros by jaccard or cosine");
    }
    if (given(INCREMENTAL).isPresent()) {
      print("This was %s", summary.run());
    }
    summary.warnings().forEach(warning -> err().println("Warning: " + warning));
    return 0;
  }
}
