"""Encoding one Parquet column as pages: a dictionary, and then bit-packed codes.

pyarrow takes ten times as long over lists of small numbers, such as moves and boards.
"""

import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import zstandard

from connectgen.core.batch import Array, frozen
from connectgen.datasets.formats.parquet import thrift
from connectgen.datasets.formats.parquet.thrift import PageDetails, PageHeader
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import as_int, select, shift_down, store_word, unsigned

# encodings
PLAIN = 0
RUNS = 3
DELTAS = 5
DICTIONARY = 8
_DATA_PAGE = 0
_DICTIONARY_PAGE = 2
_DELTA_BLOCK = 256  # DataFusion cannot skip over the miniblocks of larger ones
SAME_CODE = np.arange(1 << 16, dtype=np.int32)


class Values(NamedTuple):
    """The values of a column that are not null."""

    encoding: int
    parts: list[Any]
    dictionary: bytes = b""
    entries: int = 0


class Page(NamedTuple):
    parts: list[Any]
    size: int  # with its header
    unpacked_size: int


def pages(levels: list[Any], values: Values, count: int, compressed: bool) -> list[Page]:
    """The dictionary page, if there is one, and the data page."""
    details = {PageDetails.NUM_VALUES: count, PageDetails.ENCODING: values.encoding}
    details |= {PageDetails.DEFINITION_ENCODING: RUNS, PageDetails.REPETITION_ENCODING: RUNS}
    sized = [part for each in levels for part in (len(each).to_bytes(4, "little"), each)]
    data = _page(_DATA_PAGE, details, sized + values.parts, compressed)
    if values.encoding != DICTIONARY:
        return [data]
    details = {PageDetails.NUM_VALUES: values.entries, PageDetails.ENCODING: PLAIN}
    return [_page(_DICTIONARY_PAGE, details, [values.dictionary], compressed), data]


def _page(kind: int, details: dict[int, int], parts: list[Any], compressed: bool) -> Page:
    unpacked = sum(map(len, parts))
    checksum = 0
    if compressed:
        parts = [zstandard.compress(b"".join(parts), 1)]
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    size = sum(map(len, parts))
    signed = (checksum ^ 1 << 31) - (1 << 31)
    fields = {PageHeader.TYPE: kind, PageHeader.UNCOMPRESSED_SIZE: unpacked}
    fields |= {PageHeader.COMPRESSED_SIZE: size, PageHeader.CRC: signed}
    own = PageHeader.DATA_PAGE if kind == _DATA_PAGE else PageHeader.DICTIONARY_PAGE
    header = thrift.encoded(_int32s(fields) | {own: (thrift.STRUCT, _int32s(details))})
    return Page([header, *parts], len(header) + size, len(header) + unpacked)


def _int32s(numbers: dict[int, int]) -> thrift.Struct:
    return {number: (thrift.I32, value) for number, value in numbers.items()}


def run(value: int, length: int) -> bytes:
    return thrift.varint(length << 1) + bytes([value])


def presence(valid: Array) -> bytes:
    """The definition levels of a flat column."""
    if valid.all() or not valid.any():
        return run(int(valid[0]), len(valid))
    bits = np.packbits(valid, bitorder="little")
    return thrift.varint(len(bits) << 1 | 1) + bits.tobytes()


def list_levels(offsets: Array) -> tuple[list[Any], int]:
    """The repetition and definition levels of lists without nulls, and how many there are."""
    lengths = np.diff(offsets)
    games = len(offsets) - 1
    repetition = np.empty(6 * games + 8, np.uint8)
    repetition = repetition[: _repetition(lengths, repetition)]
    count = int(offsets[-1]) + games - int(np.count_nonzero(lengths))
    if count == offsets[-1]:
        return [repetition, run(3, count)], count
    codes = np.repeat(np.where(lengths, 3, 1).astype(np.uint16), np.maximum(lengths, 1))
    return [repetition, b"".join(_packed(codes, SAME_CODE, 2))], int(count)


