"""DuckDB conditions as Iceberg expressions, to skip data by.

The expression holds for every row that the condition keeps, and perhaps for more: DuckDB still decides each
row. So whatever is not understood becomes AlwaysTrue, and a constant that the column's type cannot hold widens
the range. DuckDB orders NaN above every number, which Iceberg's bounds leave out.
"""

import math
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pyiceberg import expressions as ex
from pyiceberg import types
from pyiceberg.expressions import BooleanExpression
from pyiceberg.schema import Schema

from tensorberg.sql._syntax import Tree

_ANY_ROW = ex.AlwaysTrue()
_DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1)

_OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "!=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}
_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_PREDICATES: dict[str, Any] = {
    "=": ex.EqualTo,
    "!=": ex.NotEqualTo,
    "<": ex.LessThan,
    "<=": ex.LessThanOrEqual,
    ">": ex.GreaterThan,
    ">=": ex.GreaterThanOrEqual,
}

_INTEGERS = (types.IntegerType, types.LongType)
_FLOATS = (types.FloatType, types.DoubleType)
_MOMENTS = (types.DateType, types.TimestampType, types.TimestamptzType)
_MOMENT_NAMES = ("DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ")


class _NotUnderstoodError(Exception):
    pass


@dataclass(frozen=True)
class _Column:
    name: str
    field: types.NestedField
    nested: bool = False
    cast: bool = False
    #: How far a cast can move a value: in microseconds, and as a share of the value.
    shift: int = 0
    share: Fraction = Fraction(0)


def to_iceberg(
    conditions: Iterable[Tree | None], schema: Schema, columns: Mapping[str, types.NestedField]
) -> BooleanExpression:
    """An expression implied by all `conditions` together, which name the top-level fields as in `columns`."""
    translator = _Translator(schema, columns)
    return _all(translator.translate(condition, True) for condition in conditions if condition)


def any_of(parts: Iterable[BooleanExpression]) -> BooleanExpression:
    return ex.Or(ex.AlwaysFalse(), ex.AlwaysFalse(), *parts)


def _all(parts: Iterable[BooleanExpression]) -> BooleanExpression:
    return ex.And(_ANY_ROW, _ANY_ROW, *parts)


class _Translator:
    def __init__(self, schema: Schema, columns: Mapping[str, types.NestedField]) -> None:
        self._schema = schema
        self._columns = columns

    def translate(self, node: Tree, truth: bool) -> BooleanExpression:
        """An expression that holds wherever `node` evaluates to `truth`."""
        try:
            return self._translate(node, truth)
        except (_NotUnderstoodError, ArithmeticError, ValueError):
            return _ANY_ROW

    def _translate(self, node: Tree, truth: bool) -> BooleanExpression:
        kind = node["type"]
        if kind in ("CONJUNCTION_AND", "CONJUNCTION_OR"):
            combine = _all if (kind == "CONJUNCTION_AND") == truth else any_of
            return combine(self.translate(child, truth) for child in node["children"])
        if kind == "OPERATOR_NOT":
            return self.translate(node["children"][0], not truth)
        if kind in _OPERATORS:
            operator = _OPERATORS[kind] if truth else _OPPOSITE[_OPERATORS[kind]]
            return self._comparison(node["left"], operator, node["right"])
        if kind == "COMPARE_NOT_DISTINCT_FROM" and truth:
            return self._comparison(node["left"], "=", node["right"])
        if kind == "COMPARE_BETWEEN":
            low = self._comparison(node["input"], ">=" if truth else "<", node["lower"])
            high = self._comparison(node["input"], "<=" if truth else ">", node["upper"])
            return _all([low, high]) if truth else any_of([low, high])
        if kind in ("COMPARE_IN", "COMPARE_NOT_IN"):
            return self._membership(node["children"], (kind == "COMPARE_IN") == truth)
        if kind in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
            return _null_test(self._column(node["children"][0]), (kind == "OPERATOR_IS_NULL") == truth)
        if kind == "FUNCTION" and node["function_name"] in ("prefix", "starts_with") and truth:
            subject, prefix = _arguments(node)
            column = self._column(subject)
            _require(isinstance(column.field.field_type, types.StringType))
            return _predicate(ex.StartsWith, column, _string(prefix))
        if kind == "FUNCTION" and node["function_name"] == "isnan" and truth:
            column = self._column(_arguments(node)[0])
            _require(isinstance(column.field.field_type, _FLOATS))
            return _predicate(ex.IsNaN, column)
        column = self._column(node)
        _require(isinstance(column.field.field_type, types.BooleanType))
        return _predicate(ex.EqualTo, column, truth)

    def _comparison(self, left: Tree, operator: str, right: Tree) -> BooleanExpression:
        if left.get("child", left)["class"] == "CONSTANT":
            left, operator, right = right, _MIRRORED[operator], left
        return _compare(self._column(left), operator, right)

    def _membership(self, operands: list[Tree], member: bool) -> BooleanExpression:
        column = self._column(operands[0])
        constants = [item for item in operands[1:] if not _is_null(item)]
        parts = [_compare(column, "=" if member else "!=", constant) for constant in constants]
        if not member:
            return _all(parts)
        points = [part.literal for part in parts if isinstance(part, ex.EqualTo)]
        ranges = [part for part in parts if not isinstance(part, ex.EqualTo)]
        return any_of([_predicate(ex.In, column, set(points)), *ranges])

    def _column(self, node: Tree) -> _Column:
        if node["class"] == "CAST":
            return _cast(self._column(node["child"]), node)
        if node["class"] == "COLUMN_REF":
            first, *rest = node["column_names"]
            _require(first in self._columns)
            column = _Column(self._columns[first].name, self._columns[first])
        else:
            _require(node["class"] == "FUNCTION" and node["function_name"] == "struct_extract")
            parent, key = _arguments(node)
            column, rest = self._column(parent), [_string(key)]
        for name in rest:
            kind = column.field.field_type
            fields = kind.fields if isinstance(kind, types.StructType) else ()
            (field,) = (field for field in fields if field.name.lower() == name.lower())
            column = _Column(f"{column.name}.{field.name}", field, nested=True)
        # A dot in a name can make it mean another field.
        _require(self._schema.find_field(column.name).field_id == column.field.field_id)
        return column


