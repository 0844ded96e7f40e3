"""Which integer, boolean and time columns are NULL in some row of a scan, and so must load as floats."""

from concurrent.futures import ThreadPoolExecutor

from pyiceberg.schema import Schema
from pyiceberg.types import (
    BooleanType,
    DateType,
    IntegerType,
    LongType,
    TimestampNanoType,
    TimestampType,
    TimestamptzNanoType,
    TimestamptzType,
    TimeType,
)

from tensorberg._format.decode import null_mask
from tensorberg._read.files import Footer
from tensorberg._read.row_group import RowGroup
from tensorberg._read.source import Source

_INTEGRAL = (
    BooleanType,
    IntegerType,
    LongType,
    DateType,
    TimeType,
    TimestampType,
    TimestamptzType,
    TimestampNanoType,
    TimestamptzNanoType,
)
_THREADS = 16
_ROWS_AT_ONCE = 16_384


class NullFinder:
    """Reads a column only in the row groups whose statistics leave room for a NULL."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._suspects: dict[tuple[int, int], set[int]] = {}
        fields = source.columns.stored.fields
        self._integers = Schema(*(f for f in fields if f.optional and isinstance(f.field_type, _INTEGRAL)))

    def note(self, task: int, footer: Footer) -> None:
        """Takes in the statistics of a task's file, while its footer is at hand."""
        positions = footer.columns(self._integers)
        for number in range(1 if footer.parquet is None else footer.parquet.num_row_groups):
            for field_id in self._integers.field_ids:
                if footer.parquet is not None and field_id in positions:
                    statistics = footer.parquet.row_group(number).column(positions[field_id]).statistics
                    if statistics is not None and statistics.has_null_count and statistics.null_count == 0:
                        continue
                self._suspects.setdefault((task, number), set()).add(field_id)

    def columns(self, groups: list[RowGroup]) -> frozenset[str]:
        """The names of the columns with a NULL in a live row of the groups, whose files must have been noted."""
        found: set[str] = set()

        def look(group: RowGroup) -> None:
            suspects = self._suspects[group.task, group.number]
            columns = [c for c in self._integers.fields if c.field_id in suspects and c.name not in found]
            if not columns:
                return
            file, mask = self._source.tasks[group.task].file, group.mask()
            batches = self._source.files.batches(file, [group.number], Schema(*columns), _ROWS_AT_ONCE, prefetch=False)
            for start, batch in zip(range(0, group.rows, _ROWS_AT_ONCE), batches, strict=True):
                live = True if mask is None else mask[start : start + len(batch)]
                found.update(c.name for c in columns if (null_mask(batch[c.name]) & live).any())

        with ThreadPoolExecutor(_THREADS, "tensorberg-plan") as pool:
            list(pool.map(look, [group for group in groups if (group.task, group.number) in self._suspects]))
        return frozenset(found)
