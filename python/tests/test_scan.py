"""Bulk reads, against plain PyIceberg."""

import datetime
import decimal
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from pyiceberg.expressions import In
from pyiceberg.types import DoubleType, IntegerType, LongType, StringType

import tensorberg
from support.tables import add_rows, new_table, vector_table, vectors


@pytest.fixture(scope="module")
def plain(catalog):
    """A table that Tensorberg had no part in, with two partition specs."""
    random = np.random.default_rng(0)

    def rows(ids):
        def maybe(make):
            return [None if random.random() < 0.2 else make(i) for i in ids]

        return pa.table(
            {
                "id": list(ids),
                "c": pa.array(maybe(lambda i: i % 4), pa.int32()),
                "f": maybe(lambda i: float("inf") if i % 9 == 0 else i / 2),
                "s": maybe(lambda i: f"s{i % 7}"),
                "day": maybe(lambda i: datetime.date(2024, 1, 1 + i % 28)),
                "price": maybe(lambda i: decimal.Decimal(i % 100) / 4 + decimal.Decimal("10.00")),
                "tags": maybe(lambda i: [i] * (i % 3)),
                "info": maybe(lambda i: {"n": i % 5, "note": None if i % 2 else "even"}),
            }
        )

    first = rows(range(150))
    table = catalog.create_table("default.plain", first.schema, properties={"write.parquet.row-group-limit": "16"})
    table.append(first)
    with table.update_spec() as spec:
        spec.add_identity("c")
    table.append(rows(range(150, 300)))
    return table