def _cast(column: _Column, node: Tree) -> _Column:
    """The column under a cast that moves its values by a bounded amount."""
    _require(not column.cast and not node["try_cast"])
    kind, target = column.field.field_type, _type_name(node)
    column = replace(column, cast=True)
    if isinstance(kind, _MOMENTS) and target in _MOMENT_NAMES:
        # Less than a day for dropping the time of day, and less than another for any time zone.
        return replace(column, shift=2 * _DAY)
    if isinstance(kind, _FLOATS) and target == "DOUBLE":
        return column
    _require(isinstance(kind, (*_INTEGERS, types.DecimalType)))
    if target in ("DOUBLE", "FLOAT"):
        return replace(column, share=Fraction(1, 10**12 if target == "DOUBLE" else 10**5))
    _require(target in ("BIGINT", "HUGEINT", "DECIMAL"))
    scale = int(node["type_expr"]["children"][1]["literal"]["text"]) if target == "DECIMAL" else 0
    _require(scale >= (kind.scale if isinstance(kind, types.DecimalType) else 0))
    return column


def _null_test(column: _Column, null: bool) -> BooleanExpression:
    # Iceberg takes a required field for never NULL, even inside a struct that is.
    _require(column.field.field_type.is_primitive and not (column.nested and column.field.required))
    return _predicate(ex.IsNull if null else ex.NotNull, column)


def _compare(column: _Column, operator: str, constant: Tree) -> BooleanExpression:
    kind = column.field.field_type
    if isinstance(kind, _FLOATS):
        return _compare_float(column, operator, float(_literal(constant)))
    if isinstance(kind, types.StringType):
        return _predicate(_PREDICATES[operator], column, _string(constant))
    if isinstance(kind, types.BinaryType):
        _require(_type_name(constant) == "BLOB")
        value = _literal(constant).encode("ascii").decode("unicode_escape").encode("latin-1")
        return _predicate(_PREDICATES[operator], column, value)
    if isinstance(kind, types.BooleanType):
        _require(operator in ("=", "!=") and _literal(constant) in ("t", "f", "true", "false"))
        return _predicate(ex.EqualTo, column, _literal(constant).startswith("t") == (operator == "="))
    number = _number(kind, constant)
    slack = column.shift + abs(number) * column.share
    (low, exact), (high, _) = _nearest(kind, number - slack), _nearest(kind, number + slack)
    return _bounded(column, operator, low, high, exact and not slack)


