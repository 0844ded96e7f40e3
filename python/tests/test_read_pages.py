"""Rows that are read page by page, against a read of the whole file."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.tables import add_file, new_table
from tensorberg._read.files import pages
from tensorberg._read.files.options import ReadOptions
from tensorberg._read.files.pages import PageReader, Pick
from tensorberg._read.scan.source import Source

ROWS, GROUP_ROWS = 3000, 1500
WANTED = np.array([0, 1, 2, 7, 640, 641, 1499])


def column(make, kind=None):
    return pa.array([None if row % 7 == 0 else make(row) for row in range(ROWS)], kind)


COLUMNS = {
    "id": pa.array(range(ROWS)),
    "flag": column(lambda row: row % 3 == 0),
    "text": column(lambda row: f"text {row} " * (row % 9)),
    "label": column(lambda row: f"label {row % 5}"),
    "price": column(lambda row: Decimal(row) / 100, pa.decimal128(20, 2)),
    "seen": column(lambda row: datetime.datetime(2020, 1, 1) + datetime.timedelta(row), pa.timestamp("us", "UTC")),
    "key": column(lambda row: uuid.UUID(int=row).bytes, pa.uuid()),
    "lists": column(lambda row: [[row, None], []] * (row % 4)),
    "nested": column(lambda row: {"a": row, "b": None if row % 2 else {"c": [0.5] * (row % 3), "d": str(row)}}),
}


@pytest.fixture(autouse=True)
def every_chunk_is_worth_its_index(monkeypatch):
    monkeypatch.setattr(pages, "_SMALL_CHUNK", 0)
    monkeypatch.setattr(pages, "request_cost", lambda _: 0)


def source_of(catalog, folder, columns, **options):
    rows, path = pa.table(columns), folder / "rows.parquet"
    options = {"write_page_index": True, "write_page_checksum": True, "compression": "zstd"} | options
    pq.write_table(rows, path, GROUP_ROWS, data_page_size=256, write_batch_size=16, **options)
    table = new_table(catalog, dict(zip(rows.column_names, rows.schema.types, strict=True)))
    add_file(table, path)
    with table.update_schema() as schema:
        schema.rename_column("id", "number")
    return Source.checked(table, None, ["*"])


def read(source, memory=2**24):
    picks = [Pick(source.tasks[0].file, group, WANTED) for group in (0, 1)]
    return [batch for _, batch in PageReader(source.reader, source.columns.stored.fields, {}, memory).read(picks)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_dictionary": False, "compression": "none"},
        {"dictionary_pagesize_limit": 512, "compression": "snappy"},
        {"data_page_version": "2.0", "compression": "gzip"},
    ],
)
def test_every_type_in_any_encoding(catalog, tmp_path, options):
    source = source_of(catalog, tmp_path, COLUMNS, **options)
    file, fields = source.tasks[0].file, source.columns.stored.fields
    whole = source.reader.batches(file, source.reader.footer(file), [0, 1], fields, ReadOptions(ROWS))
    expected = pa.Table.from_batches(list(whole)).take(np.append(WANTED, GROUP_ROWS + WANTED))
    assert pa.Table.from_batches(read(source)).equals(expected)


@pytest.mark.parametrize(
    ("more", "options", "memory"),
    [
        ({}, {"write_page_index": False}, 2**24),
        ({"pairs": column(lambda row: [{"a": row, "b": row}])}, {}, 2**24),
        ({}, {}, 100),
    ],
    ids=["no index", "a list of several leaves", "too little memory"],
)
def test_what_is_left_to_a_scan(catalog, tmp_path, more, options, memory):
    assert read(source_of(catalog, tmp_path, {"id": COLUMNS["id"], **more}, **options), memory) == [None, None]


def test_a_damaged_page_is_an_error_only_if_it_is_needed(catalog, tmp_path):
    source = source_of(catalog, tmp_path, {"id": COLUMNS["id"]}, use_dictionary=False, compression="none")
    path = tmp_path / "rows.parquet"

    def damage(row):
        path.write_bytes(path.read_bytes().replace(np.array([row, row + 1]).tobytes(), bytes(16)))

    damage(1000)
    assert read(source)[0]["number"].to_pylist()[: len(WANTED)] == WANTED.tolist()
    damage(644)
    with pytest.raises(OSError, match=r"(?s)checksum.*rows\.parquet"):
        read(source)
