"""Joins beside Spark ML's LSH, Spark's own cross join and SciPy.

Spark ML would take hours on a whole workload, so every engine gets the same part of it, and no time of Spark's is
scaled. Spark ML starts with both its sides hashed and cached.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import peers
import pyarrow as pa
import workloads
from dense import chosen
from lake import Lake, join
from numpy.typing import NDArray
from pyspark.ml.feature import BucketedRandomProjectionLSH, MinHashLSH
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import SparseVector, VectorUDT
from pyspark.sql import DataFrame
from pyspark.sql.types import IntegerType, StructField, StructType
from results import Pairs, Result, encode, recall, verify
from scipy import sparse

TERMS = 1 << 20
JACCARD = 0.45
GCIDE = f"dim={TERMS}, hash_func=minhash, num_hashes=1"
#: The parts of fashion and of gcide that Spark ML gets through in seconds.
QUERIES, ROWS, ENTRIES = 1000, 4000, 2000


def _ml(
    lake: Lake, job: str, hasher: Any, sides: tuple[DataFrame, DataFrame], threshold: float
) -> tuple[Result, Pairs]:
    model = hasher.setInputCol("v").setOutputCol("hashes").setSeed(1).fit(sides[1])
    queries, data = (model.transform(side).repartition(2).cache() for side in sides)
    queries.count(), data.count()

    def run() -> pa.Table:
        pairs = model.approxSimilarityJoin(queries, data, threshold)
        return pairs.selectExpr("datasetA.id AS a", "datasetB.id AS b").toArrow()

    before, tables = lake.shuffled(), hasher.getNumHashTables()
    engine = f"Spark ML, {tables} table{'s' if tables > 1 else ''}"
    result, rows = lake.suite.measure(job, engine, run, warm=1, process=lake.pid)
    result.shuffle_bytes = (lake.shuffled() - before) // (1 + len(result.seconds))
    lake.spark.catalog.clearCache()
    return result, encode(rows[0].to_numpy(), rows[1].to_numpy())


def dense(lake: Lake) -> None:
    for whole in chosen(lake, workloads.fashion):
        work = replace(whole, name=f"{whole.name}_part", data=whole.data[:ROWS], queries=whole.queries[:QUERIES])
        job = f"{len(work.queries):,} x {len(work.data):,} of {whole.name} < {work.threshold}"
        truth, tables = peers.truth(work), lake.load(work)
        result, found = lake.pairs(job, "Tensorberg", join(tables, work.threshold))
        result.recall, result.note = verify(found, truth, 1), f"{len(truth):,} pairs"
        arrays = [lake.spark.table(t).selectExpr("id", "tensor_to_array(emb) AS v") for t in tables]
        queries, data = (side.withColumn("v", array_to_vector(side.v)) for side in arrays)

        # The widths are those that serve Spark ML best on fashion, as shares of the threshold.
        hasher = BucketedRandomProjectionLSH(numHashTables=5, bucketLength=work.threshold * 0.075)
        result, found = _ml(lake, job, hasher, (queries, data), work.threshold)
        result.recall = recall(found, truth)
        with lake.settings({"enabled": "false"}):
            result, found = lake.pairs(job, "Spark's cross join", join(tables, work.threshold), warm=1)
        result.recall = verify(found, truth, 1)

        job, width = f"{job}, one hash", work.threshold / 8
        keyed = lake.load(work, "_keyed", f", num_hashes=1, bucket_width={width}", 16)
        result, found = lake.pairs(job, "Tensorberg same-key", join(keyed, work.threshold, "same-key"))
        result.recall = verify(found, truth, 0)
        hasher = BucketedRandomProjectionLSH(numHashTables=1, bucketLength=width)
        result, found = _ml(lake, job, hasher, (queries, data), work.threshold)
        result.recall = recall(found, truth)


def gcide_table(lake: Lake) -> str:
    if not lake.has("gcide"):
        if lake.suite.quick:
            words = np.random.default_rng(0).zipf(1.3, (1000, 8))
            texts = [" ".join(map(str, row)) for row in words]
        else:
            texts = workloads.gcide()
        lake.stage("texts", pa.table({"id": np.arange(len(texts), dtype=np.int32), "text": texts}))
        lake.create("gcide", GCIDE, 64, f"text_to_tensor(text, {TERMS})", "texts")
    return "gcide"


def _sets(lake: Lake, table: str) -> sparse.csr_array:
    lists = lake.spark.sql(f"SELECT emb.indices FROM {table} ORDER BY id").toArrow()[0].combine_chunks()
    ones = np.ones(len(lists.values), np.int32)
    return sparse.csr_array((ones, lists.values.to_numpy(), lists.offsets.to_numpy()), (len(lists), TERMS))


def _between(pairs: Pairs, queries: NDArray[np.int64]) -> Pairs:
    """The pairs of different rows, of which the first is among some queries."""
    return pairs[np.isin(pairs >> 32, queries) & (pairs >> 32 != pairs & 0xFFFFFFFF)]


def _all_entries(lake: Lake, table: str, matrix: sparse.csr_array) -> None:
    """SciPy gets a sample of the queries, in batches that each cost the same, and its pairs are the check."""
    job = f"gcide self-join, jaccard < {JACCARD}"
    queries = np.flatnonzero(np.diff(matrix.indptr))[:: 1 + matrix.shape[0] // 2000]
    ours, found = lake.pairs(job, "Tensorberg", join((table, table), JACCARD))
    result, truth = lake.suite.measure(job, "SciPy", partial(peers.scipy_jaccard, matrix, queries, JACCARD), warm=1)
    result.share, result.recall = len(queries) / matrix.shape[0], 1
    ours.recall = verify(_between(found, queries), _between(truth, queries), 1)
    ours.note = f"{(found >> 32 < found & 0xFFFFFFFF).sum():,} pairs"


def _first_entries(lake: Lake, whole: str, matrix: sparse.csr_array) -> None:
    table, job = f"{whole}_{matrix.shape[0]}", f"the first {matrix.shape[0]:,} entries"
    if not lake.has(table):
        lake.create(table, GCIDE, 4, "emb", f"{whole} WHERE id < {matrix.shape[0]}")
    ids = np.flatnonzero(np.diff(matrix.indptr))
    truth = _between(peers.scipy_jaccard(matrix, ids, JACCARD), ids)
    terms = np.split(matrix.indices, matrix.indptr[1:-1])
    rows = [(i, SparseVector(TERMS, terms[i], np.ones(len(terms[i])))) for i in ids.tolist()]
    schema = StructType([StructField("id", IntegerType()), StructField("v", VectorUDT())])
    data = lake.spark.createDataFrame(rows, schema).localCheckpoint()

    result, found = lake.pairs(job, "Tensorberg", join((table, table), JACCARD))
    result.recall, result.note = verify(_between(found, ids), truth, 1), f"{len(truth) // 2:,} pairs"
    result, found = _ml(lake, job, MinHashLSH(numHashTables=5), (data, data), JACCARD)
    result.recall = recall(found, truth)

    job += ", one hash"
    result, found = lake.pairs(job, "Tensorberg same-key", join((table, table), JACCARD, "same-key"))
    result.recall = verify(_between(found, ids), truth, 0)
    result, found = _ml(lake, job, MinHashLSH(numHashTables=1), (data, data), JACCARD)
    result.recall = recall(found, truth)


def sets(lake: Lake) -> None:
    table = gcide_table(lake)
    matrix = _sets(lake, table)
    _all_entries(lake, table, matrix)
    _first_entries(lake, table, matrix[: 200 if lake.suite.quick else ENTRIES])
