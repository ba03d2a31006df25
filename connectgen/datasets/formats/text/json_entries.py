"""Parsing JSON entries, such as `{"h":[257,0],"o":5,"x":3,"w":false}`, into a batch of games.

`h` holds the moves as *hashes*, which are their 16-bit numbers in files. `x` and `o` are the
players' skills. `w` is false if X won, true if O won, and null in a draw.

A kernel parses *plain* entries: just those four keys, in any order, with whole numbers and any
spaces. It is ten times as fast as Arrow's parser, which takes the lines where any is not plain. So
Arrow deals with further keys and with numbers such as 5.0, and says what is wrong with bad JSON.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.datasets.formats.interface import MAX_PLIES, MAX_SKILL, Damage
from connectgen.datasets.formats.text.common import Columns, number_at
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import load_word, unsigned

SPARE_BYTES = 8  # must follow the last line, since the kernel reads eight bytes at a time
_NOT_PLAIN = -1  # in place of an offset
_MAX_HASH = 65535
_ZERO, _COMMA, _LIST, _END_LIST, _END_OBJECT, _LETTER_E = b"0,[]}e"
_SPACE, _TAB, _RETURN = b" \t\r"


def _packed(four_bytes: bytes) -> int:
    """Return four bytes as the number that `_four_bytes` reads."""
    return int.from_bytes(four_bytes, "little")


_MOVES_KEY, _O_KEY, _X_KEY, _WINNER_KEY = map(_packed, (b'"h":', b'"o":', b'"x":', b'"w":'))
_TRUE, _NULL, _FALS = map(_packed, (b"true", b"null", b"fals"))
# A bit for each key that an entry has had.
_HAS_MOVES = 1
_HAS_O = 2
_HAS_X = 4
_HAS_WINNER = 8
_HAS_ALL = 15


class Entries(NamedTuple):
    """Whole entries, each on a line of its own, with its brackets balanced."""

    text: Array  # bytes, with SPARE_BYTES or more after the lines
    size: int  # of the lines, with the last newline
    games: int  # the number of lines


def decode(entries: Entries) -> Batch:
    """Convert entries to a batch of games, or raise Damage for a bad one."""
    out = Columns.blank(entries.games, entries.size // 2)  # the shortest move is `0,`
    if _parse_plain(entries.text, out):
        return out.to_batch(entries.games)
    return _decode_by_arrow(entries.text[: entries.size - 1].tobytes())


@kernel
def _parse_plain(text: Array, out: Columns) -> bool:
    """Parse an entry for each game of `out`. Return False as soon as one is not plain."""
    at = 0
    out.offsets[0] = 0
    for game in range(len(out.result)):
        keys = 0
        while text[unsigned(at)] != _END_OBJECT:  # it is the opening brace, or a comma
            at = _skip_spaces(text, at + 1)
            key = _four_bytes(text, at)
            if key == _MOVES_KEY and not keys & _HAS_MOVES:
                keys |= _HAS_MOVES
                at = _parse_moves(text, _skip_spaces(text, at + 4), out, game)
            elif key == _O_KEY and not keys & _HAS_O:
                keys |= _HAS_O
                at = _parse_skill(text, _skip_spaces(text, at + 4), out.skill_o, game)
            elif key == _X_KEY and not keys & _HAS_X:
                keys |= _HAS_X
                at = _parse_skill(text, _skip_spaces(text, at + 4), out.skill_x, game)
            elif key == _WINNER_KEY and not keys & _HAS_WINNER:
                keys |= _HAS_WINNER
                at = _parse_winner(text, _skip_spaces(text, at + 4), out.result, game)
            else:
                return False
            if at == _NOT_PLAIN:
                return False
            at = _skip_spaces(text, at)
            if text[unsigned(at)] != _COMMA and text[unsigned(at)] != _END_OBJECT:
                return False
        if keys != _HAS_ALL:
            return False
        at += 2  # past the closing brace and the newline
    return True


@inlined
def _skip_spaces(text: Array, at: int) -> int:
    """Return the first offset from `at` on that has no white space. No entry holds a newline."""
    byte = text[unsigned(at)]
    while byte == _SPACE or byte == _TAB or byte == _RETURN:
        at += 1
        byte = text[unsigned(at)]
    return at


@inlined
def _four_bytes(text: Array, at: int) -> int:
    """Return the four bytes at an offset, as one number."""
    return load_word(text, at) & 0xFFFF_FFFF


@inlined
def _parse_moves(text: Array, at: int, out: Columns, game: int) -> int:
    """Store a game's list of hashes. Return the offset after it, or _NOT_PLAIN."""
    if text[unsigned(at)] != _LIST:
        return _NOT_PLAIN
    count = out.offsets[game]  # of moves, in all games
    at = _skip_spaces(text, at + 1)
    has_more = text[unsigned(at)] != _END_LIST
    while has_more:
        value, length = number_at(text, at)
        has_leading_zero = (length > 1) & (text[unsigned(at)] == _ZERO)  # which JSON forbids
        if length == 0 or value > _MAX_HASH or has_leading_zero:
            return _NOT_PLAIN
        out.moves[unsigned(count)] = value
        count += 1
        at = _skip_spaces(text, at + length)
        has_more = text[unsigned(at)] == _COMMA
        if has_more:
            at = _skip_spaces(text, at + 1)
    if text[unsigned(at)] != _END_LIST or count - out.offsets[game] > MAX_PLIES:
        return _NOT_PLAIN
    out.offsets[game + 1] = count
    return at + 1


