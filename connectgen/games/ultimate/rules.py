"""The rules of Ultimate tic-tac-toe: win three small boards in a line.

There are nine small *boards* of nine *slots*, and both count from 0 to 8, row by row. The slot just
marked names the *target*: the board for the next move. A board that is won or full is *closed*, and
a side that is sent there may play in any open one. With all closed and no line, the game is drawn.
Under the tie-break, it then goes to the side that has won more boards, if either has.

A move is a *cell* of the whole 9x9 grid. A set of slots, or of boards, is a mask of nine bits, so
the tables of `kit/nested.py` serve for both. A side is 0 for X or 1 for O.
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
    boards_key,
    random_slot,
    target_boards,
)
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, count_bits, select, trailing_zeros, unsigned

# The arrays by board have 16 entries, of which only the first nine are used.
POSITION = position_layout(
    cells=CELLS,
    plies=CELLS,
    target=np.uint32,  # the board to play in, or ANYWHERE
    closed=np.uint32,  # the mask of the closed boards
    free_count=np.uint32,  # the number of empty cells in all the open boards
    won=(np.uint16, 2),  # by side, the mask of the boards that it has won
    marks=(np.uint16, (2, 16)),  # by side and board, the mask of its slots
    free=(np.uint16, 16),  # by board, the slots that may be played: none once it is closed
)


class UltimateFields(NamedTuple):
    """The game's constants. The first four are those that every game has."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record  # the scorer's
    counts_boards: bool  # whether the tie-break holds
    board_stake: int  # for the scorer: what any board is worth, apart from the lines through it


class Ultimate(Game, UltimateFields):
    """The type of `game` in Ultimate's functions. `engine.py` makes those functions its methods."""


@inlined
def is_legal(game: Ultimate, pos: Position, move: int) -> bool:
    """Return whether a move is a free slot of a board that the mover may play in."""
    if move == CELLS:  # a pass
        return False
    board = BOARD_OF[unsigned(move)]
    is_free = (pos.free[board] >> SLOT_OF[unsigned(move)]) & 1
    return bool(is_free and (pos.target == ANYWHERE or pos.target == board))


@inlined
def legal_moves(game: Ultimate, pos: Position, out: Array) -> int:
    """List the legal moves in `out`, and return their number."""
    count = 0
    for board in target_boards(pos):
        free = as_int(pos.free[board])
        while free:
            out[unsigned(count)] = CELL_OF[board, trailing_zeros(free)]
            count += 1
            free &= free - 1  # drop the lowest bit
    return count


@inlined
def random_move(game: Ultimate, pos: Position, stream: Stream) -> int:
    """Return a uniform choice of the legal moves."""
    # `random_slot` and NTH_FREE take the mask of the slots that are not free.
    if pos.target != ANYWHERE:
        slot = random_slot(ALL_SLOTS ^ pos.free[pos.target], stream)
        return as_int(CELL_OF[pos.target, unsigned(slot)])
    # Draw how many of all the free cells to skip, and count them off board by board. The cell is in
    # the last board that is reached. An early exit would be a branch that is too hard to predict.
    skip = below(stream, pos.free_count)
    board = nth = 0
    for each in range(9):
        board = select(skip >= 0, each, board)
        nth = select(skip >= 0, skip, nth)
        skip -= count_bits(pos.free[each])
    return as_int(CELL_OF[unsigned(board), NTH_FREE[ALL_SLOTS ^ pos.free[board], unsigned(nth)]])


@inlined
def completes_line(game: Ultimate, pos: Position, cell: int, side: int) -> bool:
    """Return whether this side's mark on a cell would win its board, and with that the game."""
    board = BOARD_OF[cell]
    bit = 1 << SLOT_OF[cell]
    wins_board = pos.free[board] & bit and HAS_LINE[pos.marks[side, board] | bit]
    return bool(wins_board and HAS_LINE[pos.won[side] | (1 << board)])


@inlined
def play(game: Ultimate, pos: Position, move: int) -> None:
    """Make a legal move, and end the game if it makes a line of boards or closes the last one."""
    side = pos.ply & 1
    board = BOARD_OF[unsigned(move)]
    slot = SLOT_OF[unsigned(move)]

    # The small board. Winning it leaves no slot free.
    mine = unsigned(pos.marks[side, board] | (1 << slot))
    free = select(HAS_LINE[mine], 0, pos.free[board] ^ (1 << slot))
    pos.free_count -= count_bits(pos.free[board] ^ free)
    pos.marks[side, board] = mine
    pos.free[board] = free

    # The large board. Each of these masks gains the board's bit only if the test holds.
    pos.won[side] |= as_int(HAS_LINE[mine]) << board
    pos.closed |= as_int(free == 0) << board
    pos.board[unsigned(move)] = stone_of(side)
    pos.target = select((pos.closed >> slot) & 1, ANYWHERE, slot)
    log_move(pos, move)
    if HAS_LINE[pos.won[side]]:
        pos.end = LINE
        pos.result = stone_of(side)
    elif pos.closed == ALL_SLOTS:
        pos.end = FULL
        if game.counts_boards:
            pos.result = np.sign(count_bits(pos.won[0]) - count_bits(pos.won[1]))


@inlined
def key(game: Ultimate, pos: Position) -> int:
    """Return a 64-bit hash of the position."""
    return boards_key(pos)
