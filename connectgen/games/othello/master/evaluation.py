"""Othello's features: Michael Buro's patterns of edges, corners and lines, and mobility.

Their weights add up to the expected final lead. Each stage of the game has its own.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from connectgen.games.kit import tuples
from connectgen.games.othello.rules import after, moves_of
from connectgen.games.patterns import LEVELS, Features, put_feature, state_layout
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record, layout
from connectgen.jit.scalar import count_bits, unsigned

DISC = 32  # the value of a lead of one disc
STAGES = 10
SHAPES = [
    [*range(8), 9, 14],  # an edge, with the cells diagonally beside its corners
    [0, 1, 2, 8, 9, 10, 16, 17, 18],
    [0, 1, 2, 3, 4, 8, 9, 10, 11, 12],
    *([*range(8 * row, 8 * row + 8)] for row in (1, 2, 3)),
    *([*range(first, 64 - 8 * first, 9)] for first in range(5)),  # the diagonals
]
TUPLE_COUNT = 46
MOBILITY = sum(3 ** len(shape) for shape in SHAPES)  # where its weights begin, after the tuples'
MOST_MOVES = 15
STAGE_SIZE = MOBILITY + 2 * (MOST_MOVES + 1) ** 2
SOLVER_BITS = 20  # its table has 16 bytes an entry

TABLES = layout(
    columns=np.int64,
    cells=np.int64,  # as a bitboard: a smaller board lies in a corner of the 8x8 one
    weights=(np.int16, STAGES * STAGE_SIZE),
    **tuples.TABLES,
)
_LEVEL = layout(own=np.int64, other=np.int64, choices=np.int64, sums=tuples.SUMS)
STATE = state_layout(
    solver_salt=np.int64,
    solver_mask=np.int64,
    solver_nodes=np.int64,  # those that `nodes_left` has not yet been charged for
    levels=(_LEVEL, LEVELS + 4),
    solver_moves=(np.int64, (64, 3, 40)),  # by the number of empty cells
    solver_table=(np.int64, 2 << SOLVER_BITS),
)


class _Geometry(NamedTuple):
    columns: int
    all_cells: int
    inner_columns: int


EIGHT: Any = _Geometry(8, -1, 0x7E7E_7E7E_7E7E_7E7E)  # stands for the game, as constants


@cache
def layout_of_tuples() -> tuples.Tuples:
    grid = np.arange(64).reshape(8, 8)
    images = [np.rot90(face, turns).ravel() for face in (grid, grid.T) for turns in range(4)]
    return tuples.lay_out(SHAPES, np.array(images))


@inlined
def set_discs(tables: Record, level: Record, own: int, other: int) -> None:
    level.own, level.other = own, other
    level.choices = moves_of(EIGHT, own, other) & tables.cells
    tuples.start_sums(tables, level.sums, own, other)


@inlined
def advance(tables: Record, before: Record, level: Record, move: int) -> None:
    """The move is a single bit, or none for a pass."""
    own, other = after(EIGHT, before.own, before.other, move)
    tuples.advance_sums(tables, before.sums, level.sums, move, before.other ^ own)
    level.own, level.other, level.choices = own, other, moves_of(EIGHT, own, other) & tables.cells


@inlined
def _stage_and_mobility(level: Record) -> tuple[int, int]:
    """Where this stage's weights begin, and the index of that for the numbers of moves."""
    discs = count_bits(level.own | level.other)
    first = min(max(discs - 5, 0) * STAGES // 60, STAGES - 1) * STAGE_SIZE
    ours = min(count_bits(level.choices), MOST_MOVES)
    theirs = min(count_bits(moves_of(EIGHT, level.other, level.own)), MOST_MOVES)
    return first, first + MOBILITY + ((discs & 1) << 8 | ours << 4 | theirs)


@inlined
def evaluate(tables: Record, level: Record) -> int:
    first, mobility = _stage_and_mobility(level)
    total = tuples.sum_weights(tables, level.sums, first, TUPLE_COUNT)
    return max(-63 * DISC, min(total + tables.weights[unsigned(mobility)], 63 * DISC))


@inlined
def features(tables: Record, level: Record, out: Features) -> int:
    first, mobility = _stage_and_mobility(level)
    return put_feature(
        out, tuples.list_weights(tables, level.sums, first, TUPLE_COUNT, out), mobility, 1
    )
