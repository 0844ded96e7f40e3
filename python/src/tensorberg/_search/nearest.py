"""The exact k nearest rows for each of many queries, over data that comes in blocks."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from tensorberg._format.decode import Counts, Mask
from tensorberg._format.distances import Doubles, Matrix, paired
from tensorberg._search.block import Block
from tensorberg._search.neighbours import Matches, Neighbours
from tensorberg._search.scorers import Keys, Queries, Scorer, describe

#: Which pairs count, among some queries and the rows at some positions.
Condition = Callable[[slice, Counts], Mask]

#: The most that a pair of a tile takes: its key, and the copies and indices made in selecting among keys.
_PAIR_BYTES = 40
#: A tile is about this wide, unless there are too few queries to fill it.
_TILE_ROWS = 4096
#: Verifying a pair costs about as much as this many pairs of a product in float64.
_VERIFY_COST = 256
_VERIFIED_VALUES = 2**18


class NearestSearch:
    """`metric` may also be "dot", whose distance is the negated product. `memory` bounds the bytes of a tile."""

    def __init__(self, queries: Matrix, k: int, metric: str, memory: int) -> None:
        self._queries, self._count, self.k = Queries(queries, metric), queries.shape[0], k
        self._neighbours = Neighbours(self._count, k)
        self._pairs = max(1, memory // _PAIR_BYTES)

    def add(self, block: Block, condition: Condition | None = None) -> None:
        """Compares every query with the block. Blocks may come in any order."""
        rows = max(min(_TILE_ROWS, self._pairs), self._pairs // self._count)
        rows = -(-len(block) // max(1, round(len(block) / rows)))
        for start in range(0, len(block), rows):
            self._add(block.part(start, rows), condition)

    @property
    def limits(self) -> Doubles:
        """Each query's k-th distance so far, or infinity while it has fewer neighbours."""
        return self._neighbours.limits

    def matches(self) -> Matches:
        return self._neighbours.matches()

    def _add(self, block: Block, condition: Condition | None) -> None:
        scorer, eligible = describe(self._queries, block.vectors), None
        step = max(1, self._pairs // len(block))
        for start in range(0, self._count, step):
            tile = slice(start, start + step)
            candidates = self._pair(scorer, tile, block, condition(tile, block.positions) if condition else None)
            # Too many candidates are copies of each other, or so far from the origin that the margin hides their order.
            if not scorer.exact and self._is_crowded(candidates):
                if refined := scorer.refined():
                    scorer = refined
                    candidates = self._pair(scorer, tile, block, candidates)
                if condition is None:
                    eligible = block.first_copies(self.k) if eligible is None else eligible
                    candidates &= eligible
            queries, rows = np.divmod(np.flatnonzero(candidates), len(block))
            self._verify(start + queries, rows, block)

    def _pair(self, scorer: Scorer, tile: slice, block: Block, among: Mask | None) -> Mask:
        """The pairs of a tile, or among some of them, that may be neighbours and have yet to be verified."""
        keys = scorer.keys(tile)
        if among is not None:
            np.putmask(keys, ~among, np.nan)
        candidates: Mask = keys <= self._cutoffs(scorer, tile)
        counts = np.bincount(np.flatnonzero(candidates) // len(block), minlength=len(keys))
        if len(loose := np.flatnonzero(counts > 2 * self.k)):
            candidates[loose] = self._tighten(scorer, tile, loose, keys[loose], block)
        return candidates

    def _tighten(self, scorer: Scorer, tile: slice, loose: Counts, keys: Keys, block: Block) -> Mask:
        """Verifies the k most promising rows of these queries, and gives the rows that are candidates after that."""
        best = np.argpartition(keys, self.k - 1, axis=1)[:, : self.k]
        self._verify(tile.start + np.repeat(loose, self.k), best.reshape(-1), block)
        np.put_along_axis(keys, best, np.nan, axis=1)
        cutoffs = self._cutoffs(scorer, tile)[loose]
        candidates: Mask = keys <= cutoffs
        if scorer.exact:  # What is left ties with the k-th neighbour, and only the first k of those can win.
            candidates &= np.cumsum(candidates, axis=1, dtype=np.int32) <= self.k
        return candidates

    def _cutoffs(self, scorer: Scorer, tile: slice) -> Keys:
        return scorer.cutoffs(tile, self._neighbours.limits[tile])[:, None]

    def _is_crowded(self, candidates: Mask) -> bool:
        return bool(np.count_nonzero(candidates) > 2 * self.k * len(candidates) + candidates.size // _VERIFY_COST)

    def _verify(self, queries: Counts, rows: Counts, block: Block) -> None:
        if not len(rows):
            return
        vectors, metric = self._queries.vectors, self._queries.metric
        step = max(1, _VERIFIED_VALUES // (_widest(vectors) + _widest(block.vectors)))
        parts = (slice(start, start + step) for start in range(0, len(rows), step))
        found = np.concatenate([paired(vectors[queries[at]], block.fetch(rows[at]), metric) for at in parts])
        self._neighbours.offer(queries, block.positions[rows], -found if metric == "dot" else found)


def _widest(vectors: Matrix) -> int:
    return int(np.diff(vectors.indptr).max(initial=1) if isinstance(vectors, csr_array) else vectors.shape[1])
