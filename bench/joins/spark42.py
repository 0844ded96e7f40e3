"""Spark 4.2's own NEAREST BY and vector_l2_distance on Parquet files, with Tensorberg's jar and without it.

It needs PySpark 4.2, and so a process of its own: `bench/run spark-4.2`.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import report
import results
import workloads
from pyspark import SparkContext
from pyspark.sql import SparkSession
from workloads import Dense, Matrix

import tensorberg.spark

BENCH = Path(__file__).parent.parent
CORES = 2
SAMPLE = 50
SCORE = "vector_l2_distance(a.v, b.v)"
#: By default Spark would broadcast the wrong side, and sort all the pairs once a task has met 128 queries.
STOCK_AT_ITS_BEST = {
    "spark.sql.extensions": "",
    "spark.sql.autoBroadcastJoinThreshold": "2g",
    "spark.sql.objectHashAggregate.sortBased.fallbackThreshold": "100000",
}


def write(rows: Matrix, folder: Path) -> None:
    """One file for each core."""
    folder.mkdir()
    for part, ids in enumerate(np.array_split(np.arange(len(rows), dtype=np.int32), CORES)):
        vectors = pa.FixedSizeListArray.from_arrays(rows[ids].ravel(), rows.shape[1])
        pq.write_table(pa.table({"id": ids, "v": vectors}), folder / f"{part}.parquet", row_group_size=10_000)


def session(quick: bool) -> SparkSession.Builder:
    settings = {
        "spark.master": f"local[{CORES}]",
        "spark.driver.memory": "1g" if quick else "6g",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1" if quick else "-Xms6g -XX:+AlwaysPreTouch",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": "4",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.config(map=settings)


def join(spark: SparkSession, folder: Path, queries: str, clause: str) -> pa.Table:
    sides = f"parquet.`{folder / queries}` a JOIN parquet.`{folder / 'data'}` b"
    return spark.sql(f"SELECT a.id AS query, {SCORE} AS score FROM {sides} {clause}").toArrow()


def scores(rows: pa.Table, queries: int) -> list[tuple[int, float]]:
    """Ties make the neighbours' ids ambiguous, so results are compared by their scores."""
    return sorted(row for row in zip(*rows.to_pydict().values(), strict=True) if row[0] < queries)


def compare(suite: results.Suite, work: Dense, folder: Path) -> None:
    sample = min(SAMPLE, len(work.queries))
    parts = {"data": work.data, "all": work.queries, "sample": work.queries[:sample], "least": work.queries[:CORES]}
    for name, rows in parts.items():
        write(rows, folder / name)
    clauses = {
        f"{work.name}, NEAREST 10": f"EXACT NEAREST 10 BY DISTANCE {SCORE}",
        f"{work.name} < {work.threshold}": f"ON {SCORE} < {work.threshold}",
    }

    spark = tensorberg.spark.configure(session(suite.quick)).getOrCreate()
    measure = partial(suite.measure, process=SparkContext._gateway.proc.pid)
    ours = {
        job: measure(job, "Tensorberg", partial(join, spark, folder, "all", clause))[1]
        for job, clause in clauses.items()
    }
    spark.stop()

    spark = session(suite.quick).config(map=STOCK_AT_ITS_BEST).getOrCreate()
    for job, clause in clauses.items():
        # Reading and broadcasting the data takes as long for all the queries as for a few, and must not be scaled.
        fixed, _ = measure(job, "Spark's start", partial(join, spark, folder, "least", clause), warm=1)
        suite.results.remove(fixed)
        result, rows = measure(job, "Stock Spark 4.2", partial(join, spark, folder, "sample", clause), warm=1)
        result.share = sample / len(work.queries)
        result.seconds = [seconds - fixed.median * (1 - result.share) for seconds in result.seconds]
        if not len(rows) or scores(rows, sample) != scores(ours[job], sample):
            raise AssertionError(f"Tensorberg and Spark disagree on {job}")
    spark.stop()
    suite.results.sort(key=lambda result: list(clauses).index(result.job))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="warm runs of each of our queries")
    parser.add_argument("--quick", action="store_true", help="tiny made-up data, only to show that it runs")
    parser.add_argument("--publish", action="store_true", help="also write the results into docs/")
    arguments = parser.parse_args()
    if arguments.quick and arguments.publish:
        parser.error("the results of --quick mean nothing, and cannot be published")

    suite = results.Suite("spark-4.2", 0 if arguments.quick else arguments.runs, arguments.quick)
    points = np.random.default_rng(0).random((300, 8), np.float32)
    work = Dense("random", points, points[:20], 0.5) if arguments.quick else workloads.fashion()
    with tempfile.TemporaryDirectory() as folder:
        compare(suite, work, Path(folder))
    print(report.table(suite))
    if arguments.publish:
        report.publish(suite.name, report.table(suite), BENCH.parent / "docs")


if __name__ == "__main__":
    main()
