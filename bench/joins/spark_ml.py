"""Joins beside Spark ML's LSH, Spark's own cross join and SciPy.

Spark ML takes minutes for a few hundred queries. It gets a sample of them, and both its sides already
hashed and cached, so that scaling its time to all the queries multiplies no fixed cost but the shuffle's.
"""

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
from results import Pairs, encode, recall, verify
from scipy import sparse

TERMS = 1 << 20
JACCARD = 0.45


def _ml(
    lake: Lake,
    job: str,
    engine: str,
    hasher: Any,
    sides: tuple[DataFrame, DataFrame],
    threshold: float,
    truth: Pairs,
    share: float,
) -> None:
    model = hasher.setInputCol("v").setOutputCol("hashes").setSeed(1).fit(sides[1])
    queries, data = (model.transform(side).repartition(2).cache() for side in sides)
    queries.count(), data.count()
    before = lake.shuffled()
    pairs = model.approxSimilarityJoin(queries, data, threshold).selectExpr("datasetA.id AS a", "datasetB.id AS b")
    result, rows = lake.suite.measure(job, engine, pairs.toArrow, warm=0, process=lake.pid)
    result.share, result.shuffle_bytes = share, lake.shuffled() - before
    result.recall = recall(encode(rows[0].to_numpy(), rows[1].to_numpy()), truth)
    lake.spark.catalog.clearCache()


def dense(lake: Lake) -> None:
    for work in chosen(lake, workloads.fashion):
        job, truth, tables = f"{work.name} < {work.threshold}", peers.truth(work), lake.load(work)
        result, found = lake.pairs(job, "Tensorberg", join(tables, work.threshold))
        result.recall = verify(found, truth, 1)
        sides = [lake.spark.table(t).selectExpr("id", "tensor_to_array(emb) AS v") for t in tables]
        queries, data = (side.withColumn("v", array_to_vector(side.v)) for side in sides)

        def sample(count: int, queries: DataFrame = queries, data: DataFrame = data) -> tuple[DataFrame, DataFrame]:
            return queries.where(f"id < {count}"), data

        # The widths are those that serve Spark ML best on fashion, as shares of the threshold.
        hasher = BucketedRandomProjectionLSH(numHashTables=5, bucketLength=work.threshold * 0.075)
        _ml(
            lake,
            job,
            "Spark ML, 5 tables",
            hasher,
            sample(150),
            work.threshold,
            truth[truth >> 32 < 150],
            150 / len(work.queries),
        )
        with lake.settings({"enabled": "false"}):
            query = join(tables, work.threshold, also="AND a.id < 100")
            result, found = lake.pairs(job, "Spark's cross join", query, warm=0)
        result.share, result.recall = 100 / len(work.queries), verify(found, truth[truth >> 32 < 100], 1)

        job, width = f"{job}, one hash", work.threshold / 8
        keyed = lake.load(work, "_keyed", f", num_hashes=1, bucket_width={width}", 16)
        result, found = lake.pairs(job, "Tensorberg same-key", join(keyed, work.threshold, "same-key"))
        result.recall = verify(found, truth, 0)
        hasher = BucketedRandomProjectionLSH(numHashTables=1, bucketLength=width)
        _ml(
            lake,
            job,
            "Spark ML, 1 table",
            hasher,
            sample(250),
            work.threshold,
            truth[truth >> 32 < 250],
            250 / len(work.queries),
        )


def gcide_table(lake: Lake) -> str:
    if not lake.has("gcide"):
        if lake.suite.quick:
            words = np.random.default_rng(0).zipf(1.3, (1000, 8))
            texts = [" ".join(map(str, row)) for row in words]
        else:
            texts = workloads.gcide()
        lake.stage("texts", pa.table({"id": np.arange(len(texts), dtype=np.int32), "text": texts}))
        lake.create(
            "gcide", f"dim={TERMS}, hash_func=minhash, num_hashes=1", 64, f"text_to_tensor(text, {TERMS})", "texts"
        )
    return "gcide"


def _sets(lake: Lake, table: str) -> sparse.csr_array:
    lists = lake.spark.sql(f"SELECT emb.indices FROM {table} ORDER BY id").toArrow()[0].combine_chunks()
    ones = np.ones(len(lists.values), np.int32)
    return sparse.csr_array((ones, lists.values.to_numpy(), lists.offsets.to_numpy()), (len(lists), TERMS))


def _between(pairs: Pairs, queries: NDArray[np.int64]) -> Pairs:
    """The pairs of different rows, of which the first is among some queries."""
    return pairs[np.isin(pairs >> 32, queries) & (pairs >> 32 != pairs & 0xFFFFFFFF)]


def sets(lake: Lake) -> None:
    table = gcide_table(lake)
    matrix, job = _sets(lake, table), f"gcide self-join, jaccard < {JACCARD}"
    queries = np.flatnonzero(np.diff(matrix.indptr))[:: 1 + matrix.shape[0] // 2000]
    share = len(queries) / matrix.shape[0]
    ours, everything = lake.pairs(job, "Tensorberg", join((table, table), JACCARD))
    result, truth = lake.suite.measure(job, "SciPy", partial(peers.scipy_jaccard, matrix, queries, JACCARD), warm=0)
    result.share, result.recall, truth = share, 1, _between(truth, queries)
    ours.recall = verify(_between(everything, queries), truth, 1)
    ours.note = f"{(everything >> 32 < everything & 0xFFFFFFFF).sum():,} pairs"

    schema = StructType([StructField("id", IntegerType()), StructField("v", VectorUDT())])
    rows = [
        (i, SparseVector(TERMS, row, np.ones(len(row))))
        for i, row in enumerate(np.split(matrix.indices, matrix.indptr[1:-1]))
        if len(row)
    ]
    data = lake.spark.createDataFrame(rows, schema).localCheckpoint()

    def sampled(job: str, engine: str, tables: int, step: int) -> Pairs:
        few = queries[::step]
        sides, wanted = (data.where(data.id.isin(few.tolist())), data), _between(truth, few)
        _ml(lake, job, engine, MinHashLSH(numHashTables=tables), sides, JACCARD, wanted, len(few) / matrix.shape[0])
        return wanted

    sampled(job, "Spark ML, 5 tables", 5, 16)
    job += ", one hash"
    result, found = lake.pairs(job, "Tensorberg same-key", join((table, table), JACCARD, "same-key"))
    verify(found, everything, 0)
    result.recall = recall(found, sampled(job, "Spark ML, 1 table", 1, 8))
