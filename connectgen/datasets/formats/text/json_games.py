"""Games as JSON entries, and JSON Lines, which has one entry a line.

In the entry `{"h": [...], "o": 5, "x": 3, "w": false}`, `h` is the moves' hashes, `o` and `x` are
the skills, and `w` is the winner: false for X, true for O, and null for a draw.

A scanner, which follows brackets and strings and nothing else, sorts a file's bytes into entries
and everything around them. `json_entries` then parses the entries.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import DataError
from connectgen.datasets.formats.interface import (
    MAX_NESTING,
    MAX_RECORD_BYTES,
    Block,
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
from connectgen.datasets.formats.text.json_entries import SPARE_BYTES, Entries, decode
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import load_word, plus, store_word, trailing_zeros, unsigned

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
_EVERY_BYTE = 0x0101_0101_0101_0101
_TOP_BITS = ~0x7F7F_7F7F_7F7F_7F7F

# The places in the scanner's state, an array that it carries from block to block.
(
    _DEPTH,  # the brackets that are open
    _LIST_DEPTH,  # the depth just inside the open list of games, or 0 if entries stand bare
    _IN_STRING,
    _ESCAPED,  # whether the last byte was a backslash that escapes the next
    _RECENT,  # the last eight bytes that were not white space, the latest in the lowest bits
    _HAS_WINNER,  # whether the open entry has had its "w". pyarrow would take none for a draw.
    _ENTRIES,  # the counts so far: of whole entries,
    _LISTS,  # of lists of games,
    _KEYS,  # and of the keys in all entries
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

    def __iter__(self) -> Iterator[tuple[Entries, bytes]]:
        """For each block, yield the entries that end in it, and the text outside the games."""
        rest = np.empty(0, np.uint8)  # the beginning of an entry that ends in a later block
        size = 0
        for offset, block in blocks(self.source, _DATA):
            lines = np.empty(len(rest) + 2 * len(block) + SPARE_BYTES, np.uint8)
            lines[: len(rest)] = rest
            outside = np.empty(len(block), np.uint8)
            text = np.frombuffer(block, np.uint8)
            entries_before = self.state[_ENTRIES]
            scanned = _scan(text, self.state, lines, len(rest), outside)
            fault, at, whole_bytes, entry_bytes, outside_bytes = scanned
            if fault:
                raise self._error(f"{_CAUSES[fault]}, at byte {offset + at}")
            rest = lines[whole_bytes:entry_bytes]
            if len(rest) > MAX_RECORD_BYTES:
                raise self._error(f"the entry is over the limit of {MAX_RECORD_BYTES >> 20} MB")
            size = offset + len(block)
            count = int(self.state[_ENTRIES] - entries_before)
            yield Entries(lines, whole_bytes, count), outside[:outside_bytes].tobytes()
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
    for entries, _ in Scanner(source, bare_entries):
        if entries.games:
            yield Piece(partial(decode, entries), entries.games)


@inlined
def _numeric_bytes(eight: int) -> int:
    """Return how many of a word's first bytes lie from "," to "9", as in a list of numbers."""
    # Adding 128 - n to a byte sets its top bit if it is n or more.
    from_comma = plus(eight, (128 - _COMMA) * _EVERY_BYTE)
    from_colon = plus(eight, (128 - _COLON) * _EVERY_BYTE)  # the colon follows the 9
    others = (eight | ~from_comma | from_colon) & _TOP_BITS
    return trailing_zeros(others) >> 3


@inlined
def _copy_numbers(text: Array, at: int, entries: Array, to: int) -> int:
    """Copy digits and commas from `text` to `entries`, eight at a time. Return their number."""
    copied = 0
    while at + copied + 8 < len(text):
        eight = load_word(text, at + copied)
        store_word(entries, to + copied, eight)
        length = _numeric_bytes(eight)
        if length < 8:
            return copied + length
        copied += 8
    return copied


@kernel
def _scan(
    text: Array, state: Array, entries: Array, entry_bytes: int, outside: Array
) -> tuple[int, int, int, int, int]:
    """Copy each byte of a block to `entries`, which gets one entry a line, or to `outside`.

    `entries` has `entry_bytes` in it already. Return any fault and its offset, and then the bytes
    in the whole lines of `entries`, in all of `entries`, and in `outside`.
    """
    depth = state[_DEPTH]
    list_depth = state[_LIST_DEPTH]
    recent = state[_RECENT]
    in_string = state[_IN_STRING] != 0
    escaped = state[_ESCAPED] != 0
    fault = _FINE
    whole_bytes = outside_bytes = at = keys = 0
    while at < len(text):
        byte = text[unsigned(at)]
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
                whole_bytes = entry_bytes
                state[_ENTRIES] += 1
                state[_HAS_WINNER] = False
            elif (recent & 0xFFFF_FFFF) == _WINNER_KEY and depth_before == list_depth + 1:
                state[_HAS_WINNER] = True
            elif byte == _LIST and depth == list_depth + 2:  # the moves, which are most of a file
                copied = _copy_numbers(text, at + 1, entries, entry_bytes)
                entry_bytes += copied
                at += copied
        elif byte > _SPACE and byte != _COMMA:  # only white space and commas lie between entries
            fault = _NOT_AN_ENTRY
            break
        if depth > MAX_NESTING:
            fault = _TOO_DEEP
            break
        if byte > _SPACE:
            recent = (recent << 8) | byte
        at += 1
    state[_DEPTH] = depth
    state[_LIST_DEPTH] = list_depth
    state[_RECENT] = recent
    state[_IN_STRING] = in_string
    state[_ESCAPED] = escaped
    state[_KEYS] += keys
    return fault, at, whole_bytes, entry_bytes, outside_bytes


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
