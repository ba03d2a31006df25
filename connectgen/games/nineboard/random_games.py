"""Random games of nine-board, one in each SIMD lane. They equal those of `random_move`.

A game has nine small *boards* of nine *slots*, and the slot just marked names the *target* board
for the next move. All lanes move once in a *turn*.

One row of one small board is a byte: its three lowest bits are the marks of even turns, and the
bits four places up those of odd turns. A vector holds that row for all the games. Lanes cannot
index memory separately, so each game's target board is gathered into `in_play` with masks, marked
there, and scattered back. The rare game that may play anywhere picks its board alone, outside the
vector.

A *mask* is what comparing vectors gives: 255 (or -1) in the lanes where it holds, and 0 elsewhere.
So `mask & value` selects, and adding or subtracting a mask counts. Vectors are annotated as `int`,
and `vector & 0` makes one of zeros.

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

EITHER_SIDE = 0x11  # both sides' bits for the first slot of a row
FULL_ROW = 0b111
# The games in all the lanes. The last index of each field is the lane.
BOARDS = layout(
    **relay.FIELDS,
    cell=relay.EACH_GAME,  # the move that was just played
    target=relay.EACH_GAME,  # the board to play in
    choices=relay.EACH_GAME,  # the number of the target's free slots, or CELLS for anywhere
    in_play=(np.uint8, (3, LANES)),  # the target's rows
    marks=(np.uint8, (9, 3, LANES)),  # by board and row
)


def play(game: Nineboard, records: Array, games: WholeGames) -> int:
    """Play the batch of games, and return their number of moves. `records` are scratch."""
    return _play(game, new_record(BOARDS), records[0], games)


@kernel
def _play(game: Nineboard, boards: Record, pos: Position, games: WholeGames) -> int:
    """Play turns until every game has ended. `pos` only carries outcomes to `relay.note_end`."""
    unaliased()
    pos.margin = np.nan
    turn = 0
    anywhere = EVERY_LANE  # a bit for each lane that may play in any board
    for lane in range(LANES):
        no_unroll()
        _start(game, boards, lane, turn, games)
    while boards.finished < len(games.outcomes.plies):
        relay.draw_below(boards, boards.choices)
        while anywhere:
            _choose_a_board(boards, trailing_zeros(anywhere))
            anywhere &= minus(anywhere, 1)  # clear the lowest bit
        shift = 4 * (turn & 1)
        slot = _mark(boards, shift)
        won = lanes_where(_has_line(boards.in_play, shift))
        _go_to(boards, slot)
        for lane in range(LANES):
            relay.note_move(boards, lane, turn, boards.cell[lane], games)
        turn += 1

        # A lane that has won or is sent to a full board plays anywhere, in this game or the next.
        anywhere = stopped = won | lanes_where(load_bytes(boards.choices, 0) == 0)
        while stopped:
            lane = trailing_zeros(stopped)
            stopped &= minus(stopped, 1)
            is_won = (won >> lane) & 1
            pos.ply = relay.plies_before(game, boards, lane, turn)
            boards.choices[lane] = CELLS
            if is_won or game.draw_when_full or pos.ply == CELLS:
                pos.end = select(is_won, LINE, FULL)
                pos.result = is_won * -stone_of(pos.ply & 1)  # the side that has just moved, or 0
                relay.note_end(boards, lane, pos, games)
                _start(game, boards, lane, turn, games)
    return relay.close_gaps(game, games)


@inlined
def _start(game: Nineboard, boards: Record, lane: int, turn: int, games: WholeGames) -> None:
    """Start the lane's next game, on empty boards and free to play anywhere."""
    relay.seat_next(game, boards, lane, turn, games)
    boards.choices[lane] = CELLS
    for board in range(9):
        for row in range(3):
            boards.marks[board, row, lane] = 0


@inlined
def _choose_a_board(boards: Record, lane: int) -> None:
    """Turn the draw of a lane that may play anywhere into a target board and a draw within it.

    As in the plain rules, cells are drawn from the whole grid until one is free.
    """
    cell = as_int(boards.drawn[lane])
    while not _is_free(boards, lane, BOARD_OF[unsigned(cell)], SLOT_OF[unsigned(cell)]):
        cell = below(boards.streams[lane], CELLS)
    board = BOARD_OF[unsigned(cell)]
    skipped = 0  # the free slots before the cell's
    for slot in range(8):
        skipped += (slot < SLOT_OF[unsigned(cell)]) & _is_free(boards, lane, board, slot)
    boards.target[lane] = board
    boards.drawn[lane] = skipped
    for row in range(3):
        boards.in_play[row, lane] = boards.marks[board, row, lane]


@inlined
def _is_free(boards: Record, lane: int, board: int, slot: int) -> bool:
    """Return whether a slot of a board is empty in one lane's game."""
    row = boards.marks[unsigned(board), unsigned(slot) // 3, lane]
    return not row & (EITHER_SIDE << (unsigned(slot) % 3))


@inlined
def _mark(boards: Record, shift: int) -> int:
    """In every lane, mark the drawn one of the target's free slots, and return the slots.

    The marks go `shift` bits up in their rows. The cells that were played go in `boards.cell`.
    """
    to_skip = load_bytes(boards.drawn, 0)
    slot = cell = to_skip & 0
    for row in range(3):
        marks = load_bytes(boards.in_play[row], 0)
        for column in range(3):
            free = (marks & (EITHER_SIDE << column)) == 0
            here = free & (to_skip == 0)
            to_skip = to_skip + free  # one less, where the slot is free
            marks = marks | (here & (1 << column << shift))
            slot = slot | (here & (3 * row + column))
            cell = cell | (here & (9 * row + column))
        store_bytes(boards.in_play[row], 0, marks)
    # Scatter the rows back to the target, and count the cell from that board's first.
    for board in range(9):
        here = load_bytes(boards.target, 0) == board
        cell = cell + (here & CELL_OF[board, 0])
        for row in range(3):
            store_where(boards.marks[board, row], here, load_bytes(boards.in_play[row], 0))
    store_bytes(boards.cell, 0, cell)
    return slot


@inlined
def _has_line(rows: Array, shift: int) -> int:
    """Return a mask of the lanes where the marks `shift` bits up in these rows make a line."""
    top = (load_bytes(rows[0], 0) >> shift) & FULL_ROW
    middle = (load_bytes(rows[1], 0) >> shift) & FULL_ROW
    bottom = (load_bytes(rows[2], 0) >> shift) & FULL_ROW
    across = (top == FULL_ROW) | (middle == FULL_ROW) | (bottom == FULL_ROW)
    # The slots of the middle row that would complete a column or a diagonal. Vectors have no `<<`,
    # so `row + row` shifts one.
    crossing = (top & bottom) | ((top + top) & (bottom >> 1)) | ((top >> 1) & (bottom + bottom))
    return across | ~((crossing & middle) == 0)


@inlined
def _go_to(boards: Record, target: int) -> None:
    """Make `target` each lane's board: gather its rows into `in_play`, and count its free slots."""
    choices = target & 0
    for row in range(3):
        marks = target & 0
        for board in range(9):
            marks = marks | (load_bytes(boards.marks[board, row], 0) & (target == board))
        for column in range(3):
            choices = choices - ((marks & (EITHER_SIDE << column)) == 0)  # one more, where free
        store_bytes(boards.in_play[row], 0, marks)
    store_bytes(boards.target, 0, target)
    store_bytes(boards.choices, 0, choices)
