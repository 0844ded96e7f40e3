"""Snapshots, and tables that have changed or that Spark wrote."""

import datetime as dt
import math
import time
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import types
from pyiceberg.manifest import DataFile, DataFileContent

import tensorberg
from sql.lakes import Pair, rows_of


@pytest.fixture(scope="module")
def history(shared):
    table = shared.add("t", {"a": [1]})
    shared.first = table.current_snapshot()
    table.manage_snapshots().create_tag(shared.first.snapshot_id, "it's old").commit()
    table.manage_snapshots().create_branch(shared.first.snapshot_id, "side").commit()
    time.sleep(0.005)
    with table.update_schema() as schema:
        schema.add_column("b", types.StringType())
    table.append(pa.table({"a": [2], "b": ["new"]}))
    return shared


def test_an_older_snapshot_has_its_own_rows_and_columns(history):
    old = history.first.snapshot_id
    moment = dt.datetime.fromtimestamp(history.first.timestamp_ms / 1000 + 0.001, dt.UTC)
    assert history.rows(f"FROM t AT (VERSION => {old})") == [(1,)]
    assert history.rows("FROM t AT (VERSION => 'it''s old')") == [(1,)]
    assert history.rows(f"FROM t AS u at (timestamp => TIMESTAMPTZ '{moment}') SELECT u.*") == [(1,)]
    assert history.rows("SELECT ?, a FROM t AT (TIMESTAMP => ?) WHERE a < ?", ["x", moment, 5.5]) == [("x", 1)]
    assert history.rows("FROM t AT (VERSION => 'side')") == [(1, None)]
    assert history.rows("SELECT a FROM t EXCEPT SELECT a FROM t AT (VERSION => $v)", {"v": old}) == [(2,)]


@pytest.mark.parametrize(
    ("clause", "message"),
    [
        ("VERSION => 12", r"Unknown snapshot 12 of table .*\(its branches and tags: it's old, main, side\)"),
        ("VERSION => 'absent'", "Unknown snapshot 'absent'"),
        ("VERSION => NULL", "Invalid AT clause"),
        ("TIMESTAMP => '2001-02-03'", "has none from 2001-02-03T00:00:00.000 UTC or before"),
    ],
)
def test_an_unknown_snapshot_is_refused(history, clause, message):
    with pytest.raises(ValueError, match=message):
        history.session.sql(f"FROM t AT ({clause})")


@pytest.mark.parametrize("ignores_case", [False, True])
def test_a_query_sees_one_snapshot_of_a_table_however_often_it_is_named(pair, monkeypatch, ignores_case):
    table = pair.add("t", {"a": [1]})
    load = pair.catalog.load_table

    def load_then_commit(name):
        loaded = load((*name[:-1], name[-1].lower()) if ignores_case else name)
        loaded._identifier = name
        with monkeypatch.context() as plain:
            plain.setattr(pair.catalog, "load_table", load)
            table.append(pa.table({"a": [2]}))
        return loaded

    monkeypatch.setattr(pair.catalog, "load_table", load_then_commit)
    result = pair.session.sql(f"SELECT count(*) FROM t x, T y, {pair.namespace}.t z")
    monkeypatch.undo()
    assert rows_of(result.to_arrow()) == [(1,)]
    assert pair.rows("SELECT count(*) FROM t")[0][0] > 2


def test_columns_are_found_by_id_after_the_schema_changes(pair):
    old = {"a": pa.array([1, 2], pa.int32()), "b": [10, 20], "f": pa.array([0.1, 2], pa.float32()), "gone": ["x", "y"]}
    table = pair.add("t", old | {"m": pa.array([Decimal("1.5"), None], pa.decimal128(5, 1))}, group_rows=1)
    pair.rows("FROM t")  # Fills the cache under the old schema.
    with table.update_schema() as schema:
        schema.rename_column("a", "was_a").rename_column("b", "a").delete_column("gone")
    with table.update_schema() as schema:
        schema.update_column("was_a", types.LongType()).update_column("f", types.DoubleType())
        schema.update_column("m", types.DecimalType(12, 1)).add_column("gone", types.StringType())
    wide = pa.array([Decimal(10**10)], pa.decimal128(12, 1))
    table.append(pa.table({"was_a": [2**40], "a": [1], "f": [0.1], "m": wide, "gone": ["z"]}))
    assert pair.rows("SELECT was_a, gone, m FROM t WHERE a >= 1 ORDER BY 1") == [
        (1, None, Decimal("1.5")),
        (2, None, None),
        (2**40, "z", 10**10),
    ]
    assert pair.rows("SELECT a FROM t WHERE was_a = 2") == [(20,)]
    assert pair.rows("SELECT a FROM t WHERE f = ?", [float(np.float32(0.1))]) == [(10,)]
    assert pair.rows("SELECT a FROM t WHERE m < 2 AND gone IS NULL") == [(10,)]


