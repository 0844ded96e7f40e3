"""A scan, pinned to one snapshot and one schema."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyiceberg.expressions import AlwaysTrue, BooleanExpression, parser
from pyiceberg.manifest import DataFile
from pyiceberg.table import FileScanTask, Table

from tensorberg._read.files import FileRef, Files
from tensorberg._read.planner import FileScan
from tensorberg._read.row_filter import RowFilter
from tensorberg._read.selection import Columns, select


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
        self._expression = _parsed(row_filter)
        self.row_filter = RowFilter(self._expression, self.metadata.schema(), case_sensitive)
        self._selects_all = "*" in selected_fields
        self.schema_id = self.metadata.current_schema_id
        self._sparse = sparse
        self._selected = select(self.metadata.schema(), selected_fields, case_sensitive)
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
        self.columns = Columns.of(self._selected, planned, self._sparse)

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
            self._expression,
            case_sensitive=self._case_sensitive,
            snapshot_id=self.snapshot_id,
        )
        return list(scan.plan_files())

    def _task(self, task: FileScanTask) -> Task:
        spec = self.metadata.specs()[task.file.spec_id]
        values: list[Any] = [task.file.partition[i] for i in range(len(spec.fields))]
        return Task(
            FileRef.of(task.file, spec),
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
