"""Data files, read a few rows at a time whatever the size of the file or of its row groups."""

from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyiceberg.table import TableProperties
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.types import NestedField

from tensorberg._checks import brief
from tensorberg._notes import add_note
from tensorberg._read.files.batching import after
from tensorberg._read.files.footer import Footer
from tensorberg._read.files.options import ReadOptions
from tensorberg._read.files.parquet import ParquetReader, read_dictionary
from tensorberg._read.files.projection import Projection
from tensorberg._read.files.ranges import RangeFile
from tensorberg._read.files.stored_schema import StoredField
from tensorberg._read.storage import Storage, is_remote


@dataclass(frozen=True)
class FileRef:
    """What is needed to read a data file. `partition` holds identity partition values by field id."""

    path: str
    format: str
    rows: int
    size: int
    partition: Mapping[int, Any]

    @property
    def is_remote(self) -> bool:
        return is_remote(self.path)

    def too_few_rows(self) -> OSError:
        return OSError(f"Cannot read {self.path}: it holds fewer rows than its metadata says")


class FileReader:
    """Reads the data files of one table. Safe to use from threads, to pickle, and to inherit by fork."""

    def __init__(self, storage: Storage, metadata: TableMetadata) -> None:
        self._storage, self._name_mapping = storage, metadata.name_mapping()
        self._table_key = metadata.table_uuid.int, metadata.properties.get(TableProperties.DEFAULT_NAME_MAPPING)

    def cache_key(self, file: FileRef) -> Hashable:
        """Files never change, but the name mapping says which field ids the columns of an imported file have."""
        return self._table_key, file.path, file.size

    def footer(self, file: FileRef) -> Footer:
        def read() -> tuple[Footer, int]:
            with self._storage.open(file.path) as stream:
                footer = Footer(stream, file.format, file.rows, self._name_mapping)
            return footer, footer.weight

        if file.format not in ("PARQUET", "ORC"):
            raise ValueError(f"Cannot read {file.path}: {file.format} data files are not supported")
        return self._storage.cache.load(("footer", self.cache_key(file)), lambda: self._storage.read(file.path, read))

    def dictionary(self, file: FileRef, footer: Footer, group: int, leaf: StoredField) -> pa.Array:
        def read() -> pa.Array:
            with self._storage.open(file.path) as stream:
                return read_dictionary(RangeFile(stream), footer, group, leaf)

        return self._storage.read(file.path, read)

    def ranges(self, file: FileRef, spans: Sequence[tuple[int, int]]) -> list[memoryview]:
        """The bytes from each start to each stop, in a request for each."""

        def read() -> list[memoryview]:
            with self._storage.open(file.path) as stream:
                source = RangeFile(stream)
                found = [memoryview(source.fetch(start, stop - start)).cast("B") for start, stop in spans]
            if any(len(data) != stop - start for data, (start, stop) in zip(found, spans, strict=True)):
                raise OSError(f"Cannot read {file.path}: it is shorter than its metadata says")
            return found

        return self._storage.read(file.path, read)

    def batches(
        self, file: FileRef, footer: Footer, groups: Sequence[int], wanted: Sequence[NestedField], options: ReadOptions
    ) -> Generator[pa.RecordBatch, None, None]:
        """Yields every stored row of the row groups, deleted or not, with the wanted columns.

        If the credentials expire on the way, it starts again with new ones and skips the rows already given.
        """
        done, failed_at = 0, None
        while True:
            io = self._storage.io
            try:
                with closing(self._batches(file, footer, groups, wanted, options)) as batches:
                    for batch in after(done, batches):
                        done += len(batch)
                        yield batch
                return
            except Exception as error:
                if failed_at == done or not self._storage.renew(file.path, io, error):
                    add_note(error, f"while reading {file.path}")
                    raise
                failed_at = done

    def _batches(
        self, file: FileRef, footer: Footer, groups: Sequence[int], wanted: Sequence[NestedField], options: ReadOptions
    ) -> Generator[pa.RecordBatch, None, None]:
        project = Projection(wanted, footer.columns, file.partition, compact=options.compact)
        with self._storage.open(file.path) as stream:
            if footer.parquet is None:
                yield from map(project, _orc_batches(stream, footer, wanted, options))
            else:
                reader = ParquetReader(stream, footer, groups, wanted, options, remote=file.is_remote)
                yield from reader.batches(project)


def _orc_batches(
    stream: Any, footer: Footer, wanted: Sequence[NestedField], options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    """Arrow decodes a whole stripe at once, and the batches are slices of it."""
    from pyarrow import orc

    reader = orc.ORCFile(stream)
    names = [footer.columns[column.field_id].name for column in wanted if column.field_id in footer.columns]
    for number in range(reader.nstripes):
        try:
            stripe = reader.read_stripe(number, names or [footer.fields[0].name])
        except pa.ArrowInvalid as error:  # As for a timestamp that nanoseconds cannot hold.
            add_note(error, f"in one of the columns {brief(', '.join(names))}")
            raise
        yield from pa.Table.from_batches([stripe]).to_batches(options.rows)
