"""A set of a scan's rows, in a bit for each row."""

import numpy as np

from tensorberg._format.decode import Counts


class RowSet:
    def __init__(self, rows: int) -> None:
        self._bits = np.zeros(rows // 8 + 1, np.uint8)

    def add(self, positions: Counts) -> None:
        np.bitwise_or.at(self._bits, positions >> 3, (1 << (positions & 7)).astype(np.uint8))

    def remove_all(self, other: "RowSet") -> None:
        self._bits &= ~other._bits

    def between(self, start: int, stop: int) -> Counts:
        """The ascending positions in a range."""
        bits = np.unpackbits(self._bits[start // 8 : stop // 8 + 1], bitorder="little").view(bool)
        return start + np.flatnonzero(bits[start % 8 : start % 8 + stop - start])