def grid_levels(shape: tuple[int, ...]) -> list[Any]:
    """The levels of an array whose further axes become nested lists.

    All rows have the same levels, so those of eight rows, which fill whole bytes, are repeated.
    """
    depth = len(shape) - 1
    count = math.prod(shape)
    repeats = np.full((8, *shape[1:]), depth, np.uint16)
    for level in range(depth - 1, -1, -1):
        repeats[(slice(None),) * (level + 1) + (0,) * (depth - level)] = level
    groups = -(-count // 8)
    width = depth.bit_length()
    eight_rows = bytes(_packed(repeats.ravel(), SAME_CODE, width)[1])
    every_row = (eight_rows * -(-shape[0] // 8))[: groups * width]
    return [thrift.varint(groups << 1 | 1) + every_row, run(2 * depth + 1, count)]


@kernel
def _repetition(lengths: Array, out: Array) -> int:
    """For each list a run of one 0, and then a run of ones."""
    at = 0
    for game in range(len(lengths)):
        head = max(as_int(lengths[game]) - 1, 0) << 1
        # bytes in its varint
        two = as_int(head >> 7 > 0)
        three = as_int(head >> 14 > 0)
        varint = head & 127 | two << 7 | (head >> 7 & 127) << 8 | three << 15 | head >> 14 << 16
        size = 1 + two + three
        store_word(out, at, 2 | (varint | 1 << 8 * size) << 16)
        at += select(head, 3 + size, 2)
    return at


def consecutive(first: int, count: int) -> Values:
    """Numbers that rise by one, delta-encoded: each block is a least delta of 1 and no bits."""
    head = thrift.varint(_DELTA_BLOCK) + b"\4" + thrift.varint(count) + thrift.zigzag(first)
    return Values(DELTAS, [head + b"\2\0\0\0\0" * -(-(count - 1) // _DELTA_BLOCK)])


def numbers(values: Array, kind: str) -> Values:
    """Dictionary-encoded if they are whole numbers apart and span little, and otherwise plain."""
    if values.dtype == np.bool_:
        return Values(PLAIN, [np.packbits(values, bitorder="little").tobytes()])
    if len(values) and (span := float(values.max()) - float(low := values.min())) < 1 << 12:
        entries = (np.arange(int(span) + 1) + low).astype(kind)
        is_float = values.dtype.kind == "f"
        codes = np.empty(len(values), np.uint16)
        np.subtract(values, low, codes, dtype=None if is_float else np.uint16, casting="unsafe")
        if not is_float or (entries.take(codes) == values).all():
            return coded(codes, SAME_CODE, entries.tobytes(), len(entries))
    return Values(PLAIN, [values.astype(kind).tobytes()])


def single_bytes(values: Array, kind: str) -> Values:
    """Like `numbers`, for int8 and uint8, without first copying them into 16-bit codes.

    That compiles `_pack` a second time, which pays only for columns as large as boards.
    """
    low = int(values.min())
    high = int(values.max())
    entries = np.arange(low, high + 1).astype(kind)
    code_of = (SAME_CODE[:256] - low) & 255
    return coded(values.view(np.uint8), code_of, entries.tobytes(), len(entries))


def strings(codes: Array, names: Sequence[str | None]) -> Values:
    if not len(codes):
        return Values(PLAIN, [])
    used = np.bincount(codes) > 0
    texts = [(names[code] or "").encode(errors="replace") for code in np.flatnonzero(used).tolist()]
    dictionary = b"".join(len(text).to_bytes(4, "little") + text for text in texts)
    dense = (np.cumsum(used) - 1).astype(np.uint16).take(codes) if texts[1:] else codes
    return coded(dense, SAME_CODE, dictionary, len(texts))


def coded(keys: Array, code_of: Array, dictionary: bytes, entries: int) -> Values:
    """Raises KeyError if an unsigned key has the code -1."""
    if entries == 1:
        return Values(DICTIONARY, [b"\1" + run(0, len(keys))], dictionary, entries)
    width = (entries - 1).bit_length()
    return Values(DICTIONARY, [bytes([width]), *_packed(keys, code_of, width)], dictionary, entries)


def _packed(keys: Array, code_of: Array, width: int) -> list[Any]:
    whole = len(keys) // 8
    groups = -(-len(keys) // 8)
    out = np.empty(groups * width + 16, np.uint8)
    rest = np.resize(keys[8 * whole :], 8)
    found = _pack(frozen(keys[: 8 * whole]), code_of, width, out)
    if whole < groups:
        found |= _pack(frozen(rest), code_of, width, out[whole * width :])
    if found < 0:
        raise KeyError
    return [thrift.varint(groups << 1 | 1), out[: groups * width].data]


@kernel
def _pack(keys: Array, code_of: Array, width: int, out: Array) -> int:
    """Bit-pack the codes, eight to `width` bytes. Returns a negative number if one was -1."""
    half = 4 * width
    found = 0
    for group in range(len(keys) >> 3):
        low = _four(keys, code_of, 8 * group, width)
        high = _four(keys, code_of, 8 * group + 4, width)
        found |= low | high if width < 16 else 0
        store_word(out, group * width, low)
        carried = select(half & 7, shift_down(low, half & 56), 0)
        store_word(out, group * width + (half >> 3), high << (half & 7) | carried)
    return found


@inlined
def _four(keys: Array, code_of: Array, at: int, width: int) -> int:
    packed = 0
    for nth in range(3, -1, -1):
        packed = packed << width | code_of[keys[unsigned(at + nth)]]
    return packed
