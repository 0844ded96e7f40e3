"""The sketches of a scan's live rows."""

import os
from collections.abc import Generator
from contextlib import closing

import numpy as np
from pyiceberg.types import NestedField, StructType

from tensorberg._format.decode import Counts, null_mask
from tensorberg._format.sketch_layout import SketchLayout
from tensorberg._read.files.fetcher import REMOTE_REQUESTS
from tensorberg._read.files.options import ReadOptions
from tensorberg._search.late.screens import SketchBlock
from tensorberg._search.row_set import RowSet
from tensorberg._search.streams import interleaved
from tensorberg._search.table import TableBlocks

#: Large blocks spread NumPy's cost for each call. On object storage, each row group of a run is a request in turn.
_BLOCK_BYTES, _LEAST_BLOCK_BYTES = 4 * 2**20, 2**18
#: A thread holds what it has fetched, its block, and the block that the caller screens.
_BLOCKS_HELD = 3


class SketchColumn:
    """`stored_bytes` has the size of the sketches in each row group, which is 0 if the group has none."""

    def __init__(self, data: TableBlocks, layout: SketchLayout) -> None:
        self._data, self._layout, column = data, layout, data.column
        assert isinstance(column.field_type, StructType)
        sketch = [child for child in column.field_type.fields if child.name == "sketch"]
        self._wanted = [NestedField(column.field_id, column.name, StructType(*sketch))]
        self.stored_bytes = [self._stored(number, sketch[0]) if sketch else 0 for number in range(len(data.groups))]
        threads = REMOTE_REQUESTS if data.remote else min(8, os.cpu_count() or 1)
        self._threads = max(1, min(threads, data.memory // _BLOCKS_HELD // _LEAST_BLOCK_BYTES))
        self._block_bytes = max(layout.size, min(_BLOCK_BYTES, data.memory // _BLOCKS_HELD // self._threads))

    def blocks(self, unsketched: RowSet) -> Generator[SketchBlock, None, None]:
        """Every usable sketch, in no particular order. The other rows that are not NULL are added to `unsketched`."""
        starts = self._data.starts
        for number in (number for number, size in enumerate(self.stored_bytes) if not size):
            unsketched.add(np.arange(starts[number], starts[number + 1]))
        with closing(interleaved([self._read(run) for run in self._runs()], self._threads)) as found:
            for block, others in found:
                unsketched.add(others)
                yield block

    def _stored(self, number: int, sketch: NestedField) -> int:
        footer, group = self._data.source.reader.footer(self._data.file(number)), self._data.groups[number]
        if (leaf := footer.statistics_leaf(sketch.field_id)) is None:
            return 0
        chunk = footer.chunk(group.number, leaf)
        all_null = (statistics := chunk.statistics) is not None and statistics.null_count == group.rows
        return 0 if all_null else int(chunk.total_compressed_size)

    def _runs(self) -> list[list[int]]:
        """Successive row groups of one file whose sketches fit one block together, or else a single group."""
        groups, runs, room = self._data.groups, [], 0
        for number in (number for number, size in enumerate(self.stored_bytes) if size):
            size = groups[number].rows * self._layout.size
            follows = number and self.stored_bytes[number - 1] and groups[number - 1].task == groups[number].task
            if not follows or size > room:
                runs.append([number])
                room = self._block_bytes - size
            else:
                runs[-1].append(number)
                room -= size
        return runs

    def _read(self, run: list[int]) -> Generator[tuple[SketchBlock, Counts], None, None]:
        data, groups = self._data, [self._data.groups[number] for number in run]
        file, reader, position, done = data.file(run[0]), data.source.reader, data.starts[run[0]], 0
        live = np.concatenate([np.ones(g.rows, bool) if (mask := g.mask()) is None else mask for g in groups])
        # Without a buffer Arrow reads whole chunks with no copy, but on object storage only a few at a time.
        whole = not data.remote and max(self.stored_bytes[number] for number in run) <= self._block_bytes
        options = ReadOptions(self._block_bytes // self._layout.size, buffer=0 if whole else self._block_bytes)
        batches = reader.batches(file, reader.footer(file), [group.number for group in groups], self._wanted, options)
        with closing(batches):
            for batch in batches:
                mask, done = live[done : done + len(batch)], done + len(batch)
                tensors = batch.column(0) if mask.all() else batch.column(0).filter(mask)
                positions, position = position + np.arange(len(tensors)), position + len(tensors)
                usable, sketches = self._layout.read(tensors.field(0))
                yield SketchBlock(positions[usable], sketches), positions[~usable & ~null_mask(tensors)]
        if done != len(live):
            raise file.too_few_rows()
