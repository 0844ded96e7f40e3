"""Checked rows to stored tensor structs."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tensorberg._format.decode import DENSE, SPARSE, Mask, offsets_of
from tensorberg._format.hashing import hash_id, keys_and_buckets
from tensorberg._format.sketches import row_blocks, sketches_of
from tensorberg._format.tensor_type import MAX_STORED_VALUES, TensorType
from tensorberg._write.vectors import Chunk, Vectors

_SKETCH_THREADS = 4


def encode(
    vectors: Vectors, target: pa.StructType, tensor: TensorType | None, buckets: int, name: str
) -> pa.ChunkedArray:
    """The rows as structs of the target type. Without a `tensor` type their index fields are NULL."""
    with ThreadPoolExecutor(min(_SKETCH_THREADS, os.cpu_count() or 1), "tensorberg-write") as pool:
        return pa.chunked_array(
            [_structs(chunk, target, tensor, buckets, name, pool) for chunk in vectors.chunks()], target
        )


def _structs(
    chunk: Chunk, target: pa.StructType, tensor: TensorType | None, buckets: int, name: str, pool: Executor
) -> pa.StructArray:
    """The pool computes the sketches, if there are any, while this thread computes the rest."""
    matrix, nulls = chunk
    sketches = []
    if tensor and tensor.sketch_bits:
        sketches = [pool.submit(sketches_of, tensor, block) for block in row_blocks(tensor, matrix)]
    fields = _value_fields(matrix, nulls, tensor.storage if tensor else "auto", name)
    if tensor:
        fields |= _index_fields(matrix, tensor, buckets)
    if sketches:
        fields["sketch"] = _binary(np.concatenate([block.result().data for block in sketches]), nulls)
    children = [
        _child(fields[field.name], field.type, nulls) if field.name in fields else pa.nulls(len(nulls), field.type)
        for field in target
    ]
    return pa.StructArray.from_arrays(children, fields=list(target), mask=pa.array(nulls))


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
        "version": np.full(rows, tensor.version),
        "hash_id": np.full(rows, hash_id(tensor)),
        "num_buckets": np.full(rows, buckets),
    }


def _binary(rows: NDArray[np.uint8], nulls: Mask) -> pa.Array:
    buffers = [pa.array(~nulls).buffers()[1], pa.py_buffer(rows)]
    return pa.Array.from_buffers(pa.binary(rows.shape[1]), len(rows), buffers)


def _child(values: Any, arrow_type: pa.DataType, nulls: Mask) -> pa.Array:
    return (values if isinstance(values, pa.Array) else pa.array(values, mask=nulls)).cast(arrow_type)
