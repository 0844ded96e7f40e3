"""`create_table`: a vector table, with no JVM."""

import itertools
from collections.abc import Iterator, Mapping

import pyarrow as pa
from pyiceberg.catalog import Catalog
from pyiceberg.io.pyarrow import UnsupportedPyArrowTypeException
from pyiceberg.partitioning import PARTITION_FIELD_ID_START, PartitionField, PartitionSpec
from pyiceberg.schema import Schema, assign_fresh_schema_ids
from pyiceberg.table import Table
from pyiceberg.table.sorting import SortField, SortOrder
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import NestedField, StructType

from tensorberg._checks import brief, shown
from tensorberg._format.tensor_type import TensorType, check_bucket_count, is_tensor
from tensorberg._write.data_files import default_properties


def create_table(
    catalog: Catalog,
    name: str | tuple[str, ...],
    columns: Mapping[str, pa.DataType | str],
    *,
    buckets: Mapping[str, int] | None = None,
    properties: Mapping[str, str] | None = None,
) -> Table:
    """Creates the table that `CREATE TABLE ... PARTITIONED BY (bucket(n, emb))` creates in Spark.

    Args:
        catalog: A PyIceberg catalog.
        name: The table's name, with its namespace.
        columns: Each column's Arrow type, or for a tensor its SQL type, such as "tensor(dim=128)".
        buckets: The number of LSH buckets of each tensor column to partition by, such as {"emb": 8}.
        properties: Iceberg table properties.
    """
    if not isinstance(catalog, Catalog):
        raise TypeError(f"Invalid catalog: {shown(catalog)} (must be a PyIceberg catalog, as from local_catalog)")
    for argument, given in ("columns", columns), ("buckets", {} if buckets is None else buckets):
        if not hasattr(given, "items"):
            raise TypeError(f"Invalid {argument}: {shown(given)} (must be a dict whose keys are column names)")
    counts = buckets or {}
    ids = itertools.count(1)
    schema = Schema(*(_field(column, kind, counts, ids) for column, kind in columns.items()))
    tensors = {column.name: column.field_type for column in schema.fields if is_tensor(column)}
    if unknown := [column for column in counts if column not in tensors]:
        raise ValueError(f"Invalid buckets: {unknown[0]!r} is not a tensor column")

    def child(column: str, field: str) -> int:
        struct = tensors[column]
        assert isinstance(struct, StructType)
        return next(found.field_id for found in struct.fields if found.name == field)

    def partition_name(column: str) -> str:
        plain = f"{column}_bucket"
        return f"{plain}_{child(column, 'bucket')}" if plain.lower() in map(str.lower, columns) else plain

    partitions = (
        PartitionField(child(column, "bucket"), field_id, IdentityTransform(), partition_name(column))
        for field_id, column in enumerate(counts, PARTITION_FIELD_ID_START)
    )
    keys = [SortField(child(column, "key"), IdentityTransform()) for column in counts or list(tensors)[:1]]
    return catalog.create_table(
        name,
        schema,
        partition_spec=PartitionSpec(*partitions),
        sort_order=SortOrder(*keys) if keys else SortOrder(order_id=0),
        properties={**default_properties(schema), **(properties or {})},
    )


def _field(name: str, kind: pa.DataType | str, buckets: Mapping[str, int], ids: Iterator[int]) -> NestedField:
    if not isinstance(kind, str | pa.DataType):
        raise TypeError(f"Invalid type of column {name!r}: {shown(kind)} (must be an Arrow type or 'tensor(...)')")
    try:
        if isinstance(kind, str):
            count = check_bucket_count(buckets[name]) if name in buckets else None
            return NestedField(next(ids), name, TensorType.parse(kind).struct(ids, count))
        converted = Catalog._convert_schema_if_needed(pa.schema([(name, kind)]))
    except (UnsupportedPyArrowTypeException, ValueError) as error:
        raise ValueError(f"Cannot create column {name!r}. {brief(error)}") from None
    return assign_fresh_schema_ids(converted, lambda: next(ids)).fields[0]
