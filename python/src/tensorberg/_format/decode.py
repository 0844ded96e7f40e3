"""Stored tensor rows to matrices, with no loop over rows."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tensorberg._format.tensor_type import PLAIN_VERSION, SKETCHED_VERSION, VALUE_FIELDS

SPARSE, DENSE = 0, 1
WIDEST_DENSE = 16_384
SPARSE_TYPE = pa.struct(
    [
        ("type", pa.int32()),
        ("size", pa.int32()),
        ("indices", pa.large_list(pa.int32())),
        ("values", pa.large_list(pa.float32())),
    ]
)

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]


def is_tensor_struct(arrow_type: pa.DataType) -> bool:
    return pa.types.is_struct(arrow_type) and tuple(arrow_type.names[:4]) == VALUE_FIELDS


def null_mask(array: pa.Array) -> Mask:
    if not array.null_count:
        return np.zeros(len(array), dtype=bool)
    mask: Mask = array.is_null().to_numpy(zero_copy_only=False)
    return mask


def offsets_of(lengths: NDArray[np.integer[Any]]) -> Counts:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def list_parts(lists: pa.Array, name: str) -> tuple[Counts, NDArray[Any]]:
    """The length of each list, 0 where it is NULL, and all the elements in order."""
    if pa.types.is_null(lists.type):  # The type that Arrow infers from Python objects that are all None.
        lists = lists.cast(pa.list_(pa.int32()))
    elements = lists.flatten()
    if elements.null_count:
        raise ValueError(f"Invalid tensor in {name!r}: an element is NULL")
    return _integers(pc.list_value_length(lists), 0), elements.to_numpy(zero_copy_only=False)


def infer_dim(column: pa.StructArray) -> int | None:
    """The dimension of the first row that is not NULL."""
    present = np.flatnonzero(~null_mask(column))
    if not len(present):
        return None
    row = column[present[0]]
    return int(row["size"].as_py() if row["size"].is_valid else len(row["values"]))


class StoredRows:
    """A checked view of a column of tensor structs."""

    def __init__(self, column: pa.StructArray, dim: int, name: str) -> None:
        self._dim, self._name = dim, name
        fields = dict(zip(column.type.names, column.flatten(), strict=True))
        self.nulls = null_mask(column)
        if "version" in fields:
            versions = _integers(fields["version"], PLAIN_VERSION)
            for unknown in versions[(versions < PLAIN_VERSION) | (versions > SKETCHED_VERSION)][:1]:
                known = f"{PLAIN_VERSION} and {SKETCHED_VERSION}"
                self._refuse(f"its format version is {unknown}, but this release knows only {known}")
        kinds = _integers(fields["type"], -1)
        self._dense = kinds == DENSE
        if not (self._dense | (kinds == SPARSE) | self.nulls).all():
            self._refuse("its type is neither 0 (sparse) nor 1 (dense)")
        self._lengths, self._values = list_parts(fields["values"], name)
        sizes = np.concatenate([_integers(fields["size"], dim), self._lengths[self._dense]])
        if (sizes != dim).any():
            self._refuse(f"it has {sizes[sizes != dim][0]} dimensions, not {dim}")
        self._indices = fields["indices"]

    def dense(self) -> NDArray[np.float32]:
        """One row for each stored row. A NULL row is all NaN, which no stored value can be."""
        if self._dense.all():
            return self._values.astype(np.float32, copy=False).reshape(-1, self._dim)
        rows, indices = self._sparse_entries()
        from_dense = np.repeat(self._dense, self._lengths)
        matrix = np.zeros((len(self._dense), self._dim), dtype=np.float32)
        matrix[self._dense] = self._values[from_dense].reshape(-1, self._dim)
        matrix.reshape(-1)[rows * self._dim + indices] = self._values[~from_dense]
        matrix[self.nulls] = np.nan
        return matrix

    def sparse(self) -> "csr_array[Any]":
        """Ascending indices and no stored zeros. A NULL row is empty."""
        from_dense = np.repeat(self._dense, self._lengths)
        indices = np.empty(len(self._values), dtype=np.int32)
        indices[~from_dense] = self._sparse_entries()[1]
        if self._dense.any():
            indices[from_dense] = np.tile(np.arange(self._dim, dtype=np.int32), int(self._dense.sum()))
        matrix = csr_array(
            (self._values.copy(), indices, offsets_of(self._lengths)), shape=(len(self._dense), self._dim)
        )
        matrix.sort_indices()
        matrix.eliminate_zeros()
        return matrix

    def _sparse_entries(self) -> tuple[Counts, NDArray[Any]]:
        """The row and index of each value of the sparse rows."""
        lengths, indices = list_parts(self._indices.filter(pa.array(~self._dense)), self._name)
        if (lengths != self._lengths[~self._dense]).any():
            self._refuse("it has different numbers of indices and values")
        if len(indices) and (indices.min() < 0 or indices.max() >= self._dim):
            outside = indices[(indices < 0) | (indices >= self._dim)][0]
            self._refuse(f"index {outside} is outside 0 to {self._dim - 1}")
        rows = np.repeat(np.flatnonzero(~self._dense), lengths)
        cells = rows * self._dim + indices
        if (cells[1:] <= cells[:-1]).any():
            cells.sort()
            if len(repeated := cells[1:][cells[1:] == cells[:-1]]):
                self._refuse(f"index {repeated[0] % self._dim} is repeated")
        return rows, indices

    def _refuse(self, reason: str) -> NoReturn:
        raise ValueError(f"Invalid tensor in {self._name!r}: {reason}")


@dataclass(frozen=True)
class TensorLayout:
    """How a tensor column is handed to the user: as fixed-size lists, or as structs of sparse rows."""

    dim: int
    sparse: bool

    @property
    def arrow_type(self) -> pa.DataType:
        return SPARSE_TYPE if self.sparse else pa.list_(pa.float32(), self.dim)

    def decode(self, column: pa.StructArray, name: str) -> pa.Array:
        stored = StoredRows(column, self.dim, name)
        mask = pa.array(stored.nulls) if column.null_count else None
        if not self.sparse:
            return pa.FixedSizeListArray.from_arrays(pa.array(stored.dense().reshape(-1)), self.dim, mask=mask)
        matrix = stored.sparse()
        offsets = pa.array(matrix.indptr, pa.int64())
        children = [
            pa.array(np.full(len(column), SPARSE, np.int32)),
            pa.array(np.full(len(column), self.dim, np.int32)),
            pa.LargeListArray.from_arrays(offsets, pa.array(matrix.indices, pa.int32())),
            pa.LargeListArray.from_arrays(offsets, pa.array(matrix.data, pa.float32())),
        ]
        return pa.StructArray.from_arrays(children, fields=list(SPARSE_TYPE), mask=mask)


def mark_nulls(matrix: "csr_array[np.float32]", nulls: Mask) -> "csr_array[np.float32]":
    """Stores one NaN, at position 0, in each NULL row, to tell it from a row of zeros."""
    if not nulls.any():
        return matrix
    places = matrix.indptr[:-1][nulls]
    offsets = offsets_of(np.diff(matrix.indptr) + nulls)
    parts = np.insert(matrix.data, places, np.nan), np.insert(matrix.indices, places, 0), offsets
    return csr_array(parts, shape=matrix.shape)


def _integers(array: pa.Array, null: int) -> Counts:
    values: Counts = (array.fill_null(null) if array.null_count else array).to_numpy().astype(np.int64)
    return values
