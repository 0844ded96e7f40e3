"""How a join's time grows with its rows once they no longer fit in a task's memory."""

import answers
import corpora
import execution
from lake import Lake, join
from results import Pairs, Result, verify
from workloads import Dense

SMALL_TASKS = {"join.taskMemory": "64m"}
NEIGHBOURS = 10


def self_join(table: str, threshold: float, recall: float = 1) -> str:
    return join((table, table), threshold, recall, "AND a.id < b.id")


def nearest(tables: tuple[str, str], recall: float) -> str:
    return (
        f"SELECT /*+ RECALL({recall}) */ a.id AS a, b.id AS b FROM {tables[0]} a JOIN {tables[1]} b"
        f" {'APPROX' if recall < 1 else 'EXACT'} NEAREST {NEIGHBOURS} BY DISTANCE tensor_distance(a.emb, b.emb)"
    )


def _measure(lake: Lake, job: str, tables: list[str], query: str, warm: int) -> tuple[Result, Pairs]:
    rows = lake.spark.table(tables[-1]).count()
    with lake.settings(SMALL_TASKS | {"join.plan": "routed"}):
        result, found = lake.pairs(job, f"Tensorberg, {rows:,} rows", query, warm=warm)
    result.note = f"{len(found):,} pairs; {execution.costs(lake, tables, result.shuffle_bytes or 0)}"
    return result, found


def ten_times(lake: Lake) -> None:
    """A tenth of the rows, which also warms the JVM, and then all of them."""
    for step, warm in ((10, 2), (1, 1)):
        table = corpora.text_table(lake, step)
        job = f"kernel self-join, jaccard < {corpora.JACCARD}, exact"
        result, found = _measure(lake, job, [table], self_join(table, corpora.JACCARD), warm)
        result.recall = answers.jaccard(lake, table).verify(found, 1)

    queries, data = corpora.embeddings(lake)
    sizes = ((data[: len(data) // 10], 2), (data, 1))
    for rows, warm in sizes:
        table = corpora.embedding_table(lake, rows)
        job = f"kernel-emb self-join, cosine < {corpora.COSINE}, recall 0.95"
        result, found = _measure(lake, job, [table], self_join(table, corpora.COSINE, 0.95), warm)
        result.recall = answers.cosine(lake, rows).verify(found, 0.95)

    for rows, warm in sizes:
        tables = corpora.embedding_table(lake, queries, "queries"), corpora.embedding_table(lake, rows)
        job = f"kernel-emb, APPROX NEAREST {NEIGHBOURS} for {len(queries):,} queries, recall 0.95"
        result, found = _measure(lake, job, list(tables), nearest(tables, 0.95), warm)
        result.recall = answers.nearest_recall(lake, Dense(tables[1], rows, queries, 0), found, NEIGHBOURS, 0.95)


def planted(lake: Lake) -> None:
    """Runs in a heap of 2 GB."""
    table, rows, truth = corpora.planted_table(lake)
    job, query = f"self-join of {rows:,} x 64 in a 2 GB heap", self_join(table, corpora.PLANTED_THRESHOLD, 0.95)
    result, found = lake.pairs(job, "Tensorberg, recall 0.95", query, warm=1)
    result.recall = verify(found, truth, 0.95)
    result.note = f"{len(found):,} pairs; {execution.costs(lake, [table], result.shuffle_bytes or 0)}"
