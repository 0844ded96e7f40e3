"""One top-10 search at a time, exact and by sketches, in Python and in Spark, on local files and on S3."""

from collections.abc import Callable
from functools import partial

import numpy as np
from object_store import CATALOG, LATENCY, ObjectStore
from pyiceberg.table import Table
from tables import PLAIN, SKETCHED, Corpus, stored_bytes
from timing import Engine, file_bytes_read, lines, race
from truth import PROMISE, K, Truth, cosine_distances

import tensorberg

#: Gives the ids of a query's neighbours in a table, at some recall.
Search = Callable[[Table, float, np.ndarray], np.ndarray]


def in_python(corpus: Corpus, truth: Truth, store: ObjectStore | None) -> list[str]:
    def search(table: Table, recall: float, query: np.ndarray) -> np.ndarray:
        # On object storage, more memory lets the exact search make more requests at once.
        memory = "1GB" if store and recall == 1 else "256MB"
        found = tensorberg.search(table, query, K, recall=recall, memory_limit=memory)
        ids = found["id"].to_numpy()
        np.testing.assert_allclose(found["distance"], cosine_distances(query, corpus.rows[ids]), rtol=0, atol=1e-13)
        return ids

    runs = (3, 20) if store else (5, 40)
    return _compare("Python", corpus, truth, store, search, file_bytes_read, runs, warm_ups=(1, 1))


def in_spark(corpus: Corpus, truth: Truth, store: ObjectStore | None) -> list[str]:
    def search(table: Table, recall: float, query: np.ndarray) -> np.ndarray:
        name = ".".join((CATALOG, *table.name()) if store else table.name())
        # Spark takes far longer to parse hundreds of literals than one string.
        order = f"tensor_distance(emb, array_to_tensor('{query.tolist()}')) NULLS LAST"
        rows = spark.sql(f"SELECT /*+ RECALL({recall}) */ id FROM {name} ORDER BY {order} LIMIT {K}").collect()
        return np.array([row.id for row in rows])

    spark = corpus.spark
    if store:
        store.attach(spark)
    counter, runs = partial(file_bytes_read, corpus.spark_pid), (2, 10) if store else (3, 20)
    return _compare("Spark", corpus, truth, store, search, counter, runs, warm_ups=(1, 4) if store else (2, 15))


def _compare(
    runtime: str,
    corpus: Corpus,
    truth: Truth,
    store: ObjectStore | None,
    search: Search,
    local_counter: Callable[[], int],
    runs: tuple[int, int],
    warm_ups: tuple[int, int],
) -> list[str]:
    """`runs` and `warm_ups` are those of the exact search and of the other. Each run has a query of its own."""
    plain, sketched = (store.mirror(corpus.table(name)) if store else corpus.table(name) for name in (PLAIN, SKETCHED))

    def engine(name: str, table: Table, recall: float, count: int) -> Engine:
        for query in corpus.new[-1 if corpus.quick else -warm_ups[recall < 1] :]:
            search(table, recall, query)
        return Engine(
            name,
            lambda run: search(table, recall, truth.queries[run]),
            2 if corpus.quick else count,
            store.bytes_sent if store else local_counter,
            stored_bytes(table),
        )

    exact = engine("exact, without sketches", plain, 1, runs[0])
    approximate = engine(f"recall {PROMISE}", sketched, PROMISE, runs[1])
    race(exact, approximate)
    exact.recall, approximate.recall = truth.verify(exact.results, 1), truth.verify(approximate.results, PROMISE)
    place = f"S3 with {LATENCY * 1000:.0f} ms a request" if store else "local files"
    return lines(f"1 query, {runtime}, {place}", exact, approximate)
