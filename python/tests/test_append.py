import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
import torch
from pyiceberg.conversions import from_bytes
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.transforms import BucketTransform, DayTransform
from pyiceberg.types import LongType, StringType

import tensorberg
from support.tables import add_rows, data_paths, new_table, vector_table, vectors

MATRIX = np.array([[1, 0, 2, 3], [0, 0, 0, 4], [0, 0, 0, 0], [5, 6, 0, 0]], np.float32)
FORMS = {
    "float32": MATRIX,
    "float64, column-major": np.asfortranarray(MATRIX, np.float64),
    "float16": MATRIX.astype(np.float16),
    "uint8": MATRIX.astype(np.uint8),
    "big-endian": MATRIX.astype(">f4"),
    "negative zeros": np.where(MATRIX == 0, -0.0, MATRIX),
    "underflow": np.where(MATRIX == 0, 1e-60, MATRIX.astype(np.float64)),
    "torch": torch.from_numpy(MATRIX),
    "torch with a gradient": torch.tensor(MATRIX, requires_grad=True),
    "torch bfloat16": torch.from_numpy(MATRIX).bfloat16(),
    "torch sparse": torch.from_numpy(MATRIX).to_sparse(),
    "csr": scipy.sparse.csr_matrix(MATRIX),
    "csc": scipy.sparse.csc_array(MATRIX),
    "unsorted csr with a zero and a repeat": scipy.sparse.csr_array(
        ([3, 1, 2, 0, 4, 6, 2, 3], [3, 0, 2, 1, 3, 1, 0, 0], [0, 3, 5, 5, 8]), shape=(4, 4)
    ),
    "lists": MATRIX.tolist(),
    "list of arrays": list(MATRIX),
    "pandas": pd.Series(list(MATRIX)),
    "arrow list, sliced": pa.array([[9], *MATRIX.astype(int).tolist()])[1:],
    "arrow chunks": pa.chunked_array([MATRIX[:1].tolist(), MATRIX[1:].tolist()]),
    "arrow decimals": pa.array(MATRIX.astype(int).tolist(), pa.list_(pa.decimal128(5, 1))),
    "arrow fixed size": pa.FixedSizeListArray.from_arrays(MATRIX.ravel(), 4),
    "arrow tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(MATRIX),
}


def small(catalog, tensor="tensor(dim=4)"):
    return new_table(catalog, {"id": pa.int32(), "emb": tensor}, buckets={"emb": 3})


def stored(table):
    return table.scan().to_arrow().sort_by("id")["emb"].to_pylist()


def files_of(table):
    return list(Path(table.location().removeprefix("file://")).glob("data/**/*.parquet"))


@pytest.fixture(scope="module")
def reference(catalog):
    table = small(catalog)
    tensorberg.append(table, {"id": range(4), "emb": MATRIX})
    return table


def test_each_row_takes_the_smaller_form(reference):
    rows = stored(reference)
    assert [(r["type"], r["size"], r["indices"], r["values"]) for r in rows] == [
        (1, 4, None, [1, 0, 2, 3]),
        (0, 4, [3], [4]),
        (0, 4, [], []),
        (1, 4, None, [5, 6, 0, 0]),
    ]
    assert [r["norm"] for r in rows] == [14**0.5, 4, 0, 61**0.5]
    assert {r["version"] for r in rows} == {1}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_stores_the_same_rows(catalog, reference, form):
    table = small(catalog)
    tensorberg.append(table, {"emb": FORMS[form], "id": np.arange(4)})
    assert repr(stored(table)) == repr(stored(reference))


def test_the_input_is_not_changed(catalog):
    matrix = scipy.sparse.csr_array((np.float32([2, 0, 1]), [3, 1, 0], [0, 3]), shape=(1, 4))
    tensorberg.append(small(catalog), {"emb": matrix})
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([2, 0, 1], [3, 1, 0])


@pytest.mark.parametrize("read", ["to_arrow", "to_pandas"])
@pytest.mark.parametrize("sparse", [False, True])
def test_a_scan_can_be_appended_and_is_keyed_afresh(catalog, reference, read, sparse):
    source = small(catalog, "tensor(dim=4, hash_func=simhash)")
    tensorberg.append(source, {"id": range(5), "emb": [*MATRIX, None]})
    for rows in (getattr(tensorberg.scan(source, sparse=sparse), read)(), getattr(source.scan(), read)()):
        table = small(catalog)
        tensorberg.append(table, rows)
        assert stored(table) == [*stored(reference), None]


def test_a_pandas_frame_with_no_sparse_row_can_be_appended(catalog):
    source, table = small(catalog), small(catalog)
    tensorberg.append(source, {"id": range(2), "emb": [[1, 2, 3, 4], None]})
    tensorberg.append(table, source.scan().to_pandas())
    assert stored(table) == stored(source)


@pytest.mark.parametrize(("storage", "kind"), [("dense", 1), ("sparse", 0)])
def test_a_chosen_storage_keeps_the_keys(catalog, reference, storage, kind):
    table = small(catalog, f"tensor(dim=4, storage={storage})")
    tensorberg.append(table, {"id": range(4), "emb": MATRIX})
    assert [(r["type"], r["key"]) for r in stored(table)] == [(kind, r["key"]) for r in stored(reference)]
    np.testing.assert_array_equal(tensorberg.to_matrix(table.scan().to_arrow().sort_by("id")["emb"]), MATRIX)


