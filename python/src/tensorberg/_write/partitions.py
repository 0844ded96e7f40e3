"""Which rows go to which partition, and in what order."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.partitioning import PartitionFieldValue, PartitionKey
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.sorting import NullOrder, SortDirection
from pyiceberg.transforms import IdentityTransform, Transform, VoidTransform

from tensorberg._format.decode import Counts


def partitioned(rows: pa.Table, metadata: TableMetadata) -> Iterator[tuple[PartitionKey | None, Counts]]:
    """Yields each partition with the numbers of its rows, in the table's sort order."""
    schema, spec = metadata.schema(), metadata.spec()
    order = _sort_order(rows, metadata)
    if not spec.fields:
        yield None, order
        return
    values = [_transformed(rows, schema, field.source_id, field.transform) for field in spec.fields]
    codes = np.zeros(len(rows), np.int64)
    for column in values:
        plain = getattr(column, "storage", column)
        encoded = pc.dictionary_encode(plain, null_encoding="encode")
        codes = np.unique(codes * len(encoded.dictionary) + encoded.indices.to_numpy(), return_inverse=True)[1]
    order = order[np.argsort(codes[order], kind="stable")]
    for numbers in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        fields = [
            PartitionFieldValue(f, column[numbers[0]].as_py()) for f, column in zip(spec.fields, values, strict=True)
        ]
        yield PartitionKey(fields, spec, schema), numbers


def _sort_order(rows: pa.Table, metadata: TableMetadata) -> Counts:
    keys, directions = [], []
    for field in metadata.sort_order().fields:
        column = _transformed(rows, metadata.schema(), field.source_id, field.transform)
        keys += [column.is_valid(), getattr(column, "storage", column)]
        directions += [field.null_order == NullOrder.NULLS_FIRST, field.direction == SortDirection.ASC]
    if not keys:
        return np.arange(len(rows))
    names = [str(number) for number in range(len(keys))]
    sort_keys = [(name, "ascending" if up else "descending") for name, up in zip(names, directions, strict=True)]
    order: Counts = pc.sort_indices(pa.table(keys, names), sort_keys).to_numpy().astype(np.int64)
    return order


def _transformed(rows: pa.Table, schema: Schema, field_id: int, transform: Transform[object, object]) -> pa.Array:
    if isinstance(transform, VoidTransform):
        return pa.nulls(len(rows), pa.int32())
    accessor = schema.accessor_for_field(field_id)
    column = rows.column(accessor.position)
    while accessor.inner is not None:
        accessor = accessor.inner
        column = pc.struct_field(column, accessor.position)
    column = column.combine_chunks()
    if isinstance(transform, IdentityTransform):
        return column
    return transform.pyarrow_transform(schema.find_type(field_id))(column)