@pytest.mark.parametrize(
    "row_filter",
    [
        "true",
        "false",
        "c = 2",
        "c is null",
        "c >= 1 and f < 100",
        "s like 's1%' or day > '2024-01-20'",
        "not (id < 40)",
        "price > 20.25",
        "info.n = 3",
        In("id", range(0, 300, 7)),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_rows_are_those_of_pyiceberg(plain, row_filter):
    plan, expected = tensorberg.scan(plain, row_filter), plain.scan(row_filter).to_arrow().to_pylist()
    assert plan.to_arrow().to_pylist() == expected
    assert plan.count() == len(expected)


@pytest.mark.parametrize("limit", [0, 1, 17, 100, 1000])
def test_a_limit_keeps_the_first_rows_that_match(plain, limit):
    everything = tensorberg.scan(plain, "f > 10", ("id",)).to_arrow()
    assert tensorberg.scan(plain, "f > 10", ("id",), limit=limit).to_arrow() == everything[:limit]


def test_columns_come_in_the_order_asked_for(plain):
    plan = tensorberg.scan(plain, "C = 1", ("S", "info.n", "id"), case_sensitive=False)
    assert plan.to_arrow().schema == plan.schema
    assert plan.schema.names == ["s", "info", "id"]
    assert plan.schema.field("info").type.names == ["n"]
    assert tensorberg.scan(plain, selected_fields="id").schema.names == ["id"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selected_fields": ("nope",)}, "no column 'nope' .the table has id, c"),
        ({"selected_fields": ()}, "no column is selected"),
        ({"row_filter": "nope = 1"}, "nope"),
        ({"row_filter": "id = = 1"}, "Invalid row_filter"),
        ({"limit": -1}, "Invalid limit: -1"),
        ({"snapshot_id": 12}, "Snapshot 12 is not in the table"),
        ({"snapshot_id": "12"}, "Invalid snapshot_id: '12'"),
    ],
)
def test_bad_options_are_refused_at_once(plain, options, message):
    with pytest.raises(ValueError, match=message):
        tensorberg.scan(plain, **options)


@pytest.mark.parametrize("argument", ["selected_fields", "row_filter"])
def test_an_argument_of_the_wrong_type_is_named(plain, argument):
    with pytest.raises(TypeError, match=f"Invalid {argument}"):
        tensorberg.scan(plain, **{argument: 5})


def test_a_name_is_not_a_table():
    with pytest.raises(TypeError, match="load_table"):
        tensorberg.scan("default.plain")


def test_a_scan_is_pinned_and_can_travel_in_time(catalog):
    table = vector_table(catalog, 10)
    plan = tensorberg.scan(table)
    with table.update_schema() as schema:
        schema.add_column("later", StringType())
    add_rows(table, range(10, 20))
    assert plan.count() == 10
    assert tensorberg.scan(table, snapshot_id=plan.snapshot_id).to_arrow() == plan.to_arrow()
    assert tensorberg.scan(table).count() == 20


def test_columns_are_followed_by_id(catalog):
    columns = {"a": pa.int32(), "b": pa.string(), "f": pa.float32(), "info": pa.struct([("x", pa.int32())])}
    table = new_table(catalog, columns | {"emb": "tensor(dim=2)"})
    tensorberg.append(table, {"a": [1], "b": ["old"], "f": [0.5], "info": [{"x": 3}], "emb": [[1, 2]]})
    with table.update_schema() as schema:
        schema.rename_column("emb", "vector").delete_column("b").rename_column("a", "z")
        schema.update_column("f", DoubleType()).add_column(("info", "y"), IntegerType())
    with table.update_schema() as schema:
        schema.add_column("b", StringType()).update_column("z", LongType())
    tensorberg.append(table, {"z": [2**40], "b": ["new"], "vector": [[3, 4]]})
    old = {"z": 1, "f": 0.5, "info": {"x": 3, "y": None}, "vector": [1, 2], "b": None}
    new = {"z": 2**40, "f": None, "info": None, "vector": [3, 4], "b": "new"}
    assert tensorberg.scan(table).to_arrow().sort_by("z").to_pylist() == [old, new]
    assert tensorberg.scan(table, "b is null and z < 5").to_arrow().to_pylist() == [old]


def test_imported_files_without_field_ids(catalog, tmp_path):
    rows = pa.table({"id": [1, 2], "key": pa.array([uuid.UUID(int=1).bytes, None], pa.uuid()), "v": [[1.0], []]})
    pq.write_table(rows, tmp_path / "rows.parquet")
    table = catalog.create_table("default.imported", rows.schema)
    table.add_files([str(tmp_path / "rows.parquet")])
    assert tensorberg.scan(table).to_arrow().to_pylist() == rows.to_pylist()


def test_an_empty_table_has_a_schema(catalog):
    plan = tensorberg.scan(new_table(catalog, {"emb": "tensor(dim=3)"}))
    assert plan.snapshot_id is None
    assert plan.to_arrow() == pa.schema([("emb", pa.list_(pa.float32(), 3))]).empty_table()
    assert list(plan.to_torch_dataset(shuffle=True)) == []


def test_tensors_in_arrow_and_pandas(catalog):
    plan = tensorberg.scan(vector_table(catalog, 200))
    rows, frame = plan.to_arrow(), plan.to_pandas()
    assert rows.schema.field("emb").type == pa.list_(pa.float32(), 8)
    np.testing.assert_array_equal(tensorberg.to_matrix(rows["emb"]), vectors(rows["id"]), strict=True)
    np.testing.assert_array_equal(np.stack(frame["emb"]), vectors(frame["id"]), strict=True)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_pandas_column_of_too_few_values_to_show_its_type(catalog, sparse):
    table = new_table(catalog, {"id": pa.int64(), "emb": "tensor(dim=1)"})
    tensorberg.append(table, {"id": [0, 1], "emb": [[5], None]})
    frame = table.scan().to_pandas().sort_values("id")
    for rows in (slice(2), slice(1, 2), slice(0)):
        matrix = tensorberg.to_matrix(frame["emb"].iloc[rows], sparse=sparse)
        np.testing.assert_array_equal(matrix.toarray() if sparse else matrix, np.array([[5], [np.nan]])[rows])


def test_pandas_rounds_no_integer(catalog):
    table = new_table(catalog, {"small": pa.int64(), "large": pa.int64()})
    tensorberg.append(table, {"small": [1, None], "large": [2**60 + 1, None]})
    assert tensorberg.scan(table).to_pandas()["large"].tolist() == [2**60 + 1, None]
    assert tensorberg.scan(table, selected_fields="small").to_pandas()["small"].dtype == np.float64


def test_wide_tensors_are_sparse_and_null_differs_from_zero(catalog):
    table = new_table(catalog, {"id": pa.int64(), "emb": "tensor(dim=1000000, hash_func=minhash)"})
    tensorberg.append(table, {"id": [0, 1], "emb": scipy.sparse.csr_array(([2], [999_999], [0, 1, 1]), (2, 10**6))})
    tensorberg.append(table, {"id": [2]})
    plan = tensorberg.scan(table)
    for column in (plan.to_arrow().sort_by("id")["emb"], plan.to_pandas().sort_values("id")["emb"]):
        matrix = tensorberg.to_matrix(column)
        assert (matrix.shape, matrix.indptr.tolist(), matrix.indices.tolist()) == (
            (3, 10**6),
            [0, 1, 1, 2],
            [999_999, 0],
        )
        np.testing.assert_array_equal(matrix.data, np.float32([2, np.nan]), strict=True)


def foreign_rows(catalog, *rows):
    table = new_table(catalog, {"emb": "tensor(dim=3)"})
    table.append(pa.Table.from_pylist([{"emb": row} for row in rows], table.schema().as_arrow()))
    return table


@pytest.mark.filterwarnings("ignore:Parquet writer option")
@pytest.mark.parametrize("sparse", [False, True])
def test_rows_from_other_writers(catalog, sparse):
    unsorted = {"type": 0, "size": 3, "indices": [2, 0, 1], "values": [5, 4, 0]}
    table = foreign_rows(catalog, unsorted, {"type": 1, "values": [1, 0, 3]}, None)
    column = tensorberg.scan(table, sparse=sparse).to_arrow()["emb"]
    np.testing.assert_array_equal(tensorberg.to_matrix(column), [[4, 0, 5], [1, 0, 3], [np.nan] * 3])


@pytest.mark.filterwarnings("ignore:Parquet writer option")
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"type": 1, "values": [1, 2]}, "2 dimensions, not 3"),
        ({"type": 1, "values": [1, None, 2]}, "an element is NULL"),
        ({"type": 1, "values": [1, 2, 3], "version": 3}, "format version is 3"),
        ({"type": 7, "values": [1, 2, 3]}, "neither 0"),
        ({"type": 0, "size": 3, "indices": [1, 1], "values": [1, 2]}, "index 1 is repeated"),
        ({"type": 0, "size": 3, "indices": [-1], "values": [1]}, "index -1 is outside"),
        ({"type": 0, "size": 3, "indices": [1], "values": [1, 2]}, "different numbers"),
    ],
)
def test_a_malformed_row_is_an_error(catalog, row, message):
    table = foreign_rows(catalog, row)
    for sparse in (False, True):
        with pytest.raises(ValueError, match=f"'emb'.*{message}.*\nwhile reading .*parquet"):
            tensorberg.scan(table, sparse=sparse).to_arrow()


def test_a_range_filter_meets_a_null_partition(catalog):
    rows = pa.table({"id": [1, 2, 3], "p": [None, 2, 5]})
    table = catalog.create_table("default.null_partition", rows.schema)
    with table.update_spec() as spec:
        spec.add_identity("p")
    table.append(rows)
    assert sorted(tensorberg.scan(table, row_filter="p > 3 OR p IS NULL").to_arrow()["id"].to_pylist()) == [1, 3]
