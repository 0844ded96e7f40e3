"""Dense joins and nearest neighbours, beside NumPy, Faiss and DuckDB."""

from collections.abc import Callable
from functools import partial

import answers
import kernel
import numpy as np
import peers
import workloads
from lake import Lake, join
from results import Pairs, encode, recall, verify
from workloads import Dense

THRESHOLD, SGEMM = "threshold join", "NumPy sgemm"
SEARCHES = {"EXACT": ("EXACT", 1), "APPROX, 0.95": ("APPROX", 0.95), "APPROX, 0.8": ("APPROX", 0.8)}


def chosen(lake: Lake, *makers: Callable[[], Dense]) -> list[Dense]:
    return [workloads.planted(1000, 32)] if lake.suite.quick else [make() for make in makers]


def _peer(lake: Lake, job: str, engine: str, work: Callable[[], Pairs], truth: Pairs) -> None:
    result, found = lake.suite.measure(job, engine, work, warm=2)
    result.recall = recall(found, truth)


def _faiss(work: Dense, lists: int = 0, probes: int = 0) -> Pairs:
    return peers.faiss_range(peers.faiss_index(work.data, lists, probes), work)


def headline(lake: Lake) -> None:
    real = workloads.fashion, workloads.minilm, kernel.kernel_emb, workloads.lsa, kernel.words
    for make in [partial(workloads.planted, 1000, 32)] if lake.suite.quick else [*real, workloads.isotropic]:
        against_sgemm(lake, make())


def against_sgemm(lake: Lake, work: Dense) -> None:
    """A workload in a JVM of its own, whose first query is the threshold join."""
    tables = lake.load(work)
    result, candidates = lake.suite.measure(work.name, SGEMM, partial(peers.sgemm, work, peers.MARGIN), warm=1)
    result.note, truth = peers.kernels(), peers.decided(work, candidates)
    if not lake.suite.quick:
        lake.restart()
    result, found = lake.pairs(work.name, THRESHOLD, join(tables, work.threshold))
    result.recall, result.note = verify(found, truth, 1), f"< {work.threshold}: {len(truth):,} pairs"
    for engine, (mode, promise) in SEARCHES.items() if work.name != "isotropic" else ():
        query = (
            f"SELECT /*+ RECALL({promise}) */ a.id AS a, b.id AS b FROM {tables[0]} a JOIN {tables[1]} b"
            f" {mode} NEAREST 10 BY DISTANCE tensor_distance(a.emb, b.emb)"
        )
        result, found = lake.pairs(work.name, engine, query, warm=3)
        result.recall = answers.nearest_recall(lake, work, found, 10, promise, sample=1000)


def other_peers(lake: Lake) -> None:
    for work in chosen(lake, workloads.fashion):
        job, truth = f"{work.name} < {work.threshold}", peers.truth(work)
        result, found = lake.pairs(job, "Tensorberg", join(lake.load(work), work.threshold))
        result.recall = verify(found, truth, 1)
        _peer(lake, job, "Faiss flat", partial(_faiss, work), truth)
        tables = peers.duckdb_tables(work, 100)
        result, found = lake.suite.measure(job, "DuckDB", partial(peers.duckdb_join, tables, work.threshold), warm=1)
        result.share, result.recall = 100 / len(work.queries), recall(found, truth[truth >> 32 < 100])


def approximate(lake: Lake) -> None:
    for work in chosen(lake, workloads.minilm):
        job, truth, tables = f"{work.name} < {work.threshold}", peers.truth(work), lake.load(work)
        promises = (0.95, 0.5, 0.8, 0.99, 1)
        # Or the first line alone would share the cores with the JIT.
        for promise in 2 * promises:
            lake.warm_up(join(tables, work.threshold, promise))
        for promise in promises:
            result, found = lake.pairs(job, f"Tensorberg, recall {promise}", join(tables, work.threshold, promise))
            result.recall = verify(found, truth, promise)
        lists = min(256, len(work.data) // 100)
        for probes in (1, 4, 8, 16, 32):
            _peer(
                lake,
                job,
                f"Faiss IVF{lists} with its build, nprobe {probes}",
                partial(_faiss, work, lists, probes),
                truth,
            )


def large(lake: Lake) -> None:
    """A tenth of the rows and then all of them, to show how the tiled plan's time grows."""
    with lake.settings({"join.plan": "tiled"}):
        _tenth_and_whole(lake)


def _tenth_and_whole(lake: Lake) -> None:
    small, whole = (100, 1000) if lake.suite.quick else (100_000, 1_000_000)
    for rows in (small, whole):
        work = workloads.planted(rows)
        job, tables = f"{rows:,} x {rows:,} x 128", lake.load(work, buckets=8)
        # Random directions in so many dimensions are never near, so the planted pairs are the only ones.
        truth = encode(np.arange(0, rows, 10), np.arange(0, rows, 10))
        # All the pairs of a million rows would take a quarter of an hour.
        for promise in (0.95, 1) if rows == small else (0.95,):
            query, warm = join(tables, work.threshold, promise), 2 if rows == small else 1
            result, found = lake.pairs(job, f"Tensorberg, recall {promise}", query, warm=warm)
            result.recall, result.note = verify(found, truth, promise), lake.reads()
