"""Fills the next window in background threads while the trainer works through the current one."""

import atexit
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tensorberg._format.decode import Counts
from tensorberg._format.matrix import dense_rows
from tensorberg._loader.budget import Budget
from tensorberg._loader.columns import Column, Kind, Slicer, matrix_slicer
from tensorberg._loader.forks import no_fork
from tensorberg._loader.rows import Chunks, Rows
from tensorberg._loader.windows import Segment, Window

Permutation = Callable[[int, int], Counts | None]
"""From a window's number and row count to the place of each row, or None to keep their order."""


class _Cursor:
    """Hands out ascending rows of one open block."""

    def __init__(self, chunks: Chunks, stopped: threading.Event) -> None:
        self._chunks, self._stopped = chunks, stopped
        self._batch: Any = None
        self._start = self._stop = 0

    def take(self, rows: range) -> Iterator[pa.RecordBatch]:
        while rows:
            while self._stop <= rows.start:
                if not self._advance():
                    raise OSError("A data file holds fewer rows than when the scan was planned")
            here = range(rows.start, min(rows.stop, self._stop), rows.step)
            part = self._batch.slice(here.start - self._start, here[-1] - here.start + 1)
            yield part if rows.step == 1 else part.take(np.arange(0, len(part), rows.step))
            rows = rows[len(here) :]

    def finish(self) -> None:
        while self._advance():
            pass

    def close(self) -> None:
        self._chunks.close()

    def _advance(self) -> bool:
        if self._stopped.is_set():
            raise CancelledError
        self._batch = None
        with no_fork():
            self._start, self._batch = next(self._chunks, (0, None))
        self._stop = self._start + (0 if self._batch is None else len(self._batch))
        return self._batch is not None


class Filling:
    """A window on its way into memory. Dense rows go straight to their shuffled place."""

    def __init__(self, window: Window, columns: Sequence[Column], dense: dict[str, NDArray[np.float32]]) -> None:
        self.window, self._columns, self._dense = window, columns, dense
        self._parts: dict[str, list[tuple[int, pa.Array]]] = {c.name: [] for c in columns if c.name not in dense}
        self.places: Future[Counts | None]
        self.tasks: list[Future[Any]] = []

    def put(self, start: int, batch: pa.RecordBatch) -> None:
        places, here = self.places.result(), slice(start, start + len(batch))
        with no_fork():
            for name, matrix in self._dense.items():
                matrix[here if places is None else places[here]] = dense_rows(batch.column(name))
            for name, parts in self._parts.items():
                # A copy, since a slice would keep its whole chunk alive.
                parts.append((start, pa.concat_arrays([batch.column(name)])))

    def assemble(self, runs: list[Future[None]]) -> dict[str, Slicer]:
        for run in runs:
            run.result()
        sources = None
        if (places := self.places.result()) is not None and self._parts:
            sources = np.empty_like(places)
            sources[places] = np.arange(len(places))
        slicers = {}
        for column in self._columns:
            if column.name in self._dense:
                slicers[column.name] = matrix_slicer(self._dense[column.name])
                continue
            with no_fork():
                array = pa.concat_arrays([part for _, part in sorted(self._parts.pop(column.name), key=lambda p: p[0])])
                array = array if sources is None else array.take(sources)
                slicers[column.name] = column.slicer(array)
        return slicers

    def result(self) -> dict[str, Slicer]:
        """Waits for the window. A reader's error is raised at once, however long the others take."""
        done, _ = wait(self.tasks, return_when=FIRST_EXCEPTION)
        for task in self.tasks:
            if task in done:
                task.result()
        slicers: dict[str, Slicer] = self.tasks[-1].result()
        return slicers


class Prefetcher:
    """Reads windows in order. Starting a window reuses the memory of the one before the last.

    Tasks only ever wait for tasks that were submitted before them, so the pool cannot deadlock, and no thread
    waits for the trainer, so an idle prefetcher never keeps the interpreter from exiting.
    """

    def __init__(self, rows: Rows, columns: Sequence[Column], budget: Budget, permutation: Permutation) -> None:
        self._rows, self._columns, self._budget, self._permutation = rows, columns, budget, permutation
        self._pool = ThreadPoolExecutor(budget.threads, "tensorberg-load")
        self._pid, self._stopped = os.getpid(), threading.Event()
        self._cursors: dict[tuple[int, int], _Cursor] = {}
        self._last_users: dict[tuple[int, int], Future[None]] = {}
        self._memory: dict[tuple[int, str], NDArray[np.float32]] = {}
        # Left to the garbage collector at exit, cache entries would be closed with half the interpreter gone.
        atexit.register(self.close)

    def start(self, window: Window) -> Filling:
        sizes = [sum(len(segment.rows) for segment in run) for run in window.runs]
        dense = {c.name: self._matrix(window.number % 2, c, sum(sizes)) for c in self._columns if c.kind is Kind.DENSE}
        filling = Filling(window, self._columns, dense)
        filling.places = self._pool.submit(self._permutation, window.number, sum(sizes))
        start, users, runs = 0, {}, []
        for run, size in zip(window.runs, sizes, strict=True):
            earlier = self._last_users.pop(run[0].cursor, None)
            runs.append(self._pool.submit(self._read, run, earlier, filling, start))
            users[run[-1].cursor] = runs[-1]
            start += size
        # A short lane can sit out a window, with its block still open.
        self._last_users = {cursor: task for cursor, task in self._last_users.items() if not task.done()} | users
        filling.tasks = [*runs, self._pool.submit(filling.assemble, runs)]
        return filling

    def close(self) -> None:
        """Stops the readers after their current chunk, and waits for them."""
        if os.getpid() != self._pid or self._stopped.is_set():
            return
        self._stopped.set()
        atexit.unregister(self.close)
        with suppress(RuntimeError):  # The garbage collector can run this in one of the pool's own threads.
            self._pool.shutdown(cancel_futures=True)
            for cursor in self._cursors.values():
                cursor.close()
        self._memory.clear()

    def _matrix(self, slot: int, column: Column, rows: int) -> NDArray[np.float32]:
        # Fresh memory costs a page fault for every few rows, which is more than copying them.
        if len(self._memory.get((slot, column.name), ())) < rows:
            most = self._budget.window_bytes // sum(4 * c.dim for c in self._columns if c.kind is Kind.DENSE)
            # Windows grow, so reserve ahead. The part that is never written costs no memory.
            capacity = max(rows, min(most, 16 * rows))
            self._memory[slot, column.name] = np.empty((capacity, column.dim), np.float32)
        return self._memory[slot, column.name][:rows]

    def _read(self, run: list[Segment], earlier: Future[None] | None, filling: Filling, start: int) -> None:
        if earlier is not None:
            earlier.result()
        for key, piece, rows in run:
            if (cursor := self._cursors.get(key)) is None:
                sizes = self._budget.chunk_bytes, self._budget.buffer_bytes
                chunks = self._rows.read(piece.block, rows.start, piece.rows[-1] + 1, *sizes)
                cursor = self._cursors[key] = _Cursor(chunks, self._stopped)
            for batch in cursor.take(rows):
                filling.put(start, batch)
                start += len(batch)
            if rows[-1] == piece.rows[-1]:
                cursor.finish()
                del self._cursors[key]
