"""Hints for a network where pieces fall, about the rows that each side can count on.

If O answers every move in the same column, X gets the odd rows, counted from 1 at the bottom, and O
the even ones (Allis, 1988). So a line is worth far more if all its empty cells are on its owner's
rows. That argument needs an even number of rows. On other boards, the network learns what the hints
are worth.

A *window* is a run of K cells, where K stones in a row win. It is *live* for a side while the other
has no stone in it.
"""

from connectgen.core.batch import Array
from connectgen.games.connect.plain_spec import HINTS, PlainRules
from connectgen.games.connect.rules import DIRECTIONS, Connect
from connectgen.games.interface import Position, mark_cell, stone_of
from connectgen.jit.decorators import inlined, jitted

# The planes, in the order of `plain_spec.HINTS`. They follow the game's own. TWO_SHORT and
# ON_OWN_ROWS are two planes each: the mover's, and then the opponent's.
FIRST = len(PlainRules.own_planes)
OWN_ROWS = FIRST  # the mover's rows
TWO_SHORT = FIRST + 1  # the empty cells of live windows that lack two stones
ON_OWN_ROWS = FIRST + 3  # the empty cells of begun, live windows, if all are on the side's rows
PLANES_WITH_HINTS = FIRST + len(HINTS)


@jitted
def mark_hints(game: Connect, pos: Position, planes: Array) -> None:
    """Fill the zeroed planes of the hints."""
    rows = game.cells // game.columns
    reach = game.connect - 1
    for row in range(rows):
        row_side = (rows - 1 - row) & 1  # who can count on it; `row` counts from the top
        for column in range(game.columns):
            cell = row * game.columns + column
            mark_cell(planes, OWN_ROWS, cell, row_side == pos.side)
            for right, down in DIRECTIONS:
                if row + reach * down < rows and 0 <= column + reach * right < game.columns:
                    _mark_window(game, pos, planes, cell, right, down, row_side)


@inlined
def _mark_window(
    game: Connect, pos: Position, planes: Array, first: int, right: int, down: int, row_side: int
) -> None:
    """Mark the window that runs in these steps from `first`, which is on a row of `row_side`."""
    step = right + down * game.columns
    for side in range(2):
        own = empty = on_own_rows = 0
        for nth in range(game.connect):
            stone = pos.board[first + nth * step]
            own += stone == stone_of(side)
            empty += stone == 0
            on_own_rows += stone == 0 and (row_side + nth * down) & 1 == side
        if own + empty < game.connect:
            continue
        whose = side ^ pos.side
        for nth in range(game.connect):
            cell = first + nth * step
            if not pos.board[cell]:
                mark_cell(planes, TWO_SHORT + whose, cell, empty == 2)
                mark_cell(planes, ON_OWN_ROWS + whose, cell, own > 0 and on_own_rows == empty)
