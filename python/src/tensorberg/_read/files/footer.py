"""The schema and row groups of a data file, as its footer describes them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.table.name_mapping import NameMapping
from pyiceberg.types import NestedField

from tensorberg._read.files.stored_schema import StoredField, by_id, needed_leaves, stored_fields

#: A parsed footer takes about this many times its stored size.
_FOOTER_GROWTH = 8
_LEAST_WEIGHT = 4096


class Footer:
    """An ORC file has no `parquet` metadata, and counts as one row group of `rows`. `weight` is for a cache."""

    def __init__(self, stream: Any, file_format: str, rows: int, mapping: NameMapping | None) -> None:
        self.parquet: pq.FileMetaData | None = None
        self._groups: list[pq.RowGroupMetaData] = []
        self.row_counts, self.weight = [rows], _LEAST_WEIGHT
        if file_format == "PARQUET":
            reader = pq.ParquetFile(stream)
            self._schema, self.parquet = reader.schema_arrow, reader.metadata
            self._groups = [reader.metadata.row_group(number) for number in range(reader.num_row_groups)]
            self.row_counts = [group.num_rows for group in self._groups]
            self.weight += _FOOTER_GROWTH * reader.metadata.serialized_size
        else:
            from pyarrow import orc

            self._schema = orc.ORCFile(stream).schema
        #: The position in the file of each row group's first row.
        self.starts = [0, *accumulate(self.row_counts)]
        self.fields = stored_fields(self._schema, mapping)
        self.columns = by_id(self.fields)

    def leaves(self, wanted: Sequence[NestedField]) -> list[StoredField]:
        """The leaf columns that must be read for the wanted columns, in the file's order."""
        return sorted(needed_leaves(wanted, self.columns), key=lambda leaf: leaf.position)

    def chunk(self, group: int, leaf: StoredField) -> pq.ColumnChunkMetaData:
        return self._groups[group].column(leaf.position)

    def chunks(self, group: int, wanted: Sequence[NestedField]) -> list[pq.ColumnChunkMetaData]:
        return [self.chunk(group, leaf) for leaf in self.leaves(wanted)] if self.parquet else []

    def statistics_leaf(self, field_id: int) -> StoredField | None:
        """The Parquet column of a primitive field that is in no list or map, if the file has it."""
        return self._unrepeated_leaves.get(field_id) if self.parquet else None

    def is_repeated(self, leaf: StoredField) -> bool:
        assert self.parquet is not None
        return bool(self.parquet.schema.column(leaf.position).max_repetition_level)

    @cached_property
    def thrift(self) -> bytes:
        """The Parquet metadata as it is stored, for what Arrow does not expose."""
        assert self.parquet is not None
        sink = pa.BufferOutputStream()
        self.parquet.write_metadata_file(sink)
        return bytes(sink.getvalue()[4:-8])

    @cached_property
    def with_narrow_decimals(self) -> pq.FileMetaData | None:
        """The metadata, altered so that Arrow decodes decimals that are stored as integers to 32 or 64 bits.

        Arrow otherwise widens them to 128 bits. It takes the width from the Arrow schema that a writer embeds,
        so the row groups are appended to the footer of an empty file that has the narrow schema. The result is
        None unless that file's Parquet schema equals the original's.
        """
        narrow = pa.schema(field.with_type(narrowed(field.type)) for field in self._schema)
        if self.parquet is None or narrow.equals(self._schema):
            return None
        sink = pa.BufferOutputStream()
        pq.ParquetWriter(sink, narrow, store_decimal_as_integer=True).close()
        altered = pq.read_metadata(pa.BufferReader(sink.getvalue()))
        if not altered.schema.equals(self.parquet.schema):
            return None
        altered.append_row_groups(self.parquet)
        return altered

    @cached_property
    def _unrepeated_leaves(self) -> dict[int, StoredField]:
        return by_id(_struct_leaves(self.fields))


def narrowed(kind: pa.DataType) -> pa.DataType:
    """The narrowest decimal type of the same precision. Any other type stays as it is."""
    if not pa.types.is_decimal128(kind) or kind.precision > 18:
        return kind
    return (pa.decimal32 if kind.precision <= 9 else pa.decimal64)(kind.precision, kind.scale)


def _struct_leaves(fields: Iterable[StoredField]) -> Iterator[StoredField]:
    for field in fields:
        if not field.children:
            yield field
        elif pa.types.is_struct(field.type):
            yield from _struct_leaves(field.children)
