"""The sketch functions of docs/format.md, over whole matrices, byte for byte as Java computes them."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tensorberg._format.distances import Doubles, row_sums
from tensorberg._format.hashing import Words, draw, mix
from tensorberg._format.sketch_layout import Sketches, SketchLayout
from tensorberg._format.tensor_type import TensorType

#: The numbers of the random streams. Those below `_FOLD` are the rounds of the rotation.
_FOLD, _MINHASH = 5, 6
_ROUNDS, _RUN, _GROWTH, _PRECISION = 5, 64, 2**15, 24
_HADAMARD = 1.0 - 2 * (np.bitwise_count(np.arange(_RUN)[:, None] & np.arange(_RUN)) & 1)
#: Products with so few rows stay in the processor's cache, and in the calling thread.
_TILE_ROWS = 48
#: The values of one block of rows, so that its copies stay in the processor's cache.
_BLOCK_VALUES = 2**17


class Rotated(NamedTuple):
    """Integers in proportion to each rotated point, their Euclidean length, and two values of the header."""

    values: Doubles
    norm: Doubles
    ratio: Doubles
    length: Doubles


def sketches_of(tensor: TensorType, rows: "csr_array[np.float32]") -> Sketches:
    """Sketches rows whose indices ascend and whose stored values are not zero. For many rows, see `row_blocks`."""
    layout = SketchLayout.of(tensor)
    return (_of_sets if layout.of_sets else _of_vectors)(layout, tensor.seed, rows)


def row_blocks(tensor: TensorType, rows: "csr_array[np.float32]") -> Iterator["csr_array[np.float32]"]:
    """The rows in parts that suit `sketches_of`."""
    step = max(1, _BLOCK_VALUES // max(SketchLayout.of(tensor).levels, rows.nnz // rows.shape[0]))
    for start in range(0, rows.shape[0], step):
        offsets = rows.indptr[start : start + step + 1]
        span = slice(offsets[0], offsets[-1])
        yield csr_array((rows.data[span], rows.indices[span], offsets - offsets[0]), (len(offsets) - 1, rows.shape[1]))


def rotate(layout: SketchLayout, seed: int, rows: "csr_array[np.float32]") -> Rotated:
    values, slots = rows.data.astype(np.float64), rows.indices
    # SciPy adds a row's terms one at a time in stored order, as the format demands.
    length = np.sqrt(np.asarray(_with(rows, values * values, np.zeros_like(slots), 1) @ np.ones(1)))
    if layout.folded:
        picks = _pick(seed, _FOLD, slots)
        slots = (picks % np.uint64(layout.levels)).astype(slots.dtype)
        np.negative(values, out=values, where=picks >= 2**63)
    if layout.folded or len(values) < rows.shape[0] * layout.levels:
        points = _with(rows, values, slots, layout.levels).toarray()
    else:
        points = values.reshape(-1, layout.levels)
    ratio = np.ones(len(points))
    if layout.folded:
        np.divide(np.sqrt(row_sums(points * points)), length, out=ratio, where=length > 0)
    exponents = np.frexp(np.maximum(points.max(axis=1), -points.min(axis=1)))[1]
    points *= np.ldexp(1.0, _PRECISION - exponents)[:, None]
    np.rint(points, out=points)
    norm = _GROWTH * np.sqrt(_integer_dots(points, points))
    for start in range(0, len(points), _TILE_ROWS):
        points[start : start + _TILE_ROWS] = _rotated_columns(seed, points[start : start + _TILE_ROWS].T).T
    return Rotated(points, norm, ratio, length)


def _of_vectors(layout: SketchLayout, seed: int, rows: "csr_array[np.float32]") -> Sketches:
    values, norm, ratio, length = rotate(layout, seed, rows)
    norm[norm == 0] = np.inf  # This makes the steps and the gain 0.
    half = 2 ** (layout.bits - 1)
    steps = values * ((3 if layout.bits == 4 else 1) * math.sqrt(layout.levels) / norm)[:, None]
    np.floor(np.clip(steps, -half, half - 1, out=steps), out=steps)
    levels = (steps.astype(np.int8) + half).view(np.uint8)
    steps *= 2
    steps += 1
    return layout.write(levels, ratio=ratio, length=length, gain=_integer_dots(steps, values) / norm)


def _of_sets(layout: SketchLayout, seed: int, rows: "csr_array[np.float32]") -> Sketches:
    sizes, numbers = np.diff(rows.indptr), np.arange(layout.levels, dtype=np.uint64)
    picks, terms = _pick(seed, _MINHASH, numbers), _pick(seed, _FOLD, rows.indices).astype(np.uint32)
    factors, offsets = picks.astype(np.uint32) | 1, (picks >> 32).astype(np.uint32)
    starts, hashes = rows.indptr[:-1][sizes > 0].astype(np.intp), np.empty_like(terms)
    found = np.empty((layout.levels, len(starts)), np.uint32)
    for factor, offset, minima in zip(factors, offsets, found, strict=True):
        np.add(np.multiply(terms, factor, out=hashes), offset, out=hashes)
        np.minimum.reduceat(hashes, starts, out=minima)
    least = np.full((len(sizes), layout.levels), 2**32 - 1, np.uint64)
    least[sizes > 0] = found.T
    least |= numbers << np.uint64(32)
    return layout.write((mix(least) >> 64 - layout.bits).astype(np.uint8), size=sizes)


def _integer_dots(a: Doubles, b: Doubles) -> Doubles:
    """The exact product of each two rows of integers, rounded to float64. The format keeps it below 2^63."""
    dots: Doubles = np.vecdot(a, b)
    # By the Cauchy-Schwarz inequality, no partial sum of the other rows has been rounded.
    large = dots >= 2.0**52 if a is b else np.vecdot(a, a) * np.vecdot(b, b) >= 2.0**104
    if large.any():
        left = a.astype(np.int64)
        return np.asarray(np.einsum("ij,ij->i", left, left if a is b else b.astype(np.int64)), np.float64)
    return dots


def _rotated_columns(seed: int, columns: Doubles) -> Doubles:
    """Every value stays an integer below 2^53, so the order of BLAS's additions does not matter."""
    for sources, matrices in _rounds(seed, len(columns)):
        columns = (matrices @ columns.take(sources, axis=0).reshape(len(matrices), _RUN, -1)).reshape(columns.shape)
    return columns


@functools.lru_cache(maxsize=2)
def _rounds(seed: int, width: int) -> list[tuple[NDArray[np.intp], Doubles]]:
    """Each round's permutation, and for each run the matrix that flips signs and multiplies by H."""
    picks = (_pick(seed, number, np.arange(width)) for number in range(_ROUNDS))
    return [(np.argsort(pick), _HADAMARD * (1.0 - 2 * (pick & 1)).reshape(-1, 1, _RUN)) for pick in picks]


def _pick(seed: int, stream: int, positions: NDArray[np.integer[Any]]) -> Words:
    return draw(seed, 2**32 + stream, positions)


def _with(rows: "csr_array[Any]", values: Doubles, slots: NDArray[Any], width: int) -> "csr_array[np.float64]":
    return csr_array((values, slots, rows.indptr), (rows.shape[0], width))
