"""The form in which each Arrow type reaches a trainer, apart from any framework."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tensorberg._format.decode import Counts, Mask, mark_nulls, null_mask, offsets_of
from tensorberg._format.matrix import is_number_list
from tensorberg._loader.rows import Rows

_LARGEST_EXACT_DOUBLE = 2**53

Slicer = Callable[[int, int], Any]
"""Gives rows start to stop of a window's column. Numbers are copied, as the window's memory is reused."""


class Kind(Enum):
    DENSE = auto()  # A float32 matrix.
    SPARSE = auto()  # A SparseBatch.
    NUMBER = auto()  # A vector.
    LISTS = auto()  # A ListBatch.
    OTHER = auto()  # An Arrow array.


class SparseBatch(NamedTuple):
    """Coordinates in row-major order, with shape (2, values)."""

    coordinates: Counts
    values: NDArray[np.float32]
    shape: tuple[int, int]


class ListBatch(NamedTuple):
    offsets: Counts
    values: NDArray[Any]
    nulls: Mask


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    arrow_type: pa.DataType
    dtype: "np.dtype[Any] | None" = None
    dim: int = 0

    def slicer(self, array: pa.Array) -> Slicer:
        """Converts a whole window's column, other than a dense one, so that each batch costs little."""
        if self.kind is Kind.NUMBER:
            return matrix_slicer(self._numbers(array))
        if self.kind is Kind.SPARSE:
            return self._sparse_slicer(array)
        if self.kind is Kind.LISTS:
            return self._list_slicer(array)
        return lambda start, stop: array.slice(start, stop - start)

    def _numbers(self, array: pa.Array) -> NDArray[Any]:
        if pa.types.is_temporal(array.type):
            array = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
        if pa.types.is_integer(array.type) and self.dtype == np.float64:
            bounds = [bound.as_py() or 0 for bound in pc.min_max(array).values()]
            if max(map(abs, bounds)) > _LARGEST_EXACT_DOUBLE:
                raise ValueError(
                    f"Column {self.name!r} has NULLs, so it loads as float64, which cannot hold "
                    f"{max(bounds, key=abs)}: filter the NULLs out, or leave the column out"
                )
        values: NDArray[Any] = array.cast(pa.from_numpy_dtype(self.dtype), safe=False).to_numpy(zero_copy_only=False)
        return values

    def _sparse_slicer(self, array: pa.StructArray) -> Slicer:
        _, _, indices, values = array.flatten()
        parts = values.flatten().to_numpy(), indices.flatten().to_numpy(), _offsets(values)
        matrix = mark_nulls(csr_array(parts, shape=(len(array), self.dim)), null_mask(array))

        def rows(start: int, stop: int) -> SparseBatch:
            offsets = matrix.indptr[start : stop + 1]
            coordinates = np.empty((2, offsets[-1] - offsets[0]), np.int64)
            coordinates[0] = np.repeat(np.arange(stop - start), np.diff(offsets))
            coordinates[1] = matrix.indices[offsets[0] : offsets[-1]]
            return SparseBatch(coordinates, matrix.data[offsets[0] : offsets[-1]].copy(), (stop - start, self.dim))

        return rows

    def _list_slicer(self, array: pa.Array) -> Slicer:
        elements, offsets, nulls = array.flatten(), _offsets(array), null_mask(array)
        if elements.null_count and not pa.types.is_floating(elements.type):
            raise ValueError(f"Column {self.name!r} has a NULL in a list of {elements.type}, which no tensor can hold")
        values = elements.to_numpy(zero_copy_only=False)
        return lambda start, stop: ListBatch(
            offsets[start : stop + 1] - offsets[start], values[offsets[start] : offsets[stop]].copy(), nulls[start:stop]
        )


def matrix_slicer(matrix: NDArray[Any]) -> Slicer:
    return lambda start, stop: matrix[start:stop].copy()


def columns_of(rows: Rows) -> list[Column]:
    return [_column(field.name, field.type, rows) for field in rows.schema]


def _column(name: str, arrow_type: pa.DataType, rows: Rows) -> Column:
    if layout := rows.tensors.get(name):
        return Column(name, Kind.SPARSE if layout.sparse else Kind.DENSE, arrow_type, np.dtype("f4"), layout.dim)
    if is_number_list(arrow_type):
        return Column(name, Kind.LISTS, arrow_type, _dtype(arrow_type.value_type))
    timed = pa.types.is_temporal(arrow_type) and not pa.types.is_interval(arrow_type)
    integral = timed or pa.types.is_integer(arrow_type) or pa.types.is_boolean(arrow_type)
    # The type follows from the whole scan, not from the batch, so that it never changes during training.
    if pa.types.is_decimal(arrow_type) or (integral and name in rows.with_nulls):
        return Column(name, Kind.NUMBER, arrow_type, np.dtype("f8"))
    if integral or pa.types.is_floating(arrow_type):
        return Column(name, Kind.NUMBER, arrow_type, np.dtype("i8") if timed else _dtype(arrow_type))
    return Column(name, Kind.OTHER, arrow_type)


def _dtype(arrow_type: pa.DataType) -> "np.dtype[Any]":
    dtype: np.dtype[Any] = pa.array([], arrow_type).to_numpy(zero_copy_only=False).dtype
    return dtype


def _offsets(lists: pa.Array) -> Counts:
    return offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())
