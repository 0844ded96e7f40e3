"""Decoding some pages of a column. Arrow reads only whole chunks, so the pages become a Parquet file of their own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tensorberg._format.decode import Counts, offsets_of
from tensorberg._read.files import sizes
from tensorberg._read.files.footer import Footer
from tensorberg._read.files.ranges import start_of
from tensorberg._read.files.stored_schema import StoredField
from tensorberg._read.files.thrift import BINARY, I32, I64, LIST, STOP, STRUCT, integer, list_of, read_struct, skip, tag

# Numbers from parquet.thrift.
CODECS = {"UNCOMPRESSED": 0, "SNAPPY": 1, "GZIP": 2, "BROTLI": 4, "ZSTD": 6}
_TYPES = ("BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY")
_DATA_HEADER, _DATA_HEADER_V2 = 5, 8
_MAGIC = b"PAR1"
_UNREAD_COLUMN = integer(2, I64, 0) + STOP
#: What is decoded at a time. Nothing bounds the size of strings that refer to a dictionary.
_VALUES_AT_ONCE, _EXPANDING_ROWS = 2**17, 128


class Excerpt(NamedTuple):
    """Parts of a column chunk: its dictionary, and data pages that hold `rows` rows. Or else the whole chunk.

    `kept` numbers the wanted rows among those. `row_values` is the chunk's mean number of values in a row.
    """

    chunk: pq.ColumnChunkMetaData
    spans: list[tuple[int, int]]
    rows: int
    kept: Counts
    row_values: float

    @property
    def stored_bytes(self) -> int:
        return sum(stop - start for start, stop in self.spans)

    @property
    def is_whole(self) -> bool:
        return self.spans == [(start_of(self.chunk), start_of(self.chunk) + self.chunk.total_compressed_size)]


def decode_leaf(
    footer: Footer, leaf: StoredField, excerpts: Sequence[Excerpt], data: Sequence[Sequence[memoryview]]
) -> pa.Array:
    """The kept rows, as the leaf's top-level column without its other leaves. `data` has the bytes of each span."""
    reader = pq.ParquetReader()
    reader.open(
        pa.BufferReader(_parquet_file(footer, leaf, excerpts, data)),
        page_checksum_verification=True,
        binary_type=pa.large_binary(),
        list_type=pa.LargeListType,
        arrow_extensions_enabled=True,
    )
    starts = offsets_of(np.array([excerpt.rows for excerpt in excerpts]))
    kept = np.concatenate([start + excerpt.kept for start, excerpt in zip(starts, excerpts, strict=False)])
    step = max(1, int(_VALUES_AT_ONCE / max(1, *(excerpt.row_values for excerpt in excerpts))))
    if any(sizes.may_expand(excerpt.chunk) for excerpt in excerpts):
        step = min(step, _EXPANDING_ROWS)
    pieces, done = [], 0
    for batch in reader.iter_batches(step, range(len(excerpts)), [leaf.position], use_threads=False):
        first, last = np.searchsorted(kept, [done, done + len(batch)])
        if last > first:
            pieces.append(batch.column(0).take(kept[first:last] - done))
        done += len(batch)
    if done != starts[-1]:
        raise OSError(f"Some pages of {leaf.name!r} hold {done} rows, but the file's metadata says {starts[-1]}")
    return pa.concat_arrays(pieces)


def merge_leaves(arrays: Sequence[pa.Array]) -> pa.Array:
    """One column from the results of `decode_leaf`, whose paths may part only at structs."""
    if len(arrays) == 1:
        return arrays[0]
    children: dict[str, list[pa.Array]] = {}
    for array in arrays:
        children.setdefault(array.type.field(0).name, []).append(array.field(0))
    mask = arrays[0].is_null() if arrays[0].null_count else None
    return pa.StructArray.from_arrays(list(map(merge_leaves, children.values())), list(children), mask=mask)


def _parquet_file(
    footer: Footer, leaf: StoredField, excerpts: Sequence[Excerpt], data: Sequence[Sequence[memoryview]]
) -> bytes:
    """A file with the original's schema and a row group for each excerpt, in which only this leaf has pages."""
    assert footer.parquet is not None
    columns, groups, offset = [_UNREAD_COLUMN] * footer.parquet.num_columns, [], len(_MAGIC)
    for excerpt, pages in zip(excerpts, data, strict=True):
        chunk, size = excerpt.chunk, excerpt.stored_bytes
        values = chunk.num_values if excerpt.is_whole else sum(map(_value_count, pages))
        columns[leaf.position] = _column_chunk(chunk, values, offset, size)
        groups.append(list_of(1, STRUCT, columns) + integer(1, I64, size) + integer(1, I64, excerpt.rows) + STOP)
        offset += size
    rows = sum(excerpt.rows for excerpt in excerpts)
    metadata = _version_and_schema(footer.thrift) + integer(1, I64, rows) + list_of(1, STRUCT, groups) + STOP
    body = (page for pages in data for page in pages)
    return b"".join([_MAGIC, *body, metadata, len(metadata).to_bytes(4, "little"), _MAGIC])


def _column_chunk(chunk: pq.ColumnChunkMetaData, values: int, offset: int, size: int) -> bytes:
    """The required fields. A reader takes the encodings, and the dictionary, from the pages as they come."""
    metadata = (
        integer(1, I32, _TYPES.index(chunk.physical_type)),
        list_of(1, I32, []),
        list_of(1, BINARY, []),
        integer(1, I32, CODECS[chunk.compression]),
        *(integer(1, I64, number) for number in (values, size, size)),
        integer(2, I64, offset),
    )
    return b"".join([integer(2, I64, 0), tag(1, STRUCT), *metadata, STOP, STOP])


def _version_and_schema(metadata: bytes) -> bytes:
    return metadata[: skip(metadata, skip(metadata, 1, I32) + 1, LIST)]


def _value_count(page: memoryview) -> int:
    """0 for a dictionary."""
    try:
        header, _ = read_struct(page)
        return int((header.get(_DATA_HEADER) or header.get(_DATA_HEADER_V2) or {1: 0})[1])
    except (ValueError, LookupError, TypeError):
        raise OSError("A page's header is damaged") from None
