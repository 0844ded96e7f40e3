"""The row groups of a data file, as its footer describes them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import PYARROW_PARQUET_FIELD_ID_KEY
from pyiceberg.types import NestedField

from tensorberg._read.files import FileRef, Files, naming
from tensorberg._read.projection import leaves
from tensorberg.sql._predicates import Bounds, Field
from tensorberg.sql._statistics import group_bounds

_TEXT = (pa.string(), pa.large_string())
_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "INT64": 8, "DOUBLE": 8, "INT96": 8}
_WIDEST, _OFFSET_WIDTH, _ORC_WIDTH = 16, 8, 512
#: Parquet's writers leave out the bounds of longer values than this.
_LONG_VALUE = 4096
#: A parsed footer takes about this many times its stored size.
_FOOTER_GROWTH = 8


class _Leaf(NamedTuple):
    position: int
    type: pa.DataType


class Layout:
    """An ORC file counts as one row group, of which nothing is known."""

    def __init__(self, files: Files, file: FileRef) -> None:
        self._file, self._parquet = file, None
        self._leaves: dict[int, _Leaf] = {}
        self._groups: list[pq.RowGroupMetaData] = []
        self.rows, self.weight = [file.rows], 4096
        if file.format == "PARQUET":
            with naming(file), files.io.new_input(file.path).open() as stream:
                reader = pq.ParquetFile(stream)
            self._schema, self._parquet = reader.schema_arrow, reader.metadata
            self._groups = [reader.metadata.row_group(number) for number in range(reader.num_row_groups)]
            self.rows = [group.num_rows for group in self._groups]
            self.weight += _FOOTER_GROWTH * reader.metadata.serialized_size
            stored = [leaf for field in self._schema for leaf in _arrow_leaves(field)]
            ids = [int((leaf.metadata or {}).get(PYARROW_PARQUET_FIELD_ID_KEY, -1)) for leaf in stored]
            if -1 in ids:  # An imported file has only names, which the table maps to ids.
                ids = [leaf.field_id for column in files.footer(file).schema.fields for leaf in leaves(column)]
            self._leaves = {ids[position]: _Leaf(position, leaf.type) for position, leaf in enumerate(stored)}
        self.starts = [0, *accumulate(self.rows)]

    @cached_property
    def _narrow(self) -> pq.FileMetaData | None:
        return _with_narrow_decimals(self._parquet, self._schema)

    def bounds(self, number: int, field: Field) -> Bounds:
        if (leaf := self._leaves.get(field.id)) is None:
            return Bounds()
        return group_bounds(self._groups[number].column(leaf.position), field, leaf.type)

    def decoded_bytes(self, number: int, columns: Sequence[NestedField]) -> int:
        """About how much memory these columns of a row group take."""
        total = rows = self.rows[number]
        for column in columns:
            for field in leaves(column):
                if (leaf := self._leaves.get(field.field_id)) is None:
                    total += rows * (_WIDEST if self._parquet else _ORC_WIDTH)
                    continue
                chunk = self._groups[number].column(leaf.position)
                if pa.types.is_decimal(leaf.type):
                    total += chunk.num_values * (_narrowed(leaf.type) if self._narrow else leaf.type).byte_width
                elif field is column and self._is_repetitive(number, leaf):
                    total += rows * _WIDTHS["INT32"] + chunk.total_uncompressed_size
                else:
                    total += _decoded_bytes(chunk)
        return total

    def read_flat(self, files: Files, number: int, wanted: dict[int, pa.DataType]) -> dict[int, pa.Array]:
        """Those of the top-level columns, by field id, that the file holds as the primitive type they have now.

        They keep a compact encoding of that type, which is faster both here and in DuckDB: dictionaries for
        repetitive strings, and 32 or 64 bits for short decimals.
        """
        found = {field_id: self._leaves[field_id] for field_id in wanted if field_id in self._leaves}
        flat = {i: leaf for i, leaf in found.items() if leaf.type == wanted[i] or {leaf.type, wanted[i]} <= {*_TEXT}}
        if not flat:
            return {}
        repetitive = [leaf.position for leaf in flat.values() if self._is_repetitive(number, leaf)]
        decimals = any(pa.types.is_decimal(leaf.type) for leaf in flat.values())
        with naming(self._file), files.io.new_input(self._file.path).open() as stream:
            file = pq.ParquetFile(
                stream,
                metadata=(decimals and self._narrow) or self._parquet,
                read_dictionary=repetitive,
                pre_buffer=self._file.is_remote,
                page_checksum_verification=True,
            )
            table = file.reader.read_row_group(number, [leaf.position for leaf in flat.values()], use_threads=False)
        columns = (column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns)
        return dict(zip(flat, columns, strict=True))

    def _is_repetitive(self, number: int, leaf: _Leaf) -> bool:
        if leaf.type not in _TEXT:
            return False
        chunk = self._groups[number].column(leaf.position)
        # A string that is written out takes at least 4 bytes, for its length.
        return bool(chunk.has_dictionary_page and chunk.total_uncompressed_size < 3 * chunk.num_values)


def _with_narrow_decimals(metadata: pq.FileMetaData, schema: pa.Schema) -> pq.FileMetaData | None:
    """The footer, made to say that decimals stored as integers were written from 32 and 64 bits, if any are.

    Arrow otherwise widens them to 128 bits, which takes time and cache, only for DuckDB to narrow them again.
    """
    narrow = pa.schema(field.with_type(_narrowed(field.type)) for field in schema)
    if narrow.equals(schema):
        return None
    sink = pa.BufferOutputStream()
    pq.ParquetWriter(sink, narrow, store_decimal_as_integer=True).close()
    retold = pq.read_metadata(pa.BufferReader(sink.getvalue()))
    if not retold.schema.equals(metadata.schema):
        return None
    retold.append_row_groups(metadata)
    return retold


def _narrowed(kind: pa.DataType) -> pa.DataType:
    if not pa.types.is_decimal128(kind) or kind.precision > 18:
        return kind
    return (pa.decimal32 if kind.precision <= 9 else pa.decimal64)(kind.precision, kind.scale)


def _arrow_leaves(field: pa.Field) -> Iterator[pa.Field]:
    """The primitive fields under a field, in the order of Parquet's columns."""
    kind = getattr(field.type, "storage_type", field.type)
    if not kind.num_fields:
        yield field
    for number in range(kind.num_fields):
        yield from _arrow_leaves(kind.field(number))


def _decoded_bytes(chunk: pq.ColumnChunkMetaData) -> int:
    if width := _WIDTHS.get(chunk.physical_type):
        return int(chunk.num_values * width)
    width = 0
    if chunk.has_dictionary_page:
        # The size in the file says nothing of how long the repeated values are, but two of them are known.
        statistics = chunk.statistics
        if statistics is not None and statistics.has_min_max:
            width = (len(statistics.min_raw) + len(statistics.max_raw)) // 2
        elif statistics is None or statistics.null_count != chunk.num_values:
            width = min(_LONG_VALUE, chunk.total_uncompressed_size)
    return int(max(chunk.total_uncompressed_size, chunk.num_values * width) + chunk.num_values * _OFFSET_WIDTH)
