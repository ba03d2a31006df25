"""Random games, 32 in one vector. They are the games of `random_move`.

A row of a small board is a vector with a byte for each game. Its three lowest bits are the marks
of even turns, and those four places up are the marks of odd turns.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games import relay
from connectgen.games.interface import Position, stone_of
from connectgen.games.nineboard.rules import BOARD_OF, CELL_OF, CELLS, SLOT_OF
from connectgen.games.outcomes import WholeGames
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.lanes import LANES, lanes_where, load_bytes, store_bytes, store_where
from connectgen.jit.machine import as_int, either, index, rolled, trailing_zeros, unaliased
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import below

if TYPE_CHECKING:
    from connectgen.games.nineboard.engine import Nineboard

EITHER_SIDE = 0x11
BOARDS = layout(
    **relay.FIELDS,
    cell=relay.EACH_GAME,  # just played
    target=relay.EACH_GAME,
    choices=relay.EACH_GAME,  # its free slots, or CELLS for anywhere
    in_play=(np.uint8, (3, LANES)),  # its rows
    marks=(np.uint8, (9, 3, LANES)),
)


def play(game: Nineboard, records: Array, games: WholeGames) -> int:
    return _play(game, new_record(BOARDS), records[0], games)


@kernel
def _play(game: Nineboard, b: Record, pos: Position, games: WholeGames) -> int:
    unaliased()
    turn, anywhere, pos.margin = 0, (1 << LANES) - 1, np.nan
    for lane in range(LANES):
        rolled()
        _start(game, b, lane, turn, games)
    while b.finished < len(games.outcomes.plies):
        relay.draw_below(b, b.choices)
        while anywhere:
            _choose_a_board(b, trailing_zeros(anywhere))
            anywhere &= anywhere - 1
        slot = _mark(b, 4 * (turn & 1))
        won = lanes_where(_has_line(b.in_play, 4 * (turn & 1)))
        _go_to(b, slot)
        for lane in range(LANES):
            relay.note_move(b, lane, turn, b.cell[lane], games)
        turn += 1
        anywhere = stopped = won | lanes_where(load_bytes(b.choices, 0) == 0)
        while stopped:
            lane, stopped = trailing_zeros(stopped), stopped & stopped - 1
            pos.ply, line = relay.plies_before(game, b, lane, turn), won >> lane & 1
            b.choices[lane] = CELLS
            if line or game.draw_when_full or pos.ply == CELLS:
                pos.end, pos.result = either(line, LINE, FULL), line * -stone_of(pos.ply & 1)
                relay.note_end(b, lane, pos, games)
                _start(game, b, lane, turn, games)
    return relay.close_gaps(game, games)


@inlined
def _start(game: Nineboard, b: Record, lane: int, turn: int, games: WholeGames) -> None:
    relay.seat_next(game, b, lane, turn, games)
    b.choices[lane] = CELLS
    for board in range(9):
        for row in range(3):
            b.marks[board, row, lane] = 0


@inlined
def _choose_a_board(b: Record, lane: int) -> None:
    """Draw until the cell is free, and leave the lane as if it had been sent there."""
    cell = as_int(b.drawn[lane])
    while not _is_free(b, lane, BOARD_OF[index(cell)], SLOT_OF[index(cell)]):
        cell = below(b.streams[lane], CELLS)
    board, skipped = BOARD_OF[index(cell)], 0
    for slot in range(8):
        skipped += (slot < SLOT_OF[index(cell)]) & _is_free(b, lane, board, slot)
    b.target[lane], b.drawn[lane] = board, skipped
    for row in range(3):
        b.in_play[row, lane] = b.marks[board, row, lane]


@inlined
def _is_free(b: Record, lane: int, board: int, slot: int) -> bool:
    return not b.marks[index(board), index(slot) // 3, lane] & EITHER_SIDE << index(slot) % 3


@inlined
def _mark(b: Record, half: int) -> int:
    """Mark the drawn one among the free slots, and return it. A comparison that holds is -1."""
    to_skip = load_bytes(b.drawn, 0)
    slot = cell = to_skip & 0
    for row in range(3):
        marks = load_bytes(b.in_play[row], 0)
        for column in range(3):
            free = marks & EITHER_SIDE << column == 0
            here, to_skip = free & (to_skip == 0), to_skip + free
            marks = marks | here & 1 << column << half
            slot, cell = slot | here & 3 * row + column, cell | here & 9 * row + column
        store_bytes(b.in_play[row], 0, marks)
    for board in range(9):
        here = load_bytes(b.target, 0) == board
        cell = cell + (here & CELL_OF[board, 0])
        for row in range(3):
            store_where(b.marks[board, row], here, load_bytes(b.in_play[row], 0))
    store_bytes(b.cell, 0, cell)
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
def _go_to(b: Record, target: int) -> None:
    choices = target & 0
    for row in range(3):
        marks = target & 0
        for board in range(9):
            marks = marks | load_bytes(b.marks[board, row], 0) & (target == board)
        for column in range(3):
            choices = choices - (marks & EITHER_SIDE << column == 0)
        store_bytes(b.in_play[row], 0, marks)
    store_bytes(b.target, 0, target)
    store_bytes(b.choices, 0, choices)
