"""Decoded rows of indexed row groups."""

import math
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import pyarrow as pa

from tensorberg._read.files import STREAM_BUFFER, FileRef, Files, naming
from tensorberg._read.row_group import RowGroup
from tensorberg._read.selection import Columns
from tensorberg._read.source import Source

_BULK_CHUNK_BYTES = 8 * 2**20
_BULK_PREFETCH_BYTES = 64 * 2**20
_BULK_THREADS = 8


@dataclass(frozen=True)
class GroupReader:
    """Reads one row group. It pickles small, so it can travel to another process."""

    files: Files
    columns: Columns
    file: FileRef
    group: RowGroup

    @classmethod
    def of(cls, source: Source, group: RowGroup) -> "GroupReader":
        return cls(source.files, source.columns, source.tasks[group.task].file, group)

    def chunk_rows(self, chunk_bytes: int) -> int:
        """Equal chunks, which may be a little larger than asked for rather than leave a sliver."""
        chunks = math.ceil(0.95 * self.group.decoded_bytes / chunk_bytes)
        return math.ceil(self.group.rows / chunks)

    def stored_chunks(
        self, rows: int, *, prefetch: bool, buffer: int = STREAM_BUFFER, lead: int = 0
    ) -> Generator[pa.RecordBatch, None, None]:
        """Yields the live rows among each `rows` stored rows, for `decode`."""
        mask, left = self.group.mask(), self.group.live
        dense = {name: layout.dim for name, layout in self.columns.tensors.items() if not layout.sparse}
        batches = self.files.batches(
            self.file,
            [self.group.number],
            self.columns.stored,
            rows,
            prefetch=prefetch,
            buffer=buffer,
            lead=lead,
            dense=dense,
        )
        with closing(batches):
            for number, batch in enumerate(batches):
                live = batch if mask is None else batch.filter(mask[number * rows : (number + 1) * rows])
                yield live
                left -= len(live)
                if not left:
                    return
        raise OSError(f"Cannot read {self.file.path}: it holds fewer rows than its metadata says")

    def decode(self, stored: pa.RecordBatch) -> pa.RecordBatch:
        with naming(self.file):
            return self.columns.decode(stored)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        prefetch = self.group.stored_bytes <= _BULK_PREFETCH_BYTES
        chunks = self.stored_chunks(self.chunk_rows(_BULK_CHUNK_BYTES), prefetch=prefetch)
        return (self.decode(chunk) for chunk in chunks if len(chunk))


def read_all(readers: Iterable[GroupReader]) -> list[pa.RecordBatch]:
    """The batches of the row groups in order, a few groups being read side by side."""
    with ThreadPoolExecutor(_BULK_THREADS, "tensorberg-read") as pool:
        groups: Iterator[list[pa.RecordBatch]] = pool.map(list, readers)
        return [batch for batches in groups for batch in batches]
