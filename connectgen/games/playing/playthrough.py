"""One game followed from Python, move by move, with every move checked."""

import math
from collections.abc import Iterable
from typing import Self

import numpy as np

from connectgen.core.batch import BLOCKED, FORFEIT, LINE, RESIGNED, TIME, Array
from connectgen.core.errors import UsageError
from connectgen.games.playing.positions import RESIGN, Positions
from connectgen.games.spec import Rules

LANE = np.arange(1)


class Playthrough:
    def __init__(self, rules: Rules, cells: Iterable[int] = ()) -> None:
        self.rules = rules
        self.positions = Positions(rules)
        self.positions.records[0] = self.positions.game.start  # with no kernel to compile
        self.record = self.positions.records[0]
        for cell in cells:
            self.play(cell)

    @classmethod
    def copy_of(cls, positions: Positions, lane: int) -> Self:
        game = cls(positions.rules)
        game.positions.as_bytes[0] = positions.as_bytes[lane]
        return game

    @property
    def moves(self) -> list[int]:
        return self.positions.moves_in(0)

    @property
    def hashes(self) -> list[int]:
        return [self.rules.hash_of(cell) for cell in self.moves]

    @property
    def side(self) -> int:
        return int(self.record["ply"] & 1)

    @property
    def end(self) -> int:
        return int(self.record["end"])

    @property
    def result(self) -> int:
        return int(self.record["result"])

    @property
    def margin(self) -> float:
        return float(self.record["margin"])

    @property
    def board(self) -> Array:
        """By cell: +1 X, -1 O."""
        board: Array = self.record["board"][: self.rules.cells]
        return board

    @property
    def legal(self) -> Array:
        legal: Array = self.positions.view(LANE).legal[0]
        return legal

    @property
    def winning_cells(self) -> set[int]:
        shown = self.end == LINE or BLOCKED < self.end < RESIGNED
        moves = self.moves
        return self.rules.winning_cells(self.board, moves[-1]) if shown and moves else set()

    @property
    def state(self) -> str:
        """Who is to move, or how the game ended."""
        if self.end:
            return outcome(self.result, self.end, self.margin)
        passed = self.moves[-1:] == [self.rules.cells]
        after = f", after a {self.rules.move_name(self.rules.cells)}" * passed
        return f"{'XO'[self.side]} to move{after}."

    def play(self, cell: int | None) -> None:
        """Raises UsageError, with the reason, for an illegal move. None is off the board."""
        if cell is None or not self.legal[cell]:
            raise UsageError(self.why_not(cell))
        self.positions.play(LANE, np.array([cell]))

    def resign(self) -> None:
        self.positions.play(LANE, np.array([RESIGN]))

    def why_not(self, cell: int | None) -> str:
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
    """As a sentence."""
    if abs(result) != 1:
        return "The record gives no result." if result else "A draw."
    ways = {RESIGNED: " by resignation", TIME: " on time", FORFEIT: " by forfeit"}
    how = ways.get(end, "" if math.isnan(margin) else f" by {abs(margin):g}")
    return f"{'X' if result > 0 else 'O'} wins{how}."
