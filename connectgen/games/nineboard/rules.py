"""Nine-board tic-tac-toe: three in a row inside any small board wins.

The slot just marked names the board for the next move. Boards and slots count 0 to 8, row by
row, and a side's marks on one board are a 9-bit mask.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.interface import Position, log_move, position_layout, stone_of
from connectgen.games.nineboard.spec import ANYWHERE
from connectgen.jit.decorators import inlined
from connectgen.jit.machine import as_int, count_bits, index, seldom, trailing_zeros
from connectgen.jit.rng import Stream, below

if TYPE_CHECKING:
    from connectgen.games.nineboard.engine import Nineboard

CELLS = 81
ALL_SLOTS = 0b111_111_111
LINES = np.array([0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124])

_ROW, _COLUMN = np.divmod(np.arange(CELLS), 9)
BOARD_OF = (_ROW // 3 * 3 + _COLUMN // 3).astype(np.uint8)
SLOT_OF = (_ROW % 3 * 3 + _COLUMN % 3).astype(np.uint8)
CELL_OF = np.argsort(9 * BOARD_OF + SLOT_OF).reshape(9, 9).astype(np.uint8)

_MASKS = np.arange(512)[:, None]
HAS_LINE = (_MASKS & LINES == LINES).any(axis=1)
NTH_FREE = np.argsort(_MASKS >> np.arange(9) & 1, axis=1, kind="stable").astype(np.uint8)

POSITION = position_layout(
    CELLS,
    CELLS,
    target=np.uint32,  # the board to play in, or ANYWHERE
    marks=(np.uint16, (2, 16)),  # by side and board
)


@inlined
def taken(pos: Position, board: int) -> int:
    return as_int(pos.marks[0, board] | pos.marks[1, board])


@inlined
def is_legal(game: Nineboard, pos: Position, move: int) -> bool:
    if move == CELLS or pos.board[index(move)]:
        return False
    return bool(pos.target == ANYWHERE or pos.target == BOARD_OF[index(move)])


@inlined
def legal_moves(game: Nineboard, pos: Position, out: Array) -> int:
    count = 0
    for board in target_boards(pos):
        free = ALL_SLOTS ^ taken(pos, board)
        while free:
            out[index(count)] = CELL_OF[board, trailing_zeros(free)]
            count += 1
            free &= free - 1
    return count


@inlined
def target_boards(pos: Position) -> range:
    anywhere = pos.target == ANYWHERE
    return range(0 if anywhere else as_int(pos.target), 9 if anywhere else pos.target + 1)


@inlined
def random_move(game: Nineboard, pos: Position, stream: Stream) -> int:
    board, slot = _random_place(pos, stream)
    return as_int(CELL_OF[index(board), index(slot)])


@inlined
def _random_place(pos: Position, stream: Stream) -> tuple[int, int]:
    if seldom(pos.target == ANYWHERE):
        while True:
            cell = index(below(stream, CELLS))
            if not pos.board[cell]:
                return as_int(BOARD_OF[cell]), as_int(SLOT_OF[cell])
    return as_int(pos.target), random_slot(taken(pos, pos.target), stream)


@inlined
def random_slot(barred: int, stream: Stream) -> int:
    return as_int(NTH_FREE[index(barred), index(below(stream, count_bits(ALL_SLOTS ^ barred)))])


@inlined
def completes_line(game: Nineboard, pos: Position, cell: int, side: int) -> bool:
    return bool(HAS_LINE[pos.marks[side, BOARD_OF[cell]] | 1 << SLOT_OF[cell]])


@inlined
def play(game: Nineboard, pos: Position, move: int) -> None:
    mark(game, pos, BOARD_OF[index(move)], SLOT_OF[index(move)])


@inlined
def play_at_random(game: Nineboard, pos: Position, stream: Stream) -> None:
    board, slot = _random_place(pos, stream)
    mark(game, pos, board, slot)


@inlined
def mark(game: Nineboard, pos: Position, board: int, slot: int) -> None:
    side, cell = pos.ply & 1, CELL_OF[index(board), index(slot)]
    mine = index(pos.marks[side, index(board)] | 1 << slot)
    pos.marks[side, index(board)] = mine
    pos.board[cell] = stone_of(side)
    pos.target = slot
    log_move(pos, cell)
    if HAS_LINE[mine]:
        pos.end = LINE
        pos.result = stone_of(side)
    elif seldom(taken(pos, slot) == ALL_SLOTS):
        pos.target = ANYWHERE
        if game.draw_when_full or pos.ply == CELLS:
            pos.end = FULL
