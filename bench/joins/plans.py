"""The plan that `auto` chooses beside the one that it does not, on the other suites' joins."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

import corpora
import execution
import numpy as np
import scaling
import shapes
import spark_ml
import workloads
from dense import chosen
from growth import SMALL_TASKS, nearest, self_join
from lake import Lake, join
from results import Pairs, Result, verify

#: If `auto` takes less, each plan is run again and timed warm. No plan is abandoned sooner.
SHORT_SECONDS = 5
#: A plan is abandoned at the time of `auto`, or if that is longer than this, at the following share of it.
LONG_SECONDS = 60
LONG_SHARE = 0.7
FIRST_LIMIT_SECONDS = 600.0


@dataclass(frozen=True)
class Case:
    job: str
    query: str
    recall: float = 1
    settings: dict[str, str] = field(default_factory=dict)


def _time(lake: Lake, case: Case, engine: str, limit: float) -> tuple[Result, Pairs | None]:
    """A plan's time and its pairs, or the limit and None."""
    try:
        with execution.time_limit(lake, limit):
            result, found = lake.pairs(case.job, engine, case.query, warm=0)
    except TimeoutError:
        lake.suite.results.append(Result(case.job, engine, limit, [], 0, note="abandoned at this time"))
        return lake.suite.results[-1], None
    return result, found


def _time_again(lake: Lake, case: Case, result: Result) -> None:
    lake.pairs(case.job, result.engine, case.query, warm=0)
    result.seconds = [lake.suite.results.pop().first]


def _check(case: Case, first: Pairs, second: Pairs) -> None:
    """The plans are checked against each other here, and against brute force in the other suites."""
    if " NEAREST " in case.query:
        # Ties may be broken in either way.
        if not np.array_equal(np.unique(first) >> 32, np.unique(second) >> 32):
            raise AssertionError(f"The plans gave different numbers of neighbours for {case.job}")
    elif len(either := np.union1d(first, second)):
        verify(first, either, case.recall)
        verify(second, either, case.recall)


def _force(lake: Lake, case: Case, plan: str, auto: Result, found: Pairs) -> tuple[float, bool] | None:
    """A plan's seconds and whether it ended, or None if it does not apply."""
    limit = max(SHORT_SECONDS, auto.first * (LONG_SHARE if auto.first > LONG_SECONDS else 1))
    with lake.settings({"join.plan": plan}):
        if execution.plan(lake.spark.sql(case.query)) != plan:
            return None
        forced, pairs = _time(lake, case, plan, limit)
        if execution.plan(lake._latest) != plan:
            lake.suite.results.pop()
            return None
        if pairs is not None:
            _check(case, found, pairs)
            if auto.seconds:
                _time_again(lake, case, forced)
    return forced.median, pairs is not None


def _compare(lake: Lake, case: Case) -> None:
    """The plan that `auto` ran is forced too only if `auto` took a sample first, as it is otherwise the same work."""
    with lake.settings(case.settings):
        auto, found = _time(lake, case, "auto", FIRST_LIMIT_SECONDS)
        if found is None:
            raise AssertionError(f"{case.job} did not end under auto")
        planned, ran = execution.plan(lake.spark.sql(case.query)), execution.plan(lake._latest)
        auto.engine = f"auto: {ran}" + (", after a sample" if (planned, ran) == ("routed", "tiled") else "")
        if auto.first < SHORT_SECONDS and lake.suite.runs:
            _time_again(lake, case, auto)
        plans = [plan for plan in ("routed", "tiled") if auto.engine != f"auto: {plan}"]
        others = [timed for plan in plans if (timed := _force(lake, case, plan, auto, found))]
    best, ended = min([(auto.median, True), *others], key=lambda timed: timed[0])
    ratio = f"{'' if ended else 'at most '}{auto.median / best:.2f}x the better plan"
    auto.note = ratio if others else "no other plan applies"
    print(f"{case.job}: {auto.engine}: {auto.note}", file=sys.stderr, flush=True)


