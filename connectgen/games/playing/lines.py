"""Lines: positions as text, either as moves in the game's notation or as a board.

Every line that connectgen takes is read here. One kernel cuts the text into moves, by walking a
trie of the game's move names, and another plays them.
"""

import re
import string
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from connectgen.core.batch import Array, Batch, offsets_of
from connectgen.core.errors import UsageError
from connectgen.games.interface import NO_MOVE, Game
from connectgen.games.playing.cells import hash_table
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.stepping import play_sequences
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import unsigned

# What a byte does when it follows a name.
SPOILS, BEGINS_NAME, BEGINS_DIGITS, SEPARATES, ENDS_MOVES = range(5)
# In `stops`, where there is no offset of a word that names no move.
READ_WHOLE = -1
MIXED_RUNS = -2
NEWLINE, COMMA = b"\n,"


class Notation(NamedTuple):
    trie: Array  # by node and byte, the next node, or 0
    cell_at: Array  # by node, the cell whose name ends there, or -1
    role: Array  # by byte
    has_pairs: bool  # names such as 3,4


class LineFault(NamedTuple):
    cause: str
    move: str = ""  # the name of an illegal move
    nth: int = 0  # its place in the line, from 0, and negative among set-up stones

    def __str__(self) -> str:
        which = "a set-up stone" if self.nth < 0 else f"move {self.nth + 1}"
        illegal = f"{which}, {self.move}, is illegal: "
        return illegal * bool(self.move) + self.cause


@lru_cache(maxsize=16)
def _notation(rules: Rules) -> Notation:
    names = {name.encode(): cells[0] for name, cells in rules.cells_by_name.items()}
    prefixes = sorted({name[:size] for name in names for size in range(len(name) + 1)})
    node_of = {prefix: node for node, prefix in enumerate(prefixes)}
    trie = np.zeros((len(prefixes), 256), np.int16)
    role = np.zeros(256, np.uint8)
    for prefix in prefixes[1:]:
        trie[node_of[prefix[:-1]], [prefix[-1], prefix.upper()[-1]]] = node_of[prefix]
    role[list(string.ascii_letters.encode())] = BEGINS_NAME
    role[[name[0] for name in names if not name[:1].isdigit()]] = BEGINS_NAME
    if len({len(name) for name in names if name[:1].isdigit()}) == 1 and not rules.names_are_pairs:
        role[list(string.digits.encode())] = BEGINS_DIGITS  # all as long, so runs can be cut
    role[list(b' \t\r,;"')] = SEPARATES
    role[list(b"#\n")] = ENDS_MOVES
    cell_at = np.array([names.get(prefix, -1) for prefix in prefixes], np.int16)
    return Notation(trie, cell_at, role, rules.names_are_pairs)


def joined(lines: Sequence[str]) -> bytes:
    """At least one line, as the text that `Lines` takes. A break inside one counts as a space."""
    text = "\n".join(lines)
    if text.count("\n") >= len(lines):
        text = "\n".join(line.replace("\n", " ") for line in lines)
    return text.replace("\ufeff", "").encode(errors="replace")


class Lines:
    """Lines that have been played as far as they are legal. `valid` says which are so throughout.

    `text` has a line for each row. Given `positions`, its lanes are set to them, and boards are
    taken too. With `most`, whatever follows so many moves is ignored.
    """

    def __init__(
        self, rules: Rules, text: bytes, positions: Positions | None = None, most: int = 0
    ) -> None:
        text = text.replace("\xa0".encode(), b" ") + b"\n"
        if rules.names_are_pairs and (b" ," in text or b", " in text):
            text = re.sub(rb"(?<=\d) *+, *+(?=\d)", b",", text)
        self.rules = rules
        self._text = text
        count = text.count(b"\n")
        cells = np.empty(len(text), np.int16)
        offsets = np.zeros(count + 1, np.int32)
        self._starts = np.zeros(count + 1, np.int64)
        self._stops = np.empty(count, np.int64)
        arrays = cells, offsets, self._starts, self._stops
        _cut(np.frombuffer(text, np.uint8), _notation(rules), most or len(text), *arrays)
        self._named = cells
        self._offsets = offsets
        self.words = np.diff(offsets)
        played = play_sequences(rules, cells, offsets, rules.forced_pass, True, positions)
        self.outcomes, self.taken, self._moves = played
        self.valid: Array = (self._stops == READ_WHOLE) & (self.taken == self.words)
        self.is_blank: Array = self.valid & (self.words == 0)
        self._board_faults: dict[int, str] = {}
        if positions:
            self._take_boards(positions)

    @classmethod
    def of(
        cls, rules: Rules, lines: Sequence[str], positions: Positions | None = None, most: int = 0
    ) -> Self:
        return cls(rules, joined(lines), positions, most)

    def __getitem__(self, row: int) -> str:
        return self._text[self._starts[row] : self._starts[row + 1] - 1].decode(errors="replace")

    @property
    def is_cut_short(self) -> Array:
        """Which lines have a word that names no move."""
        cut: Array = (self._stops != READ_WHOLE) & ~self.valid
        return cut

    def _take_boards(self, positions: Positions) -> None:
        boards = {}
        for row in np.flatnonzero(~self.valid & (self.taken == 0)).tolist():
            if is_board(line := self[row]):
                try:
                    boards[row] = read_board(self.rules, line)
                except UsageError as error:
                    self._board_faults[row] = str(error)
        if boards:
            set_boards(positions, np.array(list(boards)), np.array(list(boards.values())))
            self.valid[list(boards)] = True
            self.words[list(boards)] = 0

    @cached_property
    def games(self) -> Batch:
        """The legal moves of each line, with any passes that it left out."""
        moves = hash_table(self.rules).take(self._moves)
        return Batch.of_moves(moves, offsets_of(self.outcomes.plies))

    def fault(self, row: int, setup: int = 0) -> LineFault:
        """Why this line is not valid."""
        rules = self.rules
        taken = int(self.taken[row])
        stop = self._stops[row]
        if is_board(self[row]):
            return LineFault(self._board_faults.get(row, "it is a board, and only moves do here"))
        if taken < self.words[row]:
            cell = int(self._named[self._offsets[row] + taken])
            first, end = self.games.offsets[row : row + 2]
            game = Playthrough(rules, self._moves[first:end].tolist())
            name = rules.move_name(cell)
            is_column = len(rules.cells_by_name[name.lower()]) > 1 and not game.end
            cause = f"column {name} is full" if is_column else game.why_not(cell)
            return LineFault(cause, name, taken - setup)
        if stop == MIXED_RUNS:
            return LineFault(
                f"{self[row].strip()[:60]!r} has run-together moves and more text: "
                "give the moves alone, or put a space after each"
            )
        word = self._text[stop : stop + 40].decode(errors="replace").split("\n")[0].split(" ")[0]
        return LineFault(f"{word.strip()!r} is not a move here: write {rules.how_to_write()}")


