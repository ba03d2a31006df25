"""Encoding one Parquet column as pages. pyarrow takes ten times as long over moves and boards.

A data page is a header, the repetition levels, the definition levels, and the values that are not
null. The levels come from Dremel (Melnik et al., 2010), and each value or null has one of each:

- Its repetition level says which list it continues, where 0 starts a new row. Flat columns have
  no repetition levels.
- Its definition level counts the steps of its path that are present. In a flat column, 0 is null
  and 1 is a value. In a list, 1 is an empty list and 3 is a value.

Values are mostly stored as codes, which are places in a dictionary page before the data page.

Levels and codes are in the RLE/bit-packing hybrid, which is a sequence of two kinds of run:

    varint(length << 1), value              one value, repeated
    varint(groups << 1 | 1), packed bits    groups of eight values, the lowest bits first
"""

import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import zstandard

from connectgen.core.batch import Array, frozen
from connectgen.datasets.formats.parquet import thrift
from connectgen.datasets.formats.parquet.blocks import LENGTH_BYTES
from connectgen.datasets.formats.parquet.definitions import (
    DATA_PAGE,
    DELTA_BINARY_PACKED,
    DICTIONARY_PAGE,
    PLAIN,
    RLE,
    RLE_DICTIONARY,
)
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import as_int, select, shift_down, store_word, unsigned

_EMPTY_LIST = 1  # definition levels
_VALUE_IN_LIST = 3
_RUN_OF_ONE_ZERO = 0x0002  # its two bytes, as `store_word` takes them
_GROUP = 8  # values are bit-packed so many at a time, which fills whole bytes
_WIDEST_SPAN = 4096  # numbers that lie further apart get no dictionary
_DELTA_BLOCK = 256  # values; DataFusion cannot skip over the miniblocks of larger blocks
_MINIBLOCKS = 4  # in a delta block
_SAME_CODE = np.arange(1 << 16, dtype=np.int32)  # the `code_of` for keys that are their own codes


class Values(NamedTuple):
    """The encoded values of a column, without its nulls."""

    encoding: int
    parts: list[Any]  # buffers, to be laid end to end
    dictionary: bytes = b""  # the body of the dictionary page, if there is one
    entries: int = 0  # in the dictionary


class Page(NamedTuple):
    """An encoded page. Its parts and both its sizes include its header."""

    parts: list[Any]
    size: int
    uncompressed_size: int


def pages(levels: list[Any], values: Values, count: int, compressed: bool) -> list[Page]:
    """Return a column's dictionary page, if it has one, and its data page of `count` entries."""
    body = []
    for encoded in levels:
        body += [len(encoded).to_bytes(LENGTH_BYTES, "little"), encoded]
    details = {
        "num_values": count,
        "encoding": values.encoding,
        "definition_level_encoding": RLE,
        "repetition_level_encoding": RLE,
    }
    data = _page(body + values.parts, compressed, type=DATA_PAGE, data_page_header=details)
    if not values.dictionary:
        return [data]
    details = {"num_values": values.entries, "encoding": PLAIN}
    dictionary = _page(
        [values.dictionary], compressed, type=DICTIONARY_PAGE, dictionary_page_header=details
    )
    return [dictionary, data]


def _page(body: list[Any], compressed: bool, **fields: Any) -> Page:
    """Put a PageHeader before a body. The header has these fields, the sizes and a checksum."""
    uncompressed_size = sum(map(len, body))
    if compressed:
        body = [zstandard.compress(b"".join(body), level=1)]
    size = sum(map(len, body))
    checksum = 0
    for part in body:
        checksum = zlib.crc32(part, checksum)
    if checksum >> 31:  # Thrift's i32 is signed
        checksum -= 1 << 32
    fields.update(uncompressed_page_size=uncompressed_size, compressed_page_size=size, crc=checksum)
    header = thrift.encoded("PageHeader", fields)
    return Page([header, *body], len(header) + size, len(header) + uncompressed_size)


# Levels.


def run(value: int, length: int) -> bytes:
    """Encode a run of one repeated value, which must fit in a byte."""
    return thrift.varint(length << 1) + bytes([value])


def _packed_header(groups: int) -> bytes:
    """Encode the header of a bit-packed run."""
    return thrift.varint(groups << 1 | 1)


