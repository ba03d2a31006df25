"""What the text formats of games share: compression, reading in blocks, and writing quickly.

The encoders write text a word at a time. A word is up to seven bytes of text packed in an int64,
with their number in its top byte. All eight bytes are stored at once, and the next word covers
those that were not text. So a buffer needs eight bytes to spare at its end.
"""

import codecs
import gzip
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch, frozen
from connectgen.core.errors import Argument, DataError, reporting, warn
from connectgen.datasets.formats import CODECS, Encoding
from connectgen.datasets.formats.interface import Indexes, Input, Totals
from connectgen.datasets.manifest import Manifest
from connectgen.jit.decorators import inlined
from connectgen.jit.scalar import (
    load_word,
    plus,
    shift_down,
    store_word,
    times,
    trailing_zeros,
    unsigned,
)

BLOCK_BYTES = 2 << 20  # are read at a time
MAX_TITLE_LINES = 20  # that people may have typed above the data
MAX_WORD_BYTES = 7
_LENGTH_AT = 56  # the bit of a word at which its length begins
_HASHES = 1 << 16
_HASH_DIGITS = 5  # at most


# Writing.


def compressed(encoding: Encoding, text: Any) -> Any:
    """Compress text as one frame with a checksum, if the encoding asks for compression.

    gzip and zstd both read frames laid end to end as one stream, so workers can compress apart.
    """
    if not encoding.compression or not len(text):
        return text
    if encoding.compression == "gz":
        return gzip.compress(text, compresslevel=2, mtime=0)
    import zstandard

    return zstandard.ZstdCompressor(level=2, write_checksum=True).compress(text)


def no_ending(manifest: Manifest, totals: Totals, indexes: Indexes) -> bytes:
    """Return nothing. This is the `ending` of a format that stops at its last game."""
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
        """Take the columns from a batch, all read-only, so that kernels are compiled once."""
        return cls._make(frozen(getattr(batch, name)) for name in cls._fields)

    @classmethod
    def blank(cls, games: int, moves: int) -> "Columns":
        """Allocate room for so many games and moves, for a parser to fill."""
        return cls(
            moves=np.empty(moves, np.uint16),
            offsets=np.empty(games + 1, np.int32),
            result=np.empty(games, np.int8),
            skill_x=np.empty(games, np.uint8),
            skill_o=np.empty(games, np.uint8),
        )

    def to_batch(self, games: int) -> Batch:
        """Return the first `games` games as a batch."""
        return Batch.bare(
            moves=self.moves[: self.offsets[games]],
            offsets=self.offsets[: games + 1],
            result=self.result[:games],
            skill_x=self.skill_x[:games],
            skill_o=self.skill_o[:games],
        )


def word(text: bytes) -> int:
    """Pack up to seven bytes as a word, for `put_word`."""
    return int.from_bytes(text, "little") | len(text) << _LENGTH_AT


@cache
def hash_words() -> Array:
    """Return a table of every hash as a `word`: its decimal digits, and a comma."""
    words = np.full(_HASHES, ord(","))
    lengths = np.ones(_HASHES, np.int64)
    for place in range(_HASH_DIGITS):  # each digit goes in front of those to its right
        least = 10**place if place else 0  # that has a digit in this place
        digits = np.arange(least, _HASHES) // 10**place % 10
        words[least:] = (words[least:] << 8) | (ord("0") + digits)
        lengths[least:] += 1
    words |= lengths << _LENGTH_AT
    return words


def room_for(batch: Batch, bytes_a_game: int) -> int:
    """Return enough bytes for a batch as text, where a game takes so many besides its moves."""
    return (_HASH_DIGITS + 1) * len(batch.moves) + bytes_a_game * len(batch) + 8


@inlined
def put_word(text: Array, at: int, packed: int) -> int:
    """Write a word at an offset, and return the offset after it."""
    store_word(text, at, packed)
    return at + (packed >> _LENGTH_AT)


@inlined
def put_moves(text: Array, at: int, moves: Array, words: Array) -> int:
    """Write moves with commas between them, given `hash_words`. Return the offset after them."""
    for ply in range(len(moves)):
        at = put_word(text, at, words[moves[unsigned(ply)]])
    return at - (len(moves) > 0)  # take back the last comma, if there is one, with no branch


# Reading.


def blocks(source: Input, data_begins: re.Pattern[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yield a file's text in blocks, each after its byte offset. A block may end anywhere.

    It starts at the first line that `data_begins` matches. Any lines before that are titles.
    """
    compression = source.encoding.compression
    with (
        reporting(DataError, f"read {source.name}"),
        open_stream(source.path, compression) as stream,
    ):
        first = stream.read(BLOCK_BYTES)
        offset = _skip_title(source, first, data_begins)
        block = first[offset:]
        while block:
            # `cat` leaves byte-order marks between files. Blanks keep the offsets true.
            if codecs.BOM_UTF8[0] in block:  # one byte is found many times as fast as three
                block = block.replace(codecs.BOM_UTF8, b"   ")
            yield offset, block
            offset += len(block)
            block = stream.read(BLOCK_BYTES)


@inlined
def number_at(text: Array, at: int) -> tuple[int, int]:
    """Return the value and the length of up to eight digits. The length is 0 if there are none.

    It works on all eight bytes of a word at once (SWAR), with no branch.
    """
    digits = load_word(text, at) ^ 0x3030_3030_3030_3030  # "0" to "9" become 0 to 9
    # A byte is a digit if its high half is zero, and is still so when 6 is added.
    others = (digits | plus(digits, 0x0606_0606_0606_0606)) & ~0x0F0F_0F0F_0F0F_0F0F
    length = trailing_zeros(others) >> 3
    value = digits << ((64 - 8 * length) & 63)  # drop what follows, and pad with leading zeros
    # Join neighbours into numbers of two digits, of four, and then of eight.
    value = plus(times(value, 10), shift_down(value, 8)) & 0x00FF_00FF_00FF_00FF
    value = plus(times(value, 100), value >> 16) & 0x0000_FFFF_0000_FFFF
    return plus(times(value, 10_000), value >> 32) & 0xFFFF_FFFF, length


def open_stream(path: Path, compression: str) -> Any:
    """Open a file for reading, and decompress it if `compression` is a suffix in CODECS."""
    return decompressing(path.open("rb"), compression)


def decompressing(stream: Any, compression: str) -> Any:
    """Wrap a stream so that it is decompressed as it is read, unless `compression` is empty."""
    if not compression:
        return stream
    import pyarrow as pa

    return pa.CompressedInputStream(stream, CODECS[compression])


def _skip_title(source: Input, block: bytes, data_begins: re.Pattern[bytes]) -> int:
    """Return the offset of the first line of data in a file's first block, and note any titles."""
    offset = len(codecs.BOM_UTF8) if block.startswith(codecs.BOM_UTF8) else 0
    if not block[offset:].strip():
        raise DataError(f"{source.name} is empty")
    titles: list[bytes] = []
    for line in re.finditer(rb"[^\r\n]+", block[offset:]):
        if data_begins.match(line[0]) and b"\0" not in line[0][:8]:  # zeros would mean UTF-16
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


def note(source: Input, *message: str | Argument) -> None:
    """Tell the user something about a file, once, however often it is read."""
    text = "".join(map(str, message))
    if text not in source.noted:
        source.noted.add(text)
        warn(f"{source.name}: ", *message)
