"""Random games, one in each SIMD lane. They equal those of `random_move`.

One row of one small board is a byte: its three lowest bits are the marks of even turns, and the
bits four places up those of odd turns. A vector holds that row for all the games. Lanes cannot
index memory separately, so each game's target board is gathered into `in_play` with masks, marked
there, and scattered back. The rare game that may play anywhere picks its board alone, outside the
vector.

A game that ends is replaced in its lane by the next, as `games/relay.py` describes.
"""

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games import relay
from connectgen.games.interface import Position, stone_of
from connectgen.games.kit.nested import BOARD_OF, CELL_OF, CELLS, SLOT_OF
from connectgen.games.nineboard.rules import Nineboard
from connectgen.games.outcomes import WholeGames
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import below
from connectgen.jit.scalar import (
    as_int,
    minus,
    no_unroll,
    select,
    trailing_zeros,
    unaliased,
    unsigned,
)
from connectgen.jit.simd.lanes import (
    EVERY_LANE,
    LANES,
    lanes_where,
    load_bytes,
    store_bytes,
    store_where,
)

EITHER_SIDE = 0x11
BOARDS = layout(
    **relay.FIELDS,
    cell=relay.EACH_GAME,  # just played
    target=relay.EACH_GAME,
    choices=relay.EACH_GAME,  # the target's free slots, or CELLS for anywhere
    in_play=(np.uint8, (3, LANES)),  # the target's rows
    marks=(np.uint8, (9, 3, LANES)),
)


def play(game: Nineboard, records: Array, games: WholeGames) -> int:
    return _play(game, new_record(BOARDS), records[0], games)


@kernel
def _play(game: Nineboard, boards: Record, pos: Position, games: WholeGames) -> int:
    unaliased()
    turn, anywhere, pos.margin = 0, EVERY_LANE, np.nan
    for lane in range(LANES):
        no_unroll()
        _start(game, boards, lane, turn, games)
    while boards.finished < len(games.outcomes.plies):
        relay.draw_below(boards, boards.choices)
        while anywhere:
            _choose_a_board(boards, trailing_zeros(anywhere))
            anywhere &= minus(anywhere, 1)
        slot = _mark(boards, 4 * (turn & 1))
        won = lanes_where(_has_line(boards.in_play, 4 * (turn & 1)))
        _go_to(boards, slot)
        for lane in range(LANES):
            relay.note_move(boards, lane, turn, boards.cell[lane], games)
        turn += 1
        anywhere = stopped = won | lanes_where(load_bytes(boards.choices, 0) == 0)
        while stopped:
            lane, stopped = trailing_zeros(stopped), stopped & minus(stopped, 1)
            pos.ply, line = relay.plies_before(game, boards, lane, turn), won >> lane & 1
            boards.choices[lane] = CELLS
            if line or game.draw_when_full or pos.ply == CELLS:
                pos.end, pos.result = select(line, LINE, FULL), line * -stone_of(pos.ply & 1)
                relay.note_end(boards, lane, pos, games)
                _start(game, boards, lane, turn, games)
    return relay.close_gaps(game, games)


@inlined
def _start(game: Nineboard, boards: Record, lane: int, turn: int, games: WholeGames) -> None:
    relay.seat_next(game, boards, lane, turn, games)
    boards.choices[lane] = CELLS
    for board in range(9):
        for row in range(3):
            boards.marks[board, row, lane] = 0


@inlined
def _choose_a_board(boards: Record, lane: int) -> None:
    """Draw until the cell is free, and leave the lane as if it had been sent there."""
    cell = as_int(boards.drawn[lane])
    while not _is_free(boards, lane, BOARD_OF[unsigned(cell)], SLOT_OF[unsigned(cell)]):
        cell = below(boards.streams[lane], CELLS)
    board, skipped = BOARD_OF[unsigned(cell)], 0
    for slot in range(8):
        skipped += (slot < SLOT_OF[unsigned(cell)]) & _is_free(boards, lane, board, slot)
    boards.target[lane], boards.drawn[lane] = board, skipped
    for row in range(3):
        boards.in_play[row, lane] = boards.marks[board, row, lane]


@inlined
def _is_free(boards: Record, lane: int, board: int, slot: int) -> bool:
    return (
        not boards.marks[unsigned(board), unsigned(slot) // 3, lane]
        & EITHER_SIDE << unsigned(slot) % 3
    )


@inlined
def _mark(boards: Record, half: int) -> int:
    """Mark the drawn one among the free slots, and return it. Adding a mask counts down by one."""
    to_skip = load_bytes(boards.drawn, 0)
    slot = cell = to_skip & 0
    for row in range(3):
        marks = load_bytes(boards.in_play[row], 0)
        for column in range(3):
            free = marks & EITHER_SIDE << column == 0
            here, to_skip = free & (to_skip == 0), to_skip + free
            marks = marks | here & 1 << column << half
            slot, cell = slot | here & 3 * row + column, cell | here & 9 * row + column
        store_bytes(boards.in_play[row], 0, marks)
    for board in range(9):
        here = load_bytes(boards.target, 0) == board
        cell = cell + (here & CELL_OF[board, 0])
        for row in range(3):
            store_where(boards.marks[board, row], here, load_bytes(boards.in_play[row], 0))
    store_bytes(boards.cell, 0, cell)
    return slot


@inlined
def _has_line(rows: Array, half: int) -> int:
    top = load_bytes(rows[0], 0) >> half & 7
    middle = load_bytes(rows[1], 0) >> half & 7
    bottom = load_bytes(rows[2], 0) >> half & 7
    across = (top == 7) | (middle == 7) | (bottom == 7)
    crossing = top & bottom | top + top & bottom >> 1 | top >> 1 & bottom + bottom
    return across | ~(crossing & middle == 0)


@inlined
def _go_to(boards: Record, target: int) -> None:
    choices = target & 0
    for row in range(3):
        marks = target & 0
        for board in range(9):
            marks = marks | load_bytes(boards.marks[board, row], 0) & (target == board)
        for column in range(3):
            choices = choices - (marks & EITHER_SIDE << column == 0)
        store_bytes(boards.in_play[row], 0, marks)
    store_bytes(boards.target, 0, target)
    store_bytes(boards.choices, 0, choices)