def presence(valid: Array) -> bytes:
    """Encode the definition levels of a flat column, which is null wherever `valid` is false."""
    if valid.all() or not valid.any():
        return run(int(valid[0]), len(valid))
    bits = np.packbits(valid, bitorder="little")
    return _packed_header(len(bits)) + bits.tobytes()


def list_levels(offsets: Array) -> tuple[list[Any], int]:
    """Encode both levels of a column of lists without nulls. Return them, and how many there are.

    There is one for each value, and one for each empty list.
    """
    lengths = np.diff(offsets)
    room = np.empty(6 * len(lengths) + 8, np.uint8)  # six bytes a list, and a word to overrun into
    repetition = room[: _write_repetition_levels(lengths, room)]
    count = int(offsets[-1])
    if lengths.all():
        return [repetition, run(_VALUE_IN_LIST, count)], count
    level_by_list = np.where(lengths, _VALUE_IN_LIST, _EMPTY_LIST).astype(np.uint16)
    definition = np.repeat(level_by_list, np.maximum(lengths, 1))
    return [repetition, b"".join(_packed_run(definition, _SAME_CODE, width=2))], len(definition)


@kernel
def _write_repetition_levels(lengths: Array, out: Array) -> int:
    """Write a run of one 0 for each list, and a run of ones for the rest of it. Return the size.

    Lengths are too random to predict, so both runs are built in one word, with no branch.
    """
    at = 0
    for row in range(len(lengths)):
        header = max(as_int(lengths[row]) - 1, 0) << 1  # of the run of ones
        # As a varint it has up to three bytes: seven bits in each, and a flag for one more.
        has_second = as_int(header >> 7 > 0)
        has_third = as_int(header >> 14 > 0)
        varint = (header & 0x7F) | (has_second << 7)
        varint |= ((header >> 7) & 0x7F) << 8 | (has_third << 15)
        varint |= (header >> 14) << 16
        varint_size = 1 + has_second + has_third
        run_of_ones = varint | (1 << (8 * varint_size))
        store_word(out, at, _RUN_OF_ONE_ZERO | (run_of_ones << 16))
        at += select(header, 3 + varint_size, 2)  # an empty run of ones is written over
    return at


def grid_levels(shape: tuple[int, ...]) -> list[Any]:
    """Encode both levels of an array whose further axes become nested lists.

    All rows have the same levels, so those of eight rows, which fill whole bytes, are repeated.
    """
    rows, *axes = shape
    depth = len(axes)
    count = math.prod(shape)
    # A value continues the list of the last axis on which its index is not 0.
    repetition = np.zeros((_GROUP, *axes), np.uint16)
    for level in range(1, depth + 1):
        repetition.swapaxes(0, level)[1:] = level
    width = depth.bit_length()
    _, eight_rows = _packed_run(repetition.ravel(), _SAME_CODE, width)
    every_row = bytes(eight_rows) * math.ceil(rows / _GROUP)
    groups = math.ceil(count / _GROUP)
    present = 2 * depth + 1  # two steps of the path for each list, and one for the value
    return [_packed_header(groups) + every_row[: groups * width], run(present, count)]


# Values.


def consecutive(first: int, count: int) -> Values:
    """Encode numbers that rise by one, as deltas.

    After a header with the first value, each block has its least delta and then the bit width of
    each miniblock. All deltas are 1, so the widths are 0, and no bits follow.
    """
    header = [*map(thrift.varint, (_DELTA_BLOCK, _MINIBLOCKS, count)), thrift.zigzag(first)]
    block = thrift.zigzag(1) + bytes(_MINIBLOCKS)
    return Values(DELTA_BINARY_PACKED, [*header, block * math.ceil((count - 1) / _DELTA_BLOCK)])


def numbers(values: Array, stored: str) -> Values:
    """Encode numbers as the numpy type `stored`.

    They get a dictionary if they lie close together, and differ by whole numbers. The dictionary
    goes from the least to the greatest in steps of 1, so a code is found by subtracting the least.
    """
    if values.dtype == np.bool_:
        return Values(PLAIN, [np.packbits(values, bitorder="little").tobytes()])
    if not len(values):
        return Values(PLAIN, [])
    low = values.min()
    span = values.max().item() - low.item()  # NaN if any value is, which fails the test
    if span < _WIDEST_SPAN:
        entries = (np.arange(int(span) + 1) + low).astype(stored)
        is_float = values.dtype.kind == "f"
        codes = np.empty(len(values), np.uint16)
        np.subtract(values, low, codes, dtype=None if is_float else np.uint16, casting="unsafe")
        if not is_float or (entries.take(codes) == values).all():
            return coded(codes, _SAME_CODE, entries.tobytes(), len(entries))
    return Values(PLAIN, [values.astype(stored).tobytes()])


