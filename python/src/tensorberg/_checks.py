"""Checks of users' arguments."""

import operator
from typing import Any

from pyiceberg.table import Table

_LARGEST = 2**63 - 1


def whole_number(name: str, value: Any, least: int, most: int = _LARGEST) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= operator.index(value) <= most:
        bounds = f">= {least}" if most == _LARGEST else f"from {least} to {most}"
        raise ValueError(f"Invalid {name}: {value!r} (must be a whole number {bounds})")
    return operator.index(value)


def check_table(table: object) -> None:
    if not isinstance(table, Table):
        raise TypeError(f"Invalid table: {table!r} (must be a PyIceberg table, as from catalog.load_table)")
