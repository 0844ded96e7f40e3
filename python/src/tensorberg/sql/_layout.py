"""The row groups of a data file, as its footer describes them."""

from collections.abc import Sequence
from itertools import accumulate

import pyarrow.parquet as pq
from pyiceberg.types import NestedField

from tensorberg._read.files import FileRef, Footer
from tensorberg._read.projection import leaves
from tensorberg.sql._predicates import Bounds, Field
from tensorberg.sql._statistics import group_bounds

_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "INT64": 8, "DOUBLE": 8, "INT96": 8}
_DECIMAL_WIDTH, _OFFSET_WIDTH = 16, 8
#: Parquet's writers leave out the bounds of longer values than this.
_LONG_VALUE = 4096
#: A parsed footer takes about this many times its stored size.
_FOOTER_GROWTH = 8


class Layout:
    """An ORC file counts as one row group, of which nothing is known."""

    def __init__(self, footer: Footer, file: FileRef) -> None:
        self._parquet = parquet = footer.parquet
        self._groups = [parquet.row_group(n) for n in range(parquet.num_row_groups)] if parquet else []
        self.rows: list[int] = [group.num_rows for group in self._groups] if parquet else [file.rows]
        self.starts = [0, *accumulate(self.rows)]
        self.weight = 4096 + (_FOOTER_GROWTH * parquet.serialized_size if parquet else 0)
        stored = [leaf for column in footer.schema.fields for leaf in leaves(column)]
        self._leaves = {leaf.field_id: (position, leaf.field_type) for position, leaf in enumerate(stored)}

    def bounds(self, number: int, field: Field) -> Bounds:
        if self._parquet is None or field.id not in self._leaves:
            return Bounds()
        position, stored = self._leaves[field.id]
        return group_bounds(self._groups[number].column(position), field, stored)

    def decoded_bytes(self, number: int, columns: Sequence[NestedField]) -> int:
        """About how much memory these columns of a row group take."""
        total = self.rows[number]
        for leaf in (leaf for column in columns for leaf in leaves(column)):
            if self._parquet is None:
                total += self.rows[number] * _LONG_VALUE // _OFFSET_WIDTH
            elif leaf.field_id in self._leaves:
                position, kind = self._leaves[leaf.field_id]
                chunk = self._groups[number].column(position)
                decimal = hasattr(kind, "scale")
                total += chunk.num_values * _DECIMAL_WIDTH if decimal else _decoded_bytes(chunk)
        return total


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
