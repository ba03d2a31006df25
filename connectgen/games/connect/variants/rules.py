"""The rules of connect-N's variants: turns of several stones, captures, and lines that may wrap.

Wins and captures are found by walking along the track (see `track.py`). A walk is slow, since the
processor cannot predict where it ends. So a few shifts first rule out nearly every move: for each
line, each side has a word of *marks*, with a bit for each cell where it has ever had a stone. A
ring's bits are there twice over, so that a run across its seam is a run of bits too. A ring that is
too long for that is folded, and several cells share a bit.

Marks are never cleared, so they can only raise a false alarm, which the walk then dismisses.

The playable cells are kept in a list as in the plain game, whose functions read it.
"""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect.variants.spec import CAPTURES, VariantRules
from connectgen.games.connect.variants.track import MAX_CELLS, MAX_LINES, lines
from connectgen.games.interface import (
    Game,
    Position,
    Traits,
    copy_common,
    log_move,
    log_step,
    set_ply,
    stone_of,
)
from connectgen.games.spec import MAX_SIDE
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below, constant_keys, mix
from connectgen.jit.scalar import as_int, no_unroll, out_of_line, shift_down, unlikely, unsigned
from connectgen.jit.simd.blocks import copy_blocks

TABLES = {
    "line": (np.uint8, (MAX_CELLS, 4)),  # by cell and direction, the number of its line
    "mark": (np.int64, (MAX_CELLS, 4)),  # by cell and direction, its bits in that line's marks
    "keys": (np.int64, (MAX_CELLS, 2)),  # Zobrist keys, by cell and side
}


class VariantFields(NamedTuple):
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
    stones: int  # in each turn but the first
    captures: int  # the number of captured pairs that wins, or 0 if nothing is captured
    line_count: int


class Variant(Game, VariantFields):
    """The type of the `game` argument below. `engine.py` makes these functions its methods."""


def position_fields(cells: int) -> dict[str, Any]:
    """Return the fields that the rules keep in a position with room for this many cells."""
    return {
        "left": np.uint8,  # the stones that the mover still has to place in this turn
        "zobrist": np.int64,  # the hash of the board
        "open_count": np.uint32,  # how many cells are playable
        "pairs": (np.uint8, 2),  # by side, the pairs that it has captured
        "open": (np.uint16, cells),  # the playable cells
        "slot": (np.uint16, cells),  # by cell, its index in `open`; stale unless it is playable
        "marks": (np.int64, (MAX_LINES, 2)),  # by line and side
    }


def tables(rules: VariantRules) -> dict[str, Any]:
    """Return the values of TABLES for these rules."""
    line = np.zeros((rules.cells, 4), np.int64)
    mark = np.zeros((rules.cells, 4), np.int64)
    for number, (direction, cells, is_ring) in enumerate(lines(rules)):
        # Only a ring can be longer than a side of the board. It is folded evenly.
        width = max(size for size in range(1, MAX_SIDE + 1) if len(cells) % size == 0)
        bits = 1 << (np.arange(len(cells)) % width)
        line[cells, direction] = number
        mark[cells, direction] = bits | (bits << width) if is_ring else bits
    keys = constant_keys(2 * rules.cells).reshape(-1, 2)
    return {"line": line, "mark": mark, "keys": keys}


def empty_board(rules: VariantRules) -> dict[str, Any]:
    """Return the values of `position_fields` at the start of a game."""
    first = rules.cells - rules.columns if rules.gravity else 0  # the first playable cell
    return {
        "left": 1,
        "open_count": rules.cells - first,
        "open": np.arange(first, rules.cells),
        "slot": np.maximum(np.arange(rules.cells) - first, 0),
    }


@inlined
def copy(game: Variant, target: Position, source: Position) -> None:
    """Copy the rules' fields of a position, as far as this board uses them. Sizes are in bytes."""
    copy_blocks(target.pairs, source.pairs, 2)
    copy_blocks(target.open, source.open, 2 * as_int(source.open_count))
    copy_blocks(target.slot, source.slot, 2 * game.cells)
    copy_blocks(target.marks, source.marks, 16 * game.line_count)
    copy_common(game, target, source)


