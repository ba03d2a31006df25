"""Othello's learned evaluation: Michael Buro's patterns of edges, corners and lines, and mobility.

A pattern is an n-tuple (see `kit/tuples.py`): a group of cells, with a weight for every way to fill
it. The weights of a position's patterns, and one more for the two sides' numbers of moves, add up
to the mover's expected final lead. Each *stage* of the game has its own set of weights.

Discs are bitboards of an 8x8 board, where bit n is cell n, row by row. A smaller board lies in its
top left corner. A *level* is one position of the line that is being searched.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from connectgen.games.kit import tuples
from connectgen.games.kit.squares import square_images
from connectgen.games.othello.rules import after, moves_of
from connectgen.games.patterns import LEVELS, Features, put_feature, state_layout
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record, layout
from connectgen.jit.scalar import count_bits, unsigned

DISC = 32  # the value of a lead of one disc
LARGEST_ESTIMATE = 63 * DISC  # less than a game that is really won by every disc
STAGES = 10

# The cells of each pattern. It is also used in all its rotations and reflections.
SHAPES = [
    [*range(8), 9, 14],  # an edge, with the cells diagonally beside its corners
    [0, 1, 2, 8, 9, 10, 16, 17, 18],  # 3x3 cells in a corner
    [0, 1, 2, 3, 4, 8, 9, 10, 11, 12],  # 2x5 cells in a corner
    *([*range(8 * row, 8 * row + 8)] for row in (1, 2, 3)),  # the inner rows
    *([*range(first, 64 - 8 * first, 9)] for first in range(5)),  # the diagonals of 8 to 4 cells
]
TUPLE_COUNT = 46  # with the rotations and reflections

# A stage's weights are the patterns', and then, from MOBILITY on, those for the numbers of moves.
MOBILITY = sum(3 ** len(shape) for shape in SHAPES)
MOST_MOVES = 15  # more moves than this count as this many, which fits in four bits
STAGE_SIZE = MOBILITY + 2 * (MOST_MOVES + 1) ** 2

SOLVER_BITS = 20  # the solver's table has up to 2 ** SOLVER_BITS entries, of 16 bytes

# The record that is called `tables`: all that stays the same during a search.
TABLES = layout(
    columns=np.int64,
    cells=np.int64,  # the bitboard of the board that is really played on
    weights=(np.int16, STAGES * STAGE_SIZE),
    **tuples.TABLES,
)
_LEVEL = layout(
    own=np.int64,  # the discs of the side to move
    other=np.int64,  # the opponent's discs
    choices=np.int64,  # the cells that the side to move may play
    sums=tuples.SUMS,  # what each side's discs add to each pattern's index
)
# The record that is called `state`: all that a search changes. The solver is in `endgame.py`.
STATE = state_layout(
    # Each search mixes a new number, its `salt`, into the keys, so that old entries never match.
    # The solver keeps the last one that it saw, to size its table once in each search.
    solver_salt=np.int64,
    solver_mask=np.int64,  # the number of that table's entries in use, less one
    solver_nodes=np.int64,  # the solver's nodes that `nodes_left` has not yet been charged for
    # A position for each level of the search, two of slack, and two of scratch for the solver.
    levels=(_LEVEL, LEVELS + 4),
    # For each count of empty cells, up to 40 moves. The three rows hold a move with its priority,
    # and each side's discs after it.
    solver_moves=(np.int64, (64, 3, 40)),
    solver_table=(np.int64, 2 << SOLVER_BITS),  # each key, and then its entry
)


class _Geometry(NamedTuple):
    """The only fields of a game that `moves_of` and `after` read."""

    columns: int
    all_cells: int
    inner_columns: int


# The 8x8 board. It is passed to the rules in place of a game, and compiles to constants.
EIGHT: Any = _Geometry(columns=8, all_cells=-1, inner_columns=0x7E7E_7E7E_7E7E_7E7E)


@cache
def layout_of_tuples() -> tuples.Tuples:
    """Return the tables for the SHAPES in all their places, and which weights they share."""
    return tuples.lay_out(SHAPES, square_images(8))


@inlined
def set_discs(tables: Record, level: Record, own: int, other: int) -> None:
    """Fill a level from scratch, for the position with these discs."""
    level.own = own
    level.other = other
    level.choices = moves_of(EIGHT, own, other) & tables.cells
    tuples.start_sums(tables, level.sums, own, other)


@inlined
def advance(tables: Record, before: Record, level: Record, move: int) -> None:
    """Fill `level` with the position after a move from `before`: one bit, or none for a pass."""
    own, other = after(EIGHT, before.own, before.other, move)
    # The discs that the opponent has lost are the ones that flipped.
    tuples.advance_sums(tables, before.sums, level.sums, move, before.other ^ own)
    level.own = own
    level.other = other
    level.choices = moves_of(EIGHT, own, other) & tables.cells


@inlined
def _stage_and_mobility(level: Record) -> tuple[int, int]:
    """Return two indices of weights: the first of this position's stage, and its mobility's."""
    discs = count_bits(level.own | level.other)
    # The stages share out a game's 60 moves equally. The first move leaves five discs.
    first = min(max(discs - 5, 0) * STAGES // 60, STAGES - 1) * STAGE_SIZE
    ours = min(count_bits(level.choices), MOST_MOVES)
    theirs = min(count_bits(moves_of(EIGHT, level.other, level.own)), MOST_MOVES)
    # The parity of the discs tells who should get the last move. Each count takes four bits.
    return first, first + MOBILITY + (((discs & 1) << 8) | (ours << 4) | theirs)


@inlined
def evaluate(tables: Record, level: Record) -> int:
    """Return the mover's expected final lead, where a disc is worth DISC."""
    first, mobility = _stage_and_mobility(level)
    total = tuples.sum_weights(tables, level.sums, first, TUPLE_COUNT)
    total += tables.weights[unsigned(mobility)]
    return max(-LARGEST_ESTIMATE, min(total, LARGEST_ESTIMATE))


@inlined
def features(tables: Record, level: Record, out: Features) -> int:
    """List in `out` the weights that `evaluate` adds up, and return their number."""
    first, mobility = _stage_and_mobility(level)
    count = tuples.list_weights(tables, level.sums, first, TUPLE_COUNT, out)
    return put_feature(out, count, mobility, 1)
