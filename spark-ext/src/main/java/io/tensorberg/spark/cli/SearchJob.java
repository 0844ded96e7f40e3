package io.tensorberg.spark.cli;

import static io.tensorberg.spark.actions.ActionOption.DATA;
import static io.tensorberg.spark.actions.ActionOption.K;
import static io.tensorberg.spark.actions.ActionOption.OUTPUT;
import static io.tensorberg.spark.actions.ActionOption.QUERIES;

import io.tensorberg.spark.actions.Search;
import picocli.CommandLine.Command;

@Command(
    name = "search",
    description = "Writes query_id, id, distance and rank for each query's k nearest rows.")
final class SearchJob extends ActionJob<Search, Search.Result> {
  SearchJob() {
    super(Search.class, Search::new);
    require(DATA);
    require(QUERIES);
    require(K);
    require(OUTPUT);
  }

  @Override
  void prepare() {
    super.prepare();
    Search.checkedK((Long) given(K).orElseThrow());
  }

  @Override
  int report(Search.Result result) {
    long count = result.summary().neighbours();
    progress("Done");
    print("Wrote %,d neighbours to %s", count, given(OUTPUT).orElseThrow());
    return 0;
  }
}
