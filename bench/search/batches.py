"""Many queries at once in Spark, on the table with sketches and on the one without."""

import numpy as np
import pyarrow as pa
from results import Pairs, encode
from tables import NEW, NEW_SKETCHED, PLAIN, SKETCHED, Corpus, stored_bytes
from timing import Engine, file_bytes_read, lines, race
from truth import PROMISE, K, Truth, cosine_distances, kept_promise

THRESHOLD, FEW_QUERIES = 0.05, 10


def new_rows(corpus: Corpus) -> list[str]:
    engines = _raced(corpus, f"JOIN {{}} t ON tensor_distance(q.emb, t.emb) < {THRESHOLD}", "{}")
    pairs = _true_pairs(corpus)
    for engine in engines:
        found = encode(*(column.to_numpy() for column in engine.results[-1].columns))
        if len(np.unique(found)) != len(found) or not np.isin(found, pairs).all():
            raise AssertionError("The join returned a false or a repeated pair")
        engine.recall = kept_promise(len(found) / len(pairs), PROMISE, len(np.unique(pairs >> 32)))
    return lines(f"{len(corpus.new):,} new rows, cosine \\< {THRESHOLD}, recall {PROMISE}, Spark", *engines)


def approx_nearest(corpus: Corpus, truth: Truth) -> list[str]:
    join = f"JOIN {{}} t APPROX NEAREST {K} BY DISTANCE tensor_distance(q.emb, t.emb)"
    engines = _raced(corpus, join, f"(SELECT * FROM {{}} WHERE id < {FEW_QUERIES})")
    for engine in engines:
        queries, ids = (column.to_numpy() for column in engine.results[-1].columns)
        engine.recall = truth.verify([ids[queries == query] for query in range(FEW_QUERIES)], PROMISE)
    return lines(f"{FEW_QUERIES} queries, APPROX NEAREST, Spark", *engines)


def _raced(corpus: Corpus, join: str, source: str) -> list[Engine]:
    """The join and its source each have a place for a table's name."""
    spark = corpus.spark

    def engine(name: str, queries: str, data: str, warm_ups: int) -> Engine:
        corpus.table(queries)
        size = stored_bytes(corpus.table(data))
        sides = f"{source.format(queries)} q {join.format(data)}"

        def run(_: int) -> pa.Table:
            return spark.sql(f"SELECT /*+ RECALL({PROMISE}) */ q.id AS query, t.id FROM {sides}").toArrow()

        for number in range(0 if corpus.quick else warm_ups):
            run(number)
        return Engine(name, run, 1 if corpus.quick else 3, lambda: file_bytes_read(corpus.spark_pid), size)

    engines = [engine("without sketches", NEW, PLAIN, 1), engine("with sketches", NEW_SKETCHED, SKETCHED, 3)]
    race(*engines)
    return engines


def _true_pairs(corpus: Corpus) -> Pairs:
    found = []
    for start in range(0, len(corpus.rows), 4096):
        near = corpus.new @ corpus.rows[start : start + 4096].T > 1 - THRESHOLD - 1e-4
        queries, rows = np.divmod(np.flatnonzero(near), near.shape[1])
        within = cosine_distances(corpus.new[queries], corpus.rows[start + rows]) < THRESHOLD
        found.append(encode(queries[within], start + rows[within]))
    return np.concatenate(found)
