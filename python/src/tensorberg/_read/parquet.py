"""Row groups of one Parquet file, through Arrow and, where it applies, the short cut for lists of floats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tensorberg._read.float_lists import FloatLists, Irregular, uniform_length
from tensorberg._read.projection import Projection
from tensorberg._read.ranges import RangeFile
from tensorberg._read.short_cuts import ShortCut

# Writers end a page soon after it reaches 1 MiB.
_PAGE_BYTES = 2**20 + 2**17


@dataclass(frozen=True)
class ParquetReader:
    """Reads `rows` at a time. With a `buffer` of 0, each column's bytes are fetched at once.

    Otherwise they come a few pages at a time, but those of a row group's first `lead` batches come together.
    """

    stream: Any
    metadata: pq.FileMetaData
    groups: Sequence[int]
    rows: int
    buffer: int
    lead: int

    def batches(
        self, positions: Mapping[int, int], short_cuts: Mapping[int, ShortCut], project: Projection
    ) -> Iterator[pa.RecordBatch]:
        """`positions` locates the leaves to read, and `short_cuts` marks those that are floats in lists, by id."""
        file, done = RangeFile(self.stream), 0
        direct = {leaf: lists for leaf in short_cuts if (lists := self._direct(file, positions.get(leaf)))}
        spared = {other for leaf in direct for other in short_cuts[leaf].spared}
        others = {leaf: position for leaf, position in positions.items() if leaf not in direct}
        # Arrow must still read some column, to count the rows.
        wanted = [position for leaf, position in others.items() if leaf not in spared] or [*others.values()][:1]
        if direct and wanted:
            self._fetch_starts(file, [*wanted, *(positions[leaf] for leaf in direct)])
            try:
                for batch in exactly(self.rows, self._arrow(file, wanted)):
                    given = {short_cuts[leaf].field_id: lists.take(len(batch)) for leaf, lists in direct.items()}
                    if (done := done + 1) >= self.lead:
                        file.release()
                    yield project(batch, given)
                    del given
                return
            except Irregular:
                direct.clear()
        self._fetch_starts(file, wanted := [*positions.values()] or [0])
        for number, batch in enumerate(exactly(self.rows, self._arrow(file, wanted)), 1):
            if number >= self.lead:
                file.release()
            if number > done:
                yield project(batch)

    def _fetch_starts(self, file: RangeFile, positions: list[int]) -> None:
        if self.buffer and len(self.groups) == 1:
            group = self.metadata.row_group(self.groups[0])
            share, slack = self.lead * self.rows / max(1, group.num_rows), _PAGE_BYTES if self.lead else 0
            chunks = map(group.column, positions)
            file.fetch_starts((chunk, int(share * chunk.total_compressed_size) + slack) for chunk in chunks)

    def _direct(self, file: RangeFile, position: int | None) -> FloatLists | None:
        if position is None or len(self.groups) != 1:
            return None
        length = uniform_length(self.metadata, self.groups[0], position)
        chunk = self.metadata.row_group(self.groups[0]).column(position)
        return FloatLists(file, chunk, length, self.buffer or 2 * chunk.total_compressed_size) if length else None

    def _arrow(self, file: RangeFile, positions: list[int]) -> Iterator[pa.RecordBatch]:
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
        yield from reader.iter_batches(self.rows, list(self.groups), paths, use_threads=False)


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
