"""A board of five in a row that knows, for each side, what a stone on every empty cell would make.

In the terms of `threats.py`, a stone makes a *shape* in each of four directions. The four together
are its *code*, which gives its *threat* and its learned weights. Those are its *worth* in the
evaluation, and its *urgency* as a move.

Each row, column and diagonal is a *line*, kept as a bitboard for each side. A move changes the
shapes of at most forty cells along its four lines, and those are looked up again. The search has a
copy of the cells for each *level*, or ply below its root, so taking a move back only clears its
bits in the lines.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from connectgen.games.connect.master.threats import (
    CODES,
    OPEN_ONE,
    codes_by_shapes,
    shapes_by_line,
    threats_by_code,
)
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import DIRECTIONS, MAX_CELLS
from connectgen.games.interface import Position
from connectgen.games.patterns import LEVELS, State, state_layout
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout
from connectgen.jit.rng import constant_keys
from connectgen.jit.scalar import as_int, no_unroll, trailing_zeros, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_max, copy_record

MARGIN = 5  # bits off the board, before the first cell of each line
LINES = 6 * 32  # on the largest board: 32 rows, 32 columns, and under 64 diagonals each way
TAKEN = -30_000  # the urgency of a cell with a stone

# A code's four weights begin at `4 * code`. OWN is for the mover's code at a cell, and THEIR for
# its opponent's.
OWN_WORTH, THEIR_WORTH, OWN_URGENCY, THEIR_URGENCY = range(4)
# After those comes a weight for each pair of the two sides' strongest threats, of eight classes.
THREAT_WEIGHTS = 4 * len(CODES)
WEIGHTS = THREAT_WEIGHTS + 8 * 8
# By code, whether its strongest shape is at most OPEN_ONE, as it is far from all stones. Such cells
# count for nothing, so that one set of weights suits any board.
IS_QUIET = CODES[:, 3] <= OPEN_ONE

TABLES = layout(
    cells=np.int64,
    columns=np.int64,
    radius=np.int64,  # how many cells on either side decide a shape
    steps=(np.int64, 4),  # by direction, from one cell's number to the next
    line=(np.uint8, (MAX_CELLS, 4)),  # by cell and direction
    place=(np.uint8, (MAX_CELLS, 4)),  # the cell's bit in that line
    walls=(np.int64, LINES),  # each line's bits that are off the board
    keys=(np.int64, (MAX_CELLS, 2)),  # Zobrist keys, by cell and side
    threat=(np.int16, len(CODES)),  # by code
    weights=(np.int16, WEIGHTS),
    code=(np.uint16, 1 << 16),  # by a cell's four shapes
    shapes=(np.uint8, 1 << 20),  # from `shapes_by_line`
)


@lru_cache(maxsize=4)
def state_for(room: int) -> np.dtype[Any]:
    """Return the record type of the search's state, for boards of up to `room` cells."""
    level = layout(
        key=np.int64,  # the Zobrist hash
        stones=np.int64,  # how many are on the board
        worth=(np.int32, 2),  # of all the empty cells, by the side to move
        strongest=(np.int32, 2),  # by side, its strongest threat at any cell
        shapes=(np.uint16, (room, 2)),  # by cell and side, at four bits for each direction
        threat=(np.int16, (2, room)),  # by side and cell
        urgency=(np.int16, (2, room)),  # by the side to move and cell
    )
    # `lines` are by line and side. Both sides have the bits of the walls.
    return state_layout(lines=(np.int64, (LINES, 2)), levels=(level, LEVELS + 2))


def tables(rules: PlainRules) -> dict[str, Any]:
    """Return the values of TABLES for these rules, apart from the weights."""
    row, column = np.divmod(np.arange(rules.cells), rules.columns)
    # Rows are numbered from 0, columns from 32, falling diagonals from 64 and rising from 128.
    line = np.array([row, 32 + column, 95 + column - row, 128 + column + row]).T
    place = MARGIN + np.array([column, row, row, row]).T
    walls = np.full(LINES, -1)
    np.bitwise_xor.at(walls, line, 1 << place)
    radius = 5 if rules.exact else 4  # one cell more shows whether a line would be too long
    return {
        "cells": rules.cells,
        "columns": rules.columns,
        "radius": radius,
        "steps": [right + down * rules.columns for right, down in DIRECTIONS],
        "line": line,
        "place": place,
        "walls": walls,
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
        "threat": threats_by_code(),
        "code": codes_by_shapes(),
        "shapes": shapes_by_line(radius),
    }


@inlined
def _shapes_at(tables: Record, x: int, o: int, place: int, radius: int) -> int:
    """Return X's shape, and O's four bits up, for bit `place` of the line with stones `x`, `o`."""
    # Take `radius` bits from either side of the cell, and close the gap that it leaves.
    before = (1 << radius) - 1
    after = before << radius
    x >>= place - radius
    o >>= place - radius
    x = (x & before) | ((x >> 1) & after)
    o = (o & before) | ((o >> 1) & after)
    return as_int(tables.shapes[unsigned(x | (o << (2 * radius)))])


@inlined
def _worth(tables: Record, x_shapes: int, o_shapes: int) -> tuple[int, int]:
    """Return what a cell with these shapes adds to the evaluation if X is to move, and if O is."""
    x = 4 * as_int(tables.code[unsigned(x_shapes)])
    o = 4 * as_int(tables.code[unsigned(o_shapes)])
    weights = tables.weights
    return (
        weights[unsigned(x + OWN_WORTH)] + weights[unsigned(o + THEIR_WORTH)],
        weights[unsigned(o + OWN_WORTH)] + weights[unsigned(x + THEIR_WORTH)],
    )


