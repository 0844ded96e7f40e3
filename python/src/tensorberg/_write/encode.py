"""Checked rows to stored tensor structs."""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from tensorberg._format.decode import DENSE, SPARSE, Mask, offsets_of
from tensorberg._format.hashing import hash_id, keys_and_buckets
from tensorberg._format.tensor_type import MAX_STORED_VALUES, VERSION, TensorType
from tensorberg._write.vectors import Vectors


def encode(
    vectors: Vectors, target: pa.StructType, tensor: TensorType | None, buckets: int, name: str
) -> pa.ChunkedArray:
    """The rows as structs of the target type. Without a `tensor` type their index fields are NULL."""
    chunks = []
    for matrix, nulls in vectors.chunks():
        fields = _value_fields(matrix, nulls, tensor.storage if tensor else "auto", name)
        if tensor:
            fields |= _index_fields(matrix, tensor, buckets)
        children = [
            pa.nulls(len(nulls), field.type)
            if field.name not in fields
            else _child(fields[field.name], field.type, nulls)
            for field in target
        ]
        chunks.append(pa.StructArray.from_arrays(children, fields=list(target), mask=pa.array(nulls)))
    return pa.chunked_array(chunks, target)


def _value_fields(matrix: "csr_array[np.float32]", nulls: Mask, storage: str, name: str) -> dict[str, Any]:
    dim, counts = matrix.shape[1], np.diff(matrix.indptr).astype(np.int64)
    dense = ~nulls & (2 * counts >= dim if storage == "auto" else storage == "dense")
    lengths = np.where(dense, dim, counts)
    if lengths.max() > MAX_STORED_VALUES:
        raise ValueError(
            f"Invalid vectors for column {name!r}: a row would store {lengths.max()} values "
            f"(must be <= {MAX_STORED_VALUES})"
        )
    offsets, in_dense = offsets_of(lengths), np.repeat(dense, counts)
    if offsets[-1] == matrix.nnz:
        values = matrix.data
    else:
        within = np.where(in_dense, matrix.indices, np.arange(matrix.nnz) - np.repeat(matrix.indptr[:-1], counts))
        values = np.zeros(offsets[-1], np.float32)
        values[np.repeat(offsets[:-1], counts) + within] = matrix.data
    indices = pa.array(matrix.indices[~in_dense], pa.int32())
    return {
        "type": np.where(dense, DENSE, SPARSE),
        "size": np.full(len(nulls), dim),
        "indices": pa.LargeListArray.from_arrays(offsets_of(counts * ~dense), indices, mask=pa.array(dense | nulls)),
        "values": pa.LargeListArray.from_arrays(offsets, values, mask=pa.array(nulls)),
    }


def _index_fields(matrix: "csr_array[np.float32]", tensor: TensorType, buckets: int) -> dict[str, Any]:
    rows = matrix.shape[0]
    key, bucket = keys_and_buckets(tensor, matrix, buckets)
    squares, filled = np.zeros(rows), np.diff(matrix.indptr) > 0
    squares[filled] = np.add.reduceat(np.square(matrix.data, dtype=np.float64), matrix.indptr[:-1][filled])
    return {
        "key": key,
        "bucket": bucket,
        "norm": np.sqrt(squares),
        "version": np.full(rows, VERSION),
        "hash_id": np.full(rows, hash_id(tensor)),
        "num_buckets": np.full(rows, buckets),
    }


def _child(values: Any, arrow_type: pa.DataType, nulls: Mask) -> pa.Array:
    return (values if isinstance(values, pa.Array) else pa.array(values, mask=nulls)).cast(arrow_type)
