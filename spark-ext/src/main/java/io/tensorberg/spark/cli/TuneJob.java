package io.tensorberg.spark.cli;

import static io.tensorberg.spark.actions.ActionOption.INPUT;
import static io.tensorberg.spark.actions.ActionOption.REPORT;
import static io.tensorberg.spark.actions.ActionOption.TABLE;
import static io.tensorberg.spark.actions.ActionOption.TEXT;

import io.tensorberg.spark.actions.report.Estimates;
import io.tensorberg.spark.actions.report.page.Numbers;
import io.tensorberg.spark.actions.tune.Tune;
import java.util.Optional;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import picocli.CommandLine.Command;

@Command(
    name = "tune",
    description =
        "Shows how many duplicates each threshold finds. With a threshold, estimates that self-join and recommends DDL parameters.")
final class TuneJob extends ActionJob<Tune, Tune.Result> {
  private static final int BAR_WIDTH = 30;

  TuneJob() {
    super(Tune.class, Tune::new);
    require(TABLE, INPUT);
  }

  @Override
  int report(Tune.Result result) {
    Tune.Summary summary = result.summary();
    if (summary.join().isPresent()) {
      printJoin(summary, summary.join().get());
    } else {
      printThresholds(summary);
    }
    summary.sketches().ifPresent(this::printSketches);
    if (given(REPORT).isPresent()) {
      print("%nWrote %s", given(REPORT).get());
    } else if (summary.join().isEmpty()) {
      print("%nAdd --report FILE.html to see example pairs at each distance.");
    }
    return 0;
  }

  private void printThresholds(Tune.Summary summary) {
    Estimates estimates = new Estimates(summary.rows(), summary.sampledRows());
    print(
        "Compared %,d of %,d rows with all others, by the %s distance of %s.%n",
        summary.sampledRows(), summary.rows(), summary.metric(), summary.column());
    print("%-10s %22s %22s", "threshold", "have a near-duplicate", "dropped, at least");
    for (Tune.Step step : summary.thresholds()) {
      boolean usual = summary.threshold().equals(Optional.of(step.threshold()));
      String line =
          "%-10s %14s %7s %14s %7s  %s%s"
              .formatted(
                  Numbers.exact(step.threshold()),
                  estimates.count(step.matched()),
                  Numbers.percent(step.matched()),
                  estimates.count(step.dropped()),
                  Numbers.percent(step.dropped()),
                  "#".repeat((int) Math.ceil(BAR_WIDTH * step.matched())),
                  usual ? "  (dedup's default)" : "");
      print("%s", line.stripTrailing());
    }
  }

  private void printJoin(Tune.Summary summary, Tune.Join join) {
    print(
        "Expected matches: about %,.0f pairs of different rows at %s < %s, from %,d probes of %,d rows",
        join.expectedPairs(),
        summary.metric(),
        summary.threshold().orElseThrow(),
        join.probes(),
        join.vectors());
    // Texts would be stored beside a column of their terms.
    String column =
        given(TEXT).isPresent() ? "terms" : QuotingUtils.quoteIfNeeded(summary.column());
    join.advice()
        .ifPresentOrElse(
            advice -> printAdvice(column, advice),
            () -> print("No probe has a neighbour so near. Try a larger threshold"));
  }

  private void printSketches(Tune.Sketches sketches) {
    if (!sketches.options().isEmpty()) {
      print(
          "%n%-12s %12s %14s %14s", "sketch_bits", "bytes a row", "rows fetched", "relative cost");
    }
    for (Tune.SketchOption option : sketches.options()) {
      print(
          "%-12d %,12d %,14.0f %14.2f",
          option.bits(), option.bytes(), option.candidates(), option.relativeCost());
    }
    if (sketches.bits() == 0) {
      print("%nSketches do not pay here, as %s.", sketches.reason());
      return;
    }
    print(
        "%n%s sketch_bits=%d, as %s.",
        sketches.bits() == sketches.currentBits() ? "Keep" : "Store sketches with",
        sketches.bits(),
        sketches.reason());
    sketches.statements().forEach(statement -> print("  %s;", statement));
  }

  private void printAdvice(String column, Tune.Advice advice) {
    print(
        "%nA self-join of %,d sampled rows in memory. Approximation gains more on more rows.",
        advice.sampleRows());
    print("%-10s %8s %14s", "mode", "recall", "relative cost");
    for (Tune.Mode mode : advice.modes()) {
      print("%-10s %8.3f %14.2f", mode.setting(), mode.recall(), mode.relativeCost());
    }
    print("%nRecommended: %s %s", column, advice.type());
    print("             PARTITIONED BY (bucket(%d, %s))", advice.buckets(), column);
    print(
        "With it, same-key would find %.1f%% of the pairs and compare %.2g%% of all pairs.",
        100 * advice.sameKeyRecall(), 100 * advice.sameKeyCompared());
  }
}
