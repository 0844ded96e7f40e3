"""Byte counts as people write them."""

import re
from decimal import Decimal

import numpy as np

_PREFIXES = "kmgt"
_SIZE = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i)?)?b?", re.ASCII)


def parse_size(size: float | str, name: str) -> int:
    """Reads a number of bytes, or text such as "512MB" (powers of 1000) or "1.5 GiB" (powers of 1024)."""
    count = 0
    if isinstance(size, int | float | np.integer) and not isinstance(size, bool) and float(size).is_integer():
        count = int(size)
    elif isinstance(size, str) and (match := _SIZE.fullmatch(size.strip().lower())):
        number, prefix, binary = match.groups()
        power = _PREFIXES.index(prefix) + 1 if prefix else 0
        count = int(Decimal(number) * (1024 if binary else 1000) ** power)
    if count <= 0:
        raise ValueError(f"Invalid {name}: {size!r} (must be a positive number of bytes, or text such as '512MB')")
    return count
