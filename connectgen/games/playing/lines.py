"""Lines: positions as text, either as moves in the game's notation or as a board.

Every line that connectgen takes is read here, many at a time. `cutting.py` finds the moves that
each names, `stepping.py` plays them, and `boards.py` sets up the lines that are boards.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from connectgen.core.batch import Array, Batch, offsets_of
from connectgen.core.errors import UsageError
from connectgen.games.playing.boards import read_board, set_boards
from connectgen.games.playing.cells import hash_table
from connectgen.games.playing.cutting import MIXED_RUNS, READ_WHOLE, cut_lines
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.stepping import play_sequences
from connectgen.games.spec import Rules

_BOARD = re.compile(
    r'[\s"]*+'  # any opening quote
    r"[-.XO*][-.XO*\s/]{3,}+"  # marks, with spaces or slashes between them
    r'"?(?:[;#].*)?',  # any closing quote, and any comment
    re.IGNORECASE | re.DOTALL,
)
_SPACED_COMMA = rb"(?<=\d) *+, *+(?=\d)"  # between two numbers, as in `3, 4`


def is_board(line: str) -> bool:
    """Return whether a line is written as a board, and not as moves."""
    return _BOARD.fullmatch(line) is not None


def joined(lines: Sequence[str]) -> bytes:
    """Join one or more lines into the text that `Lines` takes. Inner newlines become spaces."""
    text = "\n".join(lines)
    if text.count("\n") >= len(lines):
        text = "\n".join(line.replace("\n", " ") for line in lines)
    return text.replace("\ufeff", "").encode(errors="replace")  # without byte-order marks


class LineFault(NamedTuple):
    """Why a line is not valid."""

    cause: str
    move: str = ""  # the illegal move, as the notation writes it, if that is the fault
    nth: int = 0  # that move's place in the line, from 0, and negative among set-up stones

    def __str__(self) -> str:
        """Describe the fault as a clause."""
        if not self.move:
            return self.cause
        which = "a set-up stone" if self.nth < 0 else f"move {self.nth + 1}"
        return f"{which}, {self.move}, is illegal: {self.cause}"


class Lines:
    """Lines of text, each of which has been read and played as far as it is legal.

    These attributes have an entry for each line, or *row*:

    - `words`: the number of plies that the line names, before any word that is no move.
    - `taken`: the number of those plies that were legal.
    - `outcomes`: how the game stood after them.
    - `valid`: whether the whole line was read and played.
    - `is_blank`: whether the line is empty, or only a comment.
    """

    def __init__(
        self, rules: Rules, text: bytes, positions: Positions | None = None, most: int = 0
    ) -> None:
        """Read and play each line of a text. With `most`, ignore what follows so many plies.

        Given `positions`, line i's position is stored there at index i. Only then may a line be a
        board.
        """
        text = text.replace("\xa0".encode(), b" ") + b"\n"  # a no-break space is a space
        if rules.names_are_pairs and (b" ," in text or b", " in text):
            text = re.sub(_SPACED_COMMA, b",", text)
        self.rules = rules
        self._text = text
        self._cut = cut_lines(rules, text, most or len(text))
        cells, offsets, _, stops = self._cut
        self.words = np.diff(offsets)
        self.outcomes, self.taken, self._moves = play_sequences(
            rules, cells, offsets, rules.forced_pass, by_name=True, positions=positions
        )
        self.valid: Array = (stops == READ_WHOLE) & (self.taken == self.words)
        self.is_blank: Array = self.valid & (self.words == 0)
        self._board_faults: dict[int, str] = {}
        if positions:
            self._take_boards(positions)

    @classmethod
    def of(
        cls, rules: Rules, lines: Sequence[str], positions: Positions | None = None, most: int = 0
    ) -> Self:
        """Read and play one or more lines that are given as strings."""
        return cls(rules, joined(lines), positions, most)

    def __getitem__(self, row: int) -> str:
        """Return the text of a line, without its newline."""
        start, end = self._cut.starts[row : row + 2]
        return self._text[start : end - 1].decode(errors="replace")

    @property
    def is_cut_short(self) -> Array:
        """A mask of the lines that have a word which names no move."""
        short: Array = (self._cut.stops != READ_WHOLE) & ~self.valid
        return short

    def _take_boards(self, positions: Positions) -> None:
        """Set up the lines that are boards, and mark them valid. Note why any is refused."""
        boards = {}
        for row in np.flatnonzero(~self.valid & (self.taken == 0)).tolist():
            if is_board(line := self[row]):
                try:
                    boards[row] = read_board(self.rules, line)
                except UsageError as error:
                    self._board_faults[row] = str(error)
        if boards:
            rows = np.array(list(boards))
            set_boards(positions.game, positions.records, rows, np.array(list(boards.values())))
            self.valid[rows] = True
            self.words[rows] = 0

    @cached_property
    def games(self) -> Batch:
        """The legal moves of each line, with any passes that it left out."""
        moves = hash_table(self.rules).take(self._moves)
        return Batch.of_moves(moves, offsets_of(self.outcomes.plies))

    def fault(self, row: int, setup: int = 0) -> LineFault:
        """Return why a line is not valid. Its first `setup` moves stand for set-up stones."""
        if is_board(self[row]):
            return LineFault(self._board_faults.get(row, "it is a board, and only moves do here"))
        if self.taken[row] < self.words[row]:
            return self._illegal_move(row, setup)
        stop = self._cut.stops[row]
        if stop == MIXED_RUNS:
            return LineFault(
                f"{self[row].strip()[:60]!r} has run-together moves and more text: "
                "give the moves alone, or put a space after each"
            )
        rest = self._text[stop : stop + 40].decode(errors="replace")
        word = re.split("[\n ]", rest)[0].strip()
        return LineFault(f"{word!r} is not a move here: write {self.rules.how_to_write()}")

    def _illegal_move(self, row: int, setup: int) -> LineFault:
        """Return the fault of a line that stopped at an illegal move."""
        taken = int(self.taken[row])
        named = self._cut.cells[self._cut.offsets[row] : self._cut.offsets[row + 1]].tolist()
        cell = named[taken]
        name = self.rules.move_name(cell)
        first, end = self.games.offsets[row : row + 2]
        game = Playthrough(self.rules, self._moves[first:end].tolist())
        is_column = len(self.rules.cells_by_name[name.lower()]) > 1
        cause = f"column {name} is full" if is_column and not game.end else game.why_not(cell)
        nth = taken // self.rules.plies_per_move
        return LineFault(cause, self.rules.move_words(named)[nth], nth - setup)
