"""What a file's footer tells about the cost of reading each row group."""

import math
import threading
from contextlib import closing
from typing import NamedTuple

import pyarrow.parquet as pq
from pyiceberg.schema import Schema
from pyiceberg.types import BinaryType, NestedField, StringType

from tensorberg._format.tensor_type import is_tensor
from tensorberg._read.files import STREAM_BUFFER, FileRef, Footer
from tensorberg._read.float_lists import uniform_length
from tensorberg._read.projection import leaves
from tensorberg._read.source import Source

_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "INT64": 8, "DOUBLE": 8}
_OFFSET_BYTES = 8
_PAGE_BYTES = 2**20
_DICTIONARY_BYTES = 2 * 2**20
_SAMPLE_ROWS = 64


class Estimate(NamedTuple):
    """Bytes of a row group: decoded in the loader, compressed in the file, and held by an open reader.

    `levels` tells whether the reader also holds Parquet's levels for most of what it decodes.
    """

    decoded: int
    stored: int
    cursor: int
    levels: bool


class Estimator:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._lock = threading.Lock()
        self._sampled: dict[str, float] | None = None

    def row_groups(self, file: FileRef, footer: Footer) -> list[Estimate]:
        columns = self._source.columns.stored.fields
        if footer.parquet is None:
            decoded = sum(self._decoded(column, file.rows, [], file.format) for column in columns)
            return [Estimate(decoded, decoded, decoded, True)]
        located = [(column, footer.columns(Schema(column)).values()) for column in columns]
        estimates = []
        for number in range(footer.parquet.num_row_groups):
            group = footer.parquet.row_group(number)
            chunks = [(column, [group.column(p) for p in positions]) for column, positions in located]
            every = [chunk for _, parts in chunks for chunk in parts]
            decoded = sum(self._decoded(column, group.num_rows, parts, file.format) for column, parts in chunks)
            stored = sum(chunk.total_compressed_size for chunk in every)
            lengths = (uniform_length(footer.parquet, number, p) for _, positions in located for p in positions)
            levels = 2 * 4 * group.num_rows * sum(filter(None, lengths)) < decoded
            estimates.append(Estimate(max(decoded, group.num_rows), stored, sum(map(_cursor_bytes, every)), levels))
        return estimates

    def _decoded(self, column: NestedField, rows: int, chunks: list[pq.ColumnChunkMetaData], file_format: str) -> int:
        layout = self._source.columns.tensors.get(column.name)
        if layout and not layout.sparse:
            return 4 * layout.dim * rows
        if not chunks and file_format == "PARQUET":
            return _OFFSET_BYTES * rows * len(list(leaves(column)))
        size = sum(map(_decoded_bytes, chunks))
        if layout and chunks:
            size = max(size, 8 * max(chunk.num_values for chunk in chunks))  # Dense rows gain indices.
        elif not chunks or any(c.physical_type == "BYTE_ARRAY" and c.has_dictionary_page for c in chunks):
            size = max(size, math.ceil(rows * self._sampled_row_bytes(column)))
        # Columns of varying width are copied once more when the loader joins their pieces.
        return size if column.field_type.is_primitive and not _has_text(column) else 2 * size

    def _sampled_row_bytes(self, column: NestedField) -> float:
        """A footer does not tell how long dictionary-encoded strings are, so look at the first rows."""
        with self._lock:
            if self._sampled is None:
                file, columns = self._source.tasks[0].file, self._source.columns.stored.fields
                wanted = Schema(*(c for c in columns if _has_text(c) or file.format != "PARQUET"))
                groups = [0] if file.rows else []
                with closing(self._source.files.batches(file, groups, wanted, _SAMPLE_ROWS, prefetch=False)) as read:
                    batch = next(read, None)
                self._sampled = {n: batch[n].nbytes / len(batch) for n in batch.schema.names} if batch else {}
            return self._sampled.get(column.name, _OFFSET_BYTES)


def stored_bytes(footer: Footer, wanted: Schema) -> list[int]:
    """The compressed size of the wanted fields in each row group."""
    if footer.parquet is None:
        return [0]
    positions = footer.columns(wanted).values()
    groups = map(footer.parquet.row_group, range(footer.parquet.num_row_groups))
    return [sum(group.column(p).total_compressed_size for p in positions) for group in groups]


def sort_position(footer: Footer) -> list[float]:
    """The least LSH key of each row group, or 0 where there is none."""
    if footer.parquet is None:
        return [0.0]
    positions = [0.0] * footer.parquet.num_row_groups
    keys = [
        leaf for column in footer.schema.fields if is_tensor(column) for leaf in leaves(column) if leaf.name == "key"
    ]
    if keys:
        place = [leaf for column in footer.schema.fields for leaf in leaves(column)].index(keys[0])
        for number in range(len(positions)):
            statistics = footer.parquet.row_group(number).column(place).statistics
            if statistics is not None and statistics.has_min_max and isinstance(statistics.min_raw, int):
                positions[number] = float(statistics.min_raw)
    return positions


def _has_text(column: NestedField) -> bool:
    return any(isinstance(leaf.field_type, StringType | BinaryType) for leaf in leaves(column))


def _decoded_bytes(chunk: pq.ColumnChunkMetaData) -> int:
    if chunk.physical_type in _WIDTHS:
        return int(chunk.num_values * _WIDTHS[chunk.physical_type])
    return int(chunk.total_uncompressed_size + chunk.num_values * _OFFSET_BYTES)


def _cursor_bytes(chunk: pq.ColumnChunkMetaData) -> int:
    compressed = min(chunk.total_compressed_size, STREAM_BUFFER + _PAGE_BYTES)
    plain = min(chunk.total_uncompressed_size, _PAGE_BYTES + _DICTIONARY_BYTES * chunk.has_dictionary_page)
    return int(compressed + plain)
