"""Encoded columns, and laying them end to end as Parquet row groups."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from connectgen.core.batch import Array
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.parquet import pages, thrift
from connectgen.datasets.formats.parquet.blocks import MAGIC, RowGroups
from connectgen.datasets.formats.parquet.thrift import (
    BINARY,
    I32,
    I64,
    LIST,
    STRUCT,
    ColumnChunk,
    ColumnMetaData,
    IntType,
    LogicalType,
    RowGroup,
    SchemaElement,
    Statistics,
)


class Kind(NamedTuple):
    physical: int
    stored: str  # as numpy spells it
    converted: int | None = None


_INT32 = partial(Kind, 1, "<i4")
UINT8, UINT16, INT8, INT16 = map(_INT32, (11, 12, 15, 16))
BOOL = Kind(0, "?")
INT64 = Kind(2, "<i8")
FLOAT = Kind(4, "<f4")
STRING = Kind(6, "", 0)
KIND_OF = {
    "bool": BOOL,
    "uint8": UINT8,
    "int8": INT8,
    "int16": INT16,
    "int64": INT64,
    "float32": FLOAT,
}
IN_LIST = ("list", "element")  # follows a column's name, once for each level of lists
_OPTIONAL = 1
_REPEATED = 2
_LIST = 3
_UNCOMPRESSED = 0
_ZSTD = 6


def _integer(bits: int, signed: bool) -> thrift.Struct:
    sign = thrift.TRUE if signed else thrift.FALSE
    details = {IntType.BIT_WIDTH: (thrift.BYTE, bytes([bits])), IntType.IS_SIGNED: (sign, None)}
    return {LogicalType.INTEGER: (STRUCT, details)}


# The specification asks for each older ConvertedType's LogicalType beside it.
_LOGICAL_TYPES: dict[int | None, thrift.Struct] = {
    STRING.converted: {LogicalType.STRING: (STRUCT, {})},
    _LIST: {LogicalType.LIST: (STRUCT, {})},
    UINT8.converted: _integer(8, False),
    UINT16.converted: _integer(16, False),
    INT8.converted: _integer(8, True),
    INT16.converted: _integer(16, True),
}


class Column(NamedTuple):
    path: tuple[str, ...]
    kind: Kind
    levels: list[Any]
    values: pages.Values
    entries: int
    statistics: thrift.Struct | None = None


def flat(
    name: str,
    kind: Kind,
    values: Array,
    valid: Array | None = None,
    ranged: bool = False,
    consecutive: bool = False,
) -> Column:
    count = len(values)
    statistics = None
    levels = pages.run(1, count) if valid is None else pages.presence(valid)
    values = values if valid is None or valid.all() else values[valid]
    if ranged and len(values):
        low, high = (each.astype(kind.stored).tobytes() for each in (values.min(), values.max()))
        statistics = {
            Statistics.NULL_COUNT: (I64, count - len(values)),
            Statistics.MAX_VALUE: (BINARY, high),
            Statistics.MIN_VALUE: (BINARY, low),
        }
    encoded = (
        pages.consecutive(int(values[0]), count)
        if consecutive
        else pages.numbers(values, kind.stored)
    )
    return Column((name,), kind, [levels], encoded, count, statistics)


def row_groups(
    groups: Sequence[tuple[Sequence[Column], int]], first: bool, compressed: bool = False
) -> Block:
    """Each group is its columns, and its number of rows."""
    parts = [MAGIC] if first else []
    templates = []
    at = len(MAGIC) if first else 0
    for columns, rows in groups:
        chunks = []
        unpacked = 0
        for column in columns:
            written = pages.pages(column.levels, column.values, column.entries, compressed)
            metadata = STRUCT, _metadata(column, written, at, compressed)
            chunks.append({ColumnChunk.FILE_OFFSET: (I64, 0), ColumnChunk.META_DATA: metadata})
            parts += [part for page in written for part in page.parts]
            at += sum(page.size for page in written)
            unpacked += sum(page.unpacked_size for page in written)
        group = {
            RowGroup.COLUMNS: (LIST, (STRUCT, chunks)),
            RowGroup.TOTAL_BYTE_SIZE: (I64, unpacked),
            RowGroup.NUM_ROWS: (I64, rows),
        }
        templates.append(thrift.template(group))
    schema = _schema(tuple(column[:2] for column in columns))
    index = RowGroups(schema, len(columns), sum(rows for _, rows in groups), templates)
    return Block(b"".join(parts), index)


def _metadata(
    column: Column, written: Sequence[pages.Page], at: int, compressed: bool
) -> thrift.Struct:
    *dictionary, data = written
    before = sum(page.size for page in dictionary)
    encodings = [pages.RUNS, column.values.encoding, *([pages.PLAIN] if dictionary else [])]
    metadata: thrift.Struct = {
        ColumnMetaData.TYPE: (I32, column.kind.physical),
        ColumnMetaData.ENCODINGS: (LIST, (I32, encodings)),
        ColumnMetaData.PATH: (LIST, (BINARY, [name.encode() for name in column.path])),
        ColumnMetaData.CODEC: (I32, _ZSTD if compressed else _UNCOMPRESSED),
        ColumnMetaData.NUM_VALUES: (I64, column.entries),
        ColumnMetaData.UNCOMPRESSED_SIZE: (I64, sum(page.unpacked_size for page in written)),
        ColumnMetaData.COMPRESSED_SIZE: (I64, before + data.size),
        ColumnMetaData.DATA_PAGE_OFFSET: (I64, thrift.Offset(at + before)),
    }
    if dictionary:
        metadata[ColumnMetaData.DICTIONARY_PAGE_OFFSET] = I64, thrift.Offset(at)
    if column.statistics:
        metadata[ColumnMetaData.STATISTICS] = STRUCT, column.statistics
    return metadata


@cache
def _schema(columns: tuple[tuple[tuple[str, ...], Kind], ...]) -> tuple[bytes, ...]:
    elements = [_element("schema", NUM_CHILDREN=len(columns))]
    for path, kind in columns:
        for outer, inner in zip(path[:-1:2], path[1::2], strict=True):
            elements.append(_element(outer, _LIST, REPETITION=_OPTIONAL, NUM_CHILDREN=1))
            elements.append(_element(inner, REPETITION=_REPEATED, NUM_CHILDREN=1))
        elements.append(
            _element(path[-1], kind.converted, TYPE=kind.physical, REPETITION=_OPTIONAL)
        )
    return tuple(elements)


def _element(name: str, converted: int | None = None, **numbers: int) -> bytes:
    fields: thrift.Struct = {getattr(SchemaElement, key): (I32, numbers[key]) for key in numbers}
    if converted is not None:
        fields[SchemaElement.CONVERTED_TYPE] = I32, converted
        fields[SchemaElement.LOGICAL_TYPE] = STRUCT, _LOGICAL_TYPES[converted]
    return thrift.encoded({SchemaElement.NAME: (BINARY, name.encode()), **fields})
