"""`search`: the nearest rows of a table, with no JVM."""

from collections.abc import Sequence
from contextlib import closing
from numbers import Real
from typing import Any

import pyarrow as pa
from pyiceberg.expressions import BooleanExpression
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.types import DecimalType, DoubleType, FloatType, IntegerType, ListType, LongType, NestedField

from tensorberg._checks import brief, shown, whole_number
from tensorberg._format.distances import checked_metric
from tensorberg._format.tensor_type import METRIC_OF_HASH, is_tensor, tensor_type_of
from tensorberg._read.scan.source import Source
from tensorberg._search.late.rounds import search_by_sketches
from tensorberg._search.nearest import NearestSearch
from tensorberg._search.queries import query_matrix
from tensorberg._search.table import TableBlocks
from tensorberg._sizes import parse_size

_ADDED_COLUMNS = ("query", "distance", "rank")
_FLOATS = (FloatType, DoubleType)
_NUMBERS = (*_FLOATS, IntegerType, LongType, DecimalType)


def search(
    table: Table,
    queries: Any,
    k: int = 10,
    *,
    column: str | None = None,
    metric: str | None = None,
    row_filter: str | BooleanExpression | None = None,
    selected_fields: Sequence[str] | None = None,
    recall: float = 1,
    snapshot_id: int | None = None,
    memory_limit: int | str = "256MB",
) -> pa.Table:
    """Finds the k nearest rows for each query.

    Args:
        table: The table, from any PyIceberg catalog.
        queries: One vector, or a matrix with a vector in each row: NumPy, torch, SciPy, Arrow, pandas or lists.
        k: The number of neighbours for each query.
        column: A tensor column or a column of lists of numbers. By default the table's only one.
        metric: "euclidean", "cosine", "jaccard" or "hamming". By default that of the column, or else "euclidean".
        row_filter: A PyIceberg filter. Neighbours are chosen among the rows that pass it.
        selected_fields: The columns to return. By default all but the one that is searched.
        recall: The least probability that each true neighbour is returned. Below 1, a column with `sketch_bits` is
            searched by its sketches where that is cheaper. Any other search is exact.
        snapshot_id: The snapshot to search. By default the current one.
        memory_limit: The memory for reading and comparing, beside the queries and the result.

    Returns:
        `query`, which numbers the queries from 0, the selected columns, `distance`, and `rank`, which counts from 1.
        The rows are in the order of `query` and `rank`.
    """
    k, memory = whole_number("k", k, 1), parse_size(memory_limit, "memory_limit")
    if isinstance(recall, bool) or not isinstance(recall, Real) or not 0 < recall <= 1:
        raise ValueError(f"Invalid recall: {shown(recall)} (must be a number above 0 and at most 1)")
    only_distances = isinstance(selected_fields, list | tuple) and not selected_fields
    fields = "*" if selected_fields is None or only_distances else selected_fields
    source = Source.checked(table, row_filter, fields, snapshot_id=snapshot_id)
    searched = _vector_column(source.metadata.schema(), column)
    if selected_fields is None or only_distances:
        source = source.reading(
            source.columns.without(source.columns.arrow.names if only_distances else [searched.name])
        )
    if taken := [name for name in source.columns.arrow.names if name in _ADDED_COLUMNS]:
        raise ValueError(
            f"The result has a column {taken[0]!r} of its own: pass selected_fields without the table's {taken[0]!r}"
        )
    declared = tensor_type_of(searched)
    if metric is None:
        metric = METRIC_OF_HASH[declared.hash_func] if declared else "euclidean"
    metric = checked_metric(metric)
    numbers, vectors = query_matrix(queries, declared.dim if declared else None)

    data = TableBlocks(source, searched, memory // 2)
    nearest = NearestSearch(vectors, max(1, min(k, data.rows)), metric, memory // 2)
    if len(numbers) and not search_by_sketches(data, vectors, nearest, metric, float(recall)):
        with closing(data.blocks(vectors.shape[1])) as blocks:
            for block in blocks:
                nearest.add(block)
    found = nearest.matches()
    result = pa.table({"query": numbers[found.queries]})
    if source.columns.arrow.names:
        selected = data.take(found.positions)
        for field, values in zip(selected.schema, selected.columns, strict=True):
            result = result.append_column(field, values)
    return result.append_column("distance", [found.distances]).append_column("rank", [found.ranks])


def _vector_column(schema: Schema, name: str | None) -> NestedField:
    usable = [field for field in schema.fields if is_tensor(field) or _is_list_of(field, _NUMBERS)]
    names = brief(", ".join(field.name for field in usable))
    if not usable:
        raise ValueError("Cannot search the table: it has no tensor column, and no column of lists of numbers")
    if name is not None:
        if not (named := [field for field in usable if field.name == name]):
            raise ValueError(f"Invalid column: {shown(name)} (must be one of the table's vector columns: {names})")
        return named[0]
    likely = list(filter(is_tensor, usable)) or [field for field in usable if _is_list_of(field, _FLOATS)] or usable
    if len(likely) > 1:
        raise ValueError(f"The table has several vector columns, {names}: choose one with `column`")
    return likely[0]


def _is_list_of(field: NestedField, elements: tuple[type, ...]) -> bool:
    return isinstance(field.field_type, ListType) and isinstance(field.field_type.element_type, elements)
