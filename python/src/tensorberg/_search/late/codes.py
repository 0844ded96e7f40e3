"""Products of the vectors that sketches stand for, without unpacking their bits.

A row's *code* has the odd integer 2 * level + 1 - 2^B in each dimension. So it is the sum of the planes, each read
as a vector of -1 and 1, with the weights 2^(B-1) down to 1.
"""

from itertools import combinations

import numpy as np

from tensorberg._format.distances import Doubles
from tensorberg._format.sketch_layout import Sketches

_SIGNS_OF_BYTE = 2.0 * (np.arange(256) >> np.arange(8)[:, None] & 1) - 1
_BYTES_AT_ONCE = 2**17


class CodeProducts:
    """Multiplies codes with one direction, by a table of what each value of each byte of a plane adds."""

    def __init__(self, direction: Doubles, bits: int) -> None:
        self._table = np.einsum("ij,jk->ik", direction.reshape(-1, 8), _SIGNS_OF_BYTE).astype(np.float32).reshape(-1)
        self._offsets = np.tile(np.arange(0, len(self._table), 256), bits)
        self._weights = np.repeat(_plane_weights(bits), len(direction) // 8).astype(np.float32)

    def __call__(self, rows: Sketches) -> Doubles:
        planes, products = rows.data[:, rows.layout.header.itemsize :], np.empty(len(rows))
        step = max(1, _BYTES_AT_ONCE // len(self._offsets))
        for start in range(0, len(rows), step):
            entries = planes[start : start + step].astype(np.intp)
            entries += self._offsets
            products[start : start + step] = np.vecdot(self._table.take(entries, mode="wrap"), self._weights)
        return products


def code_squares(rows: Sketches) -> Doubles:
    """The squared length of each code. Two planes' product is their length less twice the bits in which they differ."""
    weights, levels = _plane_weights(rows.layout.bits), rows.layout.levels
    squares = np.full(len(rows), float(levels * weights.sum() ** 2))
    for a, b in combinations(range(len(weights)), 2):
        differing = np.bitwise_count(np.bitwise_xor(rows.words[:, a].T, rows.words[:, b].T, order="C"))
        squares -= 4 * weights[a] * weights[b] * differing.sum(axis=0, dtype=np.uint16)
    return squares


def _plane_weights(bits: int) -> Doubles:
    return np.array([2**plane for plane in reversed(range(bits))], np.float64)
