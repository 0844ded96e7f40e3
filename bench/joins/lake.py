"""Tensorberg under test: a local Spark session on a lake in bench/data."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import SparkContext
from results import Pairs, Result, Suite, encode
from workloads import DATA, Dense, Matrix

import tensorberg

#: A quick run ends before the optimizing compiler would pay for the core that it takes.
_QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class Lake:
    def __init__(self, suite: Suite, heap: str) -> None:
        self.suite = suite
        self.folder = DATA / ("lake-quick" if suite.quick else "lake")
        # A heap that is still growing pays for fresh pages in every query, as a long-lived one does not.
        steady = f"-Xms{heap} -XX:+AlwaysPreTouch"
        self._settings = {
            "spark.driver.memory": heap,
            "spark.driver.extraJavaOptions": _QUICK_START if suite.quick else steady,
            "spark.driver.host": "127.0.0.1",
            "spark.sql.shuffle.partitions": 4,
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.log.level": "ERROR",
        }
        self._start()

    def _start(self) -> None:
        self.spark = tensorberg.spark_session(self.folder, self._settings)
        self._gateway: Any = SparkContext._gateway
        self.pid: int = self._gateway.proc.pid

    def restart(self) -> None:
        """Ends the JVM, which exits when its input is closed, and starts a new one."""
        self.spark.stop()
        self._gateway.shutdown()
        self._gateway.proc.stdin.close()
        self._gateway.proc.wait()
        SparkContext._gateway = SparkContext._jvm = None
        self._start()

    def stage(self, view: str, rows: pa.Table) -> None:
        file = self.folder / f"{view}.parquet"
        pq.write_table(rows, file, row_group_size=10_000)
        self.spark.read.parquet(str(file)).createOrReplaceTempView(view)

    def stage_vectors(self, view: str, rows: Matrix) -> None:
        vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
        self.stage(view, pa.table({"id": np.arange(len(rows), dtype=np.int32), "v": vectors}))

    def create(self, table: str, tensor: str, buckets: int, vector: str, source: str) -> None:
        buckets = min(buckets, 4) if self.suite.quick else buckets
        self.spark.sql(
            f"CREATE OR REPLACE TABLE {table} USING iceberg PARTITIONED BY (bucket({buckets}, emb))"
            f" AS SELECT id, CAST({vector} AS tensor({tensor})) AS emb FROM {source}"
        )

    def create_in_parts(self, table: str, tensor: str, buckets: int, parts: Iterable[Matrix]) -> None:
        """Appends matrices of one size from Python. The table gets its name only once it is whole."""
        self.spark.sql(
            f"CREATE OR REPLACE TABLE {table}_part (id int, emb tensor({tensor}))"
            f" USING iceberg PARTITIONED BY (bucket({buckets}, emb))"
        )
        target = tensorberg.local_catalog(self.folder).load_table(f"default.{table}_part")
        for number, rows in enumerate(parts):
            tensorberg.append(target, {"id": np.arange(len(rows), dtype=np.int32) + number * len(rows), "emb": rows})
        self.spark.sql(f"ALTER TABLE default.{table}_part RENAME TO default.{table}")

    def has(self, table: str) -> bool:
        return self.spark.catalog.tableExists(table)

    def load(self, work: Dense, suffix: str = "", parameters: str = "", buckets: int = 3) -> tuple[str, str]:
        """The tables of a workload's queries and data, which are written if they are missing."""
        tables = f"{work.name}{suffix}_queries", f"{work.name}{suffix}_data"
        for table, rows in zip(tables, (work.queries, work.data), strict=True):
            if not self.has(table):
                self.stage_vectors("staged", rows)
                self.create(table, f"dim={rows.shape[1]}{parameters}", buckets, "v", "staged")
        return tables

    @contextmanager
    def settings(self, values: dict[str, str]) -> Iterator[None]:
        for name, value in values.items():
            self.spark.conf.set(f"spark.tensorberg.{name}", value)
        try:
            yield
        finally:
            for name in values:
                self.spark.conf.unset(f"spark.tensorberg.{name}")

    def _status(self) -> Any:
        context = self.spark.sparkContext._jsc.sc()
        context.listenerBus().waitUntilEmpty()
        return context.statusStore()

    def shuffled(self) -> int:
        return int(self._status().executorList(True).head().totalShuffleWrite())

    def task_seconds(self) -> list[float]:
        """The tasks of the latest stage."""
        status = self._status()
        stage = status.jobsList(None).head().stageIds().last()
        tasks = status.taskList(stage, 0, 100_000)
        return [tasks.apply(i).duration().get() / 1000 for i in range(tasks.size())]

    def reads(self) -> str:
        """How much the join in the latest query read."""
        plan: Any = self._latest._jdf.queryExecution().executedPlan()
        while not plan.nodeName().startswith("Tensor"):
            plan = plan.children().head()
        rows, peak = (plan.metrics().apply(name).value() for name in ("rowsRead", "peakMemory"))
        tasks = len(self.task_seconds())
        return f"{tasks} tasks read {rows:,} rows, and each held about {peak / tasks / 1e6:,.0f} MB"

    def warm_up(self, query: str) -> None:
        if not self.suite.quick:
            self.spark.sql(query).toArrow()

    def pairs(self, job: str, engine: str, query: str, *, warm: int | None = None) -> tuple[Result, Pairs]:
        """Times a query of two id columns, from its text to its rows in Python."""
        before = self.shuffled()

        def run() -> pa.Table:
            self._latest = self.spark.sql(query)
            return self._latest.toArrow()

        result, rows = self.suite.measure(job, engine, run, warm=warm, process=self.pid)
        result.shuffle_bytes = (self.shuffled() - before) // (1 + len(result.seconds))
        return result, encode(rows[0].to_numpy(), rows[1].to_numpy())


def join(tables: tuple[str, str], threshold: float, recall: float | str = 1, also: str = "") -> str:
    return (
        f"SELECT /*+ RECALL('{recall}') */ a.id AS a, b.id AS b FROM {tables[0]} a JOIN {tables[1]} b"
        f" ON tensor_distance(a.emb, b.emb) < {threshold} {also}"
    )
