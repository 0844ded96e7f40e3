"""The data files of a snapshot, from manifests that are each parsed once, whatever the predicate or the commit."""

import functools
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

from pyiceberg import manifest as avro
from pyiceberg.avro.decoder import new_decoder
from pyiceberg.avro.file import META_SCHEMA, AvroFile, AvroFileHeader
from pyiceberg.avro.reader import Reader
from pyiceberg.avro.resolver import construct_reader, resolve_reader
from pyiceberg.expressions import AlwaysTrue, BooleanExpression
from pyiceberg.expressions.visitors import expression_evaluator, inclusive_projection, manifest_evaluator
from pyiceberg.io import FileIO
from pyiceberg.manifest import DataFile, DataFileContent, ManifestContent, ManifestEntry, ManifestFile
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import FileScanTask
from pyiceberg.table.delete_file_index import DeleteFileIndex
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.typedef import Record
from pyiceberg.utils.concurrent import ExecutorFactory

from tensorberg.sql._cache import Cache

#: Rough bytes that Python holds for a record, and for a manifest entry's statistics of one column.
_RECORD_BYTES, _COLUMN_BYTES = 2000, 400
_HEADER = construct_reader(META_SCHEMA, {-1: AvroFileHeader})


class _PartitionFilter(NamedTuple):
    manifest: Callable[[ManifestFile], bool]
    partition: Callable[[Record], bool]


class Manifests:
    def __init__(self, io: FileIO, metadata: TableMetadata, snapshot: Snapshot, cache: Cache) -> None:
        self._io, self._metadata, self._snapshot, self._cache = io, metadata, snapshot, cache

    def listed(self) -> list[ManifestFile]:
        def read() -> tuple[list[ManifestFile], int]:
            manifests = _records(self._io, self._snapshot.manifest_list, _list_reader)
            return manifests, (1 + len(manifests)) * _RECORD_BYTES

        return self._cache.load(("manifest list", self._snapshot.manifest_list), read)

    def plan(self, expression: BooleanExpression) -> list[FileScanTask]:
        """The data files of the partitions that may satisfy the expression, each with its deletes."""
        specs, schema = self._metadata.specs(), self._metadata.schema()
        manifests = self.listed()
        filters = {i: _filter(specs[i], schema, expression) for i in {m.partition_spec_id for m in manifests}}
        manifests = [m for m in manifests if filters[m.partition_spec_id].manifest(m)]
        oldest = min((m.min_sequence_number or 0 for m in manifests if m.content == ManifestContent.DATA), default=0)
        manifests = [m for m in manifests if m.content == ManifestContent.DATA or (m.sequence_number or 0) >= oldest]

        def kept(manifest: ManifestFile) -> list[ManifestEntry]:
            keeps = filters[manifest.partition_spec_id].partition
            return [entry for entry in self._entries(manifest) if keeps(entry.data_file.partition)]

        each = ExecutorFactory.get_or_create().map(kept, manifests) if len(manifests) > 1 else map(kept, manifests)
        data, deletes = [], DeleteFileIndex()
        for entry in chain.from_iterable(each):
            if entry.data_file.content == DataFileContent.DATA:
                data.append(entry)
            elif entry.data_file.content == DataFileContent.POSITION_DELETES:
                deletes.add_delete_file(entry, _partition_key(entry.data_file))
            else:
                raise ValueError(
                    f"Cannot apply the equality deletes in {entry.data_file.file_path}: "
                    "compact the table first, as with Spark's rewrite_data_files"
                )
        if deletes.is_empty():
            return [FileScanTask(entry.data_file) for entry in data]
        return [
            FileScanTask(file, deletes.for_data_file(sequence or 0, file, _partition_key(file)))
            for file, sequence in ((entry.data_file, entry.sequence_number) for entry in data)
        ]

    def _entries(self, manifest: ManifestFile) -> list[ManifestEntry]:
        def read() -> tuple[list[ManifestEntry], int]:
            stored = _records(self._io, manifest.manifest_path, _entry_reader)
            live = (entry for entry in stored if entry.status != avro.ManifestEntryStatus.DELETED)
            entries = [avro._inherit_from_manifest(entry, manifest) for entry in live]
            files = (entry.data_file for entry in entries)
            columns = sum(len(file.column_sizes or file.value_counts or ()) for file in files)
            return entries, (1 + len(entries)) * _RECORD_BYTES + columns * _COLUMN_BYTES

        inherited = manifest.sequence_number, manifest.partition_spec_id
        return self._cache.load(("manifest", manifest.manifest_path, inherited), read)


def _filter(spec: PartitionSpec, schema: Schema, expression: BooleanExpression) -> _PartitionFilter:
    if expression == AlwaysTrue():
        return _PartitionFilter(lambda _: True, lambda _: True)
    projected = inclusive_projection(schema, spec)(expression)
    partition_schema = Schema(*spec.partition_type(schema).fields)
    return _PartitionFilter(
        manifest_evaluator(spec, schema, projected), expression_evaluator(partition_schema, projected, True)
    )


def _partition_key(file: DataFile) -> Record:
    """As text, or a NaN partition would differ from itself and lose its deletes."""
    return Record(str(file.partition))


def _records(io: FileIO, path: str, reader_for: Callable[[str], Reader]) -> list[Any]:
    """The records of an Avro file. PyIceberg's AvroFile would spend longer on its schema than on a short file."""
    file: AvroFile[Any] = AvroFile(io.new_input(path))
    try:
        with file.input_file.open() as stream:
            stored = stream.read()
        file.decoder = new_decoder(stored)
        file.header = _HEADER.read(file.decoder)
        # Avro's header and each of its blocks end with this marker.
        if not stored.endswith(file.header.sync):
            raise OSError(f"Cannot read {path}: it is cut short")
        file.reader = reader_for(file.header.meta["avro.schema"])
        return list(file)
    except Exception as error:
        error.add_note(f"while reading {path}")
        raise


@functools.lru_cache(maxsize=8)
def _list_reader(avro_schema: str) -> Reader:
    wanted = avro.MANIFEST_LIST_FILE_SCHEMAS[avro.DEFAULT_READ_VERSION]
    types: dict[int, Any] = {-1: ManifestFile, 508: avro.PartitionFieldSummary}
    return resolve_reader(_parsed(avro_schema), wanted, types, {517: ManifestContent})


@functools.lru_cache(maxsize=64)
def _entry_reader(avro_schema: str) -> Reader:
    wanted = avro.MANIFEST_ENTRY_SCHEMAS[avro.DEFAULT_READ_VERSION]
    enums: dict[int, Any] = {0: avro.ManifestEntryStatus, 101: avro.FileFormat, 134: DataFileContent}
    return resolve_reader(_parsed(avro_schema), wanted, {-1: ManifestEntry, 2: DataFile}, enums)


def _parsed(avro_schema: str) -> Schema:
    return AvroFileHeader(None, {"avro.schema": avro_schema}, None).get_schema()