def single_bytes(values: Array, stored: str) -> Values:
    """Encode int8 or uint8 as `numbers` does, without first copying them into 16-bit codes.

    That compiles `_pack` a second time, which pays only for columns as large as boards.
    """
    low = int(values.min())
    entries = np.arange(low, int(values.max()) + 1).astype(stored)
    code_of = (_SAME_CODE[:256] - low) % 256  # by unsigned byte
    return coded(values.view(np.uint8), code_of, entries.tobytes(), len(entries))


def strings(codes: Array, names: Sequence[str | None]) -> Values:
    """Encode the strings `names[code]`, with a dictionary of those that occur."""
    if not len(codes):
        return Values(PLAIN, [])
    used = np.bincount(codes) > 0
    texts = [(names[code] or "").encode(errors="replace") for code in np.flatnonzero(used).tolist()]
    dictionary = b"".join(len(text).to_bytes(LENGTH_BYTES, "little") + text for text in texts)
    if len(texts) > 1:  # number them afresh, without the unused names
        codes = (np.cumsum(used) - 1).astype(np.uint16).take(codes)
    return coded(codes, _SAME_CODE, dictionary, len(texts))


def coded(keys: Array, code_of: Array, dictionary: bytes, entries: int) -> Values:
    """Encode unsigned keys as places in a dictionary: a byte with their bit width, and one run.

    `code_of[key]` is a key's place. If that is -1, KeyError is raised.
    """
    if entries == 1:
        return Values(RLE_DICTIONARY, [same_code(len(keys))], dictionary, entries)
    width = (entries - 1).bit_length()
    parts = [bytes([width]), *_packed_run(keys, code_of, width)]
    return Values(RLE_DICTIONARY, parts, dictionary, entries)


def same_code(count: int) -> bytes:
    """Encode the codes for a dictionary of one entry: a bit width of 1, and a run of zeros."""
    return b"\1" + run(0, count)


def _packed_run(keys: Array, code_of: Array, width: int) -> list[Any]:
    """Return the header and the body of a run of the keys' codes, `width` bits each."""
    groups, left_over = divmod(len(keys), _GROUP)
    out = np.empty((groups + 1) * width + 16, np.uint8)  # `_pack` overruns by up to two words
    status = _pack(frozen(keys[: _GROUP * groups]), code_of, width, out)
    if left_over:
        padded = np.resize(keys[-left_over:], _GROUP)
        status |= _pack(frozen(padded), code_of, width, out[groups * width :])
        groups += 1
    if status < 0:
        raise KeyError
    return [_packed_header(groups), out[: groups * width].data]


@kernel
def _pack(keys: Array, code_of: Array, width: int, out: Array) -> int:
    """Bit-pack the keys' codes, eight to `width` bytes. Return a negative number if one was -1.

    Eight codes may not fit in a word, so each group is written as two halves. If `width` is odd,
    the halves share a byte.
    """
    half_bytes = width >> 1
    shared_bits = 4 * (width & 1)
    status = 0
    for group in range(len(keys) >> 3):
        low = _pack_four(keys, code_of, _GROUP * group, width)
        high = _pack_four(keys, code_of, _GROUP * group + 4, width)
        if width < 16:  # or else the sign bit is part of a code
            status |= low | high
        store_word(out, group * width, low)
        carried = select(shared_bits, shift_down(low, (8 * half_bytes) & 63), 0)
        store_word(out, group * width + half_bytes, (high << shared_bits) | carried)
    return status


@inlined
def _pack_four(keys: Array, code_of: Array, at: int, width: int) -> int:
    """Return the codes of the four keys from `at` in one word, the first in the lowest bits."""
    packed = 0
    for nth in range(3, -1, -1):
        packed = (packed << width) | code_of[keys[unsigned(at + nth)]]
    return packed
