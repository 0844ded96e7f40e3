"""DuckDB, fed by our scans. Every use of its private Python interface is in this file.

Its public ways to register a stream tell the optimizer no row count, which ruins join orders, and make the
stream apply pushed filters itself, which Arrow does far slower than DuckDB. So a slot declines each filter
that it is offered, and only notes it. The version range in pyproject.toml covers what the tests confirm.
"""

import datetime
import itertools
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

import duckdb
import numpy as np
import pyarrow as pa
from duckdb import _seam
from duckdb._sources import ArrowScanSource, nodes
from pyiceberg.schema import Schema
from pyiceberg.utils.datetime import date_to_days, datetime_to_micros, time_to_micros

from tensorberg.sql._predicates import ANY_ROW, Field, Predicate, Test, all_of, any_of
from tensorberg.sql._syntax import quote

SLOT_PREFIX = "__tensorberg_scan_"
DATABASE_PREFIX = "__tensorberg_query_"
#: DuckDB reads a source's first column when it needs none, as for count(*), so that one costs nothing.
_ROW_MARK = pa.field("__tensorberg_row", pa.null())
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_IDLE_CONNECTIONS = 4
BATCH_ROWS = 65_536

Form = Literal["rows", "arrow", "stream"]
Rows = _seam.Result


class Feed(Protocol):
    """One table at one place in a query."""

    schema: Schema
    arrow_schema: pa.Schema
    row_estimate: int

    def bound(self) -> None:
        """DuckDB has made one more scan of it."""

    def offered(self, predicate: Predicate) -> None:
        """One of those scans needs only the rows that satisfy `predicate`."""

    def batches(self, columns: Sequence[int]) -> Iterator[tuple[int, list[pa.Array]]]:
        """Yields a row count and these columns."""


class _Slot(ArrowScanSource):
    """A registered source that one feed after another takes, as registering costs more than a small scan."""

    schema_is_stable = False

    def __init__(self) -> None:
        super().__init__(None)
        self.feed: Feed | None = None
        self.schema = pa.schema([_ROW_MARK, ("unused", pa.null())])

    def take(self, feed: Feed, names: Sequence[str] | None) -> None:
        self.feed = feed
        schema = feed.arrow_schema.insert(0, _ROW_MARK)
        if names:
            schema = pa.schema(field.with_name(name) for field, name in zip(schema, names, strict=True))
        self.schema = schema

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def rows(self) -> int | None:
        if self.feed is None:
            return None
        self.feed.bound()
        return self.feed.row_estimate

    def accepts(self, predicate: nodes.Node) -> bool:
        if self.feed is not None:
            self.feed.offered(self._translate(predicate, self.feed.schema, True))
        return False

    def stream(self, columns: Sequence[int] | None, filters: Sequence[nodes.Node]) -> tuple[object, bool]:
        assert self.feed is not None
        positions = range(len(self.schema)) if columns is None else columns
        parts = self.feed.batches([position - 1 for position in positions if position])

        def filled(rows: int, arrays: list[pa.Array]) -> list[pa.Array]:
            rest = iter(arrays)
            return [next(rest) if position else pa.nulls(rows) for position in positions]

        # A stream may encode a declared type otherwise, as a dictionary or in fewer bits. Its first batch decides.
        first = [filled(*part) for part in itertools.islice(parts, 1)]
        fields = [self.schema.field(position) for position in positions]
        if first:
            fields = [field.with_type(array.type) for field, array in zip(fields, first[0], strict=True)]
        schema = pa.schema(fields)

        def batches() -> Iterator[pa.RecordBatch]:
            for arrays in itertools.chain((first.pop() for _ in range(len(first))), itertools.starmap(filled, parts)):
                yield pa.RecordBatch.from_arrays(list(map(_encoded_as, arrays, schema.types)), schema=schema)

        return pa.RecordBatchReader.from_batches(schema, batches()).__arrow_c_stream__(), columns is not None

    def _translate(self, node: nodes.Node, schema: Schema, truth: bool) -> Predicate:
        """A predicate that holds wherever `node` evaluates to `truth`."""
        match node:
            case nodes.Binary(op="AND" | "OR"):
                combine = all_of if (node.op == "AND") == truth else any_of
                return combine(self._translate(operand, schema, truth) for operand in _operands(node))
            case nodes.Unary(op="NOT"):
                return self._translate(node.operand, schema, not truth)
            case nodes.Postfix(op="IS NULL" | "IS NOT NULL", operand=nodes.Col() as column):
                return self._test(column, schema, "null" if (node.op == "IS NULL") == truth else "not null", [])
            case nodes.In(operand=nodes.Col() as column):
                return self._test(column, schema, "in" if truth else "not in", node.values)
            case nodes.Binary(left=nodes.Col() as column) if node.op in _NEGATED:
                op = node.op if truth else _NEGATED[node.op]
                return self._test(column, schema, {"=": "in", "!=": "not in"}.get(op, op), [node.right])
        return ANY_ROW

    def _test(self, column: nodes.Col, schema: Schema, op: str, constants: Sequence[nodes.Node]) -> Predicate:
        position = self.schema.get_field_index(column.parts[0])
        field = position > 0 and Field.find(schema, (schema.fields[position - 1].name, *column.parts[1:]))
        values = [_value(item.value) for item in constants if isinstance(item, nodes.Lit) and nodes.exact_value(item)]
        return Test(field, op, tuple(sorted(values))) if field and len(values) == len(constants) else ANY_ROW


