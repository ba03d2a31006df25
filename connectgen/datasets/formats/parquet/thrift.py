"""Thrift's compact protocol, as far as Parquet's page headers and footers use it.

A struct is a dict from field numbers to (type, value), and a list is (element type, values).
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

TRUE = 1
FALSE = 2
BYTE = 3
I16 = 4
I32 = 5
I64 = 6
DOUBLE = 7
BINARY = 8
LIST = 9
STRUCT = 12

Struct = dict[int, tuple[int, Any]]
Template = list[bytes | int]  # encoded bytes, and between them the offsets that are still to come


class Offset(int):
    """A place in a block, which becomes one in the file when `filled` is told where that lies."""


def value_of(struct: Struct, field: int) -> Any:
    """For a list, its elements."""
    kind, value = struct[field]
    return value[1] if kind == LIST else value


def varint(number: int) -> bytes:
    out = bytearray()
    while number >> 7:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


@lru_cache(maxsize=1024)  # most numbers in a header are the same every time
def zigzag(number: int) -> bytes:
    return varint(number << 1 ^ number >> 63)


def template(struct: Struct) -> Template:
    parts: list[Any] = [bytearray()]
    _put(parts, STRUCT, struct)
    return [part if isinstance(part, int) else bytes(part) for part in parts]


def filled(parts: Template, base: int = 0) -> bytes:
    return b"".join([zigzag(base + part) if isinstance(part, int) else part for part in parts])


def encoded(struct: Struct) -> bytes:
    return filled(template(struct))


def _put(parts: list[Any], kind: int, value: Any) -> None:
    if isinstance(value, Offset):
        parts += [int(value), bytearray()]
    elif I16 <= kind <= I64:
        parts[-1] += zigzag(value)
    elif kind == BINARY:
        parts[-1] += varint(len(value)) + value
    elif kind == LIST:
        each, values = value
        size = min(len(values), 15)
        parts[-1] += bytes([size << 4 | each]) + (varint(len(values)) if size == 15 else b"")
        for element in values:
            _put(parts, each, element)
    elif isinstance(value, bytes):  # a byte, a double, or a struct that is encoded already
        parts[-1] += value
    elif kind == STRUCT:
        last = 0
        for number, (each, element) in sorted(value.items()):
            if number - last < 16:
                parts[-1].append(number - last << 4 | each)
            else:
                parts[-1] += bytes([each]) + zigzag(number)
            _put(parts, each, element)
            last = number
        parts[-1].append(0)


def decoded(content: bytes) -> Struct:
    """Only for what pyarrow has just written: nothing is checked."""
    struct: Struct = _take(iter(content), STRUCT)
    return struct


def _take_varint(stream: Iterator[int]) -> int:
    number = shift = 0
    while (byte := next(stream)) & 0x80:
        number = number | (byte & 0x7F) << shift
        shift = shift + 7
    return number | byte << shift


def _take(stream: Iterator[int], kind: int) -> Any:
    if I16 <= kind <= I64:
        number = _take_varint(stream)
        return number >> 1 ^ -(number & 1)
    if kind in (BYTE, DOUBLE, BINARY):
        return bytes(islice(stream, {BYTE: 1, DOUBLE: 8}.get(kind) or _take_varint(stream)))
    if kind == LIST:
        size, each = divmod(next(stream), 16)
        return each, [
            _take(stream, each) for _ in range(size if size < 15 else _take_varint(stream))
        ]
    if kind == STRUCT:
        struct = {}
        number = 0
        while head := next(stream):
            number = number + (head >> 4) if head >> 4 else _take(stream, I16)
            struct[number] = head & 15, _take(stream, head & 15)
        return struct
    return None  # a boolean field is all in its type


# The numbers of the fields that are used, by struct and name as in the format's `parquet.thrift`.


class FileMetaData:
    VERSION, SCHEMA, NUM_ROWS, ROW_GROUPS, KEY_VALUES, CREATED_BY, COLUMN_ORDERS = range(1, 8)


class KeyValue:
    KEY = 1
    VALUE = 2


class SchemaElement:
    TYPE = 1
    REPETITION = 3
    NAME = 4
    NUM_CHILDREN = 5
    CONVERTED_TYPE = 6
    LOGICAL_TYPE = 10


class LogicalType:
    STRING = 1
    LIST = 3
    INTEGER = 10


class IntType:
    BIT_WIDTH = 1
    IS_SIGNED = 2


class RowGroup:
    COLUMNS = 1
    TOTAL_BYTE_SIZE = 2
    NUM_ROWS = 3
    FILE_OFFSET = 5
    ORDINAL = 7


class ColumnChunk:
    FILE_OFFSET = 2
    META_DATA = 3
    PAGE_INDEXES = 4, 5, 6, 7


class ColumnMetaData:
    TYPE, ENCODINGS, PATH, CODEC, NUM_VALUES, UNCOMPRESSED_SIZE, COMPRESSED_SIZE = range(1, 8)
    DATA_PAGE_OFFSET = 9
    DICTIONARY_PAGE_OFFSET = 11
    STATISTICS = 12


class Statistics:
    NULL_COUNT = 3
    MAX_VALUE = 5
    MIN_VALUE = 6


class PageHeader:
    TYPE = 1
    UNCOMPRESSED_SIZE = 2
    COMPRESSED_SIZE = 3
    CRC = 4
    DATA_PAGE = 5
    DICTIONARY_PAGE = 7


class PageDetails:
    """Both DataPageHeader and DictionaryPageHeader."""

    NUM_VALUES, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING = range(1, 5)


TYPE_DEFINED_ORDER = 1  # in ColumnOrder
