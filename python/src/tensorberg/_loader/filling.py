"""One window's rows, gathered from several reader threads and put in their order."""

from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tensorberg._format.decode import Counts
from tensorberg._format.matrix import dense_rows
from tensorberg._loader.columns import Column, Slicer
from tensorberg._loader.forks import no_fork
from tensorberg._loader.windows import Window


class Dense(NamedTuple):
    """A window's memory for a dense column, and how to cut batches from it."""

    matrix: NDArray[np.float32]
    slicer: Slicer


class Filling:
    """A window on its way into memory. Dense rows go straight to their shuffled place."""

    def __init__(self, window: Window, columns: Sequence[Column], dense: dict[str, Dense]) -> None:
        self.window, self._columns, self._dense = window, columns, dense
        self._parts: dict[str, list[tuple[int, pa.Array]]] = {c.name: [] for c in columns if c.name not in dense}
        self.places: Future[Counts | None]
        self.tasks: list[Future[Any]] = []

    def put(self, start: int, batch: pa.RecordBatch) -> None:
        places, here = self.places.result(), slice(start, start + len(batch))
        with no_fork:
            for name, (matrix, _) in self._dense.items():
                matrix[here if places is None else places[here]] = dense_rows(batch.column(name))
            if self._parts:
                # A copy, since a slice would keep its whole chunk alive.
                copy = pa.concat_batches([batch.select(list(self._parts))])
                for parts, array in zip(self._parts.values(), copy.columns, strict=True):
                    parts.append((start, array))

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
                slicers[column.name] = self._dense[column.name].slicer
                continue
            with no_fork:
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
