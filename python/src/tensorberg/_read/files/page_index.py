"""Parquet's offset index, which says where each page of a column chunk lies and which row it starts with."""

from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from tensorberg._format.decode import Counts
from tensorberg._read.files.footer import Footer
from tensorberg._read.files.ranges import start_of
from tensorberg._read.files.thrift import I32, I64, LIST, STOP, integer, read_list_header, read_struct, tag

#: A page's location is three tagged integers and a stop. Each of those seven ends at a byte below 0x80.
_TOKENS = 7
_PUNCTUATION = list(tag(1, I64) + tag(1, I32) + tag(1, I64) + STOP)


class PageIndex(NamedTuple):
    """The file offset and the first row of each data page, followed by those of the chunk's end."""

    offsets: Counts
    first_rows: Counts


def index_span(footer: Footer, chunk: pq.ColumnChunkMetaData) -> tuple[int, int] | None:
    """Where the chunk's offset index lies in the file.

    Arrow does not tell, and parsing a whole footer in Python takes longer than a search. So the chunk's entry is found
    by two adjacent fields, its size and its offset. `parse_index` would notice the index of another chunk.
    """
    if not chunk.has_offset_index:
        return None
    landmark = integer(1, I64, chunk.total_compressed_size) + integer(2, I64, chunk.data_page_offset)
    if (position := footer.thrift.find(landmark)) < 0:
        return None
    try:
        # Numbers from parquet.thrift: the rest of ColumnMetaData, and then that of ColumnChunk.
        _, position = read_struct(footer.thrift, position + len(landmark), 9)
        fields, _ = read_struct(footer.thrift, position, 3)
        return fields[4], fields[4] + fields[5]
    except (ValueError, LookupError, TypeError):
        return None


def parse_index(data: memoryview, chunk: pq.ColumnChunkMetaData, rows: int) -> PageIndex | None:
    """None unless the pages follow each other to the end of the chunk, and each has a row of its own."""
    if len(data) < _TOKENS or data[:1] != tag(1, LIST):
        return None
    pages, position = read_list_header(data, 1)
    tokens = _varints(np.frombuffer(data, np.uint8, offset=position))[: pages * _TOKENS]
    if not pages or len(tokens) < pages * _TOKENS or (tokens.reshape(-1, _TOKENS)[:, ::2] != _PUNCTUATION).any():
        return None
    offsets, sizes, first_rows = tokens.reshape(-1, _TOKENS)[:, 1::2].T >> 1
    start = start_of(chunk)
    index = PageIndex(np.append(offsets, start + chunk.total_compressed_size), np.append(first_rows, rows))
    fits = offsets[0] >= start and (np.diff(index.offsets) == sizes).all()
    return index if fits and first_rows[0] == 0 and (np.diff(index.first_rows) > 0).all() else None


def _varints(data: "np.ndarray[tuple[int], np.dtype[np.uint8]]") -> Counts:
    bounds = np.append(0, np.flatnonzero(data < 0x80) + 1)
    places = np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds))
    values: Counts = np.add.reduceat((data[: bounds[-1]] & 0x7F) << 7 * places, bounds[:-1])
    return values
