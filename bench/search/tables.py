"""The benchmark's rows and tables. Spark writes the tables on first use, and they are kept for later runs."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import kernel
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.table import Table
from pyspark import SparkContext
from pyspark.sql import SparkSession
from workloads import DATA, Matrix, unit

import tensorberg

PLAIN, SKETCHED, NEW, NEW_SKETCHED, PART = (
    f"search_{name}" for name in ("plain", "sketched", "new", "new_sketched", "part")
)
SKETCH_BITS = 2
_AWS_BUNDLE = "org.apache.iceberg:iceberg-aws-bundle:1.12.0"


class Corpus:
    """All of kernel-emb: 1,000 `new` rows, which are also the queries, and the other `rows`, whose ids count from 0.

    A quick run gets clusters of random directions.
    """

    def __init__(self, quick: bool, folder: Path, *, spark_on_s3: bool = False) -> None:
        self.quick, self.folder, self._spark_on_s3 = quick, folder, spark_on_s3
        self.catalog = tensorberg.local_catalog(folder)
        if quick:
            rows = np.tile(unit(1000, 256, 0), (20, 1)) + np.float32(0.2) * unit(20_000, 256, 1)
            rows /= np.linalg.norm(rows, axis=1, keepdims=True)
            self.new, self.rows = rows[:20], rows[20:]
        else:
            texts = pq.read_metadata(kernel.texts()).num_rows
            first, held_out, last = (
                kernel.embeddings(*r) for r in ((0, 500_000), (500_000, 510_000), (510_000, texts))
            )
            self.new, self.rows = held_out[:1000], np.concatenate([first, held_out[1000:], last])
        #: The rows for the jobs that would take minutes on them all.
        self.part = self.rows[: 2000 if quick else 200_000]

    @cached_property
    def spark(self) -> SparkSession:
        settings = {
            "spark.driver.memory": "3g",
            "spark.sql.shuffle.partitions": 4,
            "spark.ui.showConsoleProgress": False,
            "spark.log.level": "ERROR",
        }
        return tensorberg.spark_session(
            self.folder, settings | ({"spark.jars.packages": _AWS_BUNDLE} if self._spark_on_s3 else {})
        )

    @property
    def spark_pid(self) -> int:
        gateway: Any = SparkContext._gateway
        return gateway.proc.pid

    def table(self, name: str) -> Table:
        if not self.catalog.table_exists(f"default.{name}"):
            self._create(name)
        return self.catalog.load_table(f"default.{name}")

    def _create(self, name: str) -> None:
        rows = {NEW: self.new, NEW_SKETCHED: self.new, PART: self.part}.get(name, self.rows)
        kind = tensor_type(rows, name in (SKETCHED, NEW_SKETCHED))
        with TemporaryDirectory(dir=self.folder) as folder:
            for number, part in enumerate(_parts(rows)):
                pq.write_table(part, f"{folder}/{number}.parquet", 10_000, use_dictionary=False, compression="none")
            self.spark.sql(
                f"CREATE TABLE {name} USING iceberg PARTITIONED BY (bucket(4, emb))"
                f" AS SELECT id, CAST(emb AS {kind}) AS emb FROM parquet.`{folder}`"
            )


def lake_folder(quick: bool, scratch: Path) -> Path:
    return scratch / "lake" if quick else DATA / "lake"


def tensor_type(rows: Matrix, sketched: bool) -> str:
    return f"tensor(dim={rows.shape[1]}, metric=cosine, sketch_bits={SKETCH_BITS * sketched})"


def stored_bytes(table: Table) -> int:
    return int(table.current_snapshot().summary["total-files-size"])


def as_lists(rows: Matrix) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(rows.reshape(-1), rows.shape[1])


def _parts(rows: Matrix) -> Iterator[pa.Table]:
    for start in range(0, len(rows), 100_000):
        part = rows[start : start + 100_000]
        yield pa.table({"id": np.arange(start, start + len(part), dtype=np.int32), "emb": as_lists(part)})