def test_a_huge_dimension_is_never_made_dense(catalog):
    table = small(catalog, f"tensor(dim={2**30}, hash_func=minhash)")
    tensorberg.append(table, {"id": [0, 1], "emb": scipy.sparse.csr_array(([7], [2**30 - 1], [0, 0, 1]), (2, 2**30))})
    assert [(r["indices"], r["values"]) for r in stored(table)] == [([], []), ([2**30 - 1], [7])]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"emb": np.ones((2, 3))}, "'emb': it has 3 dimensions, not 4"),
        ({"emb": [[1, 2, 3, 4], [1, 2, 3]]}, "'emb': row 1 has 3 dimensions, not 4"),
        ({"emb": [[1, 2, 3, 4], []]}, "'emb': row 1 has 0 dimensions"),
        ({"emb": np.ones(4)}, "'emb': it holds double, but must be a matrix"),
        ({"emb": np.ones((2, 2, 2))}, r"'emb': its shape is \(2, 2, 2\)"),
        ({"emb": np.ones((1, 4), complex)}, "'emb': its values are complex"),
        ({"emb": ["1, 2, 3, 4"]}, "'emb': row 0 is not a vector"),
        ({"emb": [[1, 2, 3, 4], [0, 0, np.nan, 0]]}, "'emb': row 1 holds nan"),
        ({"emb": np.array([[0, 0, 0, -np.inf]])}, "'emb': row 0 holds -inf"),
        ({"emb": scipy.sparse.csr_array([[0, 0, 0, 0], [0, 1e300, 0, 0]])}, r"'emb': row 1 holds 1e\+300"),
        ({"emb": [[1, None, 3, 4]]}, "'emb': an element is NULL"),
        ({"emb": np.ma.masked_equal(MATRIX, 2)}, "'emb': .*masked"),
        ({"emb": [{"type": 0, "size": 4, "indices": [1, 1], "values": [1, 2]}]}, "index 1 is repeated"),
        ({"emb": [{"type": 0, "size": 4, "indices": [4], "values": [1]}]}, "index 4 is outside"),
        ({"emb": scipy.sparse.csr_array(([1], [4], [0, 1]), (1, 4))}, "'emb': index 4 is outside 0 to 3"),
        ({"emb": scipy.sparse.csc_array(([1], [-1], [0, 1, 1, 1, 1]), (2, 4))}, "'emb': index -1 is outside 0 to 1"),
        ({"id": [1], "emb": MATRIX}, "differ in length"),
        ({"ids": [1]}, "no column 'ids' .it has id, emb"),
        ({"id": [1.5]}, "column 'id' of type int32"),
        ({"id": [2**40]}, "column 'id' of type int32"),
        ({"id": "12"}, "not a sequence of rows"),
        ({}, "no columns"),
    ],
)
def test_bad_data_is_refused_and_nothing_is_written(catalog, data, message):
    table = small(catalog)
    with pytest.raises(ValueError, match=message):
        tensorberg.append(table, data)
    assert table.refresh().current_snapshot() is None
    assert not files_of(table)


def test_no_rows_make_no_commit(catalog):
    table = small(catalog)
    tensorberg.append(table, {"id": [], "emb": np.zeros((0, 4))})
    assert table.refresh().current_snapshot() is None


