"""Games as JSON entries, and JSON Lines, which has one entry a line.

In the entry `{"h": [...], "o": 5, "x": 3, "w": false}`, `h` is the moves' hashes, `o` and `x` are
the skills, and `w` is the winner: false for X, true for O, and null for a draw.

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
    MAX_SKILL,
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

# The fixed words of an entry. A skill is added to the 0 that ends its word.
_BEGIN = word(b'{"h":[')
_O = word(b'],"o":0')
_X = word(b',"x":0')
_W = word(b',"w":')
_WINNERS = np.array([word(b"true}"), word(b"null}"), word(b"false}")])  # by result + 1


def encode_entries(batch: Batch, before: bytes, after_each: bytes) -> Array:
    """Encode a batch as entries, with a text before them all and a short one after each."""
    text = np.empty(len(before) + room_for(batch, bytes_a_game=32), np.uint8)
    text[: len(before)] = np.frombuffer(before, np.uint8)
    size = _encode(Columns.of(batch), hash_words(), word(after_each), text[len(before) :])
    return text[: len(before) + size]


@kernel
def _encode(columns: Columns, words: Array, after_each: int, text: Array) -> int:
    """Write an entry for each game into `text`, given `hash_words`. Return the bytes written."""
    moves, offsets, result, skill_x, skill_o = columns
    at = 0
    for game in range(len(result)):
        at = put_word(text, at, _BEGIN)
        at = put_moves(text, at, moves[offsets[game] : offsets[game + 1]], words)
        at = put_word(text, at, _O + (skill_o[game] << 48))  # the seventh byte
        at = put_word(text, at, _X + (skill_x[game] << 40))  # the sixth
        at = put_word(text, at, _W)
        at = put_word(text, at, _WINNERS[result[game] + 1])
        at = put_word(text, at, after_each)
    return at


_DATA = re.compile(
    rb"\s*(\{|\[\s*(\{|$))"  # a line that opens an object, or a list of them
    rb'|.{0,40}"(h|games)"\s*:'  # or one with a key of ours, whose beginning is damaged
)
_QUOTE, _BACKSLASH, _COMMA, _COLON, _SPACE, _NEWLINE = b'"\\,: \n'
_LIST, _END_LIST, _OBJECT, _END_OBJECT = b"[]{}"
_GAMES_KEY = int.from_bytes(b'"games":')  # as it stands in `recent`
_WINNER_KEY = int.from_bytes(b'"w":')
_KEYS_AN_ENTRY = 4

# The places in the scanner's state, an array that it carries from block to block.
(
    _DEPTH,  # the brackets that are open
    _LIST_DEPTH,  # the depth just inside the open list of games, or 0 if entries stand bare
    _IN_STRING,
    _ESCAPED,  # whether the last byte was a backslash that escapes the next
    _RECENT,  # the last eight bytes that were not white space, the latest in the lowest bits
    _HAS_WINNER,  # whether the open entry has had its "w". pyarrow would take none for a draw.
    _ENTRIES,  # the counts so far
    _LISTS,
    _KEYS,
    _STATE_SIZE,
) = range(10)
_OUTSIDE = -1  # the list depth while no list of games is open

# What `_scan` may find wrong.
_FINE, _TOO_DEEP, _NOT_AN_ENTRY, _NO_WINNER = range(4)
_CAUSES = {
    _TOO_DEEP: f"the JSON nests deeper than the limit of {MAX_NESTING}",
    _NOT_AN_ENTRY: 'expected a game, {"h": ...}',
    _NO_WINNER: 'the entry has no "w"',
}


class Scanner:
    """One pass through a JSON file, which sorts its bytes into entries and the rest.

    With `bare_entries`, they stand at the top, as in JSON Lines. Otherwise they are in a list.
    """

    def __init__(self, source: Input, bare_entries: bool) -> None:
        self.source = source
        self.state = np.zeros(_STATE_SIZE, np.int64)
        self.state[_LIST_DEPTH] = 0 if bare_entries else _OUTSIDE

    @property
    def lists_of_games(self) -> int:
        """The number of lists of games that have been met."""
        return int(self.state[_LISTS])

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        """For each block, yield the entries that end in it, one a line, and the text outside."""
        rest = b""
        size = 0
        for offset, block in blocks(self.source, _DATA):
            entries = np.empty(2 * len(block), np.uint8)
            outside = np.empty(len(block), np.uint8)
            text = np.frombuffer(block, np.uint8)
            fault, at, entry_bytes, outside_bytes = _scan(text, self.state, entries, outside)
            if fault:
                raise self._error(f"{_CAUSES[fault]}, at byte {offset + at}")
            lines, _, rest = (rest + entries[:entry_bytes].tobytes()).rpartition(b"\n")
            if len(rest) > MAX_RECORD_BYTES:
                raise self._error(f"the entry is over the limit of {MAX_RECORD_BYTES >> 20} MB")
            size = offset + len(block)
            yield lines, outside[:outside_bytes].tobytes()
        if self.state[_DEPTH] > 0 or self.state[_IN_STRING]:
            raise self._error(f"the file is cut short, at byte {size}")

        if self.state[_KEYS] > _KEYS_AN_ENTRY * self.state[_ENTRIES]:
            self.source.foreign.add("keys in its games")

    def _error(self, cause: str) -> DataError:
        """Make an error that names the file, and the game if the scan is among the games."""
        game = "" if self.state[_LIST_DEPTH] == _OUTSIDE else f", game {self.state[_ENTRIES]}"
        return DataError(f"{self.source.name}{game}: {cause}")


def pieces(source: Input, bare_entries: bool) -> Iterator[Piece]:
    """Scan a file, and yield the entries of each block as a piece."""
    for lines, _ in Scanner(source, bare_entries):
        if lines:
            yield Piece(partial(_decode, lines), lines.count(b"\n") + 1)


@kernel
def _scan(text: Array, state: Array, entries: Array, outside: Array) -> tuple[int, int, int, int]:
    """Copy each byte of a block to `entries`, which gets one entry a line, or to `outside`.

    Return any fault and its offset, and the bytes put in `entries` and in `outside`.
    """
    depth = state[_DEPTH]
    list_depth = state[_LIST_DEPTH]
    recent = state[_RECENT]
    in_string = state[_IN_STRING] != 0
    escaped = state[_ESCAPED] != 0
    fault = _FINE
    entry_bytes = outside_bytes = at = keys = 0
    for at in range(len(text)):
        byte = text[at]
        depth_before = depth
        if in_string:
            in_string = escaped or byte != _QUOTE
            escaped = not escaped and byte == _BACKSLASH
        elif byte == _QUOTE:
            in_string = True
        elif byte == _LIST or byte == _OBJECT:
            depth += 1
        elif byte == _END_LIST or byte == _END_OBJECT:
            depth -= 1

        if list_depth == _OUTSIDE or (list_depth > 0 and depth < list_depth):
            # Outside the games. They are a list at the top, or that of the top object's "games".
            outside[unsigned(outside_bytes)] = byte
            outside_bytes += 1
            opens_games = depth == 1 or (depth == 2 and recent == _GAMES_KEY)
            list_depth = _OUTSIDE
            if byte == _LIST and depth > depth_before and opens_games:
                list_depth = depth
                state[_LISTS] += 1
        elif depth_before > list_depth or byte == _OBJECT:
            # Inside an entry, or at its first byte.
            entries[unsigned(entry_bytes)] = _SPACE if byte == _NEWLINE else byte
            entry_bytes += 1
            keys += byte == _COLON  # with no branch, as this runs for nearly every byte
            if depth == list_depth:  # the entry has closed
                if not state[_HAS_WINNER]:
                    fault = _NO_WINNER
                    break
                entries[unsigned(entry_bytes)] = _NEWLINE
                entry_bytes += 1
                state[_ENTRIES] += 1
                state[_HAS_WINNER] = False
            elif (recent & 0xFFFF_FFFF) == _WINNER_KEY and depth_before == list_depth + 1:
                state[_HAS_WINNER] = True
        elif byte > _SPACE and byte != _COMMA:  # only white space and commas lie between entries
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
    return fault, at, entry_bytes, outside_bytes


def _decode(lines: bytes) -> Batch:
    """Convert entries, one a line, to a batch of games."""
    from connectgen.datasets.formats import arrow

    table = _parse(lines)
    winner = arrow.to_numpy(table["w"].cast("int8"), missing=2)
    result = np.array([1, -1, 0], np.int8)[winner]  # for false, true and null
    return Batch.bare(
        *arrow.moves_of(table["h"], '"h"'),
        result,
        arrow.in_range(table["x"], '"x"', 0, MAX_SKILL).astype(np.uint8),
        arrow.in_range(table["o"], '"o"', 0, MAX_SKILL).astype(np.uint8),
    )


def _parse(lines: bytes, first: int = 0) -> Any:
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
                _parse(line, game)
        raise Damage(first, re.sub(r" in row \d+", "", str(error))) from None


ending = no_ending


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    """Encode a batch as JSON Lines."""
    return Block(encode_entries(batch, b"", after_each=b"\n"))


def read(source: Input) -> Source:
    """Open a file of JSON Lines."""
    return Source(
        source.name,
        source.manifest,
        source.recorded_rules,
        partial(pieces, source, bare_entries=True),
    )
