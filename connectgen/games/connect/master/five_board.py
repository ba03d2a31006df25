"""A board of five in a row that knows, for each side, what a stone on every empty cell would make.

Each line of the board is a bitboard for each side. A move changes the shapes of at most forty cells
along its four lines, and those are looked up again. The search keeps a copy of the cells for each
level, so taking a move back only clears its bits in the lines.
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
from connectgen.games.connect.rules import DIRECTIONS, MAX_CELLS
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position
from connectgen.games.patterns import LEVELS, State, state_layout
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout
from connectgen.jit.rng import constant_keys
from connectgen.jit.scalar import as_int, no_unroll, trailing_zeros, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_max, copy_record

MARGIN = 5  # cells off the board, before the first of each line
LINES = 6 * 32
TAKEN = -30_000  # the priority of a cell with a stone

# Each code has four weights: its worth to the side to move and against it, and how much it urges a
# move there, if it is the mover's code and if it is the opponent's.
OWN_WORTH, THEIR_WORTH, OWN_URGE, THEIR_URGE = range(4)
THREAT_WEIGHTS = 4 * len(CODES)  # then one for each pair of the two sides' strongest threats
WEIGHTS = THREAT_WEIGHTS + 64
# Cells far from all stones count for nothing, so that the same weights suit every size of board.
IS_QUIET = CODES[:, 3] <= OPEN_ONE

TABLES = layout(
    cells=np.int64,
    columns=np.int64,
    radius=np.int64,
    steps=(np.int64, 4),  # by direction
    line=(np.uint8, (MAX_CELLS, 4)),
    place=(np.uint8, (MAX_CELLS, 4)),  # the cell's bit in that line
    walls=(np.int64, LINES),
    keys=(np.int64, (MAX_CELLS, 2)),
    threat=(np.int16, len(CODES)),
    weights=(np.int16, WEIGHTS),
    code=(np.uint16, 1 << 16),
    shapes=(np.uint8, 1 << 20),
)


@lru_cache(maxsize=4)
def state_for(room: int) -> np.dtype[Any]:
    level = layout(
        key=np.int64,
        stones=np.int64,
        last=np.int64,  # the latest move
        worth=(np.int32, 2),  # by the side to move
        strongest=(np.int32, 2),  # by side, its strongest threat
        shapes=(np.uint16, (room, 2)),  # by cell and side
        threat=(np.int16, (2, room)),
        urge=(np.int16, (2, room)),
    )
    return state_layout(lines=(np.int64, (LINES, 2)), levels=(level, LEVELS + 2))


def tables(rules: ConnectRules) -> dict[str, Any]:
    b, a = np.divmod(np.arange(rules.cells), rules.columns)
    line = np.array([b, 32 + a, 95 + a - b, 128 + a + b]).T
    place = MARGIN + np.array([a, b, b, b]).T
    walls = np.full(LINES, -1)
    np.bitwise_xor.at(walls, line, 1 << place)
    radius = 4 + rules.exact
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
    """X's shape and O's, for the cell at this bit of a line."""
    below, above = (1 << radius) - 1, (1 << radius) - 1 << radius
    x, o = x >> place - radius, o >> place - radius
    around = x & below | x >> 1 & above | (o & below | o >> 1 & above) << 2 * radius
    return as_int(tables.shapes[unsigned(around)])


@inlined
def _worth(tables: Record, x_shapes: int, o_shapes: int) -> tuple[int, int]:
    """What a cell adds to the evaluation if X is to move, and if O is."""
    x, o = 4 * as_int(tables.code[unsigned(x_shapes)]), 4 * as_int(tables.code[unsigned(o_shapes)])
    weights = tables.weights
    return (
        weights[unsigned(x + OWN_WORTH)] + weights[unsigned(o + THEIR_WORTH)],
        weights[unsigned(o + OWN_WORTH)] + weights[unsigned(x + THEIR_WORTH)],
    )


@inlined
def _set_cell(tables: Record, level: Record, cell: int, x_shapes: int, o_shapes: int) -> None:
    x, o = as_int(tables.code[unsigned(x_shapes)]), as_int(tables.code[unsigned(o_shapes)])
    weights, at = tables.weights, unsigned(cell)
    level.shapes[at, 0], level.shapes[at, 1] = x_shapes, o_shapes
    level.threat[0, at] = tables.threat[unsigned(x)]
    level.threat[1, at] = tables.threat[unsigned(o)]
    level.urge[0, at] = weights[unsigned(4 * x + OWN_URGE)] + weights[unsigned(4 * o + THEIR_URGE)]
    level.urge[1, at] = weights[unsigned(4 * o + OWN_URGE)] + weights[unsigned(4 * x + THEIR_URGE)]


@inlined
def _take_cell(level: Record, cell: int) -> None:
    for side in range(2):
        level.threat[side, unsigned(cell)], level.urge[side, unsigned(cell)] = 0, TAKEN


@inlined
def _find_strongest(level: Record) -> None:
    for side in range(2):
        strongest = 0
        for start in range(0, len(level.shapes), BLOCK):
            strongest = max(strongest, block_max(level.threat[side], start))
        level.strongest[side] = strongest


@inlined
def toggle(tables: Record, state: State, cell: int, side: int) -> None:
    for direction in range(4):
        line = tables.line[unsigned(cell), direction]
        state.lines[line, unsigned(side)] ^= 1 << tables.place[unsigned(cell), direction]


@jitted
def set_board(tables: Record, state: State, pos: Position) -> None:
    level = state.levels[0]
    level.key = level.stones = level.worth[0] = level.worth[1] = level.last = 0
    for line in range(LINES):
        state.lines[line, 0] = state.lines[line, 1] = tables.walls[line]
    for cell in range(len(level.shapes)):
        _take_cell(level, cell)
        if cell < tables.cells and pos.board[cell]:
            toggle(tables, state, cell, pos.board[cell] < 0)
            level.key ^= tables.keys[cell, as_int(pos.board[cell] < 0)]
            level.stones += 1
    for cell in range(tables.cells):
        if not pos.board[cell]:
            x_shapes = o_shapes = 0
            for direction in range(4):
                line = state.lines[tables.line[cell, direction]]
                place = tables.place[cell, direction]
                both = _shapes_at(tables, line[0], line[1], place, tables.radius)
                x_shapes |= (both & 15) << 4 * direction
                o_shapes |= both >> 4 << 4 * direction
            _set_cell(tables, level, cell, x_shapes, o_shapes)
            for_x, for_o = _worth(tables, x_shapes, o_shapes)
            level.worth[0] += for_x
            level.worth[1] += for_o
    _find_strongest(level)


@jitted
def place(tables: Record, state: State, move: int) -> None:
    """Fill the next level with the position after this move."""
    before, level = state.levels[unsigned(state.level)], state.levels[unsigned(state.level + 1)]
    copy_record(level, before)
    side, radius = state.ply & 1, tables.radius
    toggle(tables, state, move, side)
    level.key ^= tables.keys[unsigned(move), side]
    level.stones, level.last = level.stones + 1, move
    _take_cell(level, move)
    lost_x, lost_o = _worth(
        tables, level.shapes[unsigned(move), 0], level.shapes[unsigned(move), 1]
    )
    for_x, for_o = level.worth[0] - lost_x, level.worth[1] - lost_o
    for direction in range(4):
        no_unroll()
        line = tables.line[unsigned(move), direction]
        middle = as_int(tables.place[unsigned(move), direction])
        x, o, shift = state.lines[line, 0], state.lines[line, 1], 4 * direction
        near = ~(x | o) & (2 << 2 * radius) - 1 << middle - radius
        while near:
            bit, near = trailing_zeros(near), near & near - 1
            cell = move + (bit - middle) * tables.steps[direction]
            both = _shapes_at(tables, x, o, bit, radius)
            old_x = as_int(level.shapes[unsigned(cell), 0])
            old_o = as_int(level.shapes[unsigned(cell), 1])
            new_x = old_x & ~(15 << shift) | (both & 15) << shift
            new_o = old_o & ~(15 << shift) | both >> 4 << shift
            old, new = _worth(tables, old_x, old_o), _worth(tables, new_x, new_o)
            for_x, for_o = for_x + new[0] - old[0], for_o + new[1] - old[1]
            _set_cell(tables, level, cell, new_x, new_o)
    level.worth[0], level.worth[1] = for_x, for_o
    _find_strongest(level)
