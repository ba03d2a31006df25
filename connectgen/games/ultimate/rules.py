"""Ultimate tic-tac-toe: win three small boards in a line.

The slot just marked names the board for the next move. A board that is won or full is closed, and a
side that is sent there may play in any open one. With all closed and no line, the game is drawn.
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
    NTH_FREE,
    SLOT_OF,
    random_slot,
    target_boards,
)
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, count_bits, select, trailing_zeros, unsigned

POSITION = position_layout(
    CELLS,
    CELLS,
    target=np.uint32,  # the board to play in, or ANYWHERE
    closed=np.uint32,  # a bit for each board
    free_count=np.uint32,  # the empty cells of all open boards
    won=(np.uint16, 2),  # by side, a bit for each board
    marks=(np.uint16, (2, 16)),  # by side and board
    free=(np.uint16, 16),  # by board, the slots that may be played: none once it is closed
)


class UltimateFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record


class Ultimate(Game, UltimateFields):
    """`engine.py` makes the functions below, and the scorer's, its methods."""


@inlined
def is_legal(game: Ultimate, pos: Position, move: int) -> bool:
    if move == CELLS:
        return False
    board = BOARD_OF[unsigned(move)]
    is_free = pos.free[board] >> SLOT_OF[unsigned(move)] & 1
    return bool(is_free and (pos.target == ANYWHERE or pos.target == board))


@inlined
def legal_moves(game: Ultimate, pos: Position, out: Array) -> int:
    count = 0
    for board in target_boards(pos):
        free = as_int(pos.free[board])
        while free:
            out[unsigned(count)] = CELL_OF[board, trailing_zeros(free)]
            count, free = count + 1, free & free - 1
    return count


@inlined
def random_move(game: Ultimate, pos: Position, stream: Stream) -> int:
    if pos.target != ANYWHERE:
        slot = random_slot(ALL_SLOTS ^ pos.free[pos.target], stream)
        return as_int(CELL_OF[pos.target, unsigned(slot)])
    skip, board, nth = below(stream, pos.free_count), 0, 0
    for each in range(9):  # the last board that starts at or before the drawn cell
        board, nth = select(skip >= 0, each, board), select(skip >= 0, skip, nth)
        skip -= count_bits(pos.free[each])
    return as_int(CELL_OF[unsigned(board), NTH_FREE[ALL_SLOTS ^ pos.free[board], unsigned(nth)]])


@inlined
def completes_line(game: Ultimate, pos: Position, cell: int, side: int) -> bool:
    board, bit = BOARD_OF[cell], 1 << SLOT_OF[cell]
    wins_board = pos.free[board] & bit and HAS_LINE[pos.marks[side, board] | bit]
    return bool(wins_board and HAS_LINE[pos.won[side] | 1 << board])


@inlined
def play(game: Ultimate, pos: Position, move: int) -> None:
    side, board, slot = pos.ply & 1, BOARD_OF[unsigned(move)], SLOT_OF[unsigned(move)]
    mine = unsigned(pos.marks[side, board] | 1 << slot)
    free = select(HAS_LINE[mine], 0, pos.free[board] ^ 1 << slot)
    pos.free_count -= count_bits(pos.free[board] ^ free)
    pos.marks[side, board], pos.free[board] = mine, free
    pos.won[side] |= as_int(HAS_LINE[mine]) << board
    pos.closed |= as_int(free == 0) << board
    pos.board[unsigned(move)] = stone_of(side)
    pos.target = select(pos.closed >> slot & 1, ANYWHERE, slot)
    log_move(pos, move)
    if HAS_LINE[pos.won[side]]:
        pos.end, pos.result = LINE, stone_of(side)
    elif pos.closed == ALL_SLOTS:
        pos.end = FULL
