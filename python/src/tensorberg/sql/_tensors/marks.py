"""How a tensor column's metric reaches a distance that names none.

To carry it through any subquery, UNION or CASE, the scans of such a query add a field named after the metric to each
tensor. DuckDB's types do the rest: where two kinds of column meet, the struct has both fields.
"""

from typing import Any

import pyarrow as pa
from pyiceberg.schema import Schema

from tensorberg._format.tensor_type import METRIC_OF_HASH, tensor_type_of

_MARK = "__tensorberg_metric_"


def inferred_metric(*arguments: pa.DataType) -> str:
    names = [name for kind in arguments if pa.types.is_struct(kind) for name in kind.names]
    metrics = sorted({name.removeprefix(_MARK) for name in names if name.startswith(_MARK)})
    if len(metrics) > 1:
        raise ValueError(
            f"The columns in tensor_distance have different metrics, {' and '.join(metrics)}: "
            "name one as the third argument"
        )
    return metrics[0] if metrics else "euclidean"


def marked_schema(schema: Schema, arrow: pa.Schema) -> pa.Schema:
    for position, column in enumerate(schema.fields):
        if declared := tensor_type_of(column):
            field = arrow.field(position)
            mark = pa.field(_MARK + METRIC_OF_HASH[declared.hash_func], pa.bool_())
            arrow = arrow.set(position, field.with_type(pa.struct([*field.type, mark])))
    return arrow


def marked_array(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """A column as `marked_schema` typed it."""
    if not pa.types.is_struct(kind) or kind.num_fields == array.type.num_fields:
        return array
    children = [*map(array.field, range(array.type.num_fields)), pa.nulls(len(array), pa.bool_())]
    return pa.StructArray.from_arrays(children, fields=list(kind), mask=array.is_null() if array.null_count else None)


def unmarked(data: Any) -> Any:
    """A table or batch without the fields that `marked_schema` added, wherever the query has put them."""
    data = data.select([position for position, name in enumerate(data.schema.names) if not name.startswith(_MARK)])
    schema = pa.schema(map(_unmarked, data.schema))
    columns = [column.cast(kind) for column, kind in zip(data.columns, schema.types, strict=True)]
    return type(data).from_arrays(columns, schema=schema)


def _unmarked(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(_unmarked(child) for child in kind if not child.name.startswith(_MARK)))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(_unmarked(kind.value_field)))
    if pa.types.is_map(kind):
        return field.with_type(pa.map_(kind.key_field, _unmarked(kind.item_field)))
    return field
