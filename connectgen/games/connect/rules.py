"""The rules of connect-N: K stones in a row, column or diagonal win.

Cells count row by row from the top left. A *line* is a whole row, column or diagonal, and a
*window* is a run of K cells within one. For each line, each side has a 64-bit word of sixteen
4-bit counters, one for its stones in each window. A counter starts at 8 - K, so its top bit is set
just when the window is full. A move is thus four additions, and a win is a top bit.

The counters are not enough if K is above 8, if a line has over sixteen windows, or if longer runs
do not win (`exact`). A top bit then only means that the stones on the board must be counted.

The playable cells are kept in a list, so a random move costs one draw. The side to move is
`pos.ply & 1`: 0 for X and 1 for O.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.interface import Game, Position, Traits, copy_common, log_move, stone_of
from connectgen.games.spec import MAX_SIDE
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, no_unroll, out_of_line, plus, unlikely, unsigned
from connectgen.jit.simd.blocks import copy_blocks

MAX_CELLS = MAX_SIDE * MAX_SIDE

# Steps right and down: along a row, a column, a falling diagonal and a rising one.
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))
COUNTERS = 16  # in a word
FULL_COUNT = 8  # a counter's top bit
ONES = 0x1111_1111_1111_1111  # a one in every counter
TOP_BITS = FULL_COUNT * ONES - 2**64  # of every counter, as a signed word

# Both are by cell and direction.
TABLES = {
    "lines": (np.uint8, (MAX_CELLS, 4)),  # the line's number, or 0 if it is too short to win on
    "increment": (np.int64, (MAX_CELLS, 4)),  # a one in the counter of each window over the cell
}


class ConnectFields(NamedTuple):
    """The engine's constants. The first four are those of every game."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record  # the TABLES of this module and of the others that `engine.py` joins
    columns: int
    connect: int  # K
    gravity: bool  # a stone falls to the lowest empty cell of its column
    exact: bool  # a run of more than K does not win
    counters_suffice: bool  # a counter's top bit proves a win, with no look at the board
    most_open: int  # the most cells that can be playable at once
    line_count: int  # the lines that are long enough, and line 0, which stands for all the others
    score_count: int  # the length of an array of scores


class Connect(Game, ConnectFields):
    """The type of the `game` argument below. `engine.py` makes these functions its methods."""


def position_fields(cells: int) -> dict[str, Any]:
    """Return the fields that the rules keep in a position with room for this many cells."""
    return {
        "open_count": np.uint32,  # how many cells are playable
        "open": (np.uint16, cells),  # those cells
        "slot": (np.uint16, cells),  # by cell, its index in `open`; stale unless it is playable
        # By line and side. The rows, the columns and the diagonals are fewer than 6 * MAX_SIDE.
        "counters": (np.int64, (min(cells, 6 * MAX_SIDE), 2)),
    }


def lines(rules: PlainRules) -> Iterator[tuple[int, Array]]:
    """Yield the direction and cells of each line that is long enough to win on."""
    grid = np.arange(rules.cells).reshape(rules.rows, rules.columns)
    offsets = range(1 - rules.rows, rules.columns)
    falling = map(grid.diagonal, offsets)
    rising = map(np.fliplr(grid).diagonal, offsets)
    by_direction: list[Iterable[Array]] = [grid, grid.T, falling, rising]
    for direction, parallel in enumerate(by_direction):
        for cells in parallel:
            if len(cells) >= rules.connect:
                yield direction, cells


def windows_a_counter(rules: PlainRules) -> int:
    """Return how many windows share a counter: two if a line has more windows than counters."""
    longest = max(rules.columns, rules.rows)
    return 2 if longest - min(rules.connect, FULL_COUNT) >= COUNTERS else 1


def tables(rules: PlainRules) -> dict[str, Any]:
    """Return the values of TABLES for these rules."""
    line, increment = np.zeros((2, rules.cells, 4), np.int64)
    length = min(rules.connect, FULL_COUNT)  # of the windows that are counted
    shared = windows_a_counter(rules)
    for number, (direction, cells) in enumerate(lines(rules), 1):
        line[cells, direction] = number
        for counter, first in enumerate(range(0, len(cells) - length + 1, shared)):
            increment[cells[first : first + length + shared - 1], direction] += 1 << (4 * counter)
    return {"lines": line, "increment": increment}


def empty_board(rules: PlainRules) -> dict[str, Any]:
    """Return the values of `position_fields` at the start of a game."""
    first = rules.cells - rules.columns if rules.gravity else 0  # the first playable cell
    return {
        "open_count": rules.cells - first,
        "open": np.arange(first, rules.cells),
        "slot": np.maximum(np.arange(rules.cells) - first, 0),
        "counters": max(FULL_COUNT - rules.connect, 0) * ONES,
    }


