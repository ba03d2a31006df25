"""One game followed from Python, move by move, with every move checked."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from connectgen.engine.positions import RESIGN, Positions
from connectgen.engine.replay import replay
from connectgen.model.batch import Array, Batch
from connectgen.model.errors import UsageError
from connectgen.model.rules import GoRules, NineboardRules, Rules

LANE = np.arange(1)


class Playthrough:
    def __init__(self, rules: Rules, cells: Iterable[int] = ()) -> None:
        self.rules = rules
        self.positions = Positions(rules)
        self.positions.reset(LANE)
        self.record = self.positions.records[0]
        for cell in cells:
            self.play(cell)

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
    def target_board(self) -> int | None:
        """In nine-board, the small board that must be played in, from 1."""
        confined = isinstance(self.rules, NineboardRules) and self.record["target"] < 9
        return int(self.record["target"]) + 1 if confined and not self.end else None

    def play(self, cell: int | None) -> None:
        """Raises UsageError, with the reason, for an illegal move. None is off the board."""
        if cell is None or not self.legal[cell]:
            raise UsageError(self._why_not(cell))
        self.positions.play(LANE, np.array([cell]))

    def resign(self) -> None:
        self.positions.play(LANE, np.array([RESIGN]))

    def _why_not(self, cell: int | None) -> str:
        if self.end:
            return "the game is already over"
        if cell is None:
            return f"it is off the {self.rules.columns}x{self.rules.rows} board"
        if cell == self.rules.cells:
            return f"{self.rules.game} has no pass"
        if self.board[cell]:
            return "the cell is occupied"
        if self.target_board:
            return f"the move must be in board {self.target_board}"
        if not isinstance(self.rules, GoRules):
            return "under gravity a piece cannot rest there"
        if cell == self.record["ko"]:
            return "it retakes a ko at once"
        hashes = [*self.hashes, self.rules.hash_of(cell)]
        lenient = replay(replace(self.rules, ko="simple"), Batch.of([(hashes, 0, 0, 0)]))
        repeats = lenient.plies[0] == len(hashes)
        return "it repeats an earlier board (superko)" if repeats else "it would be suicide"
