"""Parquet files made of blocks that are encoded apart.

A row group holds no offsets; only the footer does. So any worker can encode one, and the footer
need only be told where each has landed.
"""

import os
import re
import zlib
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from connectgen.core.version import VERSION
from connectgen.datasets.formats.interface import Block, Indexes
from connectgen.datasets.formats.parquet import thrift
from connectgen.datasets.formats.parquet.thrift import (
    BINARY,
    I32,
    I64,
    LIST,
    STRUCT,
    TYPE_DEFINED_ORDER,
    ColumnChunk,
    ColumnMetaData,
    FileMetaData,
    KeyValue,
    RowGroup,
    SchemaElement,
    value_of,
)

MAGIC = b"PAR1"
_CREATOR = re.compile(rb"connectgen version \S+ \(build ([0-9a-f]{8})\)")


class RowGroups(NamedTuple):
    """What the footer must say about one block."""

    schema: tuple[bytes, ...]  # encoded elements
    leaves: int
    rows: int
    groups: list[thrift.Template]


def through_pyarrow(table: Any, first: bool, **options: Any) -> Block:
    """Any table as a block: pyarrow writes a whole file, whose footer becomes the index."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        store_schema=False,
        write_page_checksum=True,
        write_batch_size=1 << 14,
        **options,
    )
    content = np.frombuffer(sink.getvalue(), np.uint8)
    start = 0 if first else len(MAGIC)
    end = len(content) - 8 - int(content[-8:-4].view("<u4")[0])
    footer = thrift.decoded(content[end:-8].tobytes())

    def relocate(struct: thrift.Struct, *numbers: int) -> None:
        for number in struct.keys() & numbers:
            struct[number] = I64, thrift.Offset(struct[number][1] - start)

    schema = value_of(footer, FileMetaData.SCHEMA)
    groups = value_of(footer, FileMetaData.ROW_GROUPS) if table.num_rows else []
    for group in groups:
        group.pop(RowGroup.ORDINAL, None)
        relocate(group, RowGroup.FILE_OFFSET)
        for column in value_of(group, RowGroup.COLUMNS):
            column[ColumnChunk.FILE_OFFSET] = I64, 0
            for field in ColumnChunk.PAGE_INDEXES:
                column.pop(field, None)
            pages = ColumnMetaData.DATA_PAGE_OFFSET, ColumnMetaData.DICTIONARY_PAGE_OFFSET
            relocate(value_of(column, ColumnChunk.META_DATA), *pages)
    leaves = sum(SchemaElement.TYPE in element for element in schema)
    templates = list(map(thrift.template, groups))
    index = RowGroups(tuple(map(thrift.encoded, schema)), leaves, table.num_rows, templates)
    return Block(content[start:end], index)


def footer(indexes: Indexes, metadata: dict[str, bytes]) -> bytes:
    """With a checksum of itself in `created_by`, which a tool that rewrites the file replaces."""
    first = indexes[0][1]
    groups = [thrift.filled(group, offset) for offset, index in indexes for group in index.groups]
    pairs = [
        {KeyValue.KEY: (BINARY, key.encode()), KeyValue.VALUE: (BINARY, value)}
        for key, value in metadata.items()
    ]
    orders: list[thrift.Struct] = [{TYPE_DEFINED_ORDER: (STRUCT, {})}] * first.leaves
    creator = f"connectgen version {VERSION} (build 00000000)"
    unsigned = thrift.encoded(
        {
            FileMetaData.VERSION: (I32, 2),
            FileMetaData.SCHEMA: (LIST, (STRUCT, first.schema)),
            FileMetaData.NUM_ROWS: (I64, sum(index.rows for _, index in indexes)),
            FileMetaData.ROW_GROUPS: (LIST, (STRUCT, groups)),
            FileMetaData.KEY_VALUES: (LIST, (STRUCT, pairs)),
            FileMetaData.CREATED_BY: (BINARY, creator.encode()),
            FileMetaData.COLUMN_ORDERS: (LIST, (STRUCT, orders)),
        }
    )
    before, _, after = unsigned.rpartition(b"00000000)")
    signed = before + b"%08x)" % zlib.crc32(before) + after
    return signed + len(signed).to_bytes(4, "little") + MAGIC


def read_footer(file: BinaryIO) -> bytes:
    """Nothing, if the file does not end as Parquet does."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 8, 0))
    length = int.from_bytes(file.read(4), "little")
    if length + 12 > size or file.read() != MAGIC:
        return b""
    file.seek(size - 8 - length)
    return file.read(length)


def footer_is_damaged(file: BinaryIO) -> bool:
    """Whether a footer with our checksum fails it. Other damage is for pyarrow to find."""
    content = read_footer(file)
    found = _CREATOR.match(content, max(content.rfind(b"connectgen version "), 0))
    return found is not None and int(found[1], 16) != zlib.crc32(content[: found.start(1)])