def _compare_float(column: _Column, operator: str, number: float) -> BooleanExpression:
    if math.isnan(number) and operator in ("=", ">="):
        return _predicate(ex.IsNaN, column)
    nearest = number
    if isinstance(column.field.field_type, types.FloatType):
        (nearest,) = struct.unpack("f", struct.pack("f", number))
    _require(abs(nearest) < (3.4e38 if isinstance(column.field.field_type, types.FloatType) else math.inf))
    # The shortest text of a float32 is not its exact value, so only a double is sure to be what it reads as.
    exact = nearest == number and (column.cast or isinstance(column.field.field_type, types.DoubleType))
    numbers = _bounded(column, operator, nearest, nearest, exact)
    return any_of([numbers, _predicate(ex.IsNaN, column)]) if operator in (">", ">=", "!=") else numbers


def _bounded(column: _Column, operator: str, low: object, high: object, exact: bool) -> BooleanExpression:
    """The comparison with a constant that is `low` if exact, and else nearest to some value up to `high`."""
    if exact or (operator == "=" and low == high):
        return _predicate(_PREDICATES[operator], column, low)
    above = _predicate(ex.GreaterThanOrEqual, column, low) if operator in ("=", ">", ">=") else _ANY_ROW
    below = _predicate(ex.LessThanOrEqual, column, high) if operator in ("=", "<", "<=") else _ANY_ROW
    return _all([above, below])


def _number(kind: types.IcebergType, constant: Tree) -> Fraction:
    """A constant's exact value, in microseconds if it is a date or time."""
    literal = _literal(constant)
    if isinstance(kind, (*_INTEGERS, types.DecimalType)):
        return Fraction(literal)
    if isinstance(kind, types.TimeType):
        _require(_type_name(constant) == "TIME")
        moment = datetime.combine(_EPOCH, time.fromisoformat(literal))
    else:
        _require(isinstance(kind, _MOMENTS) and _type_name(constant) in _MOMENT_NAMES)
        moment = datetime.fromisoformat(literal)
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return Fraction((moment - _EPOCH) // timedelta(microseconds=1))


def _nearest(kind: types.IcebergType, number: Fraction) -> tuple[object, bool]:
    """The value of a type that is nearest to a number, and whether they are equal."""
    if isinstance(kind, types.DecimalType):
        steps = number * 10**kind.scale
        _require(abs(round(steps)) < 10**kind.precision)
        return Decimal(f"{round(steps)}E-{kind.scale}"), steps.denominator == 1
    if isinstance(kind, _INTEGERS):
        # Partition transforms add or subtract 1.
        _require(kind.min < round(number) < kind.max)
        return round(number), number.denominator == 1
    if isinstance(kind, types.DateType):
        return (_EPOCH + timedelta(days=round(number / _DAY))).date(), number % _DAY == 0
    moment = _EPOCH + timedelta(microseconds=int(number))
    if isinstance(kind, types.TimeType):
        return moment.time(), True
    return moment.replace(tzinfo=UTC if isinstance(kind, types.TimestamptzType) else None), True


def _predicate(kind: Any, column: _Column, *value: object) -> BooleanExpression:
    predicate: BooleanExpression = kind(column.name, *value)
    return predicate


def _literal(node: Tree) -> str:
    """The text of a constant, which the optimizer has folded and prints with its type where needed."""
    constant = node["child"] if node["class"] == "CAST" else node
    _require(constant["class"] == "CONSTANT" and not _is_null(constant))
    return str(constant["literal"]["text"])


def _string(node: Tree) -> str:
    _require(node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING")
    # EXPLAIN splits its text into lines and does not keep empty ones.
    _require("\n" not in _literal(node))
    return _literal(node)


def _is_null(node: Tree) -> bool:
    constant = node["child"] if node["class"] == "CAST" else node
    return bool(constant["class"] == "CONSTANT" and constant["literal"]["kind"].startswith("NULL"))


def _type_name(node: Tree) -> str:
    return str(node.get("type_expr", {}).get("type_name", "")).upper()


def _arguments(node: Tree) -> list[Tree]:
    return [argument["expression"] for argument in node["arguments"]]


def _require(understood: bool) -> None:
    if not understood:
        raise _NotUnderstoodError
