"""Schema evolution: from the columns of one file to those of the table, by field id."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.schema import Schema
from pyiceberg.types import IcebergType, ListType, MapType, NestedField, StructType

_NONE: Mapping[int, pa.Array] = {}


def leaves(field: NestedField) -> Iterator[NestedField]:
    """The primitive fields under a field, in the order of Parquet's columns."""
    if field.field_type.is_primitive:
        yield field
    for child in _children(field.field_type):
        yield from leaves(child)


def needed_leaves(wanted: StructType, stored: StructType) -> Iterator[NestedField]:
    """The leaves of a file that must be read to produce the wanted fields."""
    for field in wanted.fields:
        source = stored.field(field.field_id)
        if source is None:
            continue
        if isinstance(field.field_type, StructType) and isinstance(source.field_type, StructType):
            # Some leaf must tell which rows of the struct are NULL.
            yield from list(needed_leaves(field.field_type, source.field_type)) or [next(leaves(source))]
        else:
            yield from leaves(source)


class Projection:
    """Gives batches of one file the names, order and types of the wanted schema.

    A field that the file lacks takes its identity partition value, else its initial default, else NULL.
    """

    def __init__(self, wanted: Schema, stored: Schema, partition: Mapping[int, Any]) -> None:
        self._wanted, self._stored, self._partition = wanted.as_struct(), stored.as_struct(), partition
        self._schema = schema_to_pyarrow(wanted, include_field_ids=False)
        self._type = pa.struct(self._schema)

    def __call__(self, batch: pa.RecordBatch, given: Mapping[int, pa.Array] = _NONE) -> pa.RecordBatch:
        """`given` holds fields that were read apart from the batch, as fixed-size lists, by id.

        A tensor column that is given whole stays in that form, which is its decoded one.
        """
        if not self._wanted.fields:
            return batch.select([])
        columns = self._fields(batch.column, len(batch), self._wanted, self._stored, self._type, given)
        if given:
            return pa.RecordBatch.from_arrays(columns, self._schema.names)
        return pa.RecordBatch.from_arrays(columns, schema=self._schema)

    def _fields(
        self,
        column: Any,
        rows: int,
        wanted: StructType,
        stored: StructType,
        target: pa.StructType,
        given: Mapping[int, pa.Array],
    ) -> list[pa.Array]:
        arrays = []
        for field, arrow in zip(wanted.fields, target, strict=True):
            if (array := given.get(field.field_id)) is not None:
                arrays.append(_as_lists(array, arrow.type) if isinstance(field.field_type, ListType) else array)
            elif (source := stored.field(field.field_id)) is not None:
                array = column(source.name)
                arrays.append(self._convert(array, field.field_type, source.field_type, arrow.type, given))
            elif (value := self._partition.get(field.field_id, field.initial_default)) is not None:
                arrays.append(pa.repeat(pa.scalar(value, arrow.type), rows))
            elif field.required:
                raise ValueError(f"Required column {field.name!r} is missing from a data file")
            else:
                arrays.append(pa.nulls(rows, arrow.type))
        return arrays

    def _convert(
        self,
        array: pa.Array,
        wanted: IcebergType,
        stored: IcebergType,
        target: pa.DataType,
        given: Mapping[int, pa.Array] = _NONE,
    ) -> pa.Array:
        if wanted.is_primitive:
            # Older table formats keep microseconds, though an imported file may hold nanoseconds.
            return array if array.type == target else array.cast(target, safe=not pa.types.is_timestamp(target))
        if isinstance(wanted, ListType) and wanted.element_type.is_primitive and array.type == target:
            return array
        mask = array.is_null() if array.null_count else None
        if isinstance(wanted, StructType) and isinstance(stored, StructType):
            children = self._fields(array.field, len(array), wanted, stored, target, given)
            return pa.StructArray.from_arrays(children, fields=list(target), mask=mask)
        if isinstance(wanted, ListType) and isinstance(stored, ListType):
            if pa.types.is_fixed_size_list(array.type):
                array = array.cast(pa.large_list(array.type.value_field))
            elements = self._convert(array.values, wanted.element_type, stored.element_type, target.value_type)
            offsets = array.offsets.to_numpy().astype("int64")
            return pa.LargeListArray.from_arrays(offsets, elements, type=target, mask=mask)
        if isinstance(wanted, MapType) and isinstance(stored, MapType):
            keys = self._convert(array.keys, wanted.key_type, stored.key_type, target.key_type)
            items = self._convert(array.items, wanted.value_type, stored.value_type, target.item_type)
            return pa.MapArray.from_arrays(array.offsets.to_numpy(), keys, items, type=target, mask=mask)
        raise ValueError(f"Cannot read a data file's {stored} as {wanted}")


def _as_lists(array: pa.FixedSizeListArray, target: pa.LargeListType) -> pa.LargeListArray:
    offsets = np.arange(len(array) + 1) * array.type.list_size
    return pa.LargeListArray.from_arrays(offsets, array.values, type=target)


def _children(field_type: IcebergType) -> tuple[NestedField, ...]:
    if isinstance(field_type, StructType):
        return field_type.fields
    if isinstance(field_type, ListType):
        return (field_type.element_field,)
    if isinstance(field_type, MapType):
        return (field_type.key_field, field_type.value_field)
    return ()
