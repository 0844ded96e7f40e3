"""Seeded vector tables, and ways to look at what a loader gives."""

import os
import threading
import traceback
import uuid
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.table.name_mapping import create_mapping_from_schema
from pyiceberg.typedef import Record
from pyiceberg.types import BinaryType

import tensorberg
from tensorberg._format.tensor_type import tensor_type_of

# Small enough that the test tables need many windows, as a large table does under a real limit.
TIGHT = "120KB"


def vectors(ids, dim=8):
    """The vector of each id, so any batch can be checked. A third are stored sparse."""
    ids = np.asarray(ids)[:, None]
    matrix = np.sin(ids * 12.9898 + np.arange(1, dim + 1) * 78.233).astype(np.float32)
    return np.where((ids % 3 == 0) & (np.arange(dim) != ids % dim), np.float32(0), matrix)


def new_table(catalog, columns, *, group_rows=None, properties=None, **options):
    limit = {"write.parquet.row-group-limit": str(group_rows)} if group_rows else {}
    name = f"default.t{uuid.uuid4().hex}"
    return tensorberg.create_table(catalog, name, columns, properties=limit | (properties or {}), **options)


def vector_table(catalog, rows, *, dim=8, buckets=3, group_rows=50):
    columns = {"id": pa.int64(), "name": pa.string(), "emb": f"tensor(dim={dim})"}
    table = new_table(catalog, columns, buckets={"emb": buckets} if buckets else None, group_rows=group_rows)
    add_rows(table, range(rows), dim)
    return table


def add_rows(table, ids, dim=8):
    tensorberg.append(table, {"id": list(ids), "name": [f"row {i}" for i in ids], "emb": vectors(ids, dim)})


def set_sketch_bits(table, bits, **parameters):
    """Changes the column `emb` in place, and leaves its rows as they are."""
    column = table.schema().find_field("emb")
    tensor = replace(tensor_type_of(column), sketch_bits=bits, **parameters)
    with table.update_schema() as schema:
        schema.update_column(("emb", "key"), doc=f"tensorberg/{tensor.version} {tensor}")
        if not column.field_type.field_by_name("sketch"):
            schema.add_column(("emb", "sketch"), BinaryType())


def add_file(table, path, *, mapped=True, **entry):
    """Imports a Parquet file as Spark's add_files does, with no check of its columns.

    `entry` overrides fields of its manifest entry.
    """
    fields = {"content": DataFileContent.DATA, "file_format": FileFormat.PARQUET, "partition": Record()}
    fields |= {"record_count": pq.read_metadata(path).num_rows, "file_size_in_bytes": os.path.getsize(path)}
    with table.transaction() as transaction:
        if mapped:
            mapping = create_mapping_from_schema(table.schema()).model_dump_json()
            transaction.set_properties({"schema.name-mapping.default": mapping})
        with transaction.update_snapshot().fast_append() as append:
            append.append_data_file(DataFile.from_args(file_path=str(path), **fields | entry))


def ids_by_batch(batches):
    """The ids of each batch, having checked that the other columns belong to them."""
    found = []
    for batch in batches:
        found.append(batch["id"].tolist())
        if "emb" in batch:
            np.testing.assert_array_equal(batch["emb"], vectors(found[-1], batch["emb"].shape[1]))
        if "name" in batch:
            assert batch["name"] == [f"row {i}" for i in found[-1]]
    return found


def as_numpy(batch):
    """A `collate_fn` for workers. Arrays reach the parent far more cheaply than tensors in shared memory do."""
    return {name: value if isinstance(value, list) else value.numpy() for name, value in batch.items()}


def ids_of(batches):
    return [i for batch in ids_by_batch(batches) for i in batch]


def assert_epoch_fails(loader, error, message):
    """Checks too that no reader outlives the error."""
    with pytest.raises(error, match=message) as caught:
        list(loader)
    assert not our_threads()
    # Left to the garbage collector, a DataLoader's iterator waits 5 seconds for each of its workers.
    traceback.clear_frames(caught.tb)


def data_paths(table):
    return [task.file.file_path.removeprefix("file://") for task in table.scan().plan_files()]


def our_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("tensorberg")]
