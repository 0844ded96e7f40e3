"""The true neighbours, from NumPy, and the checks of each engine's results against them."""

import numpy as np
from workloads import Matrix

K = 10
PROMISE = 0.95
#: A tile of NumPy's scores, which stays in the processor's cache.
_QUERIES_AT_ONCE, _ROWS_AT_ONCE = 1000, 2048


def numpy_search(queries: Matrix, rows: Matrix, k: int = K) -> tuple[np.ndarray, np.ndarray]:
    """The k nearest unit vectors and their float32 distances. Only queries that a block improves are partitioned."""
    best, ids = np.full((len(queries), k), -np.inf, np.float32), np.zeros((len(queries), k), np.int64)
    for first in range(0, len(queries), _QUERIES_AT_ONCE):
        part = slice(first, first + _QUERIES_AT_ONCE)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            scores = queries[part] @ rows[start : start + _ROWS_AT_ONCE].T
            improved = np.flatnonzero(scores.max(axis=1) > best[part].min(axis=1))
            merged = np.hstack([best[first + improved], scores[improved]])
            top = np.argpartition(merged, -k, axis=1)[:, -k:]
            earlier = np.take_along_axis(ids[first + improved], np.minimum(top, k - 1), axis=1)
            ids[first + improved] = np.where(top < k, earlier, start + top - k)
            best[first + improved] = np.take_along_axis(merged, top, axis=1)
    return ids, 1 - best


def cosine_distances(a: Matrix, b: Matrix) -> np.ndarray:
    """Of corresponding rows, in float64."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    return 1 - np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))


class Truth:
    """`distances` has the K least of each query, in float64 and in order."""

    def __init__(self, queries: Matrix, rows: Matrix) -> None:
        self.queries, self.rows = queries, rows
        near, _ = numpy_search(queries, rows, 2 * K)
        self.distances = np.sort(cosine_distances(queries[:, None], rows[near]))[:, :K]

    def recall(self, ids: list[np.ndarray]) -> float:
        """Of the answers to the first queries. The data has copies, so a row that ties with a neighbour counts."""
        if any(len(set(found)) != K or len(found) != K for found in ids):
            raise AssertionError(f"A query did not get {K} different rows")
        found = cosine_distances(self.queries[: len(ids), None], self.rows[np.array(ids)])
        return float((found <= self.distances[: len(ids), -1:] + 1e-12).mean())

    def verify(self, ids: list[np.ndarray], promise: float) -> float:
        """The recall of one of our engines, which must keep its promise."""
        return kept_promise(self.recall(ids), promise, K * len(ids))


def kept_promise(recall: float, promise: float, trials: int) -> float:
    if recall < promise - 4 * (promise * (1 - promise) / trials) ** 0.5:
        raise AssertionError(f"The recall is {recall}, where {promise} was promised")
    return recall
