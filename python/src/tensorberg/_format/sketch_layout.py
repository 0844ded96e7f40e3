"""Where the parts of a column's sketches lie: a header, and then one plane for each bit of the levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tensorberg._format.decode import Counts, Mask, null_mask
from tensorberg._format.hashing import Words, as_word, fold
from tensorberg._format.tensor_type import TensorType

_SKETCH_VERSION = 1
_MOST_UNFOLDED, _FOLDED_DIM, _MINHASHES = 8192, 512, 128
_SET_HEADER = np.dtype([("id", "<u4"), ("size", "<u4")])
_VECTOR_HEADER = np.dtype([("id", "<u4"), ("ratio", "<f4"), ("length", "<f4"), ("gain", "<f4")])


@dataclass(frozen=True)
class SketchLayout:
    """`levels` is the number of rotated dimensions or of MinHashes, a multiple of 64."""

    id: int
    of_sets: bool
    folded: bool
    levels: int
    bits: int

    @classmethod
    def of(cls, tensor: TensorType) -> "SketchLayout":
        of_sets = tensor.hash_func == "minhash"
        folded = not of_sets and tensor.dim > _MOST_UNFOLDED
        words = _SKETCH_VERSION, 2 if of_sets else 1, tensor.dim, tensor.sketch_bits, tensor.seed
        levels = _MINHASHES if of_sets else _FOLDED_DIM if folded else -(-tensor.dim // 64) * 64
        return cls(int(fold(map(as_word, words))[0]) % 2**32, of_sets, folded, levels, tensor.sketch_bits)

    @property
    def header(self) -> np.dtype[Any]:
        return _SET_HEADER if self.of_sets else _VECTOR_HEADER

    @property
    def size(self) -> int:
        return self.header.itemsize + self.bits * self.levels // 8

    def write(self, levels: NDArray[np.uint8], **header: NDArray[Any]) -> "Sketches":
        sketches = Sketches(self, np.empty((len(levels), self.size), np.uint8))
        with np.errstate(over="ignore"):  # A length may round to infinity.
            for name, values in {"id": self.id, **header}.items():
                sketches.header[name] = values
        for plane in range(self.bits):
            sketches.planes[:, plane] = np.packbits(levels & 1 << self.bits - 1 - plane, axis=1, bitorder="little")
        return sketches

    def read(self, column: pa.LargeBinaryArray) -> tuple[Mask, "Sketches"]:
        """Which values are sketches of this layout, and those sketches. They are not copied if all are."""
        usable = (np.diff(_offsets(column)) == self.size) & ~null_mask(column)
        sized = column if usable.all() else column.filter(usable)
        data = np.frombuffer(sized.buffers()[2] or b"", np.uint8, len(sized) * self.size, _offsets(sized)[0])
        sketches = Sketches(self, data.reshape(-1, self.size))
        if (ours := sketches.header["id"] == self.id).all():
            return usable, sketches
        usable[usable.copy()] = ours
        return usable, sketches[np.flatnonzero(ours)]


class Sketches:
    """A sketch in each row of `data`, with views of its parts."""

    def __init__(self, layout: SketchLayout, data: NDArray[np.uint8]) -> None:
        self.layout, self.data = layout, data
        header = layout.header
        self.header: NDArray[Any] = data[:, : header.itemsize].view(header)[:, 0]
        #: By row, plane and byte. The first plane has the highest bits, which for a vector are its signs.
        self.planes = data[:, header.itemsize :].reshape(len(data), layout.bits, layout.levels // 8)
        self.words: Words = self.planes.view(np.uint64)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: Counts | slice) -> "Sketches":
        return Sketches(self.layout, self.data[rows] if isinstance(rows, slice) else self.data.take(rows, axis=0))


def _offsets(column: pa.LargeBinaryArray) -> Counts:
    if not len(column):
        return np.zeros(1, np.int64)
    return np.frombuffer(column.buffers()[1], np.int64, len(column) + 1, 8 * column.offset)
