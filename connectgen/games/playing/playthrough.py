"""One game followed from Python, move by move, with every move checked.

`play`, `show`, `Board` and the environments of one game all hold their game as a `Playthrough`.

A move is given as a *cell*, which is its number in the engine, with the pass last. It may also be
given as an *action*, which is the number of its name (see `actions.py`). The two differ only where
cells share a name, as those of a column do under gravity.
"""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from connectgen.core.batch import BLOCKED, FORFEIT, LINE, RESIGNED, TIME, Array
from connectgen.core.errors import UsageError
from connectgen.games.playing.actions import Actions, actions_of
from connectgen.games.playing.boards import read_board, set_boards
from connectgen.games.playing.positions import LANE, RESIGN, Positions
from connectgen.games.playing.stepping import Stepper
from connectgen.games.spec import Rules


class Playthrough:
    """One game in progress. A move costs about a microsecond, which is too slow for bulk work."""

    def __init__(self, rules: Rules, cells: Iterable[int] = (), start: str = "") -> None:
        """Start a game, and play these moves in it. `start` is any board to begin from, as text."""
        self.rules = rules
        self.start = start
        self.positions = Positions(rules)
        self.record = self.positions.records[0]
        self.restart(cells)

    def restart(self, cells: Iterable[int] = ()) -> None:
        """Go back to where the game began, and play these moves."""
        positions = self.positions
        positions.records[0] = positions.game.start  # `positions.reset` would compile a kernel
        if self.start:
            stones = read_board(self.rules, self.start)
            set_boards(positions.game, positions.records, LANE, np.array([stones]))
        for cell in cells:
            self.play(cell)

    def __getstate__(self) -> tuple[Any, ...]:
        """Pickle the moves, and not the record, whose layout may change between versions."""
        return self.rules, self.moves, self.start, self.end == RESIGNED

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Play a pickled game again."""
        *arguments, has_resigned = state
        Playthrough.__init__(self, *arguments)
        if has_resigned:
            self.resign()

    def copy(self) -> Self:
        """Return a game that goes on from here by itself."""
        game = self.copy_of(self.positions, 0)
        game.start = self.start
        return game

    @classmethod
    def copy_of(cls, positions: Positions, lane: int) -> Self:
        """Return a game that goes on from a copy of the position at the index `lane`."""
        game = cls(positions.rules)
        game.positions.as_bytes[0] = positions.as_bytes[lane]
        return game

    @property
    def moves(self) -> list[int]:
        """The cells that have been played."""
        return self.positions.moves_in(0)

    @property
    def movers(self) -> list[int]:
        """The side that played each of `moves`."""
        moves = self.moves
        if self.rules.alternates:
            first = (self.side + len(moves)) & 1
            return [(first + ply) & 1 for ply in range(len(moves))]
        again = Playthrough(self.rules, start=self.start)
        movers = []
        for cell in moves:
            movers.append(again.side)
            again.play(cell)
        return movers

    @property
    def last_turn(self) -> list[int]:
        """The plies that the last side to move has played since the other did."""
        movers = self.movers
        first = len(movers)
        while first and movers[first - 1] == movers[-1]:
            first -= 1
        return self.moves[first:]

    @property
    def hashes(self) -> list[int]:
        """The moves that have been played, as files number them: `(column << 8) | row`."""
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
        """X's lead in points, if the game has ended with a count of them, and otherwise NaN."""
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
    def legal_actions(self) -> Array:
        """A mask of the legal moves, by action."""
        self._mark_actions()
        return np.array(self._action_flags, np.bool_)

    @property
    def legal_names(self) -> list[str]:
        """The names of the legal moves, in the order of their actions."""
        self._mark_actions()
        return list(compress(self.actions.names, self._action_flags))

    def planes_for(self, side: int) -> Array:
        """Return what a network is shown for one side: 0s and 1s by plane, row and column.

        A side that is not to move is shown no legal cell.
        """
        stepper = self._stepper
        lanes = stepper.planes() if side == self.side else stepper.planes_for(side)
        planes: Array = lanes[0]
        return planes

    @property
    def winning_cells(self) -> set[int]:
        """The cells to highlight, if the game was won by a line or by a goal such as Hex's."""
        # The endings that only one game has, such as "connected", have the codes between these.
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
        """Make a move, or raise UsageError that says why not. None is a move off the board."""
        if cell is None or not 0 <= cell <= self.rules.cells:
            raise UsageError(self.why_not(None))
        if not self._try_cell(cell):
            raise UsageError(self.why_not(cell))

    def play_text(self, text: str) -> int:
        """Play a name, or a whole move such as `a2a3`, and return the number of plies played.

        If any of it is illegal, raise UsageError with the reason, and play none of it.
        """
        action = self.actions.numbers.get(text)
        if action is not None and self.try_action(action):
            return 1
        if self.end:
            raise UsageError(self.why_not(None))
        before = self.moves
        plies = self.rules.parse_plies(text, before)
        for cell in plies:
            name = self.rules.move_name(cell)
            action = self.actions.numbers[name]
            if not self.try_action(action):
                # Only the cells of one column, under gravity, share a name.
                is_column = len(self.rules.cells_by_name[name.lower()]) > 1
                cause = f"column {name} is full" if is_column else self.why_not(cell)
                self.restart(before)
                raise UsageError(cause)
        return len(plies)

    def resign(self) -> None:
        """End the game as a loss for the side to move."""
        if self.end:
            raise UsageError(self.why_not(None))
        self.positions.play(LANE, np.array([RESIGN]))

    def why_not(self, cell: int | None) -> str:
        """Say why a move is illegal, as a clause. None stands for a move off the board."""
        rules = self.rules
        if self.end:
            return "the game is already over"
        if cell is None:
            return f"it is off the {rules.columns}x{rules.rows} board"
        if cell == rules.cells and not rules.has_pass:
            return f"{rules.game} has no pass"
        if cell < rules.cells and self.board[cell] and not rules.moves_pieces:
            return "the cell is occupied"
        return rules.why_illegal(self, cell)

    # What follows is made on first use, so that a game that is only shown compiles none of it.

    @cached_property
    def actions(self) -> Actions:
        """The game's moves, numbered by their names."""
        return actions_of(self.rules)

    @cached_property
    def try_action(self) -> Callable[[int], bool]:
        """A function that plays an action if it is legal, and returns whether it was."""
        return self.actions.action_player(self.positions.records)

    @cached_property
    def _try_cell(self) -> Callable[[int], bool]:
        """A function that plays a cell if it is legal, and returns whether it was."""
        return self.actions.cell_player(self.positions.records)

    @cached_property
    def _action_flags(self) -> bytearray:
        """A flag for each action. Python reads a bytearray far faster than an array."""
        return bytearray(len(self.actions.names))

    @cached_property
    def _mark_actions(self) -> Callable[[], None]:
        """A function that sets `_action_flags` to the legal actions."""
        flags = np.frombuffer(self._action_flags, np.bool_)
        return self.actions.marker(self.positions.records, flags)

    @cached_property
    def _stepper(self) -> Stepper:
        """The stepper of this one game, which is used only for `planes_for`."""
        return Stepper(self.positions)


def outcome(result: int, end: int, margin: float) -> str:
    """Return a sentence that says who won a game, and how.

    `result` is +1 for X, -1 for O, 0 for a draw, or NO_RESULT for an imported game that has none.
    """
    if abs(result) != 1:
        return "The record gives no result." if result else "A draw."
    ways = {RESIGNED: " by resignation", TIME: " on time", FORFEIT: " by forfeit"}
    how = ways.get(end, "" if math.isnan(margin) else f" by {abs(margin):g}")
    return f"{'X' if result > 0 else 'O'} wins{how}."