@kernel
def _cut(
    text: Array, notation: Notation, most: int, cells: Array, offsets: Array, starts: Array,
    stops: Array,
) -> None:  # fmt: skip
    """Take the longest name again and again. Under gravity, a name gives its column's top cell."""
    trie, cell_at, role, has_pairs = notation
    at = count = 0
    for row in range(len(stops)):
        stop = READ_WHOLE
        words = 0
        has_run = False
        while role[text[unsigned(at)]] != ENDS_MOVES and count - offsets[row] < most:
            if role[text[unsigned(at)]] == SEPARATES:
                at += 1
                continue
            node = trie[0, text[unsigned(at)]]
            cell = -1
            end = at
            ahead = at
            while node:
                ahead += 1
                if cell_at[unsigned(node)] >= 0:
                    cell = cell_at[unsigned(node)]
                    end = ahead
                node = trie[unsigned(node), text[unsigned(ahead)]]
            after = text[unsigned(end)]
            is_list = has_pairs and after == COMMA and 48 <= text[end + 1] <= 57  # as in 1,2,3,4
            if cell < 0 or role[after] == SPOILS or (is_list and text[at] <= 57):
                stop = at
                break
            cells[unsigned(count)] = cell
            count = count + 1
            at = end
            words += role[after] >= SEPARATES
            has_run |= role[after] == BEGINS_DIGITS
        if has_run and words + (stop >= 0 and words > 0) > 1:  # as in `4453 -2`, with a score
            stop = MIXED_RUNS
            count = offsets[row]
        while text[unsigned(at)] != NEWLINE:
            at += 1
        at += 1
        offsets[row + 1] = count
        starts[row + 1] = at
        stops[row] = stop


_BOARD = re.compile(r'[\s"]*+[-.XO*][-.XO*\s/]{3,}+"?(?:[;#].*)?', re.IGNORECASE | re.DOTALL)
_STONE_OF = np.zeros(256, np.int8)
_STONE_OF[list(b"Xx*")] = 1
_STONE_OF[list(b"Oo")] = -1


def is_board(line: str) -> bool:
    return _BOARD.fullmatch(line) is not None


def read_board(rules: Rules, line: str) -> Array:
    """Each cell's stone, +1 for X, and then the stone of the side to move."""
    if not rules.takes_boards:
        raise UsageError(f"in {rules.game}, a board does not say all that matters: give the moves")
    *rows, side = re.sub('[/"]', " ", re.split("[;#]", line)[0]).split()
    cells = "".join(rows)
    if len(cells) != rules.cells or side not in tuple("XOxo*"):
        raise UsageError(
            f"a board of {rules} is {rules.cells} cells, a space, and the side to move, X or O; "
            f"this has {len(cells + side)} marks in all"
        )
    stones = _STONE_OF[np.frombuffer((cells + side).encode(), np.uint8)]
    if stones[-1] < 0 and not stones[:-1].any():
        raise UsageError("on an empty board, X is to move")
    if cause := rules.why_no_position(stones[:-1], int(stones[-1] < 0)):
        raise UsageError(cause)
    return stones


def set_boards(positions: Positions, lanes: Array, boards: Array) -> None:
    """From rows that `read_board` has given."""
    _set_boards(positions.game, positions.records, lanes, boards)


@kernel
def _set_boards(game: Game, records: Array, lanes: Array, boards: Array) -> None:
    for row, lane in enumerate(lanes):
        pos = records[lane]
        game.copy(pos, game.start)
        game.set_board(pos, boards[row], boards[row, game.cells] < 0)
        pos.from_board = True
        for ply in range(pos.ply):
            pos.moves[ply] = NO_MOVE