@inlined
def _parse_skill(text: Array, at: int, skills: Array, game: int) -> int:
    """Store a game's skill, which is one digit. Return the offset after it, or _NOT_PLAIN."""
    skill = text[unsigned(at)] - _ZERO
    if not 0 <= skill <= MAX_SKILL:
        return _NOT_PLAIN
    skills[game] = skill
    return at + 1


@inlined
def _parse_winner(text: Array, at: int, results: Array, game: int) -> int:
    """Store a game's result, for X. Return the offset after its word, or _NOT_PLAIN."""
    letters = _four_bytes(text, at)
    if letters == _FALS and text[at + 4] == _LETTER_E:
        results[game] = 1
        return at + 5
    if letters == _TRUE:
        results[game] = -1
        return at + 4
    if letters == _NULL:
        results[game] = 0
        return at + 4
    return _NOT_PLAIN


def _decode_by_arrow(lines: bytes) -> Batch:
    """Convert any entries, one a line, to a batch of games, or raise Damage for a bad one."""
    from connectgen.datasets.formats import arrow

    table = _arrow_table(lines)
    winner = arrow.to_numpy(table["w"].cast("int8"), missing=2)
    result = np.array([1, -1, 0], np.int8)[winner]  # for false, true and null
    return Batch.bare(
        *arrow.moves_of(table["h"], '"h"'),
        result,
        arrow.in_range(table["x"], '"x"', 0, MAX_SKILL).astype(np.uint8),
        arrow.in_range(table["o"], '"o"', 0, MAX_SKILL).astype(np.uint8),
    )


def _arrow_table(lines: bytes, first: int = 0) -> Any:
    """Parse entries, one a line, into an Arrow table. `first` is the first one's number."""
    import pyarrow as pa
    import pyarrow.json

    # Floats, because tools that know only one kind of number write 5 as 5.0.
    number = pa.float64()
    schema = pa.schema({"h": pa.list_(number), "o": number, "x": number, "w": pa.bool_()})
    try:
        return pyarrow.json.read_json(
            pa.BufferReader(lines),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException as error:
        if b"\n" in lines:  # parse each line alone, so that the faulty one raises with its number
            for game, line in enumerate(lines.split(b"\n")):
                _arrow_table(line, game)
        raise Damage(first, re.sub(r" in row \d+", "", str(error))) from None
