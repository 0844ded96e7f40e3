"""The row groups of a scan, with exactly the rows that survive its deletes, filter and limit.

Knowing every count before the first vector is read lets each rank and worker derive the same epoch on its own.
"""

import json
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import astuple, dataclass

import numpy as np
import pyarrow as pa
from pyiceberg.io.pyarrow import _read_deletes

from tensorberg._format.decode import Counts, Mask
from tensorberg._read.estimate import Estimator, sort_position, stored_bytes
from tensorberg._read.files import Footer
from tensorberg._read.nulls import NullFinder
from tensorberg._read.row_group import RowGroup
from tensorberg._read.source import Source, Task

_THREADS = 16
_SCALAR_ROWS = 16_384
_PREFETCH_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Index:
    """`with_nulls` names the integer, boolean and time columns that are NULL in some row of the scan."""

    groups: list[RowGroup]
    with_nulls: frozenset[str]

    @classmethod
    def build(cls, source: Source, *, find_nulls: bool = False) -> "Index":
        nulls = NullFinder(source)
        groups = _Builder(source, nulls).groups()
        return cls(groups, nulls.columns(groups) if find_nulls else frozenset())

    def to_bytes(self) -> bytes:
        return json.dumps([[astuple(group) for group in self.groups], sorted(self.with_nulls)]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Index":
        groups, with_nulls = json.loads(data)
        return cls([RowGroup(*group) for group in groups], frozenset(with_nulls))


class _Builder:
    def __init__(self, source: Source, nulls: NullFinder) -> None:
        self._source, self._nulls = source, nulls
        self._estimator = Estimator(source)
        self._deleted: dict[str, dict[str, Counts]] = {}

    def groups(self) -> list[RowGroup]:
        wanted, found = self._source.limit, []
        with closing(self._all_groups()) as groups:
            while wanted != 0 and (group := next(groups, None)):
                if wanted is not None:
                    group = group.first(wanted) if group.live > wanted else group
                    wanted -= group.live
                if group.live:
                    found.append(group)
        return found

    def _all_groups(self) -> Generator[RowGroup, None, None]:
        tasks = self._source.tasks
        # Files go a few at a time, so that a limit stops early and few deleted positions are in memory.
        stride = _THREADS if self._source.limit is not None else 4 * _THREADS
        with ThreadPoolExecutor(_THREADS, "tensorberg-plan") as pool:
            for start in range(0, len(tasks), stride):
                numbers = range(start, min(len(tasks), start + stride))
                deletes = {delete.file_path: delete for n in numbers for delete in tasks[n].deletes}
                self._deleted = {path: rows for path, rows in self._deleted.items() if path in deletes}
                unread = [delete for path, delete in deletes.items() if path not in self._deleted]
                positions = pool.map(lambda delete: _read_deletes(self._source.files.io, delete), unread)
                for delete, by_file in zip(unread, positions, strict=True):
                    self._deleted[delete.file_path] = {
                        path: rows.cast(pa.int64()).to_numpy() for path, rows in by_file.items()
                    }
                for groups in pool.map(self._file_groups, numbers):
                    yield from groups

    def _file_groups(self, task_number: int) -> list[RowGroup]:
        task = self._source.tasks[task_number]
        footer = self._source.files.footer(task.file)
        parquet = footer.parquet
        sizes = [parquet.row_group(n).num_rows for n in range(parquet.num_row_groups)] if parquet else [task.file.rows]
        live = self._live_rows(task, footer, sizes)
        estimates = self._estimator.row_groups(task.file, footer)
        positions = sort_position(footer)
        groups, start = [], 0
        for number, rows in enumerate(sizes):
            group = RowGroup(task_number, number, rows, rows, "", *estimates[number], positions[number])
            groups.append(group.keeping(None if live is None else live[start : start + rows]))
            start += rows
        self._nulls.note(task_number, footer)
        return groups

    def _live_rows(self, task: Task, footer: Footer, sizes: list[int]) -> Mask | None:
        if not task.deletes and not task.filtered:
            return None
        live = np.ones(sum(sizes), dtype=bool)
        if task.filtered:
            row_filter, start = self._source.row_filter, 0
            small = sum(stored_bytes(footer, row_filter.schema)) <= _PREFETCH_BYTES
            numbers = range(len(sizes))
            for batch in self._source.files.batches(
                task.file, numbers, row_filter.schema, _SCALAR_ROWS, prefetch=small
            ):
                live[start : start + len(batch)] = row_filter.matches(batch)
                start += len(batch)
        for delete in task.deletes:
            if (positions := self._deleted[delete.file_path].get(task.file.path)) is not None:
                live[positions[positions < len(live)]] = False
        return live
