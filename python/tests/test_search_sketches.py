"""`tensorberg.search` below recall 1, against the exact search."""

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
from pyiceberg.types import StringType

import tensorberg
from sql.lakes import rows_of
from support.memory import arrow_memory_under
from support.tables import new_table, our_threads, set_sketch_bits
from tensorberg._format.sketch_layout import SketchLayout
from tensorberg._format.sketches import sketches_of
from tensorberg._format.tensor_type import TensorType
from tensorberg._read.files import pages
from tensorberg._read.files.ranges import RangeFile
from tensorberg._search import table as table_blocks
from tensorberg._search.block import Block
from tensorberg._search.late import rounds
from tensorberg._search.late.bounds import bound_for
from tensorberg._search.late.codes import CodeProducts, code_squares
from tensorberg._search.late.column import SketchColumn
from tensorberg._search.late.screens import SketchBlock
from tensorberg._search.nearest import NearestSearch

ROWS, QUERIES, K = 3000, 20, 5
#: At this recall no test here is likely to lose a single neighbour.
SURE = 1 - 1e-7


@pytest.fixture
def late(monkeypatch):
    """Makes tables that are too small for it use their sketches and page indexes. Lists the compared rows."""
    compared, add = [], NearestSearch.add
    monkeypatch.setattr(rounds, "_is_cheaper", lambda *_: True)
    monkeypatch.setattr(pages, "_SMALL_CHUNK", 1000)
    for module in pages, table_blocks:
        monkeypatch.setattr(module, "request_cost", lambda _: 0)
    monkeypatch.setattr(NearestSearch, "add", lambda self, block: (compared.extend(block.positions), add(self, block)))
    return compared


