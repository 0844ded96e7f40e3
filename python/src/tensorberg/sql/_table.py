"""An Iceberg table pinned to one snapshot, and its data files."""

import threading
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyiceberg.expressions import BooleanExpression
from pyiceberg.io.pyarrow import _read_deletes, schema_to_pyarrow
from pyiceberg.manifest import DataFile, ManifestContent
from pyiceberg.table import FileScanTask, Table, TableProperties
from pyiceberg.table.refs import SnapshotRefType
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.transforms import VoidTransform

from tensorberg._read.files import FileRef, Files
from tensorberg.sql._cache import Cache
from tensorberg.sql._layout import Layout
from tensorberg.sql._manifests import Manifests
from tensorberg.sql._predicates import ANY_ROW, Bounds, Field, Predicate, to_iceberg
from tensorberg.sql._statistics import exactly, file_bounds
from tensorberg.sql._syntax import fold


@dataclass(frozen=True)
class File:
    ref: FileRef
    entry: DataFile
    deletes: tuple[DataFile, ...]

    def bounds(self, field: Field) -> Bounds:
        if field.id in self.ref.partition:
            return exactly(self.ref.partition[field.id])
        return file_bounds(self.entry, field)


class PinnedTable:
    """Later commits do not change it. Files never change either, so the cache holds them by their paths."""

    def __init__(self, table: Table, cache: Cache, at: tuple[str, Any] | None) -> None:
        self.path = table.name()
        self.name = ".".join(self.path)
        self.cache = cache
        self._table, self._metadata = table, table.metadata
        self.snapshot = table.current_snapshot()
        if at is not None:
            self.snapshot, follows_table = _snapshot_at(table, self.name, *at)
            if not follows_table and self.snapshot.schema_id is not None:
                self._metadata = self._metadata.model_copy(update={"current_schema_id": self.snapshot.schema_id})
        self.schema = self._metadata.schema()
        self.arrow_schema: pa.Schema = schema_to_pyarrow(self.schema, include_field_ids=False)
        self.reader = Files(table.io, self._metadata)
        self._specs = self._metadata.specs()
        self.partition_sources = {
            part.source_id
            for spec in self._specs.values()
            for part in spec.fields
            if not isinstance(part.transform, VoidTransform)
        }
        self._plans: dict[str, list[File]] = {}
        self._planning = threading.Lock()

    @cached_property
    def folded_names(self) -> set[str]:
        return {fold(field.name) for field in self.schema.fields}

    @cached_property
    def row_estimate(self) -> int:
        return max(0, self._total("records") - self._total("position-deletes"))

    @cached_property
    def file_count(self) -> int:
        return self._total("data-files")

    def files(self, predicate: Predicate) -> list[File]:
        """The files of the partitions that may hold a row which satisfies the predicate."""
        expression = to_iceberg(predicate, self.schema, self.partition_sources)
        with self._planning:
            if (key := repr(expression)) not in self._plans:
                try:
                    self._plans[key] = [self._file(task) for task in self._plan(expression)]
                except Exception as error:
                    error.add_note(f"while planning a scan of {self.name}")
                    raise
            return self._plans[key]

    def warm(self, *, footer: bool) -> None:
        """Reads the metadata that a scan will need whatever its predicate. The scan reports any failure."""
        if not self.partition_sources and len(files := self.files(ANY_ROW)) == 1 and footer:
            self.layout(files[0])

    def layout(self, file: File) -> Layout:
        def read() -> tuple[Layout, int]:
            layout = Layout(self.reader, file.ref)
            return layout, layout.weight

        return self.cache.load(("layout", self.key(file)), read)

    def deleted(self, file: File) -> NDArray[np.int64]:
        """The sorted positions of the file's deleted rows."""
        parts = [np.empty(0, np.int64)]
        for delete in file.deletes:
            if (positions := self._positions(delete).get(file.ref.path)) is not None:
                parts.append(positions)
        return np.unique(np.concatenate(parts))

    def key(self, file: File) -> Hashable:
        # The name mapping says which field ids the columns of an imported file have.
        mapping = self._metadata.properties.get(TableProperties.DEFAULT_NAME_MAPPING)
        return self._metadata.table_uuid.int, file.ref.path, file.entry.file_size_in_bytes, mapping

    def _positions(self, delete: DataFile) -> dict[str, NDArray[np.int64]]:
        def read() -> tuple[dict[str, NDArray[np.int64]], int]:
            by_file = _read_deletes(self._table.io, delete)
            positions = {path: rows.cast(pa.int64()).to_numpy() for path, rows in by_file.items()}
            return positions, sum(rows.nbytes + len(path) for path, rows in positions.items())

        return self.cache.load(("deletes", delete.file_path), read)

    def _plan(self, expression: BooleanExpression) -> Iterable[FileScanTask]:
        if self.snapshot is None:
            return []
        if self._table.catalog.supports_server_side_planning():
            return self._table.scan(expression, snapshot_id=self.snapshot.snapshot_id).plan_files()
        return Manifests(self._table.io, self._metadata, self.snapshot, self.cache).plan(expression)

    def _file(self, task: FileScanTask) -> File:
        return File(FileRef.of(task.file, self._specs[task.file.spec_id]), task.file, tuple(task.delete_files))

    def _total(self, name: str) -> int:
        """One of the snapshot's totals. Its summary need not have them, but its manifests do."""
        if self.snapshot is None:
            return 0
        if self.snapshot.summary is not None and (total := self.snapshot.summary[f"total-{name}"]) is not None:
            return int(total)
        listed = Manifests(self._table.io, self._metadata, self.snapshot, self.cache).listed()
        manifests = [m for m in listed if m.content == ManifestContent.DATA]
        if name == "data-files":
            return sum((m.added_files_count or 0) + (m.existing_files_count or 0) for m in manifests)
        return sum((m.added_rows_count or 0) + (m.existing_rows_count or 0) for m in manifests if name == "records")


def _snapshot_at(table: Table, name: str, unit: str, value: Any) -> tuple[Snapshot, bool]:
    """The snapshot that an AT clause names, and whether it has the table's schema, as a branch does."""
    if unit == "TIMESTAMP" and value is not None:
        if snapshot := table.snapshot_as_of_timestamp(value):
            return snapshot, False
        moment = np.datetime64(value, "ms")
        raise ValueError(f"Unknown snapshot: table {name} has none from {moment} UTC or before")
    if unit != "VERSION" or not isinstance(value, int | str):
        raise ValueError(
            f"Invalid AT clause for table {name}: {unit} => {value!r} "
            "(must be VERSION => a snapshot id, branch or tag, or TIMESTAMP => a time)"
        )
    refs = table.metadata.refs
    ref = refs.get(value) if isinstance(value, str) else None
    snapshot_id = ref.snapshot_id if ref else int(value) if str(value).isdecimal() else None
    if snapshot_id is None or (snapshot := table.snapshot_by_id(snapshot_id)) is None:
        known = ", ".join(sorted(refs)) or "none"
        raise ValueError(f"Unknown snapshot {value!r} of table {name} (its branches and tags: {known})")
    return snapshot, ref is not None and ref.snapshot_ref_type == SnapshotRefType.BRANCH
