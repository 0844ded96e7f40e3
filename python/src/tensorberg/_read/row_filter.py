"""PyIceberg's row filters, evaluated on batches that already have the table's schema."""

import numpy as np
import pyarrow as pa
from pyiceberg.expressions import BooleanExpression
from pyiceberg.expressions.visitors import bind, extract_field_ids
from pyiceberg.io.pyarrow import expression_to_pyarrow
from pyiceberg.schema import Schema, prune_columns
from pyiceberg.types import NestedField, StructType

from tensorberg._format.decode import Mask


class RowFilter:
    """`schema` holds the fields that the filter needs."""

    def __init__(self, expression: BooleanExpression, table_schema: Schema, case_sensitive: bool) -> None:
        bound = bind(table_schema, expression, case_sensitive)
        self._ids = sorted(extract_field_ids(bound))
        self.schema = prune_columns(table_schema, set(self._ids), select_full_types=True)
        # Naming the fields by id spares Arrow from telling nested names from names with dots.
        flat = Schema(*(NestedField(i, f"f{i}", table_schema.find_type(i)) for i in self._ids))
        self._expression = expression_to_pyarrow(bound, flat)
        # Arrow shortens long lists when it prints an expression, and names alone can change their meaning.
        self._text = f"RowFilter({expression!r}, {self.schema.as_struct()!r})"

    def __repr__(self) -> str:
        return self._text

    def matches(self, batch: pa.RecordBatch) -> Mask:
        fields = _by_id(self.schema.as_struct(), batch.columns)
        flat = pa.table({f"f{i}": fields[i] for i in self._ids} | {"row": np.arange(len(batch))})
        mask = np.zeros(len(batch), dtype=bool)
        mask[flat.filter(self._expression)["row"].to_numpy()] = True
        return mask


def _by_id(struct: StructType, arrays: list[pa.Array]) -> dict[int, pa.Array]:
    found = {}
    for field, array in zip(struct.fields, arrays, strict=True):
        found[field.field_id] = array
        if isinstance(field.field_type, StructType):
            found |= _by_id(field.field_type, array.flatten())
    return found
