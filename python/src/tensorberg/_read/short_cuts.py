"""Which fields of a file may be read by `FloatLists` instead of by Arrow."""

from collections.abc import Mapping
from typing import NamedTuple

import pyarrow.parquet as pq
from pyiceberg.schema import Schema
from pyiceberg.types import FloatType, ListType, NestedField

from tensorberg._format.decode import DENSE
from tensorberg._format.tensor_type import VERSION, is_tensor
from tensorberg._read.float_lists import uniform_length
from tensorberg._read.projection import leaves


class ShortCut(NamedTuple):
    """The field that a column of float lists fills. If that is a whole tensor, its other leaves are `spared`."""

    field_id: int
    spared: frozenset[int] = frozenset()


def list_short_cuts(wanted: Schema) -> dict[int, ShortCut]:
    """Each tensor's values and each column of float lists, by the id of its elements."""
    fields = [
        field
        for column in wanted.fields
        for field in (column.field_type.fields if is_tensor(column) else [column])  # type: ignore[attr-defined]
    ]
    return {
        field.field_type.element_id: ShortCut(field.field_id)
        for field in fields
        if isinstance(field.field_type, ListType) and isinstance(field.field_type.element_type, FloatType)
    }


def dense_short_cut(
    column: NestedField, dim: int, metadata: pq.FileMetaData, group: int, positions: Mapping[int, int]
) -> dict[int, ShortCut]:
    """The short cut to the whole column by the id of its values' elements, or nothing if some row may differ.

    Where statistics prove that every row is stored dense, a tensor is its `values` and nothing else, so its
    other fields need be neither read nor checked.
    """
    children = getattr(column.field_type, "fields", ())
    ids = {child.name: next(leaves(child)).field_id for child in children}
    if not set(ids.values()) <= positions.keys() or uniform_length(metadata, group, positions[ids["values"]]) != dim:
        return {}
    for name, value in (("type", DENSE), ("size", dim), ("version", VERSION)):
        if name in ids and not _always(metadata.row_group(group).column(positions[ids[name]]), value):
            return {}
    return {ids["values"]: ShortCut(column.field_id, frozenset(ids.values()) - {ids["values"]})}


def _always(chunk: pq.ColumnChunkMetaData, value: int) -> bool:
    found = chunk.statistics
    if found is None or not found.has_min_max or not found.has_null_count:
        return False
    return bool(found.null_count == 0 and found.min_raw == found.max_raw == value)
