"""A fast path for the column that is nearly all of a vector table: lists of floats, all of one length.

Arrow rebuilds lists from a repetition and a definition level for each element, which costs as much as
decompressing them and holds twice their size in memory. Yet the values of a plain page of such lists are
already a piece of the matrix. Any other page raises Irregular, and the caller turns to Arrow.
"""

import functools
import re
from collections import deque

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tensorberg._read.files.ranges import RangeFile
from tensorberg._read.files.thrift import read_struct, read_varint

_CODECS = {"UNCOMPRESSED", "ZSTD", "SNAPPY", "GZIP"}
_ENCODINGS = {"PLAIN", "RLE"}
_SHORTEST_LIST = 32
_HEADER_BYTES = 256
# Numbers from parquet.thrift.
_DATA_PAGE, _DATA_PAGE_V2, _PLAIN, _RLE = 0, 3, 0, 3
#: The header of a plain version 1 page without statistics: its size, its stored size, perhaps a checksum, its levels.
_USUAL_HEADER = re.compile(
    rb"\x15\0\x15(N)\x15(N)(?:\x15N\x1c|\x2c)\x15(N)\x15\0\x15\x06\x15\x06(?:\x1c\0)?\0\0".replace(
        b"N", rb"[\x80-\xff]{0,4}[\0-\x7f]"
    )
)
_RUN_BYTES = 2**19

#: The number of levels, the repetition levels, and the values.
_Page = tuple[int, bytes, memoryview]


class Irregular(Exception):
    """The column is not as simple as its footer suggests, or is damaged."""


def uniform_length(metadata: pq.FileMetaData, group: int, position: int) -> int | None:
    """The length that every list in a column chunk seems to have, if the fast path may apply."""
    chunk, rows = metadata.row_group(group).column(position), metadata.row_group(group).num_rows
    if chunk.physical_type != "FLOAT" or metadata.schema.column(position).max_repetition_level != 1 or not rows:
        return None
    length, rest = divmod(chunk.num_values, rows)
    plain = chunk.compression in _CODECS and set(chunk.encodings) <= _ENCODINGS and not chunk.has_dictionary_page
    return int(length) if plain and not rest and length >= _SHORTEST_LIST else None


