"""Nine-board tic-tac-toe: three in a row inside any small board wins.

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
    marks=(np.uint16, (2, 16)),  # by side and board
)


class NineboardFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    draw_when_full: bool


class Nineboard(Game, NineboardFields):
    """`engine.py` makes the functions below, and the scorer's, its methods."""


@inlined
def is_legal(game: Nineboard, pos: Position, move: int) -> bool:
    if move == CELLS or pos.board[unsigned(move)]:
        return False
    return bool(pos.target == ANYWHERE or pos.target == BOARD_OF[unsigned(move)])


@inlined
def legal_moves(game: Nineboard, pos: Position, out: Array) -> int:
    count = 0
    for board in target_boards(pos):
        free = ALL_SLOTS ^ taken(pos, board)
        while free:
            out[unsigned(count)] = CELL_OF[board, trailing_zeros(free)]
            count += 1
            free &= free - 1
    return count


@inlined
def random_move(game: Nineboard, pos: Position, stream: Stream) -> int:
    board, slot = _random_place(pos, stream)
    return as_int(CELL_OF[unsigned(board), unsigned(slot)])


@inlined
def _random_place(pos: Position, stream: Stream) -> tuple[int, int]:
    if unlikely(pos.target == ANYWHERE):
        while True:
            cell = unsigned(below(stream, CELLS))
            if not pos.board[cell]:
                return as_int(BOARD_OF[cell]), as_int(SLOT_OF[cell])
    return as_int(pos.target), random_slot(taken(pos, pos.target), stream)


@inlined
def completes_line(game: Nineboard, pos: Position, cell: int, side: int) -> bool:
    return bool(HAS_LINE[pos.marks[side, BOARD_OF[cell]] | 1 << SLOT_OF[cell]])


@inlined
def play(game: Nineboard, pos: Position, move: int) -> None:
    mark(game, pos, BOARD_OF[unsigned(move)], SLOT_OF[unsigned(move)])


@inlined
def play_at_random(game: Nineboard, pos: Position, stream: Stream) -> None:
    board, slot = _random_place(pos, stream)
    mark(game, pos, board, slot)


@inlined
def mark(game: Nineboard, pos: Position, board: int, slot: int) -> None:
    side, cell = pos.ply & 1, CELL_OF[unsigned(board), unsigned(slot)]
    mine = unsigned(pos.marks[side, unsigned(board)] | 1 << slot)
    pos.marks[side, unsigned(board)] = mine
    pos.board[cell] = stone_of(side)
    pos.target = slot
    log_move(pos, cell)
    if HAS_LINE[mine]:
        pos.end = LINE
        pos.result = stone_of(side)
    elif unlikely(taken(pos, slot) == ALL_SLOTS):
        pos.target = ANYWHERE
        if game.draw_when_full or pos.ply == CELLS:
            pos.end = FULL
