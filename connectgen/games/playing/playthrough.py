"""One game followed from Python, move by move, with every move checked."""

import math
from collections.abc import Iterable
from typing import Self

import numpy as np

from connectgen.core.batch import BLOCKED, FORFEIT, LINE, RESIGNED, TIME, Array
from connectgen.core.errors import UsageError
from connectgen.games.playing.positions import RESIGN, Positions
from connectgen.games.spec import Rules

LANE = np.arange(1)  # selects a playthrough's one position in its `positions`


class Playthrough:
    """One game in progress. It suits people and messages, and is too slow for bulk work."""

    def __init__(self, rules: Rules, cells: Iterable[int] = ()) -> None:
        """Start a game, and play these moves in it."""
        self.rules = rules
        self.positions = Positions(rules)
        self.positions.records[0] = self.positions.game.start  # with no kernel to compile
        self.record = self.positions.records[0]
        for cell in cells:
            self.play(cell)

    @classmethod
    def copy_of(cls, positions: Positions, lane: int) -> Self:
        """Return a game that goes on from a copy of the position in one lane."""
        game = cls(positions.rules)
        game.positions.as_bytes[0] = positions.as_bytes[lane]
        return game

    @property
    def moves(self) -> list[int]:
        """The cells that have been played."""
        return self.positions.moves_in(0)

    @property
    def hashes(self) -> list[int]:
        """The moves that have been played, as files number them."""
        return [self.rules.hash_of(cell) for cell in self.moves]

    @property
    def side(self) -> int:
        """The side to move: 0 for X and 1 for O."""
        return int(self.record["side"])

    @property
    def end(self) -> int:
        """The code of the game's ending, or 0 while it goes on."""
        return int(self.record["end"])

    @property
    def result(self) -> int:
        """The winner: +1 for X, -1 for O, and otherwise 0."""
        return int(self.record["result"])

    @property
    def margin(self) -> float:
        """X's lead at the end of a game that is counted, and otherwise NaN."""
        return float(self.record["margin"])

    @property
    def board(self) -> Array:
        """The stone on each cell: +1 for X, -1 for O, and 0 for none."""
        board: Array = self.record["board"][: self.rules.cells]
        return board

    @property
    def legal(self) -> Array:
        """A mask of the legal moves, by cell, with the pass last."""
        legal: Array = self.positions.view(LANE).legal[0]
        return legal

    @property
    def winning_cells(self) -> set[int]:
        """The cells to highlight, if the game ended in a line or in a way of its own."""
        is_own_ending = BLOCKED < self.end < RESIGNED
        if self.moves and (self.end == LINE or is_own_ending):
            return self.rules.winning_cells(self.board, self.moves[-1])
        return set()

    @property
    def state(self) -> str:
        """A sentence that says who is to move, or how the game ended."""
        if self.end:
            return outcome(self.result, self.end, self.margin)
        passed = self.moves[-1:] == [self.rules.cells]
        after = f", after a {self.rules.move_name(self.rules.cells)}" if passed else ""
        return f"{'XO'[self.side]} to move{after}."

    def play(self, cell: int | None) -> None:
        """Make a move, or raise UsageError with the reason against it. None is off the board."""
        if cell is None or not self.legal[cell]:
            raise UsageError(self.why_not(cell))
        self.positions.play(LANE, np.array([cell]))

    def resign(self) -> None:
        """End the game as a loss for the side to move."""
        self.positions.play(LANE, np.array([RESIGN]))

    def why_not(self, cell: int | None) -> str:
        """Return the reason why an illegal move is so, as a clause. None is off the board."""
        rules = self.rules
        if self.end:
            return "the game is already over"
        if cell is None:
            return f"it is off the {rules.columns}x{rules.rows} board"
        if cell == rules.cells and not rules.has_pass:
            return f"{rules.game} has no pass"
        if cell < rules.cells and self.board[cell]:
            return "the cell is occupied"
        return rules.why_illegal(self, cell)


def outcome(result: int, end: int, margin: float) -> str:
    """Return a sentence that says who won a game, and how."""
    if abs(result) != 1:
        return "The record gives no result." if result else "A draw."
    ways = {RESIGNED: " by resignation", TIME: " on time", FORFEIT: " by forfeit"}
    how = ways.get(end, "" if math.isnan(margin) else f" by {abs(margin):g}")
    return f"{'X' if result > 0 else 'O'} wins{how}."
