"""Planning from manifests: what is read again, and tables whose partitioning has a history."""

import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import transforms, types
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.manifest import DataFile, DataFileContent

IDENTITY = transforms.IdentityTransform()


def test_a_manifest_is_read_once_whatever_the_predicate_or_the_commit(pair, monkeypatch):
    table = pair.add("t", {"p": [1, 2]}, {"p": [3]}, partition=[("p", IDENTITY)])
    opened, new_input = [], PyArrowFileIO.new_input
    monkeypatch.setattr(PyArrowFileIO, "new_input", lambda io, path: opened.append(path) or new_input(io, path))

    def manifests_read(condition, count):
        opened.clear()
        assert len(pair.rows(f"FROM t WHERE {condition}")) == count
        return sum(path.endswith(".avro") and "/snap-" not in path for path in opened)

    assert manifests_read("p = 3", 1) == 1
    assert manifests_read("p > 1", 2) == 1
    assert manifests_read("p < 3", 2) == 0
    table.append(pa.table({"p": [4]}))
    assert manifests_read("p > 1", 3) == 1


def test_a_nan_partition_keeps_its_deletes(pair, tmp_path):
    table = pair.add("t", {"n": [0], "f": [math.nan]}, {"n": [1], "f": [1.0]})
    rows = [task.file for task in table.scan().plan_files()]
    table.delete()
    with table.update_spec() as spec:
        spec.add_identity("f")
    positions = {"file_path": [file.file_path for file in rows], "pos": [0, 0]}
    pq.write_table(pa.table(positions), tmp_path / "deletes.parquet")

    def commit(content, path, value):
        partition, size = type(rows[0].partition)(value), rows[0].file_size_in_bytes
        fields = {"file_format": rows[0].file_format, "record_count": 1, "file_size_in_bytes": size}
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            append.append_data_file(DataFile.from_args(content=content, file_path=path, partition=partition, **fields))

    for file, value in zip(rows, (1.0, math.nan), strict=True):
        commit(DataFileContent.DATA, file.file_path, value)
    assert pair.rows("SELECT n FROM t ORDER BY n") == [(0,), (1,)]
    commit(DataFileContent.POSITION_DELETES, str(tmp_path / "deletes.parquet"), math.nan)
    assert pair.rows("SELECT n FROM t") == [(1,)]


@pytest.mark.parametrize("transform", [IDENTITY, transforms.TruncateTransform(2), transforms.BucketTransform(4)])
def test_a_partition_column_may_be_widened_renamed_and_dropped(pair, transform):
    table = pair.add("t", {"p": pa.array([1, 5], pa.int32()), "v": [1, 2]}, partition=[("p", transform)])
    with table.update_schema() as schema:
        schema.update_column("p", types.LongType())
    table.append(pa.table({"p": [2**40], "v": [3]}))
    assert pair.rows("SELECT v FROM t WHERE p = 5") == [(2,)]
    assert pair.rows("SELECT v FROM t WHERE p > 4 ORDER BY v") == [(2,), (3,)]
    with table.update_spec() as spec:
        spec.remove_field(table.spec().fields[0].name)
    with table.update_schema() as schema:
        schema.rename_column("p", "q")
    assert pair.rows("SELECT v FROM t WHERE q IN (1, 2)") == [(1,)]
    with table.update_schema() as schema:
        schema.delete_column("q")
    assert pair.rows("SELECT sum(v) FROM t WHERE v > 1") == [(5,)]


def test_a_damaged_manifest_is_named(pair):
    table = pair.add("t", {"a": [1]})
    (manifest,) = table.current_snapshot().manifests(table.io)
    with open(manifest.manifest_path.removeprefix("file://"), "r+b") as file:
        file.truncate(manifest.manifest_length - 40)
    with pytest.raises(OSError, match=f"Cannot read {manifest.manifest_path}: it is cut short"):
        pair.rows("SELECT count(*) FROM t")
