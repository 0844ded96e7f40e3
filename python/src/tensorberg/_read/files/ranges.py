"""Byte ranges of a data file, fetched in few requests and with no hidden read-ahead."""

import os
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

_SMALL_CHUNK = 2**18
_LARGEST_GAP = 2**16


class RangeFile:
    """A file for Arrow's streaming Parquet reader, which on its own makes a request for each column.

    A tensor has several tiny columns, so over object storage those requests would be most of the wait.
    """

    closed = False

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._position = 0
        self._fetched: list[tuple[int, memoryview]] = []

    def fetch_starts(self, chunks: Iterable[tuple[pq.ColumnChunkMetaData, int]]) -> None:
        """Reads so many bytes of each column chunk, and all of a small one, and keeps them until `release`."""
        spans: list[list[int]] = []
        for start, whole, wanted in sorted((start_of(c), c.total_compressed_size, wanted) for c, wanted in chunks):
            if not (size := whole if whole <= _SMALL_CHUNK else min(whole, wanted)):
                continue
            if spans and start - spans[-1][1] <= _LARGEST_GAP:
                spans[-1][1] = start + size
            else:
                spans.append([start, start + size])
        self._fetched = [(start, memoryview(self._request(start, stop - start))) for start, stop in spans]

    def release(self) -> None:
        self._fetched = []

    def fetch(self, start: int, size: int) -> Any:
        for offset, data in self._fetched:
            if offset <= start and start + size <= offset + len(data):
                # A copy, since a view would keep the whole span alive.
                return bytes(data[start - offset : start - offset + size])
        return self._request(start, size)

    def read(self, size: int) -> Any:
        found = self.fetch(self._position, size)
        self._position += len(found)
        return found

    read_buffer = read

    def seek(self, offset: int, whence: int = 0) -> None:
        self._position = offset + (self._size() if whence else 0)

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        """Leaves the stream to its owner."""

    def _size(self) -> int:
        if isinstance(self._stream, pa.NativeFile):
            return int(self._stream.size())
        self._stream.seek(0, os.SEEK_END)
        return int(self._stream.tell())

    def _request(self, start: int, size: int) -> Any:
        if isinstance(self._stream, pa.NativeFile):  # Other threads may share it, so its position is not ours.
            return self._stream.get_stream(start, size).read_buffer(size)
        # A remote fsspec file would read tens of megabytes ahead, for each open row group.
        if hasattr(self._stream, "fs") and hasattr(self._stream, "cache"):
            return self._stream.fs.cat_file(self._stream.path, start, start + size)
        self._stream.seek(start)
        return self._stream.read(size)


def start_of(chunk: pq.ColumnChunkMetaData) -> int:
    first: int = chunk.data_page_offset
    return min(first, chunk.dictionary_page_offset or first) if chunk.has_dictionary_page else first