@inlined
def copy(game: Connect, target: Position, source: Position) -> None:
    """Copy the rules' fields of a position, as far as this board uses them. Sizes are in bytes."""
    copy_blocks(target.open, source.open, 2 * game.most_open)
    copy_blocks(target.slot, source.slot, 2 * game.cells)
    copy_blocks(target.counters, source.counters, 16 * game.line_count)
    copy_common(game, target, source)


@inlined
def is_legal(game: Connect, pos: Position, move: int) -> bool:
    """Return whether the move is in the list of playable cells."""
    if move == game.cells:  # the pass
        return False
    slot = pos.slot[unsigned(move)]
    return bool(slot < pos.open_count and pos.open[slot] == move)


@inlined
def legal_moves(game: Connect, pos: Position, out: Array) -> int:
    """List the playable cells in `out`, and return their number."""
    count = as_int(pos.open_count)
    for slot in range(count):
        out[slot] = pos.open[slot]
    return count


@inlined
def random_move(game: Connect, pos: Position, stream: Stream) -> int:
    """Draw one of the playable cells, each as likely as the next."""
    return as_int(pos.open[unsigned(below(stream, pos.open_count))])


@jitted
def completes_line(game: Connect, pos: Position, cell: int, side: int) -> bool:
    """Return whether a stone of this side on this empty cell would win."""
    out_of_line()
    counters = 0
    for direction in range(4):
        line = game.tables.lines[unsigned(cell), direction]
        increment = game.tables.increment[unsigned(cell), direction]
        # Count the stone, and keep only the top bits of the windows over this cell.
        counters |= plus(pos.counters[line, side], increment) & (increment << 3)
    return (counters & TOP_BITS) != 0 and _confirms_win(game, pos, cell, stone_of(side))


@inlined
def _confirms_win(game: Connect, pos: Position, cell: int, stone: int) -> bool:
    """Return whether a full counter really is a win through this cell, by counting the stones."""
    if game.counters_suffice:
        return True
    for right, down in DIRECTIONS:
        no_unroll()
        length = 1
        for way in (-1, 1):
            no_unroll()
            column = cell % game.columns
            at = cell
            while True:
                column += way * right
                at += way * (right + down * game.columns)
                if not (0 <= column < game.columns and 0 <= at < game.cells):
                    break
                if pos.board[at] != stone:
                    break
                length += 1
        if length == game.connect or (length > game.connect and not game.exact):
            return True
    return False


@inlined
def judge_board(game: Connect, pos: Position) -> None:
    """Set `end` and `result` for a position that was set up from a board, not played.

    If both sides have K in a row, the one that has just moved is checked last, and so wins.
    """
    pos.end = FULL if pos.open_count == 0 else 0
    pos.result = 0
    for side in (pos.ply & 1, ~pos.ply & 1):  # the side to move, and then the other
        stone = stone_of(side)
        for cell in range(game.cells):
            if pos.board[cell] != stone:
                continue
            counters = 0
            for direction in range(4):
                counters |= pos.counters[game.tables.lines[cell, direction], side]
            if counters & TOP_BITS and _confirms_win(game, pos, cell, stone):
                pos.end = LINE
                pos.result = stone


@inlined
def play(game: Connect, pos: Position, move: int) -> None:
    """Play a legal move."""
    _place_stone(game, pos, move, pos.slot[unsigned(move)])


@inlined
def play_at_random(game: Connect, pos: Position, stream: Stream) -> None:
    """Play the move that `random_move` would draw."""
    slot = below(stream, pos.open_count)
    _place_stone(game, pos, pos.open[unsigned(slot)], slot)


@inlined
def _place_stone(game: Connect, pos: Position, move: int, slot: int) -> None:
    """Play the move that is at `slot` in the playable cells, and end the game if it is over."""
    tables = game.tables
    side = pos.ply & 1
    cell = unsigned(move)
    left = pos.open_count

    # The cell's slot goes to the cell above it, under gravity, or else to the last playable cell.
    if game.gravity and move >= game.columns:
        replacement = unsigned(move - game.columns)
    else:
        left = pos.open_count = left - 1
        replacement = unsigned(pos.open[unsigned(left)])
    pos.open[unsigned(slot)] = replacement
    pos.slot[replacement] = slot

    counters = 0  # the four lines' words, or-ed together
    for direction in range(4):
        line = tables.lines[cell, direction]
        counted = plus(pos.counters[line, side], tables.increment[cell, direction])
        pos.counters[line, side] = counted
        counters |= counted
    pos.board[cell] = stone_of(side)
    log_move(pos, move)

    if unlikely(counters & TOP_BITS) and _confirms_win(game, pos, move, stone_of(side)):
        pos.end = LINE
        pos.result = stone_of(side)
    elif unlikely(left == 0):
        pos.end = FULL
