"""A few rows from each of many row groups, reading only the pages that hold them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.types import NestedField

from tensorberg._format.decode import Counts, list_parts, offsets_of
from tensorberg._notes import add_note
from tensorberg._read.cache import Cache
from tensorberg._read.files.excerpts import CODECS, Excerpt, decode_leaf, merge_leaves
from tensorberg._read.files.fast_path import FastColumn, fast_columns
from tensorberg._read.files.fetcher import Span, fetch_spans, request_cost
from tensorberg._read.files.footer import Footer
from tensorberg._read.files.page_index import PageIndex, index_span, parse_index
from tensorberg._read.files.projection import Projection
from tensorberg._read.files.ranges import start_of
from tensorberg._read.files.reader import FileReader, FileRef
from tensorberg._read.files.stored_schema import StoredField

#: A chunk up to this size is fetched whole, which saves the round trip for its index.
_SMALL_CHUNK = 2**16
_PICKS_AT_ONCE = 512
#: Pages are held as fetched, joined into a file, and decoded.
_COPIES = 4


@dataclass(frozen=True, eq=False)
class Pick:
    """Ascending rows of one row group."""

    file: FileRef
    group: int
    rows: Counts


@dataclass
class _Plan:
    """The leaves to read for a pick, and what to fetch of each. `dense` are the tensors that are just their values."""

    pick: Pick
    footer: Footer
    leaves: list[StoredField]
    chunks: list[pq.ColumnChunkMetaData]
    dense: list[FastColumn]
    excerpts: list[Excerpt] = field(default_factory=list)

    @property
    def weight(self) -> int:
        """Its bytes once they are decompressed, with the gaps that may be fetched between them."""
        growth = [max(1, chunk.total_uncompressed_size / max(1, chunk.total_compressed_size)) for chunk in self.chunks]
        gaps = sum(len(excerpt.spans) for excerpt in self.excerpts) * request_cost(self.pick.file) // 4
        return gaps + _COPIES * int(np.dot(growth, [excerpt.stored_bytes for excerpt in self.excerpts]))


class PageReader:
    """Reads some columns in about `memory` bytes. `dense` is as in `ReadOptions`."""

    def __init__(
        self, reader: FileReader, wanted: Sequence[NestedField], dense: Mapping[str, int], memory: int
    ) -> None:
        self._reader, self._wanted, self._dense, self._memory = reader, wanted, dense, memory
        self._indexes = Cache(memory // 8)

    def read(self, picks: Sequence[Pick]) -> Iterator[tuple[list[Pick], pa.RecordBatch | None]]:
        """Some of the picks at a time, with their rows. None leaves them to a scan of their row groups.

        That is so if they have no offset index, need most of their pages, or need more than the memory.
        """
        for first in range(0, len(picks), _PICKS_AT_ONCE):
            plans = {pick: self._plan(pick) for pick in picks[first : first + _PICKS_AT_ONCE]}
            indexes = self._page_indexes([plan for plan in plans.values() if plan])
            batch: list[_Plan] = []
            held = 0
            for pick, plan in plans.items():
                if plan is None or not _choose_pages(plan, indexes) or (weight := plan.weight) > self._memory:
                    yield [pick], None
                    continue
                if held + weight > self._memory:
                    yield from self._fetched(batch)
                    batch, held = [], 0
                batch.append(plan)
                held += weight
            yield from self._fetched(batch)

    def _plan(self, pick: Pick) -> _Plan | None:
        footer = self._reader.footer(pick.file)
        stored = (footer.columns.get(column.field_id) for column in self._wanted)
        if footer.parquet is None or not all(_parts_at_structs(column) for column in stored if column):
            return None
        dense = [column for column in fast_columns(self._wanted, footer, pick.group, self._dense) if column.skipped]
        skipped = {position for column in dense for position in column.skipped}
        leaves = [leaf for leaf in footer.leaves(self._wanted) if leaf.position not in skipped]
        chunks = [footer.chunk(pick.group, leaf) for leaf in leaves]
        # Legacy timestamps need the options of the whole file's reader.
        if any(chunk.compression not in CODECS or chunk.physical_type == "INT96" for chunk in chunks):
            return None
        return _Plan(pick, footer, leaves, chunks, dense)

    def _page_indexes(self, plans: list[_Plan]) -> dict[tuple[str, int], PageIndex | None]:
        """Of the chunks that are not small, by path and offset, in one round trip."""
        found, missing = {}, []
        for plan in plans:
            for chunk in (chunk for chunk in plan.chunks if chunk.total_compressed_size > _SMALL_CHUNK):
                key = plan.pick.file.path, start_of(chunk)
                found[key] = self._indexes.get(key)
                if found[key] is None and (span := index_span(plan.footer, chunk)):
                    missing.append((key, chunk, plan.footer.row_counts[plan.pick.group], Span(plan.pick.file, *span)))
        fetched = fetch_spans(self._reader, [span for *_, span in missing])
        for (key, chunk, rows, _), data in zip(missing, fetched, strict=True):
            if index := parse_index(data, chunk, rows):
                found[key] = index
                self._indexes.put(key, index, 2 * index.offsets.nbytes)
        return found

    def _fetched(self, plans: list[_Plan]) -> Iterator[tuple[list[Pick], pa.RecordBatch]]:
        spans = [Span(plan.pick.file, *span) for plan in plans for excerpt in plan.excerpts for span in excerpt.spans]
        fetched = iter(fetch_spans(self._reader, spans))
        for _, run in groupby(plans, lambda plan: (plan.pick.file.path, [leaf.position for leaf in plan.leaves])):
            alike = list(run)
            data = [[list(islice(fetched, len(excerpt.spans))) for excerpt in plan.excerpts] for plan in alike]
            try:
                batch = self._decoded(alike, data)
            except Exception as error:
                add_note(error, f"while reading {alike[0].pick.file.path}")
                raise
            yield [plan.pick for plan in alike], batch

    def _decoded(self, plans: list[_Plan], data: list[list[list[memoryview]]]) -> pa.RecordBatch:
        """The plans are of one file, and have the same leaves. `data` is by plan, leaf and span."""
        footer, columns = plans[0].footer, {}
        leaves = {
            leaf.position: decode_leaf(footer, leaf, [plan.excerpts[n] for plan in plans], [pages[n] for pages in data])
            for n, leaf in enumerate(plans[0].leaves)
        }
        for stored in footer.fields:
            if arrays := [leaves[leaf.position] for leaf in stored.leaves() if leaf.position in leaves]:
                columns[stored.name] = merge_leaves(arrays)
        names = {column.field_id: column.name for column in self._wanted}
        dense = {c.field_id: _dense(leaves[c.leaf.position], c.length, names[c.field_id]) for c in plans[0].dense}
        batch = pa.record_batch(columns or {"": pa.nulls(sum(len(plan.pick.rows) for plan in plans))})
        return Projection(self._wanted, footer.columns, plans[0].pick.file.partition)(batch, dense)


def _choose_pages(plan: _Plan, indexes: Mapping[tuple[str, int], PageIndex | None]) -> bool:
    """Fills in the excerpts. Tells whether they exist, and cost less than the whole chunks."""
    file, wanted, rows = plan.pick.file, plan.pick.rows, plan.footer.row_counts[plan.pick.group]
    saved = 0
    for chunk in plan.chunks:
        start, size, row_values = start_of(chunk), chunk.total_compressed_size, chunk.num_values / rows
        if size <= _SMALL_CHUNK:
            plan.excerpts.append(Excerpt(chunk, [(start, start + size)], rows, wanted, row_values))
            continue
        if (index := indexes[file.path, start]) is None:
            return False
        pages, slots = np.unique(np.searchsorted(index.first_rows, wanted, "right") - 1, return_inverse=True)
        firsts = offsets_of(index.first_rows[pages + 1] - index.first_rows[pages])
        spans = [(start, int(index.offsets[0]))] if index.offsets[0] > start else []
        spans += zip(index.offsets[pages].tolist(), index.offsets[pages + 1].tolist(), strict=True)
        kept = wanted - (index.first_rows[pages] - firsts[:-1])[slots]
        plan.excerpts.append(Excerpt(chunk, spans, int(firsts[-1]), kept, row_values))
        saved += size - plan.excerpts[-1].stored_bytes - (len(pages) - 1) * request_cost(file)
    return saved >= 0


def _parts_at_structs(column: StoredField) -> bool:
    """Whether each list or map in the column has a single leaf, so that the leaves can be decoded apart."""
    if pa.types.is_struct(column.type):
        return all(map(_parts_at_structs, column.children))
    return len(list(column.leaves())) == 1


def _dense(tensors: pa.StructArray, dim: int, name: str) -> pa.FixedSizeListArray:
    lengths, values = list_parts(tensors.field(0), name)
    for wrong in lengths[lengths != dim][:1]:
        raise ValueError(f"Invalid tensor in {name!r}: it has {wrong} dimensions, not {dim}")
    return pa.FixedSizeListArray.from_arrays(values, dim)
