"""The rows that the bounds of their distances do not rule out."""

import math

import numpy as np

from tensorberg._format.decode import Counts
from tensorberg._format.distances import Doubles
from tensorberg._format.sketch_layout import Sketches
from tensorberg._search.late.bounds import Bound


class SketchBlock:
    """The sketches of some rows, with the rows' positions."""

    def __init__(self, positions: Counts, sketches: Sketches) -> None:
        self._positions, self._sketches = positions, sketches
        self._signs = np.ascontiguousarray(sketches.words[:, 0].T)

    def within(self, bound: Bound, radius: float) -> tuple[Counts, Doubles]:
        """The rows whose bounds are finite and at most the radius, and those bounds."""
        differing = np.bitwise_count(self._signs ^ bound.query.words[:, 0].T).sum(axis=0, dtype=np.uint16)
        rows = np.flatnonzero(differing <= bound.most_differing(radius))
        if not len(rows):
            return rows, np.zeros(0)
        bounds = bound.at_least(self._sketches[rows], differing[rows], radius)
        kept = (bounds <= radius) & (bounds < np.inf)
        return self._positions[rows[kept]], bounds[kept]


class Shortlist:
    """The rows with the least bounds for one query, in their order. No row that is missing has one below `limit`."""

    def __init__(self, bound: Bound, length: int) -> None:
        self.bound, self._length, self.limit = bound, length, math.inf
        self.positions: Counts = np.zeros(0, np.int64)
        self._bounds: Doubles = np.zeros(0)

    def add(self, block: SketchBlock) -> None:
        positions, bounds = block.within(self.bound, self.limit)
        if not len(bounds):
            return
        positions, bounds = np.append(self.positions, positions), np.append(self._bounds, bounds)
        if len(bounds) > self._length:
            self.limit = float(np.partition(bounds, self._length)[self._length])
            positions, bounds = positions[bounds <= self.limit], bounds[bounds <= self.limit]
        order = np.lexsort((positions, bounds))[: self._length]
        self.positions, self._bounds = positions[order], bounds[order]

    def within(self, radius: float) -> Counts:
        return self.positions[self._bounds <= radius]
