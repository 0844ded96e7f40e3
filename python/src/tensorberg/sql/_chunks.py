"""Reads row groups ahead of DuckDB, within a bound, through the cache.

The cache holds chunks: one column of one row group, decoded, with every row. So any two scans share whatever
they both need, whatever their filters, and a commit leaves the chunks of the files that it keeps valid.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyiceberg.schema import Schema
from pyiceberg.types import NestedField

from tensorberg.sql._cache import Cache
from tensorberg.sql._layout import Layout
from tensorberg.sql._table import File, PinnedTable

T = TypeVar("T")
R = TypeVar("R")
Batch = tuple[int, list[pa.Array]]
_Chunks = dict[Hashable, pa.Array]

#: A row group whose columns would take more is decoded a slice at a time, and is not cached.
WHOLE_GROUP_BYTES = 128 * 2**20
_SLICE_BYTES = 8 * 2**20
_AHEAD_BYTES_PER_THREAD = 32 * 2**20
_TASK_BYTES = 2 * 2**20
_LEAST_THREADS = 4
#: DuckDB gives each batch to one thread.
_BATCH_ROWS = 60 * 2048


@dataclass(frozen=True)
class Group:
    """A row group to read. `start` is the position of its first row, and `size` its decoded bytes.

    Without a `layout` it stands for the whole file, of which only the row count is needed.
    """

    file: File
    layout: Layout | None
    number: int
    start: int
    rows: int
    size: int
    cacheable: bool


class _Started(NamedTuple):
    group: Group
    batches: Iterator[Batch]
    deletes: Future[NDArray[np.int64]] | None


def chunk_keys(table: PinnedTable, group: Group, columns: Sequence[NestedField]) -> list[Hashable]:
    file = table.key(group.file)
    return [(file, group.number, column.field_id, str(column.field_type)) for column in columns]


class ChunkReader:
    """Its threads never wait for one another, so any number of scans can share them."""

    def __init__(self, cache: Cache, threads: int) -> None:
        self.cache = cache
        self._threads = max(_LEAST_THREADS, threads)
        self.pool = ThreadPoolExecutor(self._threads, "tensorberg-sql")
        self._loading: dict[Hashable, Future[_Chunks]] = {}
        self._lock = threading.Lock()

    def ahead(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[T, R]]:
        """Applies a function that mostly waits for storage to a few items at a time, in order."""
        if len(items) == 1:
            yield items[0], function(items[0])
            return
        pending: deque[tuple[T, Future[R]]] = deque()
        for item in items:
            pending.append((item, self.pool.submit(function, item)))
            if len(pending) > self._threads:
                first, future = pending.popleft()
                yield first, future.result()
        yield from ((item, future.result()) for item, future in pending)

    def read(self, table: PinnedTable, groups: Iterable[Group], columns: Sequence[NestedField]) -> Iterator[Batch]:
        """Yields the rows that are not deleted, in order."""
        for group, batches, deletes in self._started(table, groups, columns):
            deleted = deletes.result() if deletes else np.empty(0, np.int64)
            position = group.start
            for rows, arrays in batches:
                for offset in range(0, rows, _BATCH_ROWS):
                    count = min(_BATCH_ROWS, rows - offset)
                    batch = _live(count, [array.slice(offset, count) for array in arrays], deleted, position)
                    position += count
                    if batch[0]:
                        yield batch
            if position != group.start + group.rows:
                raise _too_few_rows(group)

    def _started(
        self, table: PinnedTable, groups: Iterable[Group], columns: Sequence[NestedField]
    ) -> Iterator[_Started]:
        pending: deque[_Started] = deque()
        file, deletes = None, None
        for group in groups:
            while pending and (
                len(pending) >= self._threads
                or group.size + sum(other.group.size for other in pending) > self._threads * _AHEAD_BYTES_PER_THREAD
            ):
                yield pending.popleft()
            if group.file is not file:
                file, deletes = group.file, self.pool.submit(table.deleted, group.file) if group.file.deletes else None
            if group.size <= WHOLE_GROUP_BYTES or not columns:
                pending.append(_Started(group, self._whole(table, group, columns), deletes))
            else:
                pending.append(_Started(group, self._sliced(table, group, Schema(*columns)), deletes))
        while pending:
            yield pending.popleft()

    def _whole(self, table: PinnedTable, group: Group, columns: Sequence[NestedField]) -> Iterator[Batch]:
        """Starts to load the chunks that are neither cached nor being loaded for another scan."""
        keys = chunk_keys(table, group, columns)
        with self._lock:
            found = {key: self._loading.get(key) or self.cache.get(key) for key in keys}
            missing = {key: column for key, column in zip(keys, columns, strict=True) if found[key] is None}
            # Side by side, or a table of one row group would leave all but one thread idle.
            tasks = min(len(missing), self._threads, 1 + group.size // _TASK_BYTES)
            for number in range(tasks):
                share = dict(list(missing.items())[number::tasks])
                loads = dict.fromkeys(share, self.pool.submit(self._load, table, group, share))
                found |= loads
                self._loading |= loads if group.cacheable else {}

        def wait() -> Iterator[Batch]:
            chunks = [found[key] for key in keys]
            pairs = zip(keys, chunks, strict=True)
            yield group.rows, [chunk.result()[key] if isinstance(chunk, Future) else chunk for key, chunk in pairs]

        return wait()

    def _load(self, table: PinnedTable, group: Group, columns: dict[Hashable, NestedField]) -> _Chunks:
        try:
            chunks = dict(zip(columns, _decode(table, group, list(columns.values())), strict=True))
            for key, chunk in chunks.items() if group.cacheable else ():
                self.cache.put(key, chunk, chunk.get_total_buffer_size())
            return chunks
        finally:
            with self._lock:
                for key in columns if group.cacheable else ():
                    del self._loading[key]

    def _sliced(self, table: PinnedTable, group: Group, schema: Schema) -> Iterator[Batch]:
        rows = min(_BATCH_ROWS, max(1, group.rows * _SLICE_BYTES // group.size))
        with closing(table.reader.batches(group.file.ref, [group.number], schema, rows, prefetch=False)) as batches:
            for batch in batches:
                yield len(batch), batch.columns


def _decode(table: PinnedTable, group: Group, columns: list[NestedField]) -> list[pa.Array]:
    assert group.layout is not None
    kinds = {column.field_id: table.arrow_schema.field(column.name).type for column in columns}
    arrays = group.layout.read_flat(table.reader, group.number, kinds)
    if others := {column.field_id: column for column in columns if column.field_id not in arrays}:
        wanted = Schema(*others.values())
        for batch in table.reader.batches(group.file.ref, [group.number], wanted, group.rows, prefetch=True):
            arrays.update(zip(others, batch.columns, strict=True))
    if any(len(arrays.get(field_id, ())) != group.rows for field_id in kinds):
        raise _too_few_rows(group)
    return [arrays[field_id] for field_id in kinds]


def _too_few_rows(group: Group) -> OSError:
    return OSError(f"Cannot read {group.file.ref.path}: it holds fewer rows than its metadata says")


def _live(rows: int, arrays: list[pa.Array], deleted: NDArray[np.int64], start: int) -> Batch:
    if not len(deleted):
        return rows, arrays
    first, last = np.searchsorted(deleted, [start, start + rows])
    if first == last:
        return rows, arrays
    keep = np.ones(rows, dtype=bool)
    keep[deleted[first:last] - start] = False
    mask = pa.array(keep)
    return rows - int(last - first), [array.filter(mask) for array in arrays]
