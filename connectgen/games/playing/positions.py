"""Many positions of one game, held in numbered *lanes* and handled from Python all at once.

A method that takes `lanes` works on the positions at those indices. Its other arrays, and its
results, have a *row* for each entry of `lanes`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import FORFEIT, RESIGNED, Array
from connectgen.games.interface import NO_MOVE, Game, Position, build_game, stone_of
from connectgen.games.playing.planes import Planes
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.records import allocate
from connectgen.jit.scalar import unsigned
from connectgen.jit.simd.blocks import BLOCK, block_equal, store_flags, store_signs

# What a player may give in place of a move. Both lose the game, and neither is recorded as a move.
RESIGN = -1
FORFEIT_MOVE = -2

LANE = np.arange(1)  # the lanes of a `Positions` that holds a single game


class View(NamedTuple):
    """Positions as the side to move sees them, a row each.

    Fill the rows in rising order: they are written 64 cells at a time, so each overwrites the start
    of the next.
    """

    board: Array  # int8 by cell: +1 own, -1 the opponent's
    legal: Array  # bool by cell, then the pass
    # bool by side (own, then the opponent's) and cell: that side's stone here would make a line.
    lines: Array  # it has no rows unless it was asked for

    @classmethod
    def blank(cls, rules: Rules, rows: int, lines: bool = False) -> "View":
        """Allocate a view of so many positions, uncleared. `lines` asks for that field."""
        room = rows + BLOCK // rules.cells + 1  # the last row is written in whole blocks too
        return cls(
            np.empty((room, rules.cells), np.int8)[:rows],
            np.empty((room, rules.cells + 1), np.bool_)[:rows],
            np.empty((rows if lines else 0, 2, rules.cells), np.bool_),
        )


class Positions:
    """A game's engine, and an array of its positions."""

    def __init__(self, rules: Rules, lanes: int = 1) -> None:
        """Allocate so many lanes. They hold no position until they are reset or copied into."""
        self.rules = rules
        self.game = build_game(rules)
        self.records = allocate(self.game.start.dtype, lanes)

    def reset(self, lanes: Array) -> None:
        """Put the starting position in these lanes."""
        _reset(self.game, self.records, lanes)

    def play(self, lanes: Array, moves: Array) -> None:
        """Make a legal move, RESIGN or FORFEIT_MOVE in each lane."""
        _play(self.game, self.records, lanes, moves)

    def view(self, lanes: Array, lines: bool = False) -> View:
        """Return the boards and legal moves of these lanes. `lines` asks for that field too."""
        view = View.blank(self.rules, len(lanes), lines)
        _view(self.game, self.records, lanes, Planes.blank(self.rules, 0), view)
        return view

    @contextmanager
    def unchanged(self, lanes: Array) -> Iterator[None]:
        """Restore these lanes' positions when the `with` block ends.

        Even choosing a random move may change a position, by reordering its lists.
        """
        before = self.as_bytes[lanes]
        try:
            yield
        finally:
            self.as_bytes[lanes] = before

    @property
    def as_bytes(self) -> Array:
        """The positions as a row of bytes each, which is the form that numpy copies fastest."""
        return self.records.view(np.uint8).reshape(len(self.records), self.records.itemsize)

    @property
    def results(self) -> Array:
        """Each lane's result for the side that would move next, and 0 in a game that goes on."""
        for_x = self.records["result"]
        return np.where(self.records["side"], -for_x, for_x).astype(np.float32)

    def cell_worth(self, lane: int) -> Array:
        """Return how much each side wants each empty cell, in a row for X and a row for O."""
        worth = np.zeros((2, self.rules.cells), np.int64)
        _cell_worth(self.game, self.records[lane], worth)
        return worth

    def moves_in(self, lane: int) -> list[int]:
        """Return the cells played in a lane, since the start or since its board was set up."""
        record = self.records[lane]
        return [move for move in record["moves"][: record["ply"]].tolist() if move != NO_MOVE]


@inlined
def look(game: Game, pos: Position, buffers: Planes, view: View, row: int) -> None:
    """Write a position into one row of a view. `buffers` only lends its scratch arrays."""
    side = pos.side
    board = view.board[row]
    legal = view.legal[row]
    own = stone_of(side)
    game.mark_legal(pos, buffers.scratch, buffers.legal)
    for start in range(0, game.cells, BLOCK):
        mine = block_equal(pos.board, start, own)
        theirs = block_equal(pos.board, start, -own)
        store_signs(board, start, mine, theirs)
        store_flags(legal, start, buffers.legal[unsigned(start >> 6)], BLOCK)
    legal[game.cells] = not pos.end and game.is_legal(pos, game.cells)
    if len(view.lines):
        for whose in range(2):  # the mover, and then the opponent
            for cell in range(game.cells):
                makes_line = not board[cell] and game.completes_line(pos, cell, side ^ whose)
                view.lines[row, whose, cell] = makes_line


@kernel
def _reset(game: Game, records: Array, lanes: Array) -> None:
    """Copy the starting position into each of the lanes."""
    for row in range(len(lanes)):
        game.copy(records[lanes[row]], game.start)


@kernel
def _play(game: Game, records: Array, lanes: Array, moves: Array) -> None:
    """Make each lane's move. A negative one ends the game as a loss for the mover."""
    for row in range(len(lanes)):
        pos = records[lanes[row]]
        if moves[row] < 0:
            pos.end = RESIGNED if moves[row] == RESIGN else FORFEIT
            pos.result = -stone_of(pos.side)
        else:
            game.play(pos, moves[row])


@kernel
def _view(game: Game, records: Array, lanes: Array, buffers: Planes, view: View) -> None:
    """Fill a row of the view for each of the lanes."""
    for row in range(len(lanes)):
        look(game, records[lanes[row]], buffers, view, row)


@kernel
def _cell_worth(game: Game, pos: Position, worth: Array) -> None:
    """Write the worth of each empty cell, by side and cell."""
    for side in range(2):
        for cell in range(game.cells):
            if not pos.board[cell]:
                worth[side, cell] = game.cell_worth(pos, cell, side)
