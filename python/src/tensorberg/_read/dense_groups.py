"""Row groups whose statistics prove that every row of a tensor column is stored dense.

Such a column is its `values` and nothing else, so its other fields need be neither read nor checked.
"""

from collections.abc import Mapping

import pyarrow.parquet as pq
from pyiceberg.types import NestedField

from tensorberg._format.decode import DENSE
from tensorberg._format.tensor_type import VERSION
from tensorberg._read.float_lists import ShortCut, uniform_length
from tensorberg._read.projection import leaves


def dense_short_cut(
    column: NestedField, dim: int, metadata: pq.FileMetaData, group: int, positions: Mapping[int, int]
) -> dict[int, ShortCut]:
    """The short cut to the whole column by the id of its values' elements, or nothing if some row may differ."""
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