def test_every_type_in_either_encoding(pair):
    """One scan meets strings both as dictionaries and written out, in either order."""

    def rows(count, text):
        return {
            "s": [None if n % 7 == 0 else text(n) for n in range(count)],
            "m": pa.array([Decimal(n - 5) / 100 for n in range(count)], pa.decimal128(15, 2)),
            "u": pa.array([uuid.UUID(int=n).bytes for n in range(count)], pa.uuid()),
            "fixed": pa.array([b"ab"] * count, pa.binary(2)),
            "list": [[n, None] if n % 2 else None for n in range(count)],
            "map": pa.array([[("k", n)] for n in range(count)], pa.map_(pa.string(), pa.int64())),
            "struct": [{"s": "x", "in": {"n": n}} if n % 3 else None for n in range(count)],
        }

    repetitive, distinct = rows(500, lambda n: "ab"[n % 2]), rows(20, lambda n: f"a text of its own, {n}")
    for name, commits in (("one", [repetitive, distinct]), ("two", [distinct, repetitive])):
        pair.add(name, *commits)
        pair.check(f"FROM {name}")
        pair.check(f'SELECT s, sum(m) FROM {name} WHERE struct."in".n > 3 GROUP BY s')


def test_imported_files_without_field_ids(pair, tmp_path):
    rows = pa.table({"a": range(6), "m": pa.array(map(Decimal, range(6)), pa.decimal128(5, 2)), "s": list("aabbcc")})
    pq.write_table(rows, tmp_path / "plain.parquet", row_group_size=2, store_decimal_as_integer=True)
    pair.catalog.create_table((pair.namespace, "t"), rows.schema).add_files([str(tmp_path / "plain.parquet")])
    pair.twin("t", rows)
    query = "FROM t WHERE m > 1 AND s < 'c'"
    assert len(pair.check(query)) == 2
    assert pair.scans(query)[0]["row groups"].startswith("1 of 3 ")


@pytest.mark.parametrize(("version", "form"), [(2, "parquet"), (3, "parquet"), (2, "orc")])
def test_the_rows_that_spark_sees_after_deletes(spark, spark_lake, version, form):
    name = f"sql_deletes_{version}_{form}"
    spark.sql(f"""
        CREATE TABLE {name} USING iceberg PARTITIONED BY (p)
        TBLPROPERTIES ('format-version' = '{version}', 'write.format.default' = '{form}',
                       'write.delete.format.default' = 'parquet', 'write.parquet.row-group-size-bytes' = '2000',
                       'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')
        AS SELECT id, id % 2 AS p, CAST(id / 8 AS decimal(9, 3)) AS m, CAST(id AS double) AS f FROM range(3000)
    """)
    with Pair(tensorberg.local_catalog(spark_lake), "default") as pair:
        assert pair.rows(f"SELECT count(m) FROM {name}") == [(3000,)]
        spark.sql(f"DELETE FROM {name} WHERE id % 7 = 0 OR id BETWEEN 1000 AND 2000")
        spark.sql(f"UPDATE {name} SET f = double('NaN') WHERE id IN (5, 2999)")
        rows = spark.sql(f"SELECT id, p, m, f FROM {name}").collect()
        assert pair.rows(f"SELECT count(*) FROM {name}") == [(len(rows),)]
        assert pair.rows(f"SELECT id, p, m FROM {name} ORDER BY id") == sorted(row[:3] for row in rows)
        large = sorted((row.id,) for row in rows if row.p == 1 and (row.f > 2900 or math.isnan(row.f)))
        assert (5,) in large
        assert pair.rows(f"SELECT id FROM {name} WHERE p = 1 AND f > 2900 ORDER BY id") == large


def test_equality_deletes_are_refused_by_name(pair):
    table = pair.add("t", {"a": [1]})
    (task,) = table.scan().plan_files()
    fields = {name: getattr(task.file, name) for name in ("file_format", "partition", "file_size_in_bytes")}
    delete = DataFile.from_args(
        content=DataFileContent.EQUALITY_DELETES, file_path=f"{task.file.file_path}.eq", record_count=1, **fields
    )
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as commit:
        commit.append_data_file(delete)
    with pytest.raises(ValueError, match="equality deletes"):
        pair.rows("SELECT count(*) FROM t")
