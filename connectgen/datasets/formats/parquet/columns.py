"""Encoded columns, and laying them end to end as Parquet row groups.

Each column chunk is a dictionary page, if it has one, and a single data page. Every column is
declared optional, as pyarrow declares them, so that both writers make the same schema.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from connectgen.core.batch import Array
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.parquet import pages, thrift
from connectgen.datasets.formats.parquet.blocks import MAGIC, RowGroups
from connectgen.datasets.formats.parquet.definitions import (
    OPTIONAL,
    PLAIN,
    REPEATED,
    RLE,
    UNCOMPRESSED,
    ZSTD,
    ConvertedType,
    Type,
)


class Kind(NamedTuple):
    """The type of a column's values."""

    physical: int  # a Type
    stored: str  # the same, as numpy spells it
    converted: int | None = None  # a ConvertedType


# By the name of numpy's type. Parquet stores no integer in fewer than 32 bits.
KIND_OF = {
    "bool": Kind(Type.BOOLEAN, "?"),
    "uint8": Kind(Type.INT32, "<i4", ConvertedType.UINT_8),
    "int8": Kind(Type.INT32, "<i4", ConvertedType.INT_8),
    "int16": Kind(Type.INT32, "<i4", ConvertedType.INT_16),
    "int64": Kind(Type.INT64, "<i8"),
    "float32": Kind(Type.FLOAT, "<f4"),
}
UINT16 = Kind(Type.INT32, "<i4", ConvertedType.UINT_16)
STRING = Kind(Type.BYTE_ARRAY, "", ConvertedType.UTF8)

# The specification asks for the matching LogicalType beside each ConvertedType. A width is a byte.
_LOGICAL_TYPES = {
    ConvertedType.UTF8: {"STRING": {}},
    ConvertedType.LIST: {"LIST": {}},
    ConvertedType.UINT_8: {"INTEGER": {"bitWidth": b"\x08", "isSigned": False}},
    ConvertedType.UINT_16: {"INTEGER": {"bitWidth": b"\x10", "isSigned": False}},
    ConvertedType.INT_8: {"INTEGER": {"bitWidth": b"\x08", "isSigned": True}},
    ConvertedType.INT_16: {"INTEGER": {"bitWidth": b"\x10", "isSigned": True}},
}
IN_LIST = ("list", "element")  # follows a column's name in its path, once for each level of lists


class Column(NamedTuple):
    """The encoded levels and values of one column chunk. `pages` explains the levels."""

    path: tuple[str, ...]  # in the schema
    kind: Kind
    levels: list[Any]  # the repetition levels, if it holds lists, and the definition levels
    values: pages.Values
    num_values: int  # counting nulls and empty lists
    statistics: thrift.Struct | None = None


def flat(
    name: str,
    type_name: str,
    values: Array,
    valid: Array | None = None,
    ranged: bool = False,
    consecutive: bool = False,
) -> Column:
    """Encode a column of one number a row, which is null wherever `valid` is false.

    `type_name` is a key of KIND_OF. `consecutive` promises that the values rise by one.
    If it is `ranged`, its least and greatest values are recorded, so that queries can skip it.
    """
    kind = KIND_OF[type_name]
    count = len(values)
    levels = pages.run(1, count) if valid is None else pages.presence(valid)
    if valid is not None and not valid.all():
        values = values[valid]
    statistics = None
    if ranged and len(values):
        statistics = {
            "null_count": count - len(values),
            "max_value": values.max().astype(kind.stored).tobytes(),
            "min_value": values.min().astype(kind.stored).tobytes(),
        }
    if consecutive:
        encoded = pages.consecutive(int(values[0]), count)
    else:
        encoded = pages.numbers(values, kind.stored)
    return Column((name,), kind, [levels], encoded, count, statistics)


def row_groups(
    groups: Sequence[tuple[Sequence[Column], int]], first: bool, compressed: bool = False
) -> Block:
    """Make a block of row groups, each given as its columns and its number of rows.

    Only the `first` block of a file begins with MAGIC.
    """
    parts = [MAGIC if first else b""]
    offset = len(parts[0])
    templates = []
    for columns, rows in groups:
        chunks = []
        uncompressed_size = 0
        for column in columns:
            written = pages.pages(column.levels, column.values, column.num_values, compressed)
            metadata = _column_metadata(column, written, offset, compressed)
            chunks.append({"file_offset": 0, "meta_data": metadata})  # the offset is deprecated
            for page in written:
                parts += page.parts
            offset += metadata["total_compressed_size"]
            uncompressed_size += metadata["total_uncompressed_size"]
        group = {"columns": chunks, "total_byte_size": uncompressed_size, "num_rows": rows}
        templates.append(thrift.template("RowGroup", group))
    schema = _schema(*((column.path, column.kind) for column in columns))
    index = RowGroups(schema, len(columns), sum(rows for _, rows in groups), templates)
    return Block(b"".join(parts), index)


def _column_metadata(
    column: Column, written: list[pages.Page], offset: int, compressed: bool
) -> thrift.Struct:
    """Return the ColumnMetaData of a chunk whose pages begin at this offset in their block."""
    size = sum(page.size for page in written)
    encodings = [RLE, column.values.encoding]
    metadata = {
        "type": column.kind.physical,
        "encodings": encodings,
        "path_in_schema": [name.encode() for name in column.path],
        "codec": ZSTD if compressed else UNCOMPRESSED,
        "num_values": column.num_values,
        "total_uncompressed_size": sum(page.uncompressed_size for page in written),
        "total_compressed_size": size,
        "data_page_offset": thrift.Offset(offset + size - written[-1].size),
    }
    if column.values.dictionary:
        encodings.append(PLAIN)
        metadata["dictionary_page_offset"] = thrift.Offset(offset)
    if column.statistics:
        metadata["statistics"] = column.statistics
    return metadata


@cache
def _schema(*columns: tuple[tuple[str, ...], Kind]) -> list[bytes]:
    """Return the schema of columns with these paths and kinds. It is a tree, listed depth first.

    A list takes two elements above that of its values: the list itself, and a repeated group.
    """
    elements = [_element("schema", num_children=len(columns))]
    for (*parents, leaf), kind in columns:
        for name in parents[::2]:
            elements += [
                _element(name, ConvertedType.LIST, repetition_type=OPTIONAL, num_children=1),
                _element("list", repetition_type=REPEATED, num_children=1),
            ]
        elements += [_element(leaf, kind.converted, type=kind.physical, repetition_type=OPTIONAL)]
    return elements


def _element(name: str, converted: int | None = None, **fields: Any) -> bytes:
    """Encode one SchemaElement."""
    fields["name"] = name.encode()
    if converted is not None:
        fields.update(converted_type=converted, logicalType=_LOGICAL_TYPES[converted])
    return thrift.encoded("SchemaElement", fields)
