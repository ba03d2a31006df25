"""Thrift's compact protocol, in which Parquet's page headers and footers are serialised.

In Python a struct is a dict by the field names in `definitions`. On disk:

- An integer is a zigzag varint, and binary is its length as a varint, and then its bytes.
- A struct is its fields in order, and then a zero. A field begins with a byte whose high half is
  the step from the last field's number, and whose low half is a type code. A step of 0 means that
  the number follows. A boolean field has no value: true and false are two type codes.
- A list begins with a byte whose high half is its size, and whose low half is its elements' type
  code. A size of 15 means that the true size follows, as a varint.
"""

import re
from functools import lru_cache
from io import BytesIO
from typing import Any, NamedTuple

from connectgen.datasets.formats.parquet.definitions import STRUCTS

STOP, TRUE, FALSE, I8, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(13)
_INTEGERS = {"i16": I16, "i32": I32, "i64": I64}
_TYPE_CODES = {"bool": TRUE, "i8": I8, "binary": BINARY, **_INTEGERS}  # any other is a struct
_HALF_BYTE = 15  # the largest number that fits in four bits
_MORE = 0x80  # set in each byte of a varint but the last

Struct = dict[Any, Any]
Template = list[Any]  # encoded bytes, and between them the offsets that are still to come


class Offset(int):
    """A place in a block. It becomes a place in the file when `filled` is told the block's own."""


class Field(NamedTuple):
    """A field of a struct. One that `definitions` leaves out has only a number and a code."""

    number: int
    type_code: int
    type_name: str = ""  # for a list, that of its elements
    name: str = ""


def _parse_definitions() -> dict[Any, Field]:
    """Return every field, both by (struct, field name) and by (struct, field number)."""
    fields: dict[Any, Field] = {}
    for struct, body in re.findall(r"(\w+) \{([^}]*)", STRUCTS):
        for number, is_list, type_name, name in re.findall(r"(\d+): (list<)?(\w+)>? (\w+)", body):
            code = LIST if is_list else _TYPE_CODES.get(type_name, STRUCT)
            field = Field(int(number), code, type_name, name)
            fields[struct, name] = fields[struct, field.number] = field
    return fields


_FIELDS = _parse_definitions()


def varint(number: int) -> bytes:
    """Encode a number that is not negative, seven bits to a byte, the lowest first (ULEB128)."""
    out = bytearray()
    while number >= _MORE:
        out.append(number % _MORE | _MORE)
        number >>= 7
    out.append(number)
    return bytes(out)


@lru_cache(maxsize=1024)  # most numbers in a header are the same every time
def zigzag(number: int) -> bytes:
    """Encode a signed number as a varint, counting in the order 0, -1, 1, -2, 2, ..."""
    return varint((number << 1) ^ (number >> 63))


def template(type_name: str, struct: Struct) -> Template:
    """Encode a struct, all but its `Offset`s."""
    parts = [bytearray()]
    _write_struct(parts, type_name, struct)
    return parts


def filled(parts: Template, base: int = 0) -> bytes:
    """Finish a template, for a block that begins at `base` in its file."""
    return b"".join([zigzag(base + part) if isinstance(part, int) else part for part in parts])


def encoded(type_name: str, struct: Struct) -> bytes:
    """Encode a struct. A struct inside it may be given as bytes, if it is encoded already."""
    return filled(template(type_name, struct))


def _write_struct(parts: Template, type_name: str, struct: Struct) -> None:
    """Append a struct's fields, in the order of their numbers."""
    fields: list[Any] = [
        (_FIELDS.get((type_name, key), key), value) for key, value in struct.items()
    ]
    previous = 0
    for (number, code, inner_type, _), value in sorted(fields):
        if value is False:
            code = FALSE
        step = number - previous
        previous = number
        if step <= _HALF_BYTE:
            parts[-1].append(step << 4 | code)
        else:
            parts[-1] += bytes([code]) + zigzag(number)
        if isinstance(value, list):
            _write_list(parts, inner_type, value)
        elif inner_type != "bool":
            _write_value(parts, inner_type, value)
    parts[-1].append(STOP)


def _write_list(parts: Template, type_name: str, elements: list[Any]) -> None:
    """Append a list whose elements have this type."""
    size = min(len(elements), _HALF_BYTE)
    parts[-1].append(size << 4 | _TYPE_CODES.get(type_name, STRUCT))
    if size == _HALF_BYTE:
        parts[-1] += varint(len(elements))
    for element in elements:
        _write_value(parts, type_name, element)


def _write_value(parts: Template, type_name: str, value: Any) -> None:
    """Append a value that is neither a list nor a boolean."""
    if isinstance(value, Offset):
        parts += [int(value), bytearray()]
    elif type_name in _INTEGERS:
        parts[-1] += zigzag(value)
    elif type_name == "binary":
        parts[-1] += varint(len(value)) + value
    elif isinstance(value, bytes):  # an i8, or something that is encoded already
        parts[-1] += value
    else:
        _write_struct(parts, type_name, value)


def decoded(stream: BytesIO, type_name: str) -> Struct:
    """Read a struct. Nothing is checked, so this is only for what pyarrow has written or parsed.

    A field that `definitions` leaves out stays encoded, with its `Field` as its key, so that it is
    written back as it was.
    """
    struct: Struct = {}
    number = 0
    while (header := ord(stream.read(1))) != STOP:
        step, code = divmod(header, 16)
        number = number + step if step else _read_value(stream, I16)
        if field := _FIELDS.get((type_name, number)):
            struct[field.name] = _read_value(stream, code, field.type_name)
        else:
            start = stream.tell()
            _read_value(stream, code)
            struct[Field(number, code)] = stream.getvalue()[start : stream.tell()]
    return struct


def _read_value(stream: BytesIO, code: int, type_name: str = "") -> Any:
    """Read a value with this type code. `type_name` is that of a struct, or of a list's structs."""
    if I16 <= code <= I64:
        number = _read_varint(stream)
        return (number >> 1) ^ -(number & 1)  # undoes `zigzag`
    if code == BINARY:
        return stream.read(_read_varint(stream))
    if code == STRUCT:
        return decoded(stream, type_name)
    if code == LIST:
        size, element_code = divmod(ord(stream.read(1)), 16)
        if size == _HALF_BYTE:
            size = _read_varint(stream)
        return [_read_value(stream, element_code, type_name) for _ in range(size)]
    if code in (TRUE, FALSE):
        return code == TRUE
    return stream.read(8 if code == DOUBLE else 1)


def _read_varint(stream: BytesIO) -> int:
    """Read what `varint` wrote."""
    byte = ord(stream.read(1))
    if byte < _MORE:
        return byte
    return (byte - _MORE) | (_read_varint(stream) << 7)