def _kernel(lake: Lake, step: int, settings: dict[str, str]) -> Iterator[Case]:
    memory = "".join(f", {size} a task" for size in settings.values())
    table = corpora.text_table(lake, step)
    yield Case(f"{table}{memory}", self_join(table, corpora.JACCARD), 1, settings)
    queries, data = corpora.embeddings(lake)
    rows = data[: len(data) // step]
    tables = corpora.embedding_table(lake, queries, "queries"), corpora.embedding_table(lake, rows)
    job = f"kernel-emb, {len(rows):,} rows{memory}"
    yield Case(f"{job}, recall 0.95", self_join(tables[1], corpora.COSINE, 0.95), 0.95, settings)
    yield Case(f"{job}, APPROX NEAREST", nearest(tables, 0.95), 0.95, settings)


def _planted(lake: Lake, rows: int, recall: float, also: str = "") -> Case:
    work = workloads.planted(1000 if lake.suite.quick else rows)
    query = join(lake.load(work, buckets=8), work.threshold, recall, also)
    return Case(f"{rows:,} x {rows:,} x 128, recall {recall} {also}".strip(), query, recall)


def _small(lake: Lake) -> Iterator[Case]:
    for work in chosen(lake, workloads.fashion, workloads.minilm, workloads.lsa, workloads.isotropic):
        tables, job = lake.load(work), f"{work.name} < {work.threshold}"
        yield Case(job, join(tables, work.threshold))
        if work.name in ("fashion", "minilm"):
            yield Case(f"{work.name}, EXACT NEAREST", nearest(tables, 1))
            yield Case(f"{work.name}, APPROX NEAREST", nearest(tables, 0.95), 0.95)
        if work.name == "minilm":
            yield Case(f"{job}, recall 0.95", join(tables, work.threshold, 0.95), 0.95)
            yield from (Case(f"minilm, {shape}", query) for shape, query in shapes.joins(*tables))
    yield Case("gcide self-join", join((spark_ml.gcide_table(lake),) * 2, spark_ml.JACCARD))
    yield _planted(lake, 100_000, 0.95)
    yield _planted(lake, 100_000, 1)
    yield from _kernel(lake, 10, SMALL_TASKS)


def _large(lake: Lake) -> Iterator[Case]:
    yield from _kernel(lake, 1, {})
    yield from _kernel(lake, 1, SMALL_TASKS)
    yield _planted(lake, 1_000_000, 0.95)


def _huge(lake: Lake) -> Iterator[Case]:
    """The task memories are those of the heaps of 2 GB and 1 GB that these joins have in their own suites."""
    table, rows, _ = corpora.planted_table(lake)
    query = self_join(table, corpora.PLANTED_THRESHOLD, 0.95)
    yield Case(f"{rows:,} x 64, 420m a task, recall 0.95", query, 0.95, {"join.taskMemory": "420m"})
    yield Case("200 clusters, 174m a task", self_join(scaling.clustered(lake)[0], 0.2), 1, {"join.taskMemory": "174m"})
    yield _planted(lake, 1_000_000, 1, "AND a.id < 100000")


def _run(lake: Lake, cases: Iterator[Case], *, warm_up: bool = True) -> None:
    if lake.suite.quick:
        _compare(lake, next(cases))
        return
    for case in _kernel(lake, 10, {}) if warm_up else ():
        for plan in ("tiled", "routed"):
            with lake.settings({"join.plan": plan}):
                lake.warm_up(case.query)
    for case in cases:
        if re.search(lake.suite.only, case.job):
            _compare(lake, case)
            lake.suite.save_unfinished()


def small(lake: Lake) -> None:
    _run(lake, _small(lake))


def large(lake: Lake) -> None:
    _run(lake, _large(lake))


def huge(lake: Lake) -> None:
    """These joins take minutes, so the JVM starts cold."""
    _run(lake, _huge(lake), warm_up=False)
