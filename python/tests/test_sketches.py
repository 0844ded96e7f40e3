"""Format 2: the sketches that Python writes, and tables whose rows are of both formats."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tensorberg
from sql.lakes import rows_of
from support.tables import data_paths, new_table, set_sketch_bits, vectors
from tensorberg._format.tensor_type import TensorType, tensor_type_of
from test_hashing import pinned_matrix

PINNED = json.loads((Path(__file__).parents[2] / "format/v2/sketches.json").read_text())


def stored(table):
    return table.scan().to_arrow().sort_by("id")["emb"].to_pylist()


def table_of(catalog, kind, rows, **options):
    table = new_table(catalog, {"id": pa.int64(), "emb": kind}, **options)
    tensorberg.append(table, {"id": range(rows.shape[0] if hasattr(rows, "shape") else len(rows)), "emb": rows})
    return table


@pytest.mark.parametrize("case", PINNED, ids=lambda case: case["type"])
def test_append_stores_the_pinned_sketches(catalog, case):
    # Sketches are the same under brp, whose keys take half a minute in 2^30 dimensions.
    kind = case["type"].replace(f"{2**30}, hash_func=brp", f"{2**30}, hash_func=simhash")
    rows = stored(table_of(catalog, kind, pinned_matrix(case)))
    assert [(row["version"], row["sketch"].hex()) for row in rows] == [(2, row["sketch"]) for row in case["rows"]]


@pytest.mark.parametrize(
    "parameters",
    [
        "dim=256, metric=cosine, sketch_bits=2",
        "dim=1100, sketch_bits=4",
        "dim=8200, bucket_width=0.5, sketch_bits=1",
        "dim=300, metric=jaccard, sketch_bits=2",
    ],
)
def test_spark_computes_the_same_rows(spark, spark_lake, parameters):
    dim, random = TensorType.parse(f"tensor({parameters})").dim, np.random.default_rng(0)
    rows = random.normal(size=(150, dim)) * 10.0 ** random.integers(-30, 30, (150, 1))
    rows[:30] = np.sign(rows[:30]) * 1.9999999  # Their sums of squares are beyond float64's integers.
    rows[100:] *= random.random((50, dim)) < 0.1
    catalog = tensorberg.local_catalog(spark_lake)
    ours = table_of(catalog, f"tensor({parameters})", rows, buckets={"emb": 2})
    name = ours.name()[-1]
    columns = f"id bigint, emb tensor({parameters})"
    spark.sql(f"CREATE TABLE {name}_copy ({columns}) USING iceberg PARTITIONED BY (bucket(2, emb))")
    spark.sql(f"INSERT INTO {name}_copy SELECT id, tensor_to_array(emb) FROM {name}")
    theirs = catalog.load_table(f"default.{name}_copy")
    assert theirs.schema() == ours.schema()
    assert ours.properties.items() <= theirs.properties.items()
    assert [row["sketch"] for row in stored(theirs)] == [row["sketch"] for row in stored(ours)]


def test_a_sketch_changes_only_the_version_of_the_other_fields(catalog):
    rows = [[1, 2, 3], None, [0, 0, 0]]
    plain, sketched = (stored(table_of(catalog, f"tensor(dim=3, sketch_bits={bits})", rows)) for bits in (0, 2))
    assert [row and len(row.pop("sketch")) for row in sketched] == [32, None, 32]
    assert sketched == [row and row | {"version": 2} for row in plain]


def test_the_parameters_in_the_schema(catalog):
    column = new_table(catalog, {"emb": "tensor(dim=3, metric=cosine, sketch_bits=4)"}).schema().fields[0]
    assert column.field_type.field_by_name("key").doc == (
        "tensorberg/2 tensor(dim=3, hash_func=simhash, num_hashes=16, seed=0, storage=auto, sketch_bits=4)"
    )
    assert tensor_type_of(column) == TensorType.parse("tensor(dim=3, hash_func=simhash, metric=cosine, sketch_bits=4)")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("sketch_bits=3", r"Invalid sketch_bits: 3 \(must be 0, 1, 2 or 4\)"),
        ("metric=hamming", "Invalid metric: 'hamming'"),
        ("metric=cosine, hash_func=brp", "metric=cosine means hash_func=simhash, but hash_func is brp"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        TensorType.parse(f"tensor(dim=3, {parameters})")


@pytest.mark.parametrize("bits", [0, 1])
def test_only_a_table_with_sketches_has_small_indexed_pages(catalog, bits):
    table = table_of(catalog, f"tensor(dim=64, sketch_bits={bits})", np.ones((100, 64)))
    assert table.properties.get("write.parquet.page-size-bytes") == ("16384" if bits else None)
    group = pq.read_metadata(data_paths(table)[0]).row_group(0)
    last = group.column(group.num_columns - 1)
    assert (last.has_offset_index, last.has_dictionary_page) == (bool(bits), not bits)


@pytest.fixture(scope="module")
def altered(catalog):
    """Rows without the field, with sketches of 1 bit and of 2, and with NULL sketches."""
    table = new_table(catalog, {"id": pa.int64(), "emb": "tensor(dim=40, metric=cosine)"})
    for start, bits in zip(range(0, 40, 10), (1, 2, 0, 2), strict=True):
        tensorberg.append(table, {"id": range(start, start + 10), "emb": vectors(range(start, start + 10), 40)})
        set_sketch_bits(table, bits)
    return table


def test_an_altered_column_is_scanned_and_loaded(altered):
    assert [len(row["sketch"] or b"") for row in stored(altered)[::10]] == [0, 24, 32, 0]
    rows = tensorberg.scan(altered).to_arrow()
    np.testing.assert_array_equal(tensorberg.to_matrix(rows["emb"]), vectors(rows["id"].to_numpy(), 40))
    (batch,) = tensorberg.scan(altered).to_torch_dataset(batch_size=40)
    np.testing.assert_array_equal(batch["emb"], vectors(batch["id"], 40))


@pytest.mark.parametrize(
    "mixed",
    [
        "SELECT id, emb FROM {0} WHERE id < 25 UNION ALL SELECT id, emb FROM {1} WHERE id >= 25",
        "SELECT id, emb FROM {1} WHERE id < 5 UNION SELECT id, emb FROM {0} WHERE id >= 5",
        "SELECT id, CASE WHEN id % 2 = 0 THEN a.emb ELSE b.emb END AS emb FROM {0} a JOIN {1} b USING (id)",
        "SELECT id, coalesce(b.emb, a.emb) AS emb FROM {0} a LEFT JOIN (FROM {1} WHERE id < 15) b USING (id)",
        "SELECT id, tensor_multiply(emb, array_to_tensor(list_resize([1], 40, 1))) AS emb FROM {0}",
        "SELECT id, tensor_avg(emb) AS emb FROM (FROM {0} UNION ALL FROM {1}) GROUP BY id",
    ],
)
def test_both_formats_mix_in_a_session(catalog, altered, mixed):
    plain = table_of(catalog, "tensor(dim=40, metric=cosine)", vectors(range(40), 40))
    source, query = mixed.format(altered.name()[-1], plain.name()[-1]), vectors([99], 40)
    expected = sorted(row[1:3] for row in rows_of(tensorberg.search(plain, query, 40)))
    with tensorberg.Session(catalog) as session:
        found = session.sql(f"SELECT id, tensor_distance(emb, ?) FROM ({source}) ORDER BY id", [query])
        assert rows_of(found.to_arrow()) == expected
        tensors = session.sql(f"SELECT emb FROM ({source}) ORDER BY id").to_arrow()["emb"]
        np.testing.assert_array_equal(tensorberg.to_matrix(tensors), vectors(range(40), 40))
