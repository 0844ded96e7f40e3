"""Skew, a fixed heap, planning over many files, and the cost of writing the index."""

import statistics
import struct
from functools import partial

import corpora
import numpy as np
import workloads
from dense import chosen
from lake import Lake, join
from pyiceberg.manifest import DataFile
from pyiceberg.typedef import Record
from results import encode, verify
from spark_ml import JACCARD, gcide_table

import tensorberg


def _hot_key(lake: Lake) -> str:
    """Half the rows lie within one wide cell, and the rest are spread over many."""
    if not lake.has("hot"):
        rows = workloads.unit(1000 if lake.suite.quick else 200_000, 128, 5)
        rows[::2] *= 1000
        rows[1::100] = rows[3::100]
        lake.stage_vectors("staged", rows)
        lake.create("hot", "dim=128, bucket_width=20", 64, "v", "staged")
    return "hot"


def skew(lake: Lake) -> None:
    for table, threshold in ((gcide_table(lake), JACCARD), (_hot_key(lake), 0.9)):
        query, job = join((table, table), threshold, "same-key", "AND a.id < b.id"), f"{table} self-join, same-key"
        if not lake.suite.quick:
            lake.spark.sql(query).collect()  # Or the first setting alone would pay for a cold JVM.
        answers = []
        for engine, settings in (
            ("Tensorberg", {}),
            ("Tensorberg, 16 tasks", {"join.minTasks": "16"}),
            ("Splitting off", {"join.split": "false"}),
            ("Splitting off, 16 tasks", {"join.minTasks": "16", "join.split": "false"}),
        ):
            with lake.settings(settings):
                result, found = lake.pairs(job, engine, query, warm=1)
            answers.append(found)
            tasks = lake.task_seconds()
            result.recall = verify(found, answers[0], 1)
            longest, median = max(tasks), statistics.median(tasks)
            result.note = f"{len(tasks)} tasks, the longest {longest:.2f} s, {longest / median:.1f}x the median"