def _encoded_as(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if array.type == kind:
        return array
    if pa.types.is_dictionary(array.type) or not pa.types.is_dictionary(kind):
        return array.cast(kind)
    nulls = array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None
    indices = pa.array(np.arange(len(array), dtype=np.int32), mask=nulls)
    return pa.DictionaryArray.from_arrays(indices, array.cast(kind.value_type), safe=False)


def _operands(chain: nodes.Binary) -> Iterator[nodes.Node]:
    """The operands of nested ANDs, or of nested ORs, which may be too deep to recurse into."""
    pending: list[nodes.Node] = [chain]
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.Binary) and node.op == chain.op:
            pending += [node.right, node.left]
        else:
            yield node


def _value(value: object) -> Any:
    if isinstance(value, datetime.datetime):
        return datetime_to_micros(value)
    if isinstance(value, datetime.date):
        return date_to_days(value)
    return time_to_micros(value) if isinstance(value, datetime.time) else value


class Connection:
    """A connection to the session's database, for one query at a time."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self.cursor = cursor
        self._slots: list[_Slot] = []

    def feed(self, number: int, feed: Feed, names: Sequence[str] | None = None) -> str:
        """Returns the name of a view of the feed. With `names`, its columns have those, after one to ignore."""
        while len(self._slots) <= number:
            slot, name = _Slot(), f"{SLOT_PREFIX}{len(self._slots)}"
            self.cursor._register_arrow_source(f"{name}_source", slot)
            self.cursor.execute(f"CREATE TEMP VIEW {name} AS SELECT * EXCLUDE ({_ROW_MARK.name}) FROM {name}_source")
            self._slots.append(slot)
        self._slots[number].take(feed, names)
        return f"{SLOT_PREFIX}{number}_source" if names else f"{SLOT_PREFIX}{number}"

    def bind(self, sql: str, parameters: dict[str, Any]) -> None:
        """Raises what DuckDB has to say against a statement before it runs."""
        _seam.bind(self.cursor, sql, values=parameters or None)

    def submit(self, sql: str, parameters: dict[str, Any], form: Form, batch_rows: int = BATCH_ROWS) -> Rows:
        """Runs a statement. The public calls would either bind it twice or copy its rows."""
        return _seam.submit(self.cursor, sql, parameters or None, form, batch_rows)

    def clear(self) -> None:
        for slot in self._slots:
            slot.feed = None


class Engine:
    """An in-memory DuckDB database and its idle connections."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.database = duckdb.connect()
        # A time zone can be set only once the database is open.
        for name, value in config.items():
            self.database.execute(f"SET GLOBAL {quote(name)} = ?", [value])
        self._idle: list[Connection] = []
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._closed = False

    def setting(self, name: str) -> Any:
        return self.database.execute("SELECT current_setting(?)", [name]).fetchall()[0][0]

    def cursor(self) -> duckdb.DuckDBPyConnection:
        with self._lock:
            return self.database.cursor()

    def run(self, sql: str) -> None:
        if not self._closed:
            with self.cursor() as cursor:
                cursor.execute(sql)

    def unique_name(self) -> str:
        return f"{DATABASE_PREFIX}{next(self._numbers)}"

    def connect(self) -> Connection:
        with self._lock:
            if self._closed:
                raise ValueError("Cannot run the query: its session is closed")
            return self._idle.pop() if self._idle else Connection(self.database.cursor())

    def release(self, connection: Connection, *, clean: bool) -> None:
        with self._lock:
            if reused := clean and len(self._idle) < _IDLE_CONNECTIONS:
                connection.clear()
                self._idle.append(connection)
        if not reused:
            connection.cursor.close()

    def close(self) -> None:
        self._closed = True
        self._idle.clear()
        self.database.close()
