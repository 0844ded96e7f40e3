"""Measures between corresponding rows of two matrices, to the last bit as docs/format.md defines them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tensorberg._checks import shown

METRICS = ("euclidean", "cosine", "jaccard", "hamming")

Doubles = NDArray[np.float64]
#: Finite float32 rows. A sparse matrix has ascending indices and stores no zeros.
Matrix: TypeAlias = "NDArray[np.float32] | csr_array[np.float32]"

#: The values of one block of dense rows, so that its float64 copies stay in the processor's cache.
_BLOCK_VALUES = 2**15


def checked_metric(name: object, argument: str = "metric") -> str:
    if not isinstance(name, str) or name.lower() not in METRICS:
        raise ValueError(f"Invalid {argument}: {shown(name)} (must be one of {', '.join(METRICS)})")
    return name.lower()


def as_sparse(matrix: Matrix) -> "csr_array[np.float32]":
    return matrix if isinstance(matrix, csr_array) else csr_array(matrix)


def non_zeros(matrix: Matrix) -> Any:
    """A boolean matrix of the same form."""
    return matrix != 0


def paired(a: Matrix, b: Matrix, measure: str) -> Doubles:
    """A metric, "dot" or "containment" of each row of `a` and the same row of `b`. NaN stands for NULL."""
    if isinstance(a, csr_array) or isinstance(b, csr_array):
        return _measure(as_sparse(a).astype(np.float64), as_sparse(b).astype(np.float64), measure)
    step = max(1, _BLOCK_VALUES // a.shape[1])
    blocks = (slice(start, start + step) for start in range(0, len(a), step))
    return np.concatenate([_measure(a[at].astype(np.float64), b[at].astype(np.float64), measure) for at in blocks])


def cosine_distance(dot: Any, a_squares: Any, b_squares: Any) -> Doubles:
    with np.errstate(invalid="ignore"):
        distances: Doubles = np.clip(1 - dot / np.sqrt(a_squares * b_squares), 0, 2)
    return distances


def set_measure(shared: Any, a_size: Any, b_size: Any, measure: str) -> Doubles:
    """Jaccard, Hamming or containment, from counts of non-zero positions."""
    with np.errstate(invalid="ignore"):
        if measure == "containment":
            return np.asarray(shared / a_size, np.float64)
        union = a_size + b_size - shared
        return np.asarray((union - shared) / (union if measure == "jaccard" else 1.0), np.float64)


def row_sums(matrix: Any) -> Doubles:
    """Adds each row's terms one at a time, in ascending position, which `sum` and `@` do not. Overwrites `matrix`."""
    if isinstance(matrix, csr_array):
        matrix.sort_indices()
        rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        return np.asarray(np.bincount(rows, matrix.data, matrix.shape[0]), np.float64)
    # The format's sums start from 0.0, so none is -0.0.
    sums: Doubles = np.cumsum(matrix, axis=1, out=matrix)[:, -1] + 0.0
    return sums


def _measure(a: Any, b: Any, measure: str) -> Doubles:
    if measure == "euclidean":
        difference = a - b
        return np.sqrt(row_sums(difference * difference))
    if measure == "cosine":
        return cosine_distance(row_sums(a * b), row_sums(a * a), row_sums(b * b))
    if measure == "dot":
        return row_sums(a * b)
    in_a, in_b = a != 0, b != 0
    return set_measure((in_a * in_b).sum(axis=1), in_a.sum(axis=1), in_b.sum(axis=1), measure)
