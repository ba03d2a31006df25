"""Parquet files made of blocks that are encoded apart. The layout of a file is:

    PAR1 | row group | ... | row group | footer | the footer's length, in 4 bytes | PAR1

The footer is a FileMetaData struct. A row group holds no offsets; only the footer does. So any
worker can encode one, and the footer need only be told where each has landed.
"""

import os
import re
import zlib
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from connectgen.core.version import VERSION
from connectgen.datasets.formats.interface import Block, Indexes
from connectgen.datasets.formats.parquet import thrift
from connectgen.datasets.formats.parquet.definitions import CODECS

MAGIC = b"PAR1"
LENGTH_BYTES = 4  # Parquet stores lengths as little-endian numbers of this size
_TAIL_BYTES = 8  # after the footer: its length, and MAGIC
_CREATED_BY = re.compile(rb"connectgen version \S+ \(build (?P<checksum>[0-9a-f]{8})\)")


class RowGroups(NamedTuple):
    """The index of a block: what the footer must say about it."""

    schema: list[bytes]  # encoded SchemaElements
    leaves: int  # the columns that hold values, as against the groups that nest them
    rows: int
    groups: list[thrift.Template]  # RowGroups, with offsets from the start of the block


def through_pyarrow(table: Any, first: bool) -> Block:
    """Encode any Arrow table as a block. Only the `first` of a file begins with MAGIC.

    pyarrow writes a whole file, whose footer is cut off and becomes the block's index.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        store_schema=False,
        write_page_checksum=True,
        write_batch_size=16_384,
    )
    content = sink.getvalue()
    own_footer = read_footer(pa.BufferReader(content))
    metadata = thrift.decoded(BytesIO(own_footer), "FileMetaData")
    start = 0 if first else len(MAGIC)
    end = -len(own_footer) - _TAIL_BYTES

    groups = metadata["row_groups"] if table.num_rows else []
    index = RowGroups(
        schema=[thrift.encoded("SchemaElement", element) for element in metadata["schema"]],
        leaves=sum("type" in element for element in metadata["schema"]),
        rows=table.num_rows,
        groups=[_movable(group, start) for group in groups],
    )
    return Block(np.frombuffer(content, np.uint8)[start:end], index)


def _movable(group: thrift.Struct, start: int) -> thrift.Template:
    """Turn pyarrow's RowGroup into a template, for a block that began at `start` in its file.

    Whatever holds only in that file is left out: the group's number, and any page indexes.
    """
    group.pop("ordinal", None)
    chunks = [chunk["meta_data"] for chunk in group["columns"]]
    for struct in (group, *chunks):
        for name in struct.keys() & {"file_offset", "data_page_offset", "dictionary_page_offset"}:
            struct[name] = thrift.Offset(struct[name] - start)
    group["columns"] = [{"file_offset": 0, "meta_data": chunk} for chunk in chunks]
    return thrift.template("RowGroup", group)


def footer(indexes: Indexes, metadata: dict[str, bytes]) -> bytes:
    """Return all that follows the row groups, given each block's offset and index.

    Parquet has no checksum for its footer, so one of all that precedes it goes in `created_by`.
    A tool that rewrites the file replaces that field, and so leaves no stale checksum.
    """
    _, first = indexes[0]
    groups = [thrift.filled(group, offset) for offset, index in indexes for group in index.groups]
    pairs = [{"key": key.encode(), "value": value} for key, value in metadata.items()]
    file_metadata = {
        "version": 2,
        "schema": first.schema,
        "num_rows": sum(index.rows for _, index in indexes),
        "row_groups": groups,
        "key_value_metadata": pairs,
        "created_by": f"connectgen version {VERSION} (build 00000000)".encode(),
        "column_orders": [{"TYPE_ORDER": {}}] * first.leaves,
    }
    before, _, after = thrift.encoded("FileMetaData", file_metadata).rpartition(b"00000000)")
    signed = before + b"%08x)" % zlib.crc32(before) + after
    return signed + len(signed).to_bytes(LENGTH_BYTES, "little") + MAGIC


def read_footer(file: BinaryIO) -> bytes:
    """Return a file's encoded FileMetaData, or nothing if the file does not end as Parquet does."""
    end = file.seek(0, os.SEEK_END) - _TAIL_BYTES
    file.seek(max(end, 0))
    length = int.from_bytes(file.read(LENGTH_BYTES), "little")
    if end - length < len(MAGIC) or file.read() != MAGIC:
        return b""
    file.seek(end - length)
    return file.read(length)


def footer_is_damaged(file: BinaryIO) -> bool:
    """Return whether the footer has our checksum, and fails it. pyarrow finds other damage."""
    content = read_footer(file)
    found = _CREATED_BY.match(content, max(content.rfind(b"connectgen version "), 0))
    if found is None:
        return False
    return int(found["checksum"], 16) != zlib.crc32(content[: found.start("checksum")])


def footer_is_inconsistent(file: BinaryIO, schema: Any) -> bool:
    """Return whether a column chunk has an unknown codec, or levels that the `schema` does not.

    A new pyarrow refuses both, where version 18 reads on. Call this once pyarrow has parsed the
    footer. One that has our checksum needs no second look.
    """
    content = read_footer(file)
    if _CREATED_BY.search(content):
        return False
    levels = [schema.column(leaf).max_definition_level + 1 for leaf in range(len(schema))]
    try:
        for group in thrift.decoded(BytesIO(content), "FileMetaData")["row_groups"]:
            for chunk, count in zip(group["columns"], levels, strict=True):
                facts = chunk["meta_data"]
                histogram = facts.get("size_statistics", {}).get("definition_level_histogram")
                if facts["codec"] not in CODECS or (histogram and len(histogram) != count):
                    return True
    except (AttributeError, KeyError, TypeError, ValueError):  # a field is missing or malformed
        return True
    return False
