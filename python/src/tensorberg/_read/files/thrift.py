"""Just enough of Thrift's compact protocol for Parquet's page headers, and for parts of its footer."""

from collections.abc import Sequence
from typing import Any

_TRUE, _FALSE, _BYTE, _I16, I32, I64, _DOUBLE, BINARY, LIST, STRUCT = 1, 2, 3, 4, 5, 6, 7, 8, 9, 12
STOP = b"\0"


def read_varint(data: bytes | memoryview, position: int) -> tuple[int, int]:
    """An unsigned number, and the position after it."""
    value = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        value, position = value | (byte & 0x7F) << shift, position + 1
        if byte < 0x80:
            return value, position
    raise ValueError("A number is too long")


def read_struct(data: bytes | memoryview, position: int = 0, number: int = 0) -> tuple[dict[int, Any], int]:
    """A struct's integers, booleans and structs by field number, and the position after it.

    To start in the middle of a struct, give the `number` of the field before.
    """
    fields: dict[int, Any] = {}
    while head := data[position]:
        number, kind, position = number + (head >> 4), head & 0x0F, position + 1
        if not head >> 4:
            zigzag, position = read_varint(data, position)
            number = zigzag >> 1
        if kind in (_TRUE, _FALSE):
            fields[number] = kind == _TRUE
        elif kind in (_I16, I32, I64):
            zigzag, position = read_varint(data, position)
            fields[number] = (zigzag >> 1) ^ -(zigzag & 1)
        elif kind == STRUCT:
            fields[number], position = read_struct(data, position)
        else:
            position = skip(data, position, kind)
    return fields, position + 1


def read_list_header(data: bytes | memoryview, position: int) -> tuple[int, int]:
    """The number of elements, and the position of the first."""
    count = data[position] >> 4
    return read_varint(data, position + 1) if count == 15 else (count, position + 1)


def skip(data: bytes | memoryview, position: int, kind: int) -> int:
    """The position after a value."""
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
        return position + (8 if kind == _DOUBLE else 1)
    if kind in (_I16, I32, I64, BINARY):
        length, position = read_varint(data, position)
        return position + length * (kind == BINARY)
    if kind == STRUCT:
        return read_struct(data, position)[1]
    if kind != LIST:
        raise ValueError(f"Unexpected Thrift type {kind}")
    element, (count, position) = data[position] & 0x0F, read_list_header(data, position)
    for _ in range(count):
        position = skip(data, position, element)
    return position


def tag(step: int, kind: int) -> bytes:
    """The start of a field whose number is `step` above that of the field before."""
    return bytes([step << 4 | kind])


def integer(step: int, kind: int, value: int) -> bytes:
    """A field whose value is not negative."""
    return tag(step, kind) + _varint(2 * value)


def list_of(step: int, kind: int, elements: Sequence[bytes]) -> bytes:
    header = tag(len(elements), kind) if len(elements) < 15 else tag(15, kind) + _varint(len(elements))
    return b"".join([tag(step, LIST), header, *elements])


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