def test_files_are_partitioned_sorted_and_have_bounds(catalog):
    table = vector_table(catalog, 600, group_rows=64)
    key_id = table.schema().find_field("emb.key").field_id
    tasks = list(table.scan().plan_files())
    assert sorted(task.file.partition[0] for task in tasks) == [0, 1, 2]
    for task in tasks:
        file = pq.ParquetFile(task.file.file_path.removeprefix("file://"))
        rows = file.read()["emb"].to_pylist()
        keys = [row["key"] for row in rows]
        assert keys == sorted(keys)
        assert {row["bucket"] for row in rows} == {task.file.partition[0]}
        assert from_bytes(LongType(), task.file.lower_bounds[key_id]) == keys[0]
        assert from_bytes(LongType(), task.file.upper_bounds[key_id]) == keys[-1]
        assert task.file.null_value_counts[key_id] == 0
        assert file.num_row_groups == -(-len(rows) // 64)


def test_row_groups_and_files_follow_the_sizes_in_the_properties(catalog):
    sizes = {"write.parquet.row-group-size-bytes": "20000", "write.target-file-size-bytes": "50000"}
    table = new_table(catalog, {"id": pa.int64(), "emb": "tensor(dim=64)"}, properties=sizes)
    matrix = np.random.default_rng(0).normal(size=(1000, 64)).astype(np.float32)
    tensorberg.append(table, {"id": np.arange(1000), "emb": matrix})
    assert len(data_paths(table)) > 3
    assert all(pq.ParquetFile(path).metadata.row_group(0).num_rows < 20000 / 256 for path in data_paths(table))
    np.testing.assert_array_equal(tensorberg.to_matrix(table.scan().to_arrow().sort_by("id")["emb"]), matrix)


def test_other_partition_fields_and_awkward_names(catalog):
    columns = {"id": pa.int64(), "seen at": pa.timestamp("us"), "kind": pa.string(), "my emb": "tensor(dim=8)"}
    table = new_table(catalog, columns, buckets={"my emb": 2})
    with table.update_spec() as spec:
        spec.add_field("seen at", DayTransform()).add_field("id", BucketTransform(2)).add_identity("kind")
    times = [datetime.datetime(2024, 1, 1 + i % 2, 12) for i in range(40)]
    kinds = [None if i % 5 == 0 else "a/b" for i in range(40)]
    tensorberg.append(table, {"id": range(40), "seen at": times, "kind": kinds, "my emb": vectors(range(40))})
    for row_filter, expected in [
        ("\"seen at\" >= '2024-01-02T00:00:00'", range(1, 40, 2)),
        ("kind is null", range(0, 40, 5)),
        ("id = 7", [7]),
    ]:
        assert len(table.scan(row_filter).plan_files()) < len(table.scan().plan_files())
        rows = tensorberg.scan(table, row_filter).to_arrow().sort_by("id")
        assert rows["id"].to_pylist() == list(expected)
        np.testing.assert_array_equal(tensorberg.to_matrix(rows["my emb"]), vectors(expected))


def test_ordinary_columns_of_every_shape(catalog):
    columns = {
        "list": pa.list_(pa.float32()),
        "map": pa.map_(pa.string(), pa.int32()),
        "struct": pa.struct([("a", pa.int32()), ("b", pa.string())]),
        "score": pa.float32(),
        "price": pa.decimal128(6, 2),
        "absent": pa.string(),
    }
    table = new_table(catalog, columns)
    given = {"list": np.eye(2), "map": [{"k": 1}, None], "struct": [{"b": "x", "a": 1}, None]}
    tensorberg.append(table, given | {"score": [0.5, 2**25], "price": [1, 2]})
    assert table.scan().to_arrow().to_pylist() == [
        {"list": [1, 0], "map": [("k", 1)], "struct": {"a": 1, "b": "x"}, "score": 0.5, "price": 1, "absent": None},
        {"list": [0, 1], "map": None, "struct": None, "score": 2**25, "price": 2, "absent": None},
    ]


@pytest.mark.parametrize(
    ("kind", "kept", "lost", "message"),
    [
        (pa.float32(), float("inf"), 1e300, r"1e\+300 is too large"),
        (pa.list_(pa.float32()), [0.5], [1e300], "is too large"),
        (pa.bool_(), 1, 0.5, "0.5 is neither 0 nor 1"),
        (pa.date32(), datetime.datetime(2024, 1, 1), datetime.datetime(2024, 1, 1, 5), "has a time of day"),
        (pa.time64("us"), datetime.time(5), datetime.datetime(2024, 1, 1, 5), "has a date"),
        (pa.struct([("a", pa.int32()), ("b", pa.int32())]), {"a": 1}, {"a": 1, "B": 2}, "has no field 'B'"),
        (pa.list_(pa.struct([("a", pa.int32())])), [{"a": 1}], [{"a": 1, "c": 2}], "has no field 'c'"),
    ],
)
def test_no_cast_loses_a_value(catalog, kind, kept, lost, message):
    table = new_table(catalog, {"c": kind})
    tensorberg.append(table, {"c": [kept, None]})
    with pytest.raises(ValueError, match=f"column 'c'.*{message}"):
        tensorberg.append(table, {"c": [None, lost]})
    assert [row.is_valid for row in tensorberg.scan(table).to_arrow()["c"]] == [True, False]


def test_a_required_column_must_be_given(catalog):
    table = small(catalog)
    with table.update_schema(allow_incompatible_changes=True) as schema:
        schema.add_column("owner", StringType(), required=True)
    with pytest.raises(ValueError, match="'owner' is required"):
        tensorberg.append(table, {"emb": MATRIX})


def test_a_concurrent_append_is_kept(catalog):
    table = vector_table(catalog, 10)
    add_rows(catalog.load_table(table.name()), range(10, 20))
    add_rows(table, range(20, 30))
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == list(range(30))


def test_a_commit_that_loses_leaves_no_files(catalog):
    table = new_table(catalog, {"emb": "tensor(dim=4)"}, properties={"commit.retry.num-retries": "0"})
    tensorberg.append(catalog.load_table(table.name()), {"emb": MATRIX})
    with pytest.raises(CommitFailedException):
        tensorberg.append(table, {"emb": MATRIX})
    assert [str(path) for path in files_of(table)] == data_paths(table.refresh())


def test_a_newer_format_is_refused(catalog):
    table = small(catalog)
    with table.update_schema() as schema:
        schema.update_column(("emb", "key"), doc="tensorberg/3 tensor(dim=4)")
    for action in (lambda: tensorberg.append(table, {"emb": MATRIX}), lambda: tensorberg.scan(table)):
        with pytest.raises(ValueError, match=r"'emb' has format version 3.*upgrade"):
            action()
