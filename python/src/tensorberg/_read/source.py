"""A scan, pinned to one snapshot and one schema."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyiceberg.conversions import from_bytes
from pyiceberg.expressions import AlwaysTrue, BooleanExpression, parser
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile
from pyiceberg.schema import Schema
from pyiceberg.table import FileScanTask, Table
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import IntegerType, NestedField, StructType

from tensorberg._format.decode import WIDEST_DENSE, TensorLayout
from tensorberg._format.tensor_type import VALUE_FIELDS, is_tensor, tensor_type_of
from tensorberg._read.files import FileRef, Files
from tensorberg._read.planner import FileScan
from tensorberg._read.row_filter import RowFilter


@dataclass(frozen=True)
class Columns:
    """The fields to read from the files, and how each tensor column among them is decoded."""

    stored: Schema
    tensors: dict[str, TensorLayout]
    arrow: pa.Schema = field(init=False)

    def __post_init__(self) -> None:
        fields = [
            pa.field(f.name, self.tensors[f.name].arrow_type) if f.name in self.tensors else f
            for f in schema_to_pyarrow(self.stored, include_field_ids=False)
        ]
        object.__setattr__(self, "arrow", pa.schema(fields))

    def decode(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [
            self.tensors[name].decode(array, name) if name in self.tensors and pa.types.is_struct(array.type) else array
            for name, array in zip(batch.schema.names, batch.columns, strict=True)
        ]
        return pa.RecordBatch.from_arrays(arrays, schema=self.arrow)


@dataclass(frozen=True)
class Task:
    """A data file that may hold rows of the scan. `stratum` is shared by the files of one partition."""

    file: FileRef
    stratum: str
    deletes: tuple[DataFile, ...]
    filtered: bool


class Source:
    """Which rows and columns to read. It holds no catalog, and later commits do not change it."""

    def __init__(
        self,
        table: Table,
        row_filter: str | BooleanExpression,
        selected_fields: Sequence[str],
        case_sensitive: bool,
        snapshot_id: int | None,
        limit: int | None,
        sparse: bool | None,
    ) -> None:
        self.metadata = table.metadata
        self.snapshot_id = self.metadata.current_snapshot_id if snapshot_id is None else snapshot_id
        if snapshot_id is not None and (schema_id := self._schema_id_of(snapshot_id)) is not None:
            self.metadata = self.metadata.model_copy(update={"current_schema_id": schema_id})
        self.files = Files(table.io, self.metadata)
        self.limit = limit
        self._case_sensitive = case_sensitive
        self.expression = _parsed(row_filter)
        self.row_filter = RowFilter(self.expression, self.metadata.schema(), case_sensitive)
        self._selects_all = "*" in selected_fields
        self.schema_id = self.metadata.current_schema_id
        self._sparse = sparse
        self._selected = _select(self.metadata.schema(), selected_fields, case_sensitive)
        self._resolve()

    def at(self, snapshot_id: int | None, schema_id: int) -> "Source":
        """The same scan over another snapshot. None is the table before its first commit.

        A scan of all columns takes them from the given schema. Named columns stay as they are.
        """
        if snapshot_id is not None:
            self._schema_id_of(snapshot_id)
        other = copy.copy(self)
        other.snapshot_id, other.schema_id = snapshot_id, schema_id
        if self._selects_all and (schema := self.metadata.schema_by_id(schema_id)) is not None:
            other._selected = list(schema.fields)
        other._resolve()
        return other

    def _resolve(self) -> None:
        planned = self._plan()
        self.tasks = [self._task(task) for task in planned]
        layouts = {column.name: _layout(column, planned, self._sparse) for column in self._selected}
        self.columns = Columns(
            Schema(*(_without_index(column) if layouts[column.name] else column for column in self._selected)),
            {name: layout for name, layout in layouts.items() if layout},
        )

    def _schema_id_of(self, snapshot_id: int) -> int | None:
        snapshot = self.metadata.snapshot_by_id(snapshot_id)
        if snapshot is None:
            raise ValueError(
                f"Snapshot {snapshot_id} is not in the table: it has expired, or is newer than the loaded table"
            )
        return snapshot.schema_id

    def _plan(self) -> list[FileScanTask]:
        if self.snapshot_id is None:
            return []
        scan = FileScan(
            self.metadata,
            self.files.io,
            self.expression,
            case_sensitive=self._case_sensitive,
            snapshot_id=self.snapshot_id,
        )
        return list(scan.plan_files())

    def _task(self, task: FileScanTask) -> Task:
        spec = self.metadata.specs()[task.file.spec_id]
        values: list[Any] = [task.file.partition[i] for i in range(len(spec.fields))]
        identities = {
            part.source_id: value
            for part, value in zip(spec.fields, values, strict=True)
            if isinstance(part.transform, IdentityTransform) and value is not None
        }
        return Task(
            FileRef(task.file.file_path, task.file.file_format.name, task.file.record_count, identities),
            stratum=repr((spec.spec_id, values)),
            deletes=tuple(sorted(task.delete_files, key=lambda delete: delete.file_path)),
            filtered=task.residual != AlwaysTrue(),
        )


def _parsed(row_filter: str | BooleanExpression) -> BooleanExpression:
    if isinstance(row_filter, BooleanExpression):
        return row_filter
    if not isinstance(row_filter, str):
        raise TypeError(f"Invalid row_filter: {row_filter!r} (must be text or a PyIceberg expression)")
    try:
        return parser.parse(row_filter)
    except Exception as error:
        raise ValueError(f"Invalid row_filter: {row_filter!r} ({error})") from None


def _select(schema: Schema, names: Sequence[str], case_sensitive: bool) -> list[NestedField]:
    """The selected columns in the order asked for, where PyIceberg gives that of the schema."""
    if "*" in names:
        return list(schema.fields)
    if not names:
        raise ValueError("Invalid selected_fields: no column is selected")
    order = []
    for name in names:
        try:
            (column,) = schema.select(name, case_sensitive=case_sensitive).fields
        except ValueError:
            known = ", ".join(column.name for column in schema.fields)
            raise ValueError(f"Invalid selected_fields: no column {name!r} (the table has {known})") from None
        order.append(column.field_id)
    columns = schema.select(*names, case_sensitive=case_sensitive).fields
    return sorted(columns, key=lambda column: order.index(column.field_id))


def _layout(column: NestedField, tasks: list[FileScanTask], sparse: bool | None) -> TensorLayout | None:
    if not is_tensor(column):
        return None
    declared = tensor_type_of(column)
    dim = declared.dim if declared else _only_size(column, tasks)
    if dim is None:
        return None
    if sparse is None:
        sparse = dim > WIDEST_DENSE and not (declared and declared.storage == "dense")
    return TensorLayout(dim, sparse)


def _only_size(column: NestedField, tasks: list[FileScanTask]) -> int | None:
    """The dimension of a column that declares none, if the files' statistics agree on one."""
    assert isinstance(column.field_type, StructType)
    size_id = column.field_type.fields[1].field_id
    bounds = {
        side[size_id]
        for task in tasks
        for side in (task.file.lower_bounds, task.file.upper_bounds)
        if side and size_id in side
    }
    return int(from_bytes(IntegerType(), bounds.pop())) if len(bounds) == 1 else None


def _without_index(column: NestedField) -> NestedField:
    assert isinstance(column.field_type, StructType)
    kept = (child for child in column.field_type.fields if child.name in (*VALUE_FIELDS, "version"))
    return NestedField(column.field_id, column.name, StructType(*kept), required=column.required)
