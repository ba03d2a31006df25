"""Nine-board tic-tac-toe: three in a row inside any small board wins.

Nine small *boards* have nine *slots* each, and both count 0 to 8, row by row. A move is a *cell* of
the whole 9x9 grid. A side's marks on one board are a mask with a bit for each slot.

The slot just marked names the board for the next move. If that board is full, the side to move
may play anywhere, or by the other rule the game is drawn.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.interface import Game, Position, Traits, log_move, position_layout, stone_of
from connectgen.games.kit.nested import (
    ALL_SLOTS,
    BOARD_OF,
    CELL_OF,
    CELLS,
    HAS_LINE,
    SLOT_OF,
    random_slot,
    taken,
    target_boards,
)
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, trailing_zeros, unlikely, unsigned

POSITION = position_layout(
    CELLS,
    CELLS,
    target=np.uint32,  # the board to play in, or ANYWHERE
    marks=(np.uint16, (2, 16)),  # masks, by side and board; only nine of the 16 are used
)


class NineboardFields(NamedTuple):
    """The engine's constants. The first four are those of every game."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record  # the scorer's
    draw_when_full: bool  # being sent to a full board draws the game


class Nineboard(Game, NineboardFields):
    """The type of the `game` argument below. `engine.py` makes these functions its methods."""


@inlined
def is_legal(game: Nineboard, pos: Position, move: int) -> bool:
    """Return whether the move is an empty cell of a board that the mover may play in."""
    if move == CELLS or pos.board[unsigned(move)]:  # CELLS is the pass
        return False
    return bool(pos.target == ANYWHERE or pos.target == BOARD_OF[unsigned(move)])


@inlined
def legal_moves(game: Nineboard, pos: Position, out: Array) -> int:
    """List the legal cells in `out`, and return their number."""
    count = 0
    for board in target_boards(pos):
        free = ALL_SLOTS ^ taken(pos, board)
        while free:
            out[unsigned(count)] = CELL_OF[board, trailing_zeros(free)]
            count += 1
            free &= free - 1  # clear the lowest bit
    return count


@inlined
def random_move(game: Nineboard, pos: Position, stream: Stream) -> int:
    """Draw one of the legal cells, each as likely as the next."""
    board, slot = _random_place(pos, stream)
    return as_int(CELL_OF[unsigned(board), unsigned(slot)])


@inlined
def _random_place(pos: Position, stream: Stream) -> tuple[int, int]:
    """Draw a legal move, and return its board and slot."""
    if unlikely(pos.target == ANYWHERE):
        while True:  # draw from the whole grid until the cell is empty
            cell = unsigned(below(stream, CELLS))
            if not pos.board[cell]:
                return as_int(BOARD_OF[cell]), as_int(SLOT_OF[cell])
    return as_int(pos.target), random_slot(taken(pos, pos.target), stream)


@inlined
def completes_line(game: Nineboard, pos: Position, cell: int, side: int) -> bool:
    """Return whether this side's mark on this empty cell would make three in a row."""
    return bool(HAS_LINE[pos.marks[side, BOARD_OF[cell]] | (1 << SLOT_OF[cell])])


@inlined
def play(game: Nineboard, pos: Position, move: int) -> None:
    """Play a legal move, given as a cell."""
    mark(game, pos, BOARD_OF[unsigned(move)], SLOT_OF[unsigned(move)])


@inlined
def play_at_random(game: Nineboard, pos: Position, stream: Stream) -> None:
    """Play the move that `random_move` would draw."""
    board, slot = _random_place(pos, stream)
    mark(game, pos, board, slot)


@inlined
def mark(game: Nineboard, pos: Position, board: int, slot: int) -> None:
    """Play a legal move, given as a board and a slot. Set the next target, or end the game."""
    side = pos.ply & 1
    cell = CELL_OF[unsigned(board), unsigned(slot)]
    mine = unsigned(pos.marks[side, unsigned(board)] | (1 << slot))
    pos.marks[side, unsigned(board)] = mine
    pos.board[cell] = stone_of(side)
    pos.target = slot
    log_move(pos, cell)
    if HAS_LINE[mine]:
        pos.end = LINE
        pos.result = stone_of(side)
    elif unlikely(taken(pos, slot) == ALL_SLOTS):  # the next board is full
        pos.target = ANYWHERE
        if game.draw_when_full or pos.ply == CELLS:
            pos.end = FULL
