"""Data files, read a few rows at a time whatever the size of the file or of its row groups."""

import os
import pickle
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from cachetools import LRUCache
from pyiceberg.io import FileIO, InputStream
from pyiceberg.io.pyarrow import pyarrow_to_schema
from pyiceberg.manifest import DataFile
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import IdentityTransform

from tensorberg._read.parquet import ParquetReader, exactly
from tensorberg._read.projection import Projection, leaves, needed_leaves
from tensorberg._read.short_cuts import dense_short_cut, list_short_cuts

STREAM_BUFFER = 2**19
_FOOTER_CACHE_BYTES = 2**20
_OPEN_OBJECTS = 1024
_S3 = ("s3:", "s3a:", "s3n:")


@dataclass(frozen=True)
class FileRef:
    """What is needed to read a data file. `partition` holds identity partition values by field id."""

    path: str
    format: str
    rows: int
    partition: Mapping[int, Any]

    @classmethod
    def of(cls, file: DataFile, spec: PartitionSpec) -> "FileRef":
        identities = {
            part.source_id: file.partition[position]
            for position, part in enumerate(spec.fields)
            if isinstance(part.transform, IdentityTransform) and file.partition[position] is not None
        }
        return cls(file.file_path, file.file_format.name, file.record_count, identities)

    @property
    def is_remote(self) -> bool:
        return not self.path.startswith(("file:", "/"))


class Footer(NamedTuple):
    """A file's schema, and its Parquet metadata. An ORC file has none, and counts as one row group."""

    schema: Schema
    parquet: pq.FileMetaData | None

    def columns(self, wanted: Schema) -> dict[int, int]:
        """The position in the file of each leaf that the wanted schema needs, by field id."""
        needed = {leaf.field_id for leaf in needed_leaves(wanted.as_struct(), self.schema.as_struct())}
        stored = (leaf.field_id for field in self.schema.fields for leaf in leaves(field))
        return {field_id: position for position, field_id in enumerate(stored) if field_id in needed}


class Files:
    """Opens the data files of one table. Safe to use from threads, to pickle, and to inherit by fork."""

    def __init__(self, io: FileIO, metadata: TableMetadata) -> None:
        self._name_mapping, self._format_version = metadata.name_mapping(), metadata.format_version
        self._io = io
        self._processes = {os.getpid(): _ProcessState(io)}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_processes": {}}

    @property
    def io(self) -> FileIO:
        return self._state().io

    def footer(self, file: FileRef) -> Footer:
        with naming(file), self._open(file) as stream:
            return self._footer(file, stream)

    def batches(
        self,
        file: FileRef,
        groups: Sequence[int],
        wanted: Schema,
        rows: int,
        *,
        prefetch: bool,
        buffer: int = STREAM_BUFFER,
        lead: int = 0,
        dense: Mapping[str, int] | None = None,
    ) -> Generator[pa.RecordBatch, None, None]:
        """Yields every stored row of the row groups, `rows` at a time, in the wanted schema.

        With `prefetch` their compressed bytes are fetched at once, in few requests. Without it, memory
        holds one page of each column and up to `buffer` bytes that follow it, once the first `lead` batches,
        which are fetched together, have been read.

        `dense` gives the dimension of the tensor columns that may come already decoded, as fixed-size lists.
        """
        with naming(file), self._open(file) as stream:
            footer = self._footer(file, stream)
            project = Projection(wanted, footer.schema, file.partition)
            if footer.parquet is None:
                yield from map(project, exactly(rows, _orc_batches(stream, footer.schema, wanted, rows)))
            else:
                reader = ParquetReader(stream, footer.parquet, groups, rows, 0 if prefetch else buffer, lead)
                positions, short_cuts = footer.columns(wanted), list_short_cuts(wanted)
                for column in wanted.fields:
                    if dense and column.name in dense and len(groups) == 1:
                        short_cuts |= dense_short_cut(column, dense[column.name], footer.parquet, groups[0], positions)
                yield from reader.batches(positions, short_cuts, project)

    def _open(self, file: FileRef) -> AbstractContextManager[InputStream]:
        state = self._state()
        with state.lock:  # Otherwise each thread that gets here first makes a client of its own.
            if (stream := state.objects.get(file.path)) is not None:
                return nullcontext(stream)
            location = state.io.new_input(file.path)
        stream = location.open()
        if not file.path.startswith(_S3) or not isinstance(stream, pa.NativeFile):
            return stream
        # Opening an S3 object costs a request, while an open one holds no connection and can serve any thread.
        with state.lock:
            state.objects[file.path] = stream
        return nullcontext(stream)

    def _state(self) -> "_ProcessState":
        # A forked child must neither use nor close its parent's connections and locks.
        if (state := self._processes.get(os.getpid())) is None:
            state = self._processes.setdefault(os.getpid(), _ProcessState(pickle.loads(pickle.dumps(self._io))))
        return state

    def _footer(self, file: FileRef, stream: Any) -> Footer:
        state = self._state()
        with state.lock:
            if (footer := state.footers.get(file.path)) is not None:
                return footer
        if file.format == "PARQUET":
            reader = pq.ParquetFile(stream)
            arrow_schema, parquet = reader.schema_arrow, reader.metadata
        elif file.format == "ORC":
            from pyarrow import orc

            arrow_schema, parquet = orc.ORCFile(stream).schema, None
        else:
            raise ValueError(f"Cannot read {file.path}: {file.format} data files are not supported")
        schema = pyarrow_to_schema(arrow_schema, self._name_mapping, self._format_version < 3, self._format_version)
        footer = Footer(schema, parquet)
        with state.lock:
            state.footers[file.path] = footer
        return footer


class _ProcessState:
    def __init__(self, io: FileIO) -> None:
        self.io = io
        self.lock = threading.Lock()
        self.footers: LRUCache[str, Footer] = LRUCache(_FOOTER_CACHE_BYTES, getsizeof=_footer_weight)
        self.objects: LRUCache[str, InputStream] = LRUCache(_OPEN_OBJECTS)


def _footer_weight(footer: Footer) -> int:
    return min(_FOOTER_CACHE_BYTES, 4096 + (footer.parquet.serialized_size if footer.parquet else 0))


@contextmanager
def naming(file: FileRef) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"while reading {file.path}")
        raise


def _orc_batches(stream: Any, stored: Schema, wanted: Schema, rows: int) -> Iterator[pa.RecordBatch]:
    from pyarrow import orc

    reader = orc.ORCFile(stream)
    names = [field.name for field in stored.fields if field.field_id in wanted.field_ids]
    for number in range(reader.nstripes):
        stripe = reader.read_stripe(number, names or [stored.fields[0].name])
        yield from pa.Table.from_batches([stripe]).to_batches(rows)
