"""Parquet files made of blocks that are encoded apart.

A row group holds no offsets; only the footer does. So any worker can encode one, and the footer
need only be told where each has landed. The numbers of fields are those of `parquet.thrift`.
"""

import os
import re
import zlib
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from connectgen.core.version import VERSION
from connectgen.storage.formats import thrift
from connectgen.storage.formats.interface import Block, Indexes
from connectgen.storage.formats.thrift import BINARY, I32, I64, LIST, STRUCT

MAGIC = b"PAR1"
_CREATOR = re.compile(rb"connectgen version \S+ \(build ([0-9a-f]{8})\)")


class RowGroups(NamedTuple):
    """A block's index."""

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
    start, end = 0 if first else len(MAGIC), len(content) - 8 - int(content[-8:-4].view("<u4")[0])
    footer = thrift.decoded(content[end:-8].tobytes())

    def relocate(struct: thrift.Struct, *numbers: int) -> None:
        for number in struct.keys() & numbers:
            struct[number] = I64, thrift.Offset(struct[number][1] - start)

    schema, groups = footer[2][1][1], footer[4][1][1] if table.num_rows else []
    for group in groups:
        group.pop(7, None)  # its ordinal
        relocate(group, 5)
        for column in group[1][1][1]:
            column[2] = I64, 0
            for page_index in (4, 5, 6, 7):
                column.pop(page_index, None)
            relocate(column[3][1], 9, 11)
    leaves = sum(1 in element for element in schema)
    templates = list(map(thrift.template, groups))
    index = RowGroups(tuple(map(thrift.encoded, schema)), leaves, table.num_rows, templates)
    return Block(content[start:end], index)


def footer(indexes: Indexes, metadata: dict[str, bytes]) -> bytes:
    """It ends in a checksum of itself, in the one field that other tools never copy."""
    first = indexes[0][1]
    groups = [thrift.filled(group, offset) for offset, index in indexes for group in index.groups]
    pairs = [{1: (BINARY, key.encode()), 2: (BINARY, value)} for key, value in metadata.items()]
    unsigned = thrift.encoded(
        {
            1: (I32, 2),
            2: (LIST, (STRUCT, first.schema)),
            3: (I64, sum(index.rows for _, index in indexes)),
            4: (LIST, (STRUCT, groups)),
            5: (LIST, (STRUCT, pairs)),
            6: (BINARY, f"connectgen version {VERSION} (build 00000000)".encode()),
            7: (LIST, (STRUCT, [{1: (STRUCT, {})}] * first.leaves)),  # each type's usual order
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
