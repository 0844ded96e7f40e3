"""Which columns of a row group may be decoded by `FloatLists` instead of by Arrow."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.types import FloatType, ListType, NestedField, StructType

from tensorberg._format.decode import DENSE
from tensorberg._format.tensor_type import PLAIN_VERSION, SKETCHED_VERSION, is_tensor
from tensorberg._read.files.float_lists import uniform_length
from tensorberg._read.files.footer import Footer
from tensorberg._read.files.sizes import has_bounds
from tensorberg._read.files.stored_schema import StoredField, by_id


class FastColumn(NamedTuple):
    """A leaf whose lists all seem to have `length` floats, and the id of the field that they fill.

    If that field is a whole tensor, its other leaves need not be read, and `skipped` has their positions.
    """

    leaf: StoredField
    length: int
    field_id: int
    skipped: frozenset[int] = frozenset()


def fast_columns(
    wanted: Sequence[NestedField], footer: Footer, group: int, dense: Mapping[str, int]
) -> Iterator[FastColumn]:
    """Looks at the top-level lists and at each tensor's `values`. `dense` is as in `ReadOptions`."""
    for column in wanted:
        if column.field_type.is_primitive or (stored := footer.columns.get(column.field_id)) is None:
            continue
        if not (isinstance(column.field_type, StructType) and is_tensor(column)):
            yield from _float_list(column, stored, footer, group)
            continue
        sources = by_id(stored.children)
        children = {child.name: sources.get(child.field_id) for child in column.field_type.fields}
        values = next(child for child in column.field_type.fields if child.name == "values")
        for fast in _float_list(values, children["values"], footer, group):
            if fast.length == dense.get(column.name) and _all_dense(children, fast.length, footer, group):
                others = {leaf.position for leaf in stored.leaves()} - {fast.leaf.position}
                yield fast._replace(field_id=column.field_id, skipped=frozenset(others))
            else:
                yield fast


def _float_list(field: NestedField, stored: StoredField | None, footer: Footer, group: int) -> Iterator[FastColumn]:
    wanted = field.field_type
    if stored is None or not (isinstance(wanted, ListType) and isinstance(wanted.element_type, FloatType)):
        return
    if pa.types.is_struct(stored.type) or [child.type for child in stored.children] != [pa.float32()]:
        return
    if length := uniform_length(footer.parquet, group, stored.position):
        yield FastColumn(stored.children[0], length, field.field_id)


def _all_dense(children: Mapping[str, StoredField | None], dim: int, footer: Footer, group: int) -> bool:
    """Whether statistics prove that every row is stored dense, so that a tensor is its `values` and nothing else."""
    expected = {"type": (DENSE, DENSE), "size": (dim, dim), "version": (PLAIN_VERSION, SKETCHED_VERSION)}
    return all(
        child is not None and (name not in expected or _always(footer.chunk(group, child), *expected[name]))
        for name, child in children.items()
    )


def _always(chunk: pq.ColumnChunkMetaData, least: int, most: int) -> bool:
    found = chunk.statistics
    if not has_bounds(chunk) or not found.has_null_count:
        return False
    return bool(found.null_count == 0 and least <= found.min_raw and found.max_raw <= most)
