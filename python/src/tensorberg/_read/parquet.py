"""Row groups of one Parquet file, through Arrow and, where it applies, the short cut for lists of floats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tensorberg._read.float_lists import FloatLists, Irregular, uniform_length
from tensorberg._read.projection import Projection
from tensorberg._read.ranges import RangeFile


@dataclass(frozen=True)
class ParquetReader:
    """Reads `rows` at a time. With a `buffer` of 0, each column's bytes are fetched at once."""

    stream: Any
    metadata: pq.FileMetaData
    groups: Sequence[int]
    rows: int
    buffer: int

    def batches(
        self, positions: Mapping[int, int], float_lists: Mapping[int, int], project: Projection
    ) -> Iterator[pa.RecordBatch]:
        """`positions` locates the leaves to read, and `float_lists` names the list of some, both by field id."""
        file, done = RangeFile(self.stream), 0
        direct = {leaf: lists for leaf in float_lists if (lists := self._direct(file, positions.get(leaf)))}
        # Arrow must still read some column, to count the rows.
        if direct and (others := [position for leaf, position in positions.items() if leaf not in direct]):
            try:
                for batch in exactly(self.rows, self._arrow(file, others)):
                    yield project(batch, {float_lists[leaf]: lists.take(len(batch)) for leaf, lists in direct.items()})
                    done += 1
                return
            except Irregular:
                direct.clear()
        yield from map(project, islice(exactly(self.rows, self._arrow(file, [*positions.values()] or [0])), done, None))

    def _direct(self, file: RangeFile, position: int | None) -> FloatLists | None:
        if position is None or len(self.groups) != 1:
            return None
        length = uniform_length(self.metadata, self.groups[0], position)
        chunk = self.metadata.row_group(self.groups[0]).column(position)
        return FloatLists(file, chunk, length, self.buffer or 2 * chunk.total_compressed_size) if length else None

    def _arrow(self, file: RangeFile, positions: list[int]) -> Iterator[pa.RecordBatch]:
        if self.buffer and len(self.groups) == 1:
            file.fetch_small(map(self.metadata.row_group(self.groups[0]).column, positions))
        reader = pq.ParquetFile(
            pa.PythonFile(file, "r") if self.buffer else self.stream,
            metadata=self.metadata,
            pre_buffer=not self.buffer,
            buffer_size=self.buffer,
            # The types that PyIceberg uses, so that most columns need no conversion.
            binary_type=pa.large_binary(),
            list_type=pa.LargeListType,
        )
        paths = [self.metadata.schema.column(position).path for position in positions]
        for batch in reader.iter_batches(self.rows, list(self.groups), paths, use_threads=False):
            file.release()
            yield batch


def exactly(rows: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Makes every batch but the last `rows` long: readers may cut one short at a boundary of their own."""
    rest = None
    for batch in batches:
        whole = batch if rest is None else pa.concat_batches([rest, batch])
        if len(whole) >= rows:
            yield whole.slice(0, rows)
        rest = whole if len(whole) < rows else whole.slice(rows) if len(whole) > rows else None
    if rest is not None and len(rest):
        yield rest
