"""The fast path for lists of floats, against Arrow's own reader."""

import uuid
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tensorberg
from support.tables import data_paths, new_table
from tensorberg._read.files.float_lists import FloatLists, Irregular
from tensorberg._read.files.ranges import RangeFile

LISTS = pa.list_(pa.float32())


@pytest.fixture
def taken(monkeypatch):
    """The numbers of rows that the fast path has delivered."""
    counts, take = [], FloatLists.take

    def counting(self, rows):
        lists = take(self, rows)
        counts.append(rows)
        return lists

    monkeypatch.setattr(FloatLists, "take", counting)
    return counts


def imported(catalog, folder, lists, **options):
    rows, path = pa.table({"id": np.arange(len(lists)), "v": pa.array(lists, LISTS)}), folder / "rows.parquet"
    small_pages = {"use_dictionary": False, "data_page_size": 3000, "write_batch_size": 100, "row_group_size": 200}
    pq.write_table(rows, path, **small_pages | options)
    table = catalog.create_table(f"default.t{uuid.uuid4().hex}", rows.schema)
    table.add_files([str(path)])
    return table


def streamed(table):
    dataset = tensorberg.scan(table).to_torch_dataset(16, memory_limit="2MB")
    return [None if row is None else row.tolist() for batch in dataset for row in batch["v"]]


@pytest.mark.parametrize("length", [32, 33, 384, 1001])
@pytest.mark.parametrize(
    "options",
    [
        {"compression": "zstd", "write_page_checksum": True},
        {"compression": "none", "write_statistics": False},
        {"compression": "snappy", "data_page_version": "2.0"},
        {"compression": "gzip", "data_page_size": 2**20, "write_page_index": True},
        {"compression": "none", "data_page_version": "2.0"},
    ],
    ids=str,
)
def test_uniform_lists_take_the_fast_path(catalog, tmp_path, taken, length, options):
    lists = np.random.default_rng(length).random((301, length), np.float32).tolist()
    table = imported(catalog, tmp_path, lists, **options)
    assert tensorberg.scan(table).to_arrow()["v"].to_pylist() == lists
    assert streamed(table) == lists
    assert sum(taken) == 2 * 301


@pytest.mark.parametrize("place", [0, 150, 198])
@pytest.mark.parametrize("pair", [(39, 41), (0, 79), (None, 79), (40, "with a NULL")])
def test_lists_that_only_add_up_fall_back_to_arrow(catalog, tmp_path, taken, place, pair):
    """In each case the footer counts 40 values a row."""
    lists = np.random.default_rng(0).random((200, 40), np.float32).tolist()
    lists[place : place + 2] = [
        None if n is None else [None, *range(39)] if n == "with a NULL" else list(range(n)) for n in pair
    ]
    table = imported(catalog, tmp_path, lists)
    assert tensorberg.scan(table).to_arrow()["v"].to_pylist() == lists
    if "with a NULL" not in pair:
        assert streamed(table) == lists
        assert (sum(taken) > 0) == (place > 0)


def test_a_list_that_goes_on_in_the_next_page_is_not_cut_short():
    """Older writers end a page anywhere. Here the lists have 33 and 31 values, and the pages 32 each."""

    def page(*runs):
        levels = b"".join(bytes([2 * count, bit]) for bit, count in runs)
        body = len(levels).to_bytes(4, "little") + levels + bytes(4) + bytes(4 * 32)
        size = bytes([2 * len(body) & 0x7F | 0x80, 2 * len(body) >> 7])
        return b"\x15\x00\x15" + size + b"\x15" + size + b"\x2c\x15\x40\x15\x00\x15\x06\x15\x06\x00\x00" + body

    def first_row(data):
        chunk = SimpleNamespace(compression="UNCOMPRESSED", data_page_offset=0, total_compressed_size=len(data))
        return FloatLists(RangeFile(pa.BufferReader(data)), chunk, 32, 1).take(1).to_pylist()

    whole = page((0, 1), (1, 31))
    assert first_row(whole + whole) == [[0] * 32]
    with pytest.raises(Irregular):
        first_row(whole + page((1, 1), (0, 1), (1, 30)))


@pytest.mark.parametrize("options", [{"use_dictionary": True}, {"use_byte_stream_split": True}, {"compression": "lz4"}])
def test_other_encodings_are_left_to_arrow(catalog, tmp_path, taken, options):
    lists = np.random.default_rng(0).random((50, 64), np.float32).tolist()
    assert streamed(imported(catalog, tmp_path, lists, **options)) == lists
    assert not taken


def test_appended_embeddings_take_it_and_pixels_keep_their_dictionary(catalog, taken):
    random = np.random.default_rng(0)
    for matrix, rows in ((random.integers(1, 256, (500, 64)), 0), (random.random((500, 64), np.float32), 500)):
        table = new_table(catalog, {"id": pa.int64(), "emb": "tensor(dim=64)"})
        tensorberg.append(table, {"id": np.arange(500), "emb": matrix})
        loaded = tensorberg.scan(table).to_arrow().sort_by("id")
        np.testing.assert_array_equal(tensorberg.to_matrix(loaded["emb"]), matrix)
        assert sum(taken) == rows


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("fields", [("emb",), ("id", "emb")])
def test_dense_row_groups_beside_others(catalog, taken, fields, sparse):
    matrix = np.random.default_rng(0).random((300, 64), np.float32)
    matrix[250, 1:], matrix[251] = 0, np.nan
    table = new_table(catalog, {"id": pa.int64(), "emb": "tensor(dim=64)"}, group_rows=50)
    tensorberg.append(table, {"id": range(300), "emb": [None if np.isnan(row[0]) else row for row in matrix]})
    ids = [i for i in table.scan().to_arrow()["id"].to_pylist() if i > 9]
    found = tensorberg.scan(table, "id > 9", fields, sparse=sparse).to_arrow()
    np.testing.assert_array_equal(tensorberg.to_matrix(found["emb"]), matrix[ids])
    assert 200 <= sum(taken) < 300


@pytest.mark.parametrize(("name", "message"), [("TensorType.version", "version is 7"), ("DENSE", "neither 0")])
def test_rows_that_only_look_dense_are_still_refused(catalog, monkeypatch, name, message):
    table = new_table(catalog, {"emb": "tensor(dim=64)"})
    monkeypatch.setattr(f"tensorberg._write.encode.{name}", 7)
    tensorberg.append(table, {"emb": np.random.default_rng(0).random((20, 64))})
    with pytest.raises(ValueError, match=message):
        tensorberg.scan(table).to_arrow()


def test_a_damaged_page_header_gives_what_arrow_gives(catalog, tmp_path):
    lists = np.random.default_rng(0).random((100, 40), np.float32).tolist()
    table = imported(catalog, tmp_path, lists, compression="zstd", write_statistics=False)
    path, plan = Path(data_paths(table)[0]), tensorberg.scan(table)
    sound, start = path.read_bytes(), pq.ParquetFile(path).metadata.row_group(0).column(1).data_page_offset
    for position in range(start, start + 24):
        for byte in (0, 0x7F, 0xFF):
            path.write_bytes(sound[:position] + bytes([byte]) + sound[position + 1 :])
            try:
                found = plan.to_arrow()["v"].to_pylist()
            except (OSError, pa.ArrowException):
                continue
            assert found == lists or found == pq.read_table(path)["v"].to_pylist()