@inlined
def key(game: Variant, pos: Position) -> int:
    """Return a hash of the board, the stones left in the turn, and the captures."""
    state = as_int(pos.left) | (as_int(pos.pairs[0]) << 8) | (as_int(pos.pairs[1]) << 16)
    return as_int(pos.zobrist) ^ mix(state)


# Playing.


@inlined
def play(game: Variant, pos: Position, move: int) -> None:
    """Play a legal move."""
    _play_slot(game, pos, move, pos.slot[unsigned(move)])


@inlined
def play_at_random(game: Variant, pos: Position, stream: Stream) -> None:
    """Play the move that `random_move` would draw."""
    slot = below(stream, pos.open_count)
    _play_slot(game, pos, pos.open[unsigned(slot)], slot)


@inlined
def _play_slot(game: Variant, pos: Position, move: int, slot: int) -> None:
    """Play the move that is at `slot` in the playable cells, and end the game if it is over."""
    side = as_int(pos.side)
    _place_stone(game, pos, move, slot, side)
    if game.captures and unlikely(_may_capture(game, pos, move, side)):
        _capture(game, pos, move, side)

    if game.stones > 1 and pos.left > 1:
        pos.left -= 1
        log_step(pos, move)
    else:
        pos.left = game.stones
        log_move(pos, move)

    if _makes_line(game, pos, move, side):
        pos.end = LINE
        pos.result = stone_of(side)
    elif game.captures and unlikely(pos.pairs[unsigned(side)] >= game.captures):
        pos.end = CAPTURES
        pos.result = stone_of(side)
    elif unlikely(pos.open_count == 0):
        pos.end = FULL


@inlined
def _place_stone(game: Variant, pos: Position, move: int, slot: int, side: int) -> None:
    """Put a side's stone on the cell that is at `slot` in the playable cells."""
    # The cell's slot goes to the cell above it, under gravity, or else to the last playable cell.
    if game.gravity and move >= game.columns:
        replacement = unsigned(move - game.columns)
    else:
        pos.open_count -= 1
        replacement = unsigned(pos.open[unsigned(pos.open_count)])
    pos.open[unsigned(slot)] = replacement
    pos.slot[replacement] = slot

    tables = game.tables
    cell = unsigned(move)
    pos.board[cell] = stone_of(side)
    pos.zobrist ^= tables.keys[cell, unsigned(side)]
    for direction in range(4):
        pos.marks[tables.line[cell, direction], unsigned(side)] |= tables.mark[cell, direction]


@inlined
def set_board(game: Variant, pos: Position, board: Array, side: int) -> None:
    """Turn the start into this board, with `side` to move. The rules have no captures.

    If both sides have a line, the one that has just moved wins.
    """
    placed = 0
    for cell in range(game.cells - 1, -1, -1):  # from the bottom up, for gravity
        if board[cell]:
            _place_stone(game, pos, cell, pos.slot[cell], as_int(board[cell] < 0))
            placed += 1
    set_ply(pos, placed, side)
    if game.stones > 1 and placed:  # the spec has checked that a game could have these stones
        pos.ply = placed
        pos.left = game.stones - (placed - 1) % game.stones

    last_mover = 1 - side if pos.left == game.stones else side
    pos.end = FULL if pos.open_count == 0 else 0
    for cell in range(game.cells):
        stone = pos.board[cell]
        if stone and pos.result != stone_of(last_mover) and _is_in_line(game, pos, cell, stone):
            pos.end = LINE
            pos.result = stone


# Lines.


