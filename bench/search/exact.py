"""Exact search without a JVM, beside reading the column and beside NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from pyiceberg.table import Table
from tables import PART, PLAIN, SKETCHED, Corpus, as_lists
from timing import Engine, lines, race
from truth import K, Truth, numpy_search

import tensorberg

_NEAREST = f"""
    SELECT q.id AS query, tensor_distance(q.emb, d.emb, 'cosine') AS distance
    FROM queries q JOIN {PART} d EXACT NEAREST {K} BY DISTANCE tensor_distance(q.emb, d.emb, 'cosine') ORDER BY 1, 2
"""


def one_query(corpus: Corpus, truth: Truth) -> list[str]:
    plain, sketched, runs = corpus.table(PLAIN), corpus.table(SKETCHED), 1 if corpus.quick else 3
    for table in plain, sketched:
        _read_and_drop(table)
    read = Engine("read the column and drop it", lambda _: _read_and_drop(plain), runs)
    searches = (
        Engine("`search`", lambda run: tensorberg.search(plain, truth.queries[run], K), runs),
        Engine(
            "`search`, on the table with sketches", lambda run: tensorberg.search(sketched, truth.queries[run], K), runs
        ),
    )
    race(read, *searches)
    assert read.results == [len(corpus.rows)] * runs
    for engine in searches:
        np.testing.assert_allclose([found["distance"] for found in engine.results], truth.distances[:runs], 0, 1e-13)
    return lines("1 query, exact, Python", read, *searches)


def many_queries(corpus: Corpus) -> list[str]:
    table, rows, queries = corpus.table(PART), corpus.part, corpus.rows[-50 if corpus.quick else -5000 :]
    with tensorberg.Session(corpus.catalog, cache_size=0) as session:
        session.register("queries", pa.table({"id": np.arange(len(queries)), "emb": as_lists(queries)}))
        runs = 1 if corpus.quick else 2
        peer = Engine("NumPy, with the rows in memory", lambda _: numpy_search(queries, rows), runs)
        ours = (
            Engine("`search`", lambda _: tensorberg.search(table, queries, K), runs),
            Engine("`Session`, NEAREST", lambda _: session.sql(_NEAREST).to_arrow(), runs),
        )
        race(peer, *ours)
    sample = Truth(queries[::50], rows)
    for engine in ours:
        distances = engine.results[0]["distance"].to_numpy().reshape(-1, K)
        np.testing.assert_allclose(distances, np.sort(peer.results[0][1]), rtol=0, atol=1e-5)
        np.testing.assert_allclose(distances[::50], sample.distances, rtol=0, atol=1e-13)
    return lines(f"{len(queries):,} queries on {len(rows):,} rows, exact, Python", peer, *ours)


def _read_and_drop(table: Table) -> int:
    """The least that a pass over the column costs: the package's reader on every row group at once, keeping nothing."""
    readers = tensorberg.scan(table, selected_fields=["emb"])._readers
    with ThreadPoolExecutor(8) as pool:
        return sum(pool.map(lambda reader: sum(map(len, reader.batches(bounded=True))), readers))
