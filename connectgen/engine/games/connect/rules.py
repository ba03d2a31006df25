"""Connect-N: K stones in a row, column or diagonal win.

Each side has a bit mask for every line of the board, so a win is found without walking cells.
The playable cells are kept in a list, so a random move costs one draw.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from connectgen.engine.games.interface import Position, copy_common, log_move, stone_of
from connectgen.engine.jit import inlined
from connectgen.engine.machine import copy_blocks, index, leading_zeros, trailing_zeros, whole
from connectgen.engine.rng import Stream, below
from connectgen.model.batch import FULL, LINE, Array
from connectgen.model.rules import MAX_SIDE, ConnectRules

if TYPE_CHECKING:
    from connectgen.engine.games.connect import Connect

MAX_CELLS = MAX_SIDE * MAX_SIDE

POSITION = {
    "open_count": np.uint32,
    "open": (np.uint16, MAX_CELLS),  # the playable cells
    "slot": (np.uint16, MAX_CELLS),  # where each of them stands in `open`
    "lines": (np.uint32, (6 * MAX_SIDE, 2)),  # by line and side
}
TABLES = {
    "line": (np.uint8, (MAX_CELLS, 4)),  # a cell's row, column and two diagonals
    "place": (np.uint8, (MAX_CELLS, 4)),  # and its bit in each
}


def tables(rules: ConnectRules) -> dict[str, Any]:
    columns, rows = rules.columns, rules.rows
    b, a = np.divmod(np.arange(rules.cells), columns)
    rising = rows + columns + a + b
    falling = 3 * rows + 2 * columns - 2 + a - b
    return {"line": np.c_[b, rows + a, rising, falling], "place": np.c_[a, b, a, a]}


def empty_board(rules: ConnectRules) -> dict[str, Any]:
    first = rules.cells - rules.columns if rules.gravity else 0
    playable = np.arange(first, rules.cells)
    slot = np.maximum(np.arange(rules.cells) - first, 0)
    return {"open_count": len(playable), "open": playable, "slot": slot}


@inlined
def copy(game: Connect, target: Position, source: Position) -> None:
    copy_blocks(target.open, source.open, 2 * game.most_open)
    copy_blocks(target.slot, source.slot, 2 * game.cells)
    copy_blocks(target.lines, source.lines, 8 * game.line_count)
    copy_common(game, target, source)


@inlined
def is_legal(game: Connect, pos: Position, move: int) -> bool:
    if move == game.cells:
        return False
    slot = pos.slot[index(move)]
    return bool(slot < pos.open_count and pos.open[slot] == move)


@inlined
def legal_moves(game: Connect, pos: Position, out: Array) -> int:
    count = whole(pos.open_count)
    for slot in range(count):
        out[slot] = pos.open[slot]
    return count


@inlined
def random_move(game: Connect, pos: Position, stream: Stream) -> int:
    return whole(pos.open[index(below(stream, pos.open_count))])


@inlined
def completes_line(game: Connect, pos: Position, cell: int, side: int) -> bool:
    wins = False
    for direction in range(4):
        stones = pos.lines[game.tables.line[index(cell), direction], side]
        place = game.tables.place[index(cell), direction]
        gaps = ~whole(stones)
        beside = trailing_zeros(gaps >> 1 >> place) + leading_zeros(~(~gaps << 1 << (63 - place)))
        wins |= bool(index(beside + 1 - game.connect) <= game.spare_length)
    return wins


@inlined
def play(game: Connect, pos: Position, move: int) -> None:
    side, cell = pos.ply & 1, index(move)
    wins = completes_line(game, pos, move, side)
    for direction in range(4):
        line = game.tables.line[cell, direction]
        pos.lines[line, side] |= 1 << game.tables.place[cell, direction]
    pos.board[cell] = stone_of(side)
    log_move(pos, move)

    # The cell's slot goes to the cell above it, under gravity, or else to the last open cell.
    slot = pos.slot[cell]
    if game.gravity and move >= game.columns:
        heir = index(move - game.columns)
    else:
        pos.open_count -= 1
        heir = index(pos.open[pos.open_count])
    pos.open[slot] = heir
    pos.slot[heir] = slot

    if wins:
        pos.end = LINE
        pos.result = stone_of(side)
    elif pos.open_count == 0:
        pos.end = FULL
