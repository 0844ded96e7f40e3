"""The table that each released format version keeps under format/."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.table import StaticTable

import tensorberg


def test_version_one_is_read_and_hashed_alike(monkeypatch, tmp_path, catalog):
    # The table's paths are relative.
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).parents[2] / "format/v1/table", "target/format-v1/table")
    table = StaticTable.from_metadata("target/format-v1/table/metadata/v2.metadata.json")
    stored = table.scan().to_arrow().sort_by("id")
    assert stored["id"].to_pylist() == [1, 2, 3, 4, 5, 6]
    read = tensorberg.scan(table).to_arrow().sort_by("id")
    np.testing.assert_array_equal(tensorberg.to_matrix(read["e"]), tensorberg.to_matrix(stored["e"]))

    for column in ("e", "c", "j"):
        declared = table.schema().find_field(f"{column}.key").doc.removeprefix("tensorberg/1 ")
        copy = tensorberg.create_table(catalog, f"default.released_{column}", {"id": pa.int64(), column: declared})
        tensorberg.append(copy, read.select(["id", column]))
        keys = [rows[column].combine_chunks().flatten()[4] for rows in (stored, copy.scan().to_arrow().sort_by("id"))]
        assert keys[0].to_pylist() == keys[1].to_pylist()
        assert keys[0].null_count == 1


def test_version_two_is_read_and_sketched_alike(monkeypatch, tmp_path, catalog):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).parents[2] / "format/v2/table", "target/format-v2/table")
    table = StaticTable.from_metadata("target/format-v2/table/metadata/v5.metadata.json")
    stored, read = table.scan().to_arrow().sort_by("id"), tensorberg.scan(table).to_arrow().sort_by("id")
    for column in ("e", "c", "f", "j"):
        declared = table.schema().find_field(f"{column}.key").doc.removeprefix("tensorberg/2 ")
        copy = tensorberg.create_table(catalog, f"default.sketched_{column}", {"id": pa.int64(), column: declared})
        tensorberg.append(copy, read.select(["id", column]))
        pairs = zip(stored[column].to_pylist(), copy.scan().to_arrow().sort_by("id")[column].to_pylist(), strict=True)
        sketches = [(theirs["sketch"], ours["sketch"]) for theirs, ours in pairs if theirs and theirs["sketch"]]
        assert sketches
        assert all(theirs == ours for theirs, ours in sketches)


def test_a_bucket_field_is_known_by_its_source(catalog):
    table = tensorberg.create_table(catalog, "default.dotted", {"emb": "tensor(dim=2)"}, buckets={"emb": 3})
    dotted = PartitionSpec(table.spec().fields[0].model_copy(update={"name": "emb.bucket"}))
    table = catalog.create_table("default.released_name", table.schema(), partition_spec=dotted)
    tensorberg.append(table, {"emb": np.random.default_rng(0).normal(size=(50, 2))})
    assert sorted(task.file.partition[0] for task in table.scan().plan_files()) == [0, 1, 2]
