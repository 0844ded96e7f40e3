"""Parquet data files, with what PyIceberg's writer leaves out: row groups by size, and bounds of nested fields."""

import dataclasses
import itertools
import uuid
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import (
    MetricModeTypes,
    MetricsMode,
    compute_statistics_plan,
    data_file_statistics_from_parquet_metadata,
    parquet_path_to_id_mapping,
    schema_to_pyarrow,
)
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.partitioning import PartitionKey
from pyiceberg.schema import Schema, sanitize_column_names
from pyiceberg.table import Table
from pyiceberg.typedef import Record
from pyiceberg.types import StructType

from tensorberg._format.decode import Counts
from tensorberg._format.tensor_type import has_sketches, is_tensor
from tensorberg._read.files.projection import Projection
from tensorberg._read.files.stored_schema import by_id, stored_fields

_ROW_GROUP_BYTES, _PAGE_BYTES = "write.parquet.row-group-size-bytes", "write.parquet.page-size-bytes"
_DEFAULT_ROW_GROUP_BYTES = 8 * 2**20
#: A search by sketches fetches single rows, and each costs a page and its column's dictionary.
_SMALL_PAGE_BYTES, _SMALL_DICTIONARY_BYTES = 2**14, 2**16
#: Arrow looks at the size of a page only after so many values, or after the row that they end in.
_SMALL_PAGE_STEP = 64
_SAMPLE_VALUES = 2**14


def default_properties(schema: Schema) -> dict[str, str]:
    """The properties of a new table. Those for sketches are the ones that Spark sets, and needs for its own writes."""
    properties = {_ROW_GROUP_BYTES: str(_DEFAULT_ROW_GROUP_BYTES)}
    for column in filter(has_sketches, schema.fields):
        properties |= {
            _PAGE_BYTES: str(_SMALL_PAGE_BYTES),
            "write.parquet.row-group-check-min-record-count": "1",
            f"write.parquet.dict-encoding-enabled.column.{column.name}.sketch": "false",
            f"write.parquet.stats-enabled.column.{column.name}.sketch": "false",
        }
    return properties


class DataFileWriter:
    """Writes the files of one append. `paths` lists every file begun, for cleaning up after a failure."""

    def __init__(self, table: Table) -> None:
        self._table, self._metadata = table, table.metadata
        self._schema = sanitize_column_names(self._metadata.schema())
        self._renamed = Projection(self._schema.fields, by_id(stored_fields(self._metadata.schema().as_arrow())), {})
        self._arrow = schema_to_pyarrow(self._schema)
        self._statistics = compute_statistics_plan(self._schema, self._metadata.properties)
        for column in filter(is_tensor, self._schema.fields):
            assert isinstance(column.field_type, StructType)
            for child in column.field_type.fields:
                if child.field_type.is_primitive:
                    mode = MetricsMode(MetricModeTypes.COUNTS if child.name == "sketch" else MetricModeTypes.FULL)
                    self._statistics[child.field_id] = dataclasses.replace(self._statistics[child.field_id], mode=mode)
        self._sketched = any(map(has_sketches, self._metadata.schema().fields))
        self.paths: list[str] = []

    def write(self, rows: pa.RecordBatch, partition: PartitionKey | None, numbers: Counts) -> list[DataFile]:
        """Writes the numbered rows, in that order, to as many files as the target file size asks for."""
        by_size = self._setting(_ROW_GROUP_BYTES, _DEFAULT_ROW_GROUP_BYTES) * len(rows) // max(1, rows.nbytes)
        step = max(1, min(by_size, self._setting("write.parquet.row-group-limit", 2**20)))
        waiting = [numbers[start : start + step] for start in reversed(range(0, len(numbers), step))]

        def groups() -> Iterator[pa.RecordBatch]:
            while waiting:
                yield self._renamed(rows.take(waiting.pop())).cast(self._arrow)

        files = []
        while waiting:
            files.append(self._file(groups(), partition))
        return files

    def _file(self, groups: Iterator[pa.RecordBatch], partition: PartitionKey | None) -> DataFile:
        path = self._table.location_provider().new_data_location(f"{uuid.uuid4()}.parquet", partition)
        self.paths.append(path)
        target = self._setting("write.target-file-size-bytes", 512 * 2**20)
        with self._table.io.new_output(path).create(overwrite=True) as stream:
            first = next(groups)
            with self._parquet_writer(stream, first) as writer:
                for group in itertools.chain([first], groups):
                    writer.write_batch(group, row_group_size=len(group))
                    if stream.tell() >= target:
                        break
            size = stream.tell()
        statistics = data_file_statistics_from_parquet_metadata(
            writer.writer.metadata, self._statistics, parquet_path_to_id_mapping(self._schema)
        )
        return DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=path,
            file_format=FileFormat.PARQUET,
            partition=partition.partition if partition else Record(),
            file_size_in_bytes=size,
            sort_order_id=self._metadata.default_sort_order_id,
            spec_id=self._metadata.default_spec_id,
            **statistics.to_serialized_dict(),
        )

    def _parquet_writer(self, stream: object, sample: pa.RecordBatch) -> pq.ParquetWriter:
        properties = self._metadata.properties
        codec = properties.get("write.parquet.compression-codec", "zstd").lower()
        level = properties.get("write.parquet.compression-level")
        page, dictionary = (_SMALL_PAGE_BYTES, _SMALL_DICTIONARY_BYTES) if self._sketched else (2**20, 2**20)
        return pq.ParquetWriter(
            stream,
            self._arrow,
            compression="none" if codec == "uncompressed" else codec,
            compression_level=int(level) if level else None,
            data_page_size=self._setting(_PAGE_BYTES, page),
            write_batch_size=_SMALL_PAGE_STEP if self._sketched else None,
            write_page_index=self._sketched,
            use_dictionary=self._dictionary_columns(sample),
            dictionary_pagesize_limit=self._setting("write.parquet.dict-size-bytes", dictionary),
            store_decimal_as_integer=True,
            store_schema=False,
            write_page_checksum=True,
        )

    def _dictionary_columns(self, sample: pa.RecordBatch) -> list[str]:
        """A dictionary pays for pixels and counts. For embeddings it only slows reading, yet Arrow would keep it."""
        paths = set(parquet_path_to_id_mapping(self._schema))
        for column in filter(is_tensor, self._schema.fields):
            paths.discard(f"{column.name}.sketch")
            values = sample[column.name].field("values").flatten()[:_SAMPLE_VALUES]
            if 2 * pc.count_distinct(values).as_py() > len(values):
                paths.discard(f"{column.name}.values.list.element")
        return sorted(paths)

    def _setting(self, name: str, default: int) -> int:
        return int(self._metadata.properties.get(name, default))
