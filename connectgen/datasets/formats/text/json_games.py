"""Game entries, `{"h": [...], "o": 5, "x": 3, "w": false}`, and JSON Lines, which has one a line.

pyarrow parses JSON quickly, but only as one object a line. So a scanner, which follows brackets
and strings and nothing else, first sorts a file's bytes into entries and everything around them.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import DataError
from connectgen.datasets.formats.interface import (
    MAX_NESTING,
    MAX_RECORD_BYTES,
    Block,
    Damage,
    Input,
    Piece,
    Source,
)
from connectgen.datasets.formats.text.common import (
    Columns,
    blocks,
    hash_words,
    no_ending,
    put_moves,
    put_word,
    room_for,
    word,
)
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import unsigned

_BEGIN = word(b'{"h":[')
_O = word(b'],"o":0')
_X = word(b',"x":0')
_W = word(b',"w":')
_WINNERS = np.array([word(b"true}"), word(b"null}"), word(b"false}")])


def encode_entries(batch: Batch, before: bytes, after_each: bytes) -> Array:
    text = np.empty(len(before) + room_for(batch, 32), np.uint8)
    text[: len(before)] = np.frombuffer(before, np.uint8)
    size = _encode(Columns.of(batch), hash_words(), word(after_each), text[len(before) :])
    return text[: len(before) + size]


@kernel
def _encode(columns: Columns, words: Array, after_each: int, text: Array) -> int:
    moves, offsets, result, skill_x, skill_o = columns
    at = 0
    for game in range(len(result)):
        at = put_word(text, at, _BEGIN)
        at = put_moves(text, at, moves[offsets[game] : offsets[game + 1]], words)
        at = put_word(text, at, _O + (skill_o[game] << 48))
        at = put_word(text, at, _X + (skill_x[game] << 40))
        at = put_word(text, put_word(text, at, _W), _WINNERS[result[game] + 1])
        at = put_word(text, at, after_each)
    return at


_DATA = re.compile(rb'\s*(\{|\[\s*(\{|$))|.{0,40}"(h|games)"\s*:')
_QUOTE, _BACKSLASH, _COMMA, _SPACE, _NEWLINE, _LIST, _END_LIST, _OBJECT, _END = b'"\\, \n[]{}'
_GAMES_KEY, _WINNER_KEY = (int.from_bytes(key, "big") for key in (b'"games":', b'"w":'))

# The scanner's state, which it carries from block to block.
_DEPTH, _LIST_DEPTH, _IN_STRING, _ESCAPED, _RECENT, _HAS_WINNER, _ENTRIES, _LISTS = range(8)
_KEYS = 8
_COLON = ord(":")
_OUTSIDE = -1  # the list depth while no list of games is open

_FINE, _TOO_DEEP, _NOT_AN_ENTRY, _NO_WINNER = range(4)
_CAUSES = {
    _TOO_DEEP: f"the JSON nests deeper than the limit of {MAX_NESTING}",
    _NOT_AN_ENTRY: 'expected a game, {"h": ...}',
    _NO_WINNER: 'the entry has no "w"',
}


class Scanner:
    """Iterate for whole lines of entries, each with the text outside them in the same block."""

    def __init__(self, source: Input, bare_entries: bool) -> None:
        self.source = source
        self.state = np.zeros(_KEYS + 1, np.int64)
        self.state[_LIST_DEPTH] = 0 if bare_entries else _OUTSIDE

    @property
    def lists_of_games(self) -> int:
        return int(self.state[_LISTS])

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        rest = b""
        size = 0
        for offset, block in blocks(self.source, _DATA):
            entries = np.empty(2 * len(block), np.uint8)
            outside = np.empty(len(block), np.uint8)
            text = np.frombuffer(block, np.uint8)
            fault, at, used, others = _scan(text, self.state, entries, outside)
            if fault:
                raise self._error(f"{_CAUSES[fault]}, at byte {offset + at}")
            lines, _, rest = (rest + entries[:used].tobytes()).rpartition(b"\n")
            if len(rest) > MAX_RECORD_BYTES:
                raise self._error(f"the entry is over the limit of {MAX_RECORD_BYTES >> 20} MB")
            size = offset + len(block)
            yield lines, outside[:others].tobytes()
        if self.state[_DEPTH] > 0 or self.state[_IN_STRING]:
            raise self._error(f"the file is cut short, at byte {size}")

        if self.state[_KEYS] > 4 * self.state[_ENTRIES]:
            self.source.foreign.add("keys in its games")

    def pieces(self) -> Iterator[Piece]:
        for lines, _ in self:
            if lines:
                yield Piece(partial(_decode, lines), lines.count(b"\n") + 1)

    def _error(self, cause: str) -> DataError:
        game = "" if self.state[_LIST_DEPTH] == _OUTSIDE else f", game {self.state[_ENTRIES]}"
        return DataError(f"{self.source.name}{game}: {cause}")


@kernel
def _scan(text: Array, state: Array, entries: Array, outside: Array) -> tuple[int, int, int, int]:
    """Returns a fault and its offset, and the bytes put in `entries` and in `outside`."""
    depth = state[_DEPTH]
    list_depth = state[_LIST_DEPTH]
    recent = state[_RECENT]
    in_string = state[_IN_STRING] != 0
    escaped = state[_ESCAPED] != 0
    fault = used = others = at = keys = 0
    for at in range(len(text)):
        byte = text[at]
        level = depth
        if in_string:
            in_string = escaped or byte != _QUOTE
            escaped = not escaped and byte == _BACKSLASH
        elif byte == _QUOTE:
            in_string = True
        elif byte == _LIST or byte == _OBJECT:
            depth += 1
        elif byte == _END_LIST or byte == _END:
            depth -= 1

        if list_depth == _OUTSIDE or (list_depth > 0 and depth < list_depth):
            outside[unsigned(others)] = byte
            others += 1
            opens_games = depth == 1 or (depth == 2 and recent == _GAMES_KEY)
            list_depth = depth if byte == _LIST and depth > level and opens_games else _OUTSIDE
            state[_LISTS] += list_depth != _OUTSIDE
        elif level > list_depth or byte == _OBJECT:
            entries[unsigned(used)] = _SPACE if byte == _NEWLINE else byte
            used += 1
            keys += byte == _COLON
            if depth == list_depth:
                if not state[_HAS_WINNER]:
                    fault = _NO_WINNER
                    break
                entries[unsigned(used)] = _NEWLINE
                used += 1
                state[_ENTRIES] += 1
                state[_HAS_WINNER] = False
            elif recent & 0xFFFF_FFFF == _WINNER_KEY and level == list_depth + 1:
                state[_HAS_WINNER] = True
        elif byte > _SPACE and byte != _COMMA:
            fault = _NOT_AN_ENTRY
            break
        if depth > MAX_NESTING:
            fault = _TOO_DEEP
            break
        if byte > _SPACE:
            recent = recent << 8 | byte
    state[_DEPTH] = depth
    state[_LIST_DEPTH] = list_depth
    state[_RECENT] = recent
    state[_IN_STRING] = in_string
    state[_ESCAPED] = escaped
    state[_KEYS] += keys
    return fault, at, used, others


def _decode(lines: bytes) -> Batch:
    from connectgen.datasets.formats import arrow

    table = _parse(lines)
    winner = arrow.to_numpy(table["w"].cast("int8"), missing=-1)
    result = np.array([1, -1, 0], np.int8)[winner]
    return Batch.bare(
        *arrow.moves_of(table["h"], '"h"'),
        result,
        arrow.in_range(table["x"], '"x"', 0, 5).astype(np.uint8),
        arrow.in_range(table["o"], '"o"', 0, 5).astype(np.uint8),
    )


def _parse(lines: bytes, first: int = 0) -> Any:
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
        each = lines.split(b"\n")
        for game, line in enumerate(each if len(each) > 1 else ()):
            _parse(line, game)
        raise Damage(first, re.sub(r" in row \d+", "", str(error))) from None


ending = no_ending


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    return Block(encode_entries(batch, b"", after_each=b"\n"))


def read(source: Input) -> Source:
    rules = source.manifest.rules if source.manifest else None
    return Source(
        source.name, source.manifest, rules, lambda: Scanner(source, bare_entries=True).pieces()
    )
