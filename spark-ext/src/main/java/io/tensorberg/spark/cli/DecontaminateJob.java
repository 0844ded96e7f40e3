package io.tensorberg.spark.cli;

import static io.tensorberg.spark.actions.ActionOption.AGAINST;
import static io.tensorberg.spark.actions.ActionOption.OUTPUT;
import static io.tensorberg.spark.actions.ActionOption.REPORT;
import static io.tensorberg.spark.actions.ActionOption.TEXT;
import static io.tensorberg.spark.actions.ActionOption.WRITE_KEPT;

import io.tensorberg.spark.actions.decontaminate.Decontaminate;
import picocli.CommandLine.Command;

@Command(
    name = "decontaminate",
    description = "Finds the documents that contain most of an item, such as a test question.")
final class DecontaminateJob extends ActionJob<Decontaminate, Decontaminate.Result> {
  DecontaminateJob() {
    super(Decontaminate.class, Decontaminate::new);
    require(AGAINST);
    require(TEXT);
  }

  @Override
  int report(Decontaminate.Result result) {
    Decontaminate.Summary summary = result.summary();
    progress("Done");
    summary.warnings().forEach(warning -> err().println("Warning: " + warning));
    print(
        "%,d of %,d documents contain %,d of %,d items",
        summary.contaminated(), summary.documents(), summary.itemsFound(), summary.items());
    given(OUTPUT).ifPresent(table -> print("Wrote %,d pairs to %s", summary.pairs(), table));
    given(WRITE_KEPT).ifPresent(path -> print("Wrote %,d kept rows to %s", summary.kept(), path));
    given(REPORT).ifPresent(path -> print("Wrote the report to %s", path));
    return 0;
  }
}