def clustered(rows=ROWS + QUERIES, dim=100):
    random = np.random.default_rng(0)
    centres = random.normal(size=(rows // 15, dim))
    points = centres[random.integers(len(centres), size=rows)] + 0.5 * random.normal(size=(rows, dim))
    return (points * random.uniform(0.8, 1.25, (rows, 1))).astype(np.float32)


def sets(rows=ROWS + QUERIES, dim=2**20):
    """Sparse rows of 40 terms, each a mutation of one of a few."""
    random = np.random.default_rng(0)
    terms = random.integers(dim, size=(rows // 15, 40))[random.integers(rows // 15, size=rows)]
    terms = np.where(random.random(terms.shape) < 0.15, random.integers(dim, size=terms.shape), terms)
    entries = np.ones(terms.size, np.float32), terms.ravel(), np.arange(rows + 1) * 40
    return scipy.sparse.csr_array(entries, (rows, dim))


DATA = {
    "euclidean": ("euclidean", clustered),
    "cosine": ("cosine", clustered),
    "far from the origin": ("euclidean", lambda: clustered() + 20),
    "folded, cosine": ("cosine", sets),
    "folded, euclidean": ("euclidean", sets),
    "jaccard": ("jaccard", sets),
}


def table_of(catalog, rows, metric="cosine", bits=2, dim=None, **options):
    kind = f"tensor(dim={dim or rows.shape[1]}, metric={metric}, sketch_bits={bits})"
    table = new_table(catalog, {"id": pa.int64(), "emb": kind}, group_rows=700, **options)
    tensorberg.append(table, {"id": range(len(rows) if dim else rows.shape[0]), "emb": rows})
    return table


def assert_finds_all(table, queries, k=K, **options):
    exact = tensorberg.search(table, queries, k, **options)
    assert tensorberg.search(table, queries, k, recall=SURE, **options).equals(exact)
    return exact


@pytest.mark.parametrize("bits", [1, 2, 4])
@pytest.mark.parametrize("data", DATA)
def test_the_recall_holds_and_the_distances_are_true(catalog, late, data, bits):
    metric, make = DATA[data]
    rows = make()
    table, queries = table_of(catalog, rows[QUERIES:], metric, bits), rows[:QUERIES]
    found = tensorberg.search(table, queries, K, recall=0.9)
    assert len(set(late)) == len(late)
    if data in ("euclidean", "cosine", "jaccard"):
        assert len(late) < ROWS / 2
    exact = tensorberg.search(table, queries, 10 * K)
    assert len(found) == QUERIES * K
    assert {row[:3] for row in rows_of(found)} <= {row[:3] for row in rows_of(exact)}
    radii = exact["distance"].to_numpy().reshape(QUERIES, -1)[:, K - 1 : K]
    assert (found["distance"].to_numpy().reshape(QUERIES, K) <= radii).mean() >= 0.9


@pytest.mark.parametrize("bits", [1, 2, 4])
@pytest.mark.parametrize("data", DATA)
def test_a_bound_fails_no_more_often_than_it_may(data, bits):
    """One near pair and a few far ones, over many seeds. A row must survive a screen at its own distance."""
    metric, make = DATA[data]
    rows, miss, seeds = scipy.sparse.csr_array(make()[:200]), 0.2, 40
    rows.sum_duplicates()
    nearest = NearestSearch(rows[:1], 4, metric, 2**24)
    nearest.add(Block(np.arange(1, 200), rows[1:]))
    _, positions, distances, _ = nearest.matches()
    lost = np.zeros(len(positions))
    for seed in range(seeds):
        tensor = TensorType.parse(f"tensor(dim={rows.shape[1]}, metric={metric}, sketch_bits={bits}, seed={seed})")
        bound = bound_for(tensor, rows[:1], metric, miss)
        block = SketchBlock(positions, sketches_of(tensor, rows[positions]))
        lost += [row not in block.within(bound, radius)[0] for row, radius in zip(positions, distances, strict=True)]
    assert lost.mean() / seeds <= miss + 2 * (miss * (1 - miss) / seeds) ** 0.5


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_products_of_codes(bits):
    random, layout = np.random.default_rng(0), SketchLayout.of(TensorType.parse(f"tensor(dim=192, sketch_bits={bits})"))
    levels, direction = random.integers(2**bits, size=(6000, 192), dtype=np.uint8), random.normal(size=192)
    sketches, codes = layout.write(levels), 2.0 * levels + 1 - 2**bits
    np.testing.assert_allclose(CodeProducts(direction, bits)(sketches), codes @ direction, atol=1e-3)
    np.testing.assert_array_equal(code_squares(sketches), np.vecdot(codes, codes))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "jaccard"])
def test_zero_null_huge_and_tiny_rows(catalog, late, metric):
    rows = [*clustered(300, 8), None, np.zeros(8), np.zeros(8), np.full(8, 3e38), np.full(8, 1e-45), None]
    table = table_of(catalog, rows, metric, dim=8)
    for k in (2, 400):
        assert_finds_all(table, rows[-8:], k)


def test_more_copies_than_a_shortlist_holds(catalog, late):
    rows = clustered()
    rows[::3] = rows[0]
    assert_finds_all(table_of(catalog, rows), rows[0] + np.float32(0.3) * rows[1], 2)


def test_a_shortlist_that_is_too_short_is_made_up_for(catalog, late, monkeypatch):
    scans, blocks = [], SketchColumn.blocks
    monkeypatch.setattr(SketchColumn, "blocks", lambda *given: scans.append(1) or blocks(*given))
    rows = clustered() + 50
    assert_finds_all(table_of(catalog, rows[3:], "euclidean", 1), rows[:3], 2)
    assert len(scans) == 2


@pytest.mark.filterwarnings("ignore:Parquet writer option")
def test_rows_without_a_usable_sketch_are_compared_in_full(catalog, late):
    rows, table = clustered(), table_of(catalog, clustered()[:500], bits=0)
    for start, bits, seed in (500, 1, 0), (1000, 0, 0), (1500, 2, 7), (2000, 2, 0):
        set_sketch_bits(table, bits, seed=seed)
        tensorberg.append(table, {"id": range(start, start + 500), "emb": rows[start : start + 500]})
    tensorberg.search(table, rows[-1], 1, recall=0.9)
    assert 2000 < len(late) < 2100
    assert_finds_all(table, rows[::250])
    table.overwrite(table.scan().to_arrow())  # Now each row group has all the kinds.
    assert_finds_all(table, rows[::250])


def test_filters_snapshots_and_changed_columns(catalog, late):
    rows = clustered()
    table = table_of(catalog, rows, buckets={"emb": 3})
    before = table.current_snapshot().snapshot_id
    with table.update_schema() as schema:
        schema.rename_column("emb", "vector")
        schema.add_column("note", StringType())
    tensorberg.append(table, {"id": [-1, -2], "vector": rows[:2] * 2, "note": ["a", "b"]})
    for options in (
        {"selected_fields": ["*"]},
        {"selected_fields": ["note"]},
        {"row_filter": "id > 1000 and id != 2000", "memory_limit": "1MB"},
        {"snapshot_id": before, "memory_limit": "10KB"},
        {"metric": "euclidean"},
    ):
        assert_finds_all(table, rows[:3], **options)
    assert len(assert_finds_all(table, rows[:3], row_filter="id < 1")) == 3 * 3
    assert not our_threads()


def test_a_table_that_spark_wrote_and_deleted_from(spark, spark_lake, late):
    spark.sql("""
        CREATE TABLE search_sketches USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')
        AS SELECT id, concat('row ', id) AS name, CAST(
          transform(sequence(1, 64), i -> sin(i * i * (id DIV 8)) + sin(i * id) / 4)
          AS tensor(dim=64, metric=cosine, sketch_bits=2)) AS emb
        FROM range(4000)
    """)
    spark.sql("DELETE FROM search_sketches WHERE id % 2 = 0")
    table = tensorberg.local_catalog(spark_lake).load_table("default.search_sketches")
    queries = tensorberg.scan(table, "id IN (101, 3333)").to_arrow()["emb"]
    found = tensorberg.search(table, queries, 4, recall=0.99)
    assert len(late) < 100
    assert sorted(found["name"].to_pylist()) == sorted(f"row {i + j}" for i in (97, 3329) for j in (0, 2, 4, 6))
    assert_finds_all(table, queries, 3, row_filter="id != 101", selected_fields=["*"])


@pytest.fixture(scope="module")
def large(catalog):
    """Large enough that sketches pay."""
    rows = clustered(12_000, 512)
    table = new_table(catalog, {"id": pa.int64(), "emb": "tensor(dim=512, metric=cosine, sketch_bits=1)"})
    tensorberg.append(table, {"id": range(len(rows)), "emb": rows})
    return table, rows


def test_a_search_reads_little_and_holds_little(large, monkeypatch):
    (table, rows), sizes, request = large, [], RangeFile._request
    monkeypatch.setattr(RangeFile, "_request", lambda *given: sizes.append(given[2]) or request(*given))
    with arrow_memory_under(4 * 2**20):
        found = tensorberg.search(table, rows[7], K, recall=0.95, memory_limit="8MB")
    assert 0 < sum(sizes) < rows.nbytes / 10
    assert found.equals(tensorberg.search(table, rows[7], K))


@pytest.mark.parametrize(
    ("queries", "options"), [(1, {"recall": 1}), (1, {"recall": 0.9, "metric": "jaccard"}), (100, {"recall": 0.9})]
)
def test_searches_that_read_no_sketch(large, monkeypatch, queries, options):
    table, rows = large
    monkeypatch.delattr(SketchColumn, "blocks")
    assert len(tensorberg.search(table, rows[:queries], K, **options)) == queries * K


def test_few_requests_on_object_storage(s3, s3_catalog, monkeypatch):
    monkeypatch.setattr(rounds, "_is_cheaper", lambda *_: True)
    rows = clustered(4000, 512)
    table = new_table(s3_catalog, {"id": pa.int64(), "emb": "tensor(dim=512, metric=cosine, sketch_bits=2)"})
    tensorberg.append(table, {"id": range(len(rows)), "emb": rows})
    before = len(s3.requests())
    found = tensorberg.search(table, rows[7], 2, recall=0.95)
    assert sum(".parquet" in request for request in s3.requests()[before:]) < 25
    assert found.equals(tensorberg.search(table, rows[7], 2))