def clustered(lake: Lake) -> tuple[str, int, int]:
    """A table of separate clusters, with its rows and dimension. It is written from Python a part at a time."""
    parts, rows, dim = (2, 500, 64) if lake.suite.quick else (20, 50_000, 1024)

    def part(number: int) -> workloads.Matrix:
        vectors = workloads.unit(rows, dim, 100 + number)
        vectors[1::100] = vectors[::100] + np.float32(0.1) * vectors[1::100]
        return vectors + 100 * np.sqrt(dim, dtype=np.float32) * workloads.unit(10, dim, number).repeat(rows // 10, 0)

    if not lake.has("big"):
        lake.create_in_parts("big", f"dim={dim}, bucket_width=5", 4096, map(part, range(parts)))
    return "big", parts * rows, dim


def memory(lake: Lake) -> None:
    """Runs in a heap of 1 GB."""
    table, rows, dim = clustered(lake)
    job = f"self-join of {rows:,} x {dim} in a 1 GB heap"
    result, found = lake.pairs(job, "Tensorberg", join((table, table), 0.2, also="AND a.id < b.id"), warm=1)
    # Rows of a cluster are about 1.4 apart, so the planted pairs are the only ones.
    firsts = np.arange(0, rows, 100)
    result.recall, result.note = verify(found, encode(firsts, firsts + 1), 1), lake.reads()


def _insert(lake: Lake, job: str, engine: str, table: str, query: str) -> None:
    insert = partial(lake.spark.sql, f"INSERT OVERWRITE {table} {query}")
    result, _ = lake.suite.measure(job, engine, insert, warm=3, process=lake.pid)
    size = lake.spark.sql(f"SELECT sum(file_size_in_bytes) FROM default.{table}.files").collect()[0][0]
    result.note = f"{size / 1e6:.0f} MB"
    lake.spark.sql(f"DROP TABLE {table} PURGE")


def _create(lake: Lake, table: str, column: str, bucketed: str) -> None:
    lake.spark.sql(f"DROP TABLE IF EXISTS {table} PURGE")
    lake.spark.sql(f"CREATE TABLE {table} (id int, emb {column}) USING iceberg PARTITIONED BY (bucket(3, {bucketed}))")


def sketched_writes(lake: Lake) -> None:
    """The sets are read from a table, so that splitting their texts is no part of the time."""
    rows = corpora.embeddings(lake)[1][:100_000]
    lake.stage_vectors("staged", rows)
    sets = corpora.text_table(lake, 10)
    for job, parameters, query in (
        (f"insert {len(rows):,} of kernel-emb", f"dim={rows.shape[1]}, metric=cosine", "SELECT id, v FROM staged"),
        ("insert a tenth of kernel's sets", f"dim={corpora.TERMS}, metric=jaccard", f"SELECT id, emb FROM {sets}"),
    ):
        for engine, bits in (("Tensorberg", 0), ("Tensorberg, `sketch_bits=2`", 2)):
            _create(lake, "written", f"tensor({parameters}, sketch_bits={bits})", "emb")
            _insert(lake, job, engine, "written", query)


def writes(lake: Lake) -> None:
    for work in chosen(lake, workloads.fashion, workloads.minilm):
        job = f"insert {work.name}"
        lake.stage_vectors("staged", work.data)
        for engine, table, column, bucketed in (
            ("Tensorberg", "written", f"tensor(dim={work.data.shape[1]})", "emb"),
            ("Plain array<float>", "plain", "array<float>", "id"),
        ):
            _create(lake, table, column, bucketed)
            if table == "plain":
                lake.spark.sql("ALTER TABLE plain WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY id")
            _insert(lake, job, engine, table, "SELECT id, v FROM staged")


def _many_files(lake: Lake, name: str, files: int) -> None:
    """A table of manifests alone. Each file claims one cell's worth of keys in one of 4,096 buckets."""
    lake.spark.sql(
        f"CREATE OR REPLACE TABLE {name}_model USING iceberg PARTITIONED BY (bucket(4096, emb))"
        " AS SELECT 1 AS id, CAST(array_repeat(1, 128) AS tensor(dim=128, bucket_width=1)) AS emb"
    )
    table = tensorberg.local_catalog(lake.folder).load_table(f"default.{name}_model")
    model = next(iter(table.scan().plan_files())).file
    key, bucket = (table.schema().find_field(f"emb.{field}").field_id for field in ("key", "bucket"))
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        for number in range(files):
            own = {key: struct.pack("<q", number % 50 << 32), bucket: struct.pack("<i", number % 4096)}
            file = DataFile.from_args(
                content=model.content,
                file_path=f"{table.location()}/data/{number}.parquet",
                file_format=model.file_format,
                partition=Record(number % 4096),
                record_count=200_000,
                file_size_in_bytes=100_000_000,
                null_value_counts=model.null_value_counts,
                lower_bounds=model.lower_bounds | own,
                upper_bounds=model.upper_bounds | own,
            )
            append.append_data_file(file)
    lake.spark.sql(f"ALTER TABLE default.{name}_model RENAME TO default.{name}")


def planning(lake: Lake) -> None:
    """Runs in a heap of 1 GB. It times all that the driver does before the first task."""
    files = 50 if lake.suite.quick else 100_000
    for name in ("many_left", "many_right"):
        if not lake.has(name):
            _many_files(lake, name, files)

    def plan() -> int:
        execution = lake.spark.sql(join(("many_left", "many_right"), 0.5))._jdf.queryExecution()
        return int(execution.toRdd().getNumPartitions())

    job = f"planning {files:,} files a side in a 1 GB heap"
    # The routed plan would start by reading a sample of the files, which do not exist.
    with lake.settings({"join.plan": "tiled"}):
        result, tasks = lake.suite.measure(job, "Tensorberg", plan, warm=2, process=lake.pid)
    result.note = f"{tasks:,} tasks"