class FloatLists:
    """Reads a column chunk in order. Each request fetches as many pages as fit `buffer`, and at least one."""

    def __init__(self, file: RangeFile, chunk: pq.ColumnChunkMetaData, length: int, buffer: int) -> None:
        self._file, self._length, self._buffer = file, length, buffer
        self._codec = None if chunk.compression == "UNCOMPRESSED" else pa.Codec(chunk.compression)
        self._position, self._end = chunk.data_page_offset, chunk.data_page_offset + chunk.total_compressed_size
        self._ahead = memoryview(b"")
        self._done = 0
        self._joins_frames = chunk.compression == "ZSTD"
        self._values: deque[memoryview] = deque()

    def take(self, rows: int) -> pa.FixedSizeListArray:
        buffer = pa.allocate_buffer(4 * rows * self._length)
        unfilled, pages = memoryview(buffer).cast("B"), self._values
        try:
            while len(unfilled):
                if not pages:
                    self._read_values()
                if len(page := pages.popleft()) > len(unfilled):
                    pages.appendleft(page[len(unfilled) :])
                    page = page[: len(unfilled)]
                # NumPy lets other threads run, which pays only for a long copy.
                (np.asarray(unfilled) if len(page) > _RUN_BYTES else unfilled)[: len(page)] = page
                unfilled = unfilled[len(page) :]
            if not pages and self._position < self._end:
                self._read_values()  # Only the next page tells whether the last list has ended.
        except (ValueError, LookupError, TypeError) as error:
            raise Irregular from error
        values = pa.Array.from_buffers(pa.float32(), rows * self._length, [None, buffer], 0)
        return pa.Array.from_buffers(pa.list_(pa.float32(), self._length), rows, [None], 0, children=[values])

    def _read_values(self) -> None:
        for count, levels, values in self._small_pages() or [self._next_page()]:
            # With no NULL and no empty list there is a value for each level, so definition levels add nothing.
            if len(values) != 4 * count or not _starts_evenly(levels, count, -self._done % self._length, self._length):
                raise Irregular
            self._done += count
            self._values.append(values)

    def _small_pages(self) -> list[_Page]:
        """A run of the pages that have been fetched. One by one, they would cost more in Python than in Zstandard."""
        ahead, position, total, frames, spans = self._ahead, 0, 0, [], []
        while self._joins_frames and (header := _USUAL_HEADER.match(ahead, position)):
            size, stored_size, count = map(_size, header.groups())
            if (end := header.end() + stored_size) > len(ahead) or total + size > _RUN_BYTES:
                break
            frames.append(ahead[header.end() : end])
            spans.append((count, total, total + size))
            position, total = end, total + size
        if not frames:
            return []
        self._position, self._ahead = self._position + position, ahead[position:]
        pages = self._decompress(memoryview(b"".join(frames)), total)
        return [_parts(count, pages[start:stop]) for count, start, stop in spans]

    def _next_page(self) -> _Page:
        header, header_size = read_struct(self._peek(_HEADER_BYTES))
        kind, size, stored_size = header[1], header[2], header[3]
        if min(size, stored_size) < 0:
            raise Irregular
        body = self._peek(header_size + stored_size)[header_size:]
        self._position += header_size + stored_size
        rest = self._ahead[header_size + stored_size :]
        self._ahead = memoryview(bytes(rest)) if len(rest) < stored_size else rest
        if kind == _DATA_PAGE and (header[5][2], header[5][3], header[5][4]) == (_PLAIN, _RLE, _RLE):
            return _parts(header[5][1], self._decompress(body, size))
        if kind == _DATA_PAGE_V2 and header[8][4] == _PLAIN:
            repetitions, levels = header[8][6], header[8][6] + header[8][5]
            page = self._decompress(body[levels:], size - levels) if header[8].get(7, True) else body[levels:]
            return header[8][1], bytes(body[:repetitions]), page
        raise Irregular

    def _peek(self, size: int) -> memoryview:
        if len(self._ahead) < min(size, self._end - self._position):
            # Pages are nearly equal in size. The part of one that a request cuts off would be fetched twice.
            pages = 1 if size <= _HEADER_BYTES else max(1, self._buffer // size)
            wanted = size + (pages - 1) * (size + size // 64) + _HEADER_BYTES
            self._ahead = memoryview(self._file.fetch(self._position, min(wanted, self._end - self._position)))
            self._ahead = self._ahead.cast("B")
        return self._ahead[:size]

    def _decompress(self, data: memoryview, size: int) -> memoryview:
        try:
            return data if self._codec is None else memoryview(self._codec.decompress(data, size)).cast("B")
        except OSError as error:
            raise Irregular from error


def _parts(count: int, page: memoryview) -> _Page:
    """Of a version 1 page, in which each kind of level follows its length."""
    definitions = 4 + int.from_bytes(page[:4], "little")
    values = definitions + 4 + int.from_bytes(page[definitions : definitions + 4], "little")
    return count, bytes(page[4:definitions]), page[values:]


@functools.lru_cache(maxsize=1024)
def _size(varint: bytes) -> int:
    if varint[0] & 1:  # It is negative.
        raise Irregular
    return read_varint(varint, 0)[0] >> 1


@functools.lru_cache(maxsize=128)
def _starts_evenly(levels: bytes, count: int, first: int, length: int) -> bool:
    """Whether lists start at `first` and every `length` after it. Most pages have the same levels as others.

    The levels are single bits, 0 where a list starts, in runs that are either repeated or packed.
    """
    bits = bytearray()
    position = 0
    while len(bits) < count:
        header, position = read_varint(levels, position)
        if header & 1:
            bits += b"".join(map(_UNPACKED.__getitem__, levels[position : position + (header >> 1)]))
            position += header >> 1
        else:
            bits += bytes([levels[position]]) * min(header >> 1, count)
            position += 1
    return np.array_equal(np.flatnonzero(np.frombuffer(bits, np.uint8, count) == 0), np.arange(first, count, length))


_UNPACKED = [bytes(byte >> bit & 1 for bit in range(8)) for byte in range(256)]
