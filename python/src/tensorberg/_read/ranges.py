"""Byte ranges of a data file, fetched in few requests and with no hidden read-ahead."""

from collections.abc import Iterable
from typing import Any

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

    def fetch_small(self, chunks: Iterable[pq.ColumnChunkMetaData]) -> None:
        """Reads runs of neighbouring small column chunks, and keeps them until `release`."""
        spans: list[list[int]] = []
        for start, size in sorted((_start_of(chunk), chunk.total_compressed_size) for chunk in chunks):
            if size > _SMALL_CHUNK:
                continue
            if spans and start - spans[-1][1] <= _LARGEST_GAP:
                spans[-1][1] = start + size
            else:
                spans.append([start, start + size])
        self._fetched = [(start, memoryview(self.fetch(start, stop - start))) for start, stop in spans]

    def release(self) -> None:
        self._fetched = []

    def read(self, size: int) -> Any:
        start = self._position
        for offset, data in self._fetched:
            if offset <= start and start + size <= offset + len(data):
                found = bytes(data[start - offset : start - offset + size])
                break
        else:
            found = self.fetch(start, size)
        self._position += len(found)
        return found

    read_buffer = read

    def seek(self, offset: int, whence: int = 0) -> None:
        if whence:
            self._stream.seek(offset, whence)
            offset = self._stream.tell()
        self._position = offset

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        """Leaves the stream to its owner."""

    def fetch(self, start: int, size: int) -> Any:
        # A remote fsspec file would read tens of megabytes ahead, for each open row group.
        if hasattr(self._stream, "fs") and hasattr(self._stream, "cache"):
            return self._stream.fs.cat_file(self._stream.path, start, start + size)
        self._stream.seek(start)
        return getattr(self._stream, "read_buffer", self._stream.read)(size)


def _start_of(chunk: pq.ColumnChunkMetaData) -> int:
    first: int = chunk.data_page_offset
    return min(first, chunk.dictionary_page_offset or first) if chunk.has_dictionary_page else first