@inlined
def completes_line(game: Variant, pos: Position, cell: int, side: int) -> bool:
    """Return whether a stone of this side on this empty cell would win, by a line or a capture."""
    if game.captures and unlikely(_may_capture(game, pos, cell, side)):
        pairs = as_int(pos.pairs[unsigned(side)])
        for direction in range(4):
            no_unroll()
            place = as_int(game.tables.place[cell, direction])
            pairs += closes_pair(game, pos, place, -1, side)
            pairs += closes_pair(game, pos, place, 1, side)
        if pairs >= game.captures:
            return True
    return _makes_line(game, pos, cell, side)


@inlined
def _makes_line(game: Variant, pos: Position, move: int, side: int) -> bool:
    """Return whether a side's stone on this cell is part of a winning line, or would be."""
    tables = game.tables
    cell = unsigned(move)
    # Each shift lengthens the run that a bit stands for: to 2, then up to 4, and up to 8.
    second_shift = min(game.connect - 2, 2)
    third_shift = max(min(game.connect - 4, 4), 0)
    any_runs = 0
    for direction in range(4):
        runs = pos.marks[tables.line[cell, direction], unsigned(side)]
        runs |= tables.mark[cell, direction]
        runs &= shift_down(runs, 1)
        runs &= shift_down(runs, second_shift)
        runs &= shift_down(runs, third_shift)
        any_runs |= runs
    return unlikely(any_runs) and _is_in_line(game, pos, move, stone_of(side))


@jitted
def _is_in_line(game: Variant, pos: Position, cell: int, stone: int) -> bool:
    """Return whether this stone on this cell makes a winning line, by counting its neighbours."""
    out_of_line()
    tables = game.tables
    for direction in range(4):
        no_unroll()
        # One stone more than K settles it, and on a ring no cell may count twice.
        most = min(game.connect + 1, tables.longest[direction])
        length = 1
        for way in (-1, 1):
            place = as_int(tables.place[cell, direction]) + way
            while length < most and pos.board[tables.track[place]] == stone:
                length += 1
                place += way
        if length == game.connect or (length > game.connect and not game.exact):
            return True
    return False


# Captures.


@inlined
def _may_capture(game: Variant, pos: Position, move: int, side: int) -> bool:
    """Return False if the marks show that a side's stone on this cell would capture nothing."""
    tables = game.tables
    cell = unsigned(move)
    any_closed = 0
    for direction in range(4):
        line = tables.line[cell, direction]
        mark = tables.mark[cell, direction]
        own = pos.marks[line, unsigned(side)]
        other = pos.marks[line, unsigned(1 - side)]
        # A bit stands for four cells from its own on: an end, the pair, and the other end.
        pairs = shift_down(other, 1) & shift_down(other, 2)
        ends = (mark & shift_down(own, 3)) | (own & shift_down(mark, 3))
        any_closed |= pairs & ends
    return any_closed != 0


@inlined
def closes_pair(game: Variant, pos: Position, place: int, way: int, side: int) -> bool:
    """Return whether a side's stone at this place of the track captures the next two, either way.

    `way` is 1 or -1.
    """
    track = game.tables.track
    stone = stone_of(side)
    return bool(
        pos.board[track[unsigned(place + way)]] == -stone
        and pos.board[track[unsigned(place + 2 * way)]] == -stone
        and pos.board[track[unsigned(place + 3 * way)]] == stone
    )


@jitted
def _capture(game: Variant, pos: Position, cell: int, side: int) -> None:
    """Remove and count every pair that a side's new stone on this cell closes off."""
    out_of_line()
    tables = game.tables
    for direction in range(4):
        no_unroll()
        place = as_int(tables.place[cell, direction])
        for way in (-1, 1):
            if not closes_pair(game, pos, place, way, side):
                continue
            pos.pairs[side] += 1
            for steps in (1, 2):
                captured = tables.track[place + steps * way]
                pos.board[captured] = 0
                pos.zobrist ^= tables.keys[captured, 1 - side]
                pos.open[pos.open_count] = captured
                pos.slot[captured] = pos.open_count
                pos.open_count += 1
