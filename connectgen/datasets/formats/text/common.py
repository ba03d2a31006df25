"""What the text formats share: compression, reading in blocks, and spelling hashes quickly."""

import codecs
import gzip
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch, frozen
from connectgen.core.errors import DataError, log, reporting
from connectgen.datasets.formats import CODECS, Encoding
from connectgen.datasets.formats.interface import Indexes, Input, Totals
from connectgen.datasets.manifest import Manifest
from connectgen.jit.decorators import inlined
from connectgen.jit.scalar import store_word, unsigned

BLOCK_BYTES = 2 << 20
MAX_TITLE_LINES = 20


# Writing.


def compressed(encoding: Encoding, text: Any) -> Any:
    """A frame with a checksum. gzip and zstd both read frames laid end to end as one stream."""
    if not encoding.compression or not len(text):
        return text
    if encoding.compression == "gz":
        return gzip.compress(text, compresslevel=2, mtime=0)
    import zstandard

    return zstandard.ZstdCompressor(level=2, write_checksum=True).compress(text)


def no_ending(manifest: Manifest, totals: Totals, indexes: Indexes) -> bytes:
    return b""


class Columns(NamedTuple):
    """As much of a batch as the text formats hold, in a form that kernels take."""

    moves: Array
    offsets: Array
    result: Array
    skill_x: Array
    skill_o: Array

    @classmethod
    def of(cls, batch: Batch) -> "Columns":
        return cls._make(frozen(getattr(batch, name)) for name in cls._fields)


def word(text: bytes) -> int:
    """Up to seven bytes, with their number in the eighth, for `put_word`."""
    return int.from_bytes(text, "little") | len(text) << 56


@cache
def hash_words() -> Array:
    """Every 16-bit number, with a comma after it, as a `word`."""
    words = np.full(1 << 16, ord(","))
    rest = np.arange(1 << 16)
    lengths = np.ones(1 << 16, np.int64)
    for place in range(5):
        wanted = slice(10**place if place else 0, None)
        words[wanted] = words[wanted] << 8 | ord("0") + rest[wanted] % 10
        lengths[wanted] += 1
        rest //= 10
    words |= lengths << 56
    return words


def room_for(batch: Batch, bytes_a_game: int) -> int:
    return 6 * len(batch.moves) + bytes_a_game * len(batch) + 8


@inlined
def put_word(text: Array, at: int, packed: int) -> int:
    store_word(text, at, packed)
    return at + (packed >> 56)


@inlined
def put_moves(text: Array, at: int, moves: Array, words: Array) -> int:
    """Write the moves with commas between them."""
    for ply in range(len(moves)):
        at = put_word(text, at, words[moves[unsigned(ply)]])
    return at - (len(moves) > 0)


# Reading.


def blocks(source: Input, data_begins: re.Pattern[bytes]) -> Iterator[tuple[int, bytes]]:
    """The file from its first line of data, in blocks, each with its byte offset."""
    compression = source.encoding.compression
    with (
        reporting(DataError, f"read {source.name}"),
        open_stream(source.path, compression) as stream,
    ):
        first = stream.read(BLOCK_BYTES)
        offset = _skip_title(source, first, data_begins)
        block = first[offset:]
        while block:
            yield offset, block.replace(codecs.BOM_UTF8, b"   ")  # as `cat` leaves between files
            offset = offset + len(block)
            block = stream.read(BLOCK_BYTES)


def open_stream(path: Path, compression: str) -> Any:
    return decompressing(path.open("rb"), compression)


def decompressing(stream: Any, compression: str) -> Any:
    if not compression:
        return stream
    import pyarrow as pa

    return pa.CompressedInputStream(stream, CODECS[compression])


def _skip_title(source: Input, block: bytes, data_begins: re.Pattern[bytes]) -> int:
    offset = len(codecs.BOM_UTF8) * block.startswith(codecs.BOM_UTF8)
    if not block[offset:].strip():
        raise DataError(f"{source.name} is empty")
    titles: list[bytes] = []
    for line in re.finditer(rb"[^\r\n]+", block[offset:]):
        if data_begins.match(line[0]) and b"\0" not in line[0][:8]:
            for title in titles:
                source.foreign.add("a title line")
                note(source, f"skipped a title line: {title[:60].decode(errors='replace')!r}")
            return offset + line.start()
        if line[0].strip(b' \t,;"'):
            titles.append(line[0])
        if len(titles) > MAX_TITLE_LINES:
            break
    raise DataError(
        f"{source.name} holds no games in UTF-8 {source.encoding.suffix} form: "
        f"it begins {block[:40]!r}"
    )


def note(source: Input, message: str) -> None:
    """Tell the user something about a file, once, however often it is read."""
    if message not in source.noted:
        source.noted.add(message)
        log.warning("%s: %s", source.name, message)
