package io.tensorberg.spark.cli;

import static io.tensorberg.spark.actions.ActionOption.LEFT;
import static io.tensorberg.spark.actions.ActionOption.OUTPUT;
import static io.tensorberg.spark.actions.ActionOption.RIGHT;
import static io.tensorberg.spark.actions.ActionOption.TEXT;
import static io.tensorberg.spark.actions.ActionOption.THRESHOLD;

import io.tensorberg.spark.actions.SimilarityJoin;
import picocli.CommandLine.Command;

@Command(
    name = "simjoin",
    description = "Writes left_id, right_id and distance for every near pair.")
final class SimJoinJob extends ActionJob<SimilarityJoin, SimilarityJoin.Result> {
  SimJoinJob() {
    super(SimilarityJoin.class, SimilarityJoin::new);
    require(LEFT);
    require(RIGHT);
    require(OUTPUT);
    require(THRESHOLD, TEXT);
  }

  @Override
  int report(SimilarityJoin.Result result) {
    long count = result.summary().pairs();
    progress("Done");
    print("Wrote %,d pairs to %s", count, given(OUTPUT).orElseThrow());
    return 0;
  }
}