@inlined
def _set_cell(tables: Record, level: Record, cell: int, x_shapes: int, o_shapes: int) -> None:
    """Store an empty cell's shapes, with the threats and urgencies that follow from them."""
    x = as_int(tables.code[unsigned(x_shapes)])
    o = as_int(tables.code[unsigned(o_shapes)])
    weights = tables.weights
    at = unsigned(cell)
    level.shapes[at, 0] = x_shapes
    level.shapes[at, 1] = o_shapes
    level.threat[0, at] = tables.threat[unsigned(x)]
    level.threat[1, at] = tables.threat[unsigned(o)]
    level.urgency[0, at] = (
        weights[unsigned(4 * x + OWN_URGENCY)] + weights[unsigned(4 * o + THEIR_URGENCY)]
    )
    level.urgency[1, at] = (
        weights[unsigned(4 * o + OWN_URGENCY)] + weights[unsigned(4 * x + THEIR_URGENCY)]
    )


@inlined
def _take_cell(level: Record, cell: int) -> None:
    """Mark a cell as one that neither side can play."""
    for side in range(2):
        level.threat[side, unsigned(cell)] = 0
        level.urgency[side, unsigned(cell)] = TAKEN


@inlined
def _find_strongest(level: Record) -> None:
    """Set `level.strongest` from the threats of all the cells."""
    for side in range(2):
        strongest = 0
        for start in range(0, len(level.shapes), BLOCK):
            strongest = max(strongest, block_max(level.threat[side], start))
        level.strongest[side] = strongest


@inlined
def toggle(tables: Record, state: State, cell: int, side: int) -> None:
    """Add a stone to the bitboards of its four lines, or remove it if it is there."""
    for direction in range(4):
        line = tables.line[unsigned(cell), direction]
        state.lines[line, unsigned(side)] ^= 1 << tables.place[unsigned(cell), direction]


@jitted
def set_board(tables: Record, state: State, pos: Position) -> None:
    """Fill the lines and level 0 from a position."""
    level = state.levels[0]
    level.key = level.stones = level.worth[0] = level.worth[1] = 0
    for line in range(LINES):
        state.lines[line, 0] = state.lines[line, 1] = tables.walls[line]
    # Put in the stones. Every cell starts as taken, so those past the board's end stay so.
    for cell in range(len(level.shapes)):
        _take_cell(level, cell)
        if cell < tables.cells and pos.board[cell]:
            side = as_int(pos.board[cell] < 0)
            toggle(tables, state, cell, side)
            level.key ^= tables.keys[cell, side]
            level.stones += 1
    # Look up the shapes of the empty cells.
    for cell in range(tables.cells):
        if not pos.board[cell]:
            x_shapes = o_shapes = 0
            for direction in range(4):
                line = state.lines[tables.line[cell, direction]]
                place = tables.place[cell, direction]
                both = _shapes_at(tables, line[0], line[1], place, tables.radius)
                x_shapes |= (both & 15) << (4 * direction)
                o_shapes |= (both >> 4) << (4 * direction)
            _set_cell(tables, level, cell, x_shapes, o_shapes)
            for_x, for_o = _worth(tables, x_shapes, o_shapes)
            level.worth[0] += for_x
            level.worth[1] += for_o
    _find_strongest(level)


@jitted
def place(tables: Record, state: State, move: int) -> None:
    """Fill the next level with the position after this move."""
    level = state.levels[unsigned(state.level + 1)]
    copy_record(level, state.levels[unsigned(state.level)])
    side = state.ply & 1
    radius = tables.radius
    at = unsigned(move)

    toggle(tables, state, move, side)
    level.key ^= tables.keys[at, side]
    level.stones += 1
    _take_cell(level, move)
    lost_x, lost_o = _worth(tables, level.shapes[at, 0], level.shapes[at, 1])
    for_x = level.worth[0] - lost_x
    for_o = level.worth[1] - lost_o

    # Along each line, look up again the empty cells within `radius` of the move.
    for direction in range(4):
        no_unroll()
        line = tables.line[at, direction]
        middle = as_int(tables.place[at, direction])
        x = state.lines[line, 0]
        o = state.lines[line, 1]
        shift = 4 * direction  # where this direction's shape is among a cell's four
        span = (2 << (2 * radius)) - 1  # 2 * radius + 1 bits
        near = ~(x | o) & (span << (middle - radius))
        while near:
            bit = trailing_zeros(near)
            near &= near - 1  # clear the lowest bit
            cell = move + (bit - middle) * tables.steps[direction]
            both = _shapes_at(tables, x, o, bit, radius)
            old_x = as_int(level.shapes[unsigned(cell), 0])
            old_o = as_int(level.shapes[unsigned(cell), 1])
            new_x = (old_x & ~(15 << shift)) | ((both & 15) << shift)
            new_o = (old_o & ~(15 << shift)) | ((both >> 4) << shift)
            old_worth = _worth(tables, old_x, old_o)
            new_worth = _worth(tables, new_x, new_o)
            for_x += new_worth[0] - old_worth[0]
            for_o += new_worth[1] - old_worth[1]
            _set_cell(tables, level, cell, new_x, new_o)
    level.worth[0] = for_x
    level.worth[1] = for_o
    _find_strongest(level)
