"""DuckDB's syntax trees, and quoting for the SQL that this package writes."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import duckdb

Tree = dict[str, Any]


def quote(*path: str) -> str:
    """A dotted name whose parts may hold any character."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in path)


def text(value: str) -> str:
    """A string literal."""
    return "'" + value.replace("'", "''") + "'"


def parser() -> duckdb.DuckDBPyConnection:
    """A connection to an empty database, which any thread may ask while a query runs elsewhere."""
    return _empty_database().cursor()


@functools.cache
def _empty_database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def parse_selects(statements: Sequence[str]) -> list[Tree | None]:
    """The tree of each SELECT statement, or None where DuckDB gives none."""
    if not statements:
        return []
    with parser() as connection:
        rows = connection.execute(
            "SELECT json_serialize_sql(unnest(?), skip_null := true)", [list(statements)]
        ).fetchall()
    documents = [json.loads(row[0]) for row in rows]
    return [None if doc["error"] or len(doc["statements"]) != 1 else doc["statements"][0] for doc in documents]


def parse_conditions(conditions: Sequence[str]) -> list[Tree | None]:
    """The tree of each expression, or None where the text is not one."""
    trees = parse_selects([f"SELECT 1 WHERE {condition}" for condition in conditions])
    return [tree and tree["node"].get("where_clause") for tree in trees]
