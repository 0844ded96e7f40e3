"""Casts that round floats and lose nothing else."""

import pyarrow as pa
import pyarrow.compute as pc

_LISTS = pa.ListType | pa.LargeListType | pa.FixedSizeListType


def cast_without_loss(column: pa.Array | pa.ChunkedArray, target: pa.DataType) -> pa.Array | pa.ChunkedArray:
    """Raises a ValueError if the cast would change a value, at any depth."""
    if pa.types.is_integer(column.type) and pa.types.is_decimal(target):
        column = column.cast(pa.decimal128(38, 0))  # Arrow would judge by the type's range, not the values.
    result = column.cast(target, safe=not pa.types.is_floating(target))
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        _check(chunk, target)
    return result


def _check(given: pa.Array, target: pa.DataType) -> None:
    """Looks for the losses that Arrow's safe cast allows."""
    kind = given.type
    if kind == target:
        return
    if pa.types.is_dictionary(kind):
        _check(given.dictionary_decode(), target)
    elif pa.types.is_struct(kind) and pa.types.is_struct(target):
        for name, child in zip(kind.names, given.flatten(), strict=True):
            if name not in target.names:
                raise ValueError(f"the struct has no field {name!r}")
            _check(child, target.field(name).type)
    elif pa.types.is_map(kind) and pa.types.is_map(target):
        first, last = given.offsets[0].as_py(), given.offsets[-1].as_py()
        _check(given.keys[first:last], target.key_type)
        _check(given.items[first:last], target.item_type)
    elif isinstance(kind, _LISTS) and isinstance(target, _LISTS):
        _check(given.flatten(), target.value_type)
    elif pa.types.is_float64(kind) and pa.types.is_float32(target):
        _refuse(given, pc.and_(pc.is_finite(given), pc.is_inf(given.cast(target, safe=False))), "is too large")
    elif pa.types.is_boolean(target) and (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        _refuse(given, pc.not_equal(given, given.cast(target).cast(kind)), "is neither 0 nor 1")
    elif pa.types.is_timestamp(kind) and pa.types.is_date(target):
        _refuse(given, pc.not_equal(given, pc.floor_temporal(given, unit="day")), "has a time of day")
    elif pa.types.is_timestamp(kind) and pa.types.is_time(target):
        _refuse(given, given.is_valid(), "has a date")


def _refuse(given: pa.Array, wrong: pa.BooleanArray, reason: str) -> None:
    if len(found := given.filter(wrong)):
        raise ValueError(f"{found[0]} {reason}")
