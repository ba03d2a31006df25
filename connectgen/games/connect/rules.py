"""Connect-N: K stones in a row, column or diagonal win.

A *window* is a run of K cells in which a line could be made. For each line of the board, each
side has a word of sixteen 4-bit counters of its stones, one for each window:

    top bit    set once the window is full: a counter starts at 8 - K

So a move is four additions, and a win is a top bit. Where that cannot be exact (K above 8, over
sixteen windows in a line, or `exact`), a top bit only means "look at the board".

The playable cells are kept in a list, so a random move costs one draw.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Game, Position, Traits, copy_common, log_move, stone_of
from connectgen.games.spec import MAX_SIDE
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, no_unroll, out_of_line, plus, unlikely, unsigned
from connectgen.jit.simd.blocks import copy_blocks

MAX_CELLS = MAX_SIDE * MAX_SIDE

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))  # right and down
COUNTERS = 16
ONES = 0x1111_1111_1111_1111
TOP_BITS = 8 * ONES - 2**64

TABLES = {
    "lines": (np.uint8, (MAX_CELLS, 4)),  # by direction
    "increment": (np.int64, (MAX_CELLS, 4)),  # a one in the counter of each window over the cell
}


class ConnectFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    columns: int
    connect: int
    gravity: bool
    exact: bool
    counters_suffice: bool
    most_open: int
    line_count: int
    score_count: int


class Connect(Game, ConnectFields):
    """`engine.py` makes the functions below, and the scorer's, its methods."""


def position_fields(cells: int) -> dict[str, Any]:
    return {
        "open_count": np.uint32,
        "open": (np.uint16, cells),  # the playable cells
        "slot": (np.uint16, cells),  # where each of them stands in `open`
        "counters": (np.int64, (min(cells, 6 * MAX_SIDE), 2)),  # by line and side
    }


def lines(rules: ConnectRules) -> Iterator[tuple[int, Array]]:
    """The direction and cells of each row, column and diagonal that is long enough to win on."""
    grid = np.arange(rules.cells).reshape(rules.rows, rules.columns)
    offsets = range(1 - rules.rows, rules.columns)
    falling, rising = ([face.diagonal(k) for k in offsets] for face in (grid, grid[:, ::-1]))
    for direction, parallel in enumerate([list(grid), list(grid.T), falling, rising]):
        yield from ((direction, cells) for cells in parallel if len(cells) >= rules.connect)


def windows_a_counter(rules: ConnectRules) -> int:
    return 1 + (max(rules.columns, rules.rows) - min(rules.connect, 8) >= COUNTERS)


def tables(rules: ConnectRules) -> dict[str, Any]:
    line, increment = np.zeros((2, rules.cells, 4), np.int64)  # line 0 stands for none
    length, shared = min(rules.connect, 8), windows_a_counter(rules)
    for number, (direction, cells) in enumerate(lines(rules), 1):
        line[cells, direction] = number
        for counter, first in enumerate(range(0, len(cells) - length + 1, shared)):
            increment[cells[first : first + length + shared - 1], direction] += 1 << 4 * counter
    return {"lines": line, "increment": increment}


def empty_board(rules: ConnectRules) -> dict[str, Any]:
    first = rules.cells - rules.columns if rules.gravity else 0
    playable = np.arange(first, rules.cells)
    slot = np.maximum(np.arange(rules.cells) - first, 0)
    counters = max(8 - rules.connect, 0) * ONES
    return {"open_count": len(playable), "open": playable, "slot": slot, "counters": counters}


@inlined
def copy(game: Connect, target: Position, source: Position) -> None:
    copy_blocks(target.open, source.open, 2 * game.most_open)
    copy_blocks(target.slot, source.slot, 2 * game.cells)
    copy_blocks(target.counters, source.counters, 16 * game.line_count)
    copy_common(game, target, source)


@inlined
def is_legal(game: Connect, pos: Position, move: int) -> bool:
    if move == game.cells:
        return False
    slot = pos.slot[unsigned(move)]
    return bool(slot < pos.open_count and pos.open[slot] == move)


@inlined
def legal_moves(game: Connect, pos: Position, out: Array) -> int:
    count = as_int(pos.open_count)
    for slot in range(count):
        out[slot] = pos.open[slot]
    return count


@inlined
def random_move(game: Connect, pos: Position, stream: Stream) -> int:
    return as_int(pos.open[unsigned(below(stream, pos.open_count))])


@jitted
def completes_line(game: Connect, pos: Position, cell: int, side: int) -> bool:
    out_of_line()
    counters = 0
    for direction in range(4):
        line = game.tables.lines[unsigned(cell), direction]
        increment = game.tables.increment[unsigned(cell), direction]
        counters |= plus(pos.counters[line, side], increment) & increment << 3  # its own windows
    return counters & TOP_BITS != 0 and _confirms(game, pos, cell, stone_of(side))


@inlined
def _confirms(game: Connect, pos: Position, cell: int, stone: int) -> bool:
    """Whether a full counter really is a winning line through this cell, by counting its stones."""
    if game.counters_suffice:
        return True
    for right, down in DIRECTIONS:
        no_unroll()
        length = 1
        for way in (-1, 1):
            no_unroll()
            a, at = cell % game.columns, cell
            while True:
                a, at = a + way * right, at + way * (right + down * game.columns)
                if not (0 <= a < game.columns and 0 <= at < game.cells and pos.board[at] == stone):
                    break
                length += 1
        if length == game.connect or (length > game.connect and not game.exact):
            return True
    return False


@inlined
def judge_board(game: Connect, pos: Position) -> None:
    """End a game that was set up. If both sides have a line, the one that has just moved wins."""
    pos.end, pos.result = FULL * (pos.open_count == 0), 0
    for side in (pos.ply & 1, ~pos.ply & 1):
        for cell in range(game.cells):
            counters = 0
            for direction in range(4 * (pos.board[cell] == stone_of(side))):
                counters |= pos.counters[game.tables.lines[cell, direction], side]
            if counters & TOP_BITS and _confirms(game, pos, cell, stone_of(side)):
                pos.end, pos.result = LINE, stone_of(side)


@inlined
def play(game: Connect, pos: Position, move: int) -> None:
    _fill(game, pos, move, pos.slot[unsigned(move)])


@inlined
def play_at_random(game: Connect, pos: Position, stream: Stream) -> None:
    slot = below(stream, pos.open_count)
    _fill(game, pos, pos.open[unsigned(slot)], slot)


@inlined
def _fill(game: Connect, pos: Position, move: int, slot: int) -> None:
    tables, side, cell, counters = game.tables, pos.ply & 1, unsigned(move), 0
    left = pos.open_count

    # The cell's slot goes to the cell above it, under gravity, or else to the last open cell.
    if game.gravity and move >= game.columns:
        heir = unsigned(move - game.columns)
    else:
        left = pos.open_count = left - 1
        heir = unsigned(pos.open[unsigned(left)])
    pos.open[unsigned(slot)] = heir
    pos.slot[heir] = slot

    for direction in range(4):
        line = tables.lines[cell, direction]
        counted = plus(pos.counters[line, side], tables.increment[cell, direction])
        pos.counters[line, side] = counted
        counters |= counted
    pos.board[cell] = stone_of(side)
    log_move(pos, move)

    if unlikely(counters & TOP_BITS) and _confirms(game, pos, move, stone_of(side)):
        pos.end = LINE
        pos.result = stone_of(side)
    elif unlikely(left == 0):
        pos.end = FULL
