"""What a search reads of a table: the vectors of all live rows or of some, and the other columns of the winners."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from pyiceberg.types import NestedField

from tensorberg._format.decode import Counts, offsets_of
from tensorberg._format.matrix import dense_rows
from tensorberg._format.vector_column import VectorColumn
from tensorberg._notes import add_note
from tensorberg._read.files.fetcher import REMOTE_REQUESTS, request_cost
from tensorberg._read.files.options import STREAM_BUFFER
from tensorberg._read.files.pages import PageReader, Pick
from tensorberg._read.files.reader import FileRef
from tensorberg._read.scan.estimate import estimate_row_group
from tensorberg._read.scan.groups import GroupReader
from tensorberg._read.scan.index import Index
from tensorberg._read.scan.row_group import RowGroup
from tensorberg._read.scan.selection import Columns
from tensorberg._read.scan.source import Source
from tensorberg._search.block import Block
from tensorberg._search.row_set import RowSet
from tensorberg._search.streams import interleaved

_MOST_THREADS, _THREAD_BYTES, _CHUNK_BYTES = 8, 16 * 2**20, 4 * 2**20
#: A thread holds a chunk with Parquet's levels, a converted copy and what it has fetched ahead.
_CHUNKS_HELD = 6


class TableBlocks:
    """The live rows of a scan, numbered in its order. Reading takes about `memory` bytes.

    Row group n of `groups` holds the positions from `starts[n]` to `starts[n + 1]`.
    """

    def __init__(self, source: Source, column: NestedField, memory: int) -> None:
        self.source, self.column, self.memory = source, column, memory
        self._dense, self._sparse = (source.reading(Columns.of([column], [], sparse)) for sparse in (False, True))
        self.groups = Index.build(source.reading(Columns.of([], [], None))).groups
        self.starts = offsets_of(np.array([group.live for group in self.groups], np.int64))
        self.rows = int(self.starts[-1])
        self.remote = any(task.file.is_remote for task in source.tasks)
        useful = REMOTE_REQUESTS if self.remote else min(_MOST_THREADS, os.cpu_count() or 1) + 1
        self._threads = max(1, min(useful, len(self.groups), memory // _THREAD_BYTES))
        self._chunk_bytes = max(1, min(_CHUNK_BYTES, memory // self._threads // _CHUNKS_HELD))
        self._vector_pages = self._page_reader(self._dense)

    def file(self, number: int) -> FileRef:
        return self.source.tasks[self.groups[number].task].file

    @cached_property
    def vector_bytes(self) -> list[int]:
        """What each row group stores of the vectors. 0 where the file is not Parquet."""
        sizes, task, leaves = [], None, []
        for number, group in enumerate(self.groups):
            if group.task != task:
                task, footer = group.task, self.source.reader.footer(self.file(number))
                leaves = footer.leaves(self._dense.columns.stored.fields) if footer.parquet else []
            sizes.append(sum(footer.chunk(group.number, leaf).total_compressed_size for leaf in leaves))
        return sizes

    def blocks(self, dim: int) -> Generator[Block, None, None]:
        """Every vector, in no particular order."""
        return interleaved([self._scanned(number, None, dim) for number in range(len(self.groups))], self._threads)

    def blocks_of(self, rows: RowSet, dim: int) -> Generator[Block, None, None]:
        """The vectors of these rows, page by page where that is cheaper than a scan of their row group."""
        picks, scanned = {}, []
        for number, stored in enumerate(self.vector_bytes):
            if len(positions := self._in_group(rows, number)):
                if (len(positions) - 1) * request_cost(self.file(number)) <= stored:
                    picks[self._pick(number, positions)] = number, positions
                else:
                    scanned.append(number)
        for done, batch in self._vector_pages.read(list(picks)):
            if batch is None:
                scanned += [picks[pick][0] for pick in done]
            else:
                yield from self._checked(batch, np.concatenate([picks[pick][1] for pick in done]), done[0].file, dim)
        yield from interleaved([self._scanned(number, rows, dim) for number in scanned], self._threads)

    def take(self, positions: Counts) -> pa.Table:
        """The scan's columns for these rows."""
        wanted = np.unique(positions)
        parts = enumerate(np.split(wanted, np.searchsorted(wanted, self.starts[1:-1])))
        picks = {self._pick(number, part): (number, part) for number, part in parts if len(part)}

        def scan(number: int, part: Counts) -> Generator[tuple[Counts, pa.RecordBatch], None, None]:
            reader = _reader(self.source, self._keeping(number, part))
            with closing(self._chunks(reader, part)) as chunks:
                yield from ((found, reader.decode(chunk)) for found, chunk in chunks)

        batches, scans = [], []
        for done, batch in self._page_reader(self.source).read(list(picks)):
            if batch is None:
                scans += [scan(*picks[pick]) for pick in done]
            else:
                reader = GroupReader.of(self.source, self.groups[picks[done[0]][0]])
                batches.append((np.concatenate([picks[pick][1] for pick in done]), reader.decode(batch)))
        batches += interleaved(scans, self._threads)
        order = np.argsort(np.concatenate([wanted[:0], *(found for found, _ in batches)]))
        rows = pa.Table.from_batches([batch for _, batch in batches], self.source.columns.arrow)
        return rows.take(order[np.searchsorted(wanted, positions)])

    def _page_reader(self, source: Source) -> PageReader:
        dense = {name: layout.dim for name, layout in source.columns.tensors.items() if not layout.sparse}
        return PageReader(source.reader, source.columns.stored.fields, dense, self.memory)

    def _in_group(self, rows: RowSet | None, number: int) -> Counts:
        start, stop = self.starts[number : number + 2]
        return np.arange(start, stop) if rows is None else rows.between(start, stop)

    def _pick(self, number: int, positions: Counts) -> Pick:
        rows, live = positions - self.starts[number], self.groups[number].mask()
        return Pick(self.file(number), self.groups[number].number, rows if live is None else np.flatnonzero(live)[rows])

    def _keeping(self, number: int, positions: Counts) -> RowGroup:
        group = self.groups[number]
        if len(positions) == group.live:
            return group
        mask = np.zeros(group.rows, bool)
        mask[self._pick(number, positions).rows] = True
        return group.keeping(mask)

    def _scanned(self, number: int, rows: RowSet | None, dim: int) -> Generator[Block, None, None]:
        positions = self._in_group(rows, number)
        group = self._keeping(number, positions)
        readers = (_reader(source, group) for source in (self._dense, self._sparse))
        reader = min(readers, key=lambda reader: reader.group.decoded_bytes)
        with closing(self._chunks(reader, positions)) as chunks:
            for found, chunk in chunks:
                yield from self._checked(chunk, found, reader.file, dim)

    def _checked(self, batch: pa.RecordBatch, positions: Counts, file: FileRef, dim: int) -> list[Block]:
        try:
            return list(_blocks(batch.column(0), positions, self.column.name, dim))
        except ValueError as error:
            add_note(error, f"while reading {file.path}")
            raise

    def _chunks(self, reader: GroupReader, positions: Counts) -> Generator[tuple[Counts, pa.RecordBatch], None, None]:
        """The reader's rows with their positions. It stops at the last of them."""
        buffer = max(STREAM_BUFFER, self._chunk_bytes) if self.remote else STREAM_BUFFER
        with closing(reader.stored_chunks(reader.chunk_rows(self._chunk_bytes), self._chunk_bytes, buffer)) as chunks:
            for chunk in filter(len, chunks):
                yield positions[: len(chunk)], chunk
                positions = positions[len(chunk) :]


def _blocks(array: pa.Array, positions: Counts, name: str, dim: int) -> Iterator[Block]:
    if array.type == pa.list_(pa.float32(), dim) and not array.null_count:
        # The reader has decoded a dense tensor column, whose values the format keeps finite.
        yield Block(positions, dense_rows(array))
        return
    column = VectorColumn(array, name, f"vector in column {name!r}")
    for found, rows in column.by_dim():
        if found != dim:
            raise ValueError(f"The queries have {dim} dimensions, but a row of {name!r} has {found}")
        yield Block(positions[rows], column.matrix(rows, dim))


def _reader(source: Source, group: RowGroup) -> GroupReader:
    """Reads the group with the columns of this source, which need not be those that it was indexed with."""
    file = source.tasks[group.task].file
    estimate = estimate_row_group(source, file, source.reader.footer(file), group.number)
    return GroupReader.of(source, replace(group, decoded_bytes=estimate.decoded))
