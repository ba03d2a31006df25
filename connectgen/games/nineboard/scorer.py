"""Scores nine-board's moves and positions, from tables over all 3^9 ways to fill a small board.

A side's marks on one *board* are a mask with a bit for each of its nine *slots*. `code_of` turns
two masks into an index of the tables, as seen by the side whose mask is first. A move on slot s
sends the opponent to board s, which is called "there" below. An *open pair* is two marks in a line
whose third slot is empty. A move's *gain* is what it adds to the value of its own board.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, LOSING, UNKNOWN, WINNING, Position, mark_cell
from connectgen.games.kit.nested import (
    ALL_SLOTS,
    BITS,
    BOARD_OF,
    CELL_OF,
    FINISHING,
    HAS_LINE,
    LINES,
    POWERS,
    SLOT_OF,
    boards_key,
    can_finish,
    code_of,
    random_slot,
    taken,
    target_boards,
)
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.games.kit.scores import clear_scores
from connectgen.games.nineboard.rules import Nineboard, mark, play_at_random
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import layout
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import as_int, no_unroll, select, trailing_zeros, unsigned

# The evaluation's weights, tuned by matches.
OPEN_PAIR = 3000  # for each empty slot that would make a line
BLOCKED_PAIR = 1000  # for each line in which an own mark blocks two of the opponent's
CENTRE = 300  # for a mark on a board's centre
CORNER = 50  # for each mark on a corner
WIN_IN_HAND = 50_000  # for the side to move, if it may play in a board where it has an open pair

# A move scores BASE, plus its gain, less the best gain of a reply. Each gain has its divisor.
BASE = 700
GAIN_DIVISOR = 12
REPLY_DIVISOR = 24

# By a board's code.
TABLES = layout(
    value=(np.int16, 3**9),  # its worth to one side, less its worth to the other
    reply=(np.int16, 3**9),  # the most that one more mark could gain, over REPLY_DIVISOR
)


def tables() -> dict[str, Array]:
    """Compute the two arrays of TABLES, by their names."""
    codes = np.arange(3**9)
    slots = codes[:, None] // POWERS % 3  # by code and slot: 0 empty, 1 mine, 2 theirs
    mine = (slots == 1) @ BITS
    theirs = (slots == 2) @ BITS
    value = _worth(mine, theirs) - _worth(theirs, mine)
    gains = value[codes[:, None] + (slots == 0) * POWERS] - value[:, None]  # by code and slot
    return {"value": value, "reply": gains.max(axis=1) // REPLY_DIVISOR}


def _worth(mine: Array, theirs: Array) -> Array:
    """Return what each small board is worth to the side with the marks `mine`."""
    own = np.bitwise_count(mine[:, None] & LINES)  # the marks in each of the eight lines
    other = np.bitwise_count(theirs[:, None] & LINES)
    worth: Array = (
        OPEN_PAIR * np.bitwise_count(FINISHING[mine] & ~(mine | theirs)).astype(int)
        + BLOCKED_PAIR * ((own == 1) & (other == 2)).sum(axis=1)
        + CENTRE * ((mine >> 4) & 1)  # slot 4 is the centre
        + CORNER * np.bitwise_count(mine & 0b101_000_101).astype(int)
    )
    return worth


@inlined
def score_moves(game: Nineboard, pos: Position, scores: Array) -> int:
    """Score every cell for the side to move, and return the best. Illegal ones are negative."""
    clear_scores(game, scores)
    best = 0
    for board in target_boards(pos):
        free = ALL_SLOTS ^ taken(pos, board)
        while free:
            slot = trailing_zeros(free)
            free &= free - 1  # clear the lowest bit
            score = score_move(game, pos, board, slot)
            scores[CELL_OF[board, slot]] = score
            best = max(best, score)
    return best


@inlined
def score_move(game: Nineboard, pos: Position, board: int, slot: int) -> int:
    """Score a legal move: WINNING, LOSING if the opponent can then win, or else by its gain."""
    tables = game.tables
    side = pos.ply & 1
    before = as_int(pos.marks[side, board])
    theirs = as_int(pos.marks[1 - side, board])
    after = before | (1 << slot)
    if HAS_LINE[unsigned(after)]:
        return WINNING
    mine_there = select(slot == board, after, pos.marks[side, unsigned(slot)])
    theirs_there = as_int(pos.marks[1 - side, unsigned(slot)])
    if (mine_there | theirs_there) == ALL_SLOTS and not game.draw_when_full:
        # That board is full, so the opponent could win in any other.
        for other in range(9):
            mine_elsewhere = after if other == board else as_int(pos.marks[side, other])
            if can_finish(as_int(pos.marks[1 - side, other]), mine_elsewhere):
                return LOSING
    gain = tables.value[code_of(after, theirs)] - tables.value[code_of(before, theirs)]
    # An unsigned division is faster than Python's, which must round negative numbers down.
    score = as_int(np.uint32(max(BASE * GAIN_DIVISOR + gain, 0)) // np.uint32(GAIN_DIVISOR))
    score = max(score - tables.reply[code_of(theirs_there, mine_there)], LOSING + 1)
    return select(can_finish(theirs_there, mine_there), LOSING, min(score, FORCED - 1))


@inlined
def _standing(game: Nineboard, pos: Position) -> int:
    """Return the total value of the nine boards to the side to move."""
    side = pos.ply & 1
    total = 0
    for board in range(9):
        total += game.tables.value[code_of(pos.marks[side, board], pos.marks[1 - side, board])]
    return total


@inlined
def evaluate(game: Nineboard, pos: Position) -> int:
    """Return the boards' value to the side to move, with a bonus if it can win at once."""
    side = pos.ply & 1
    total = _standing(game, pos)
    for board in target_boards(pos):
        if can_finish(pos.marks[side, board], pos.marks[1 - side, board]):
            return total + WIN_IN_HAND
    return total


@inlined
def look_ahead(game: Nineboard, pos: Position) -> int:
    """Return the best `evaluate` after one move, from the tables, without playing the moves.

    It returns UNKNOWN if a move could end the game, or if either side may play anywhere.
    """
    if pos.target == ANYWHERE:
        return UNKNOWN
    value = game.tables.value
    side = pos.ply & 1
    board = pos.target
    before = as_int(pos.marks[side, board])
    theirs = as_int(pos.marks[1 - side, board])
    free = ALL_SLOTS ^ (before | theirs)
    must_play_out = can_finish(before, theirs)
    best = UNKNOWN  # the highest value of this board after a move, less any danger
    while free:
        slot = trailing_zeros(free)
        free &= free - 1  # clear the lowest bit
        after = before | (1 << slot)
        mine_there = select(slot == board, after, as_int(pos.marks[side, unsigned(slot)]))
        theirs_there = as_int(pos.marks[1 - side, unsigned(slot)])
        must_play_out |= (mine_there | theirs_there) == ALL_SLOTS
        danger = WIN_IN_HAND * can_finish(theirs_there, mine_there)
        best = max(best, value[code_of(after, theirs)] - danger)
    other_boards = _standing(game, pos) - value[code_of(before, theirs)]
    return select(must_play_out, UNKNOWN, other_boards + best)


@inlined
def key(game: Nineboard, pos: Position) -> int:
    """Return a 64-bit hash of the marks and of the board to play in."""
    return boards_key(pos)


@jitted
def cell_worth(game: Nineboard, pos: Position, cell: int, side: int) -> int:
    """Return what a side would gain by a mark on this empty cell, whoever is to move."""
    mine = pos.marks[side, BOARD_OF[cell]]
    theirs = pos.marks[1 - side, BOARD_OF[cell]]
    after = mine | (1 << SLOT_OF[cell])
    if HAS_LINE[after]:
        return WINNING
    gain = game.tables.value[code_of(after, theirs)] - game.tables.value[code_of(mine, theirs)]
    return as_int(max(gain, 0) // GAIN_DIVISOR)


@inlined
def play_quickly(game: Nineboard, pos: Position, stream: Stream) -> None:
    """Make a playout's move: a win, or else a random move that does not give the opponent one."""
    if pos.target == ANYWHERE:
        play_at_random(game, pos, stream)
        return
    side = pos.ply & 1
    board = pos.target
    free = ALL_SLOTS ^ taken(pos, board)
    choices = free & FINISHING[pos.marks[side, board]]
    if not choices:
        for slot in range(9):  # a bit for each board in which the opponent could not win
            choices |= (not can_finish(pos.marks[1 - side, slot], pos.marks[side, slot])) << slot
        choices = (choices & free) or free
    # `random_slot` takes the mask of the slots that it may not choose.
    mark(game, pos, board, random_slot(ALL_SLOTS ^ choices, stream))


@inlined
def mark_planes(game: Nineboard, pos: Position, scratch: Array, planes: Array) -> None:
    """Mark the empty cells that would make a line: the mover's in plane 0, the opponent's in 1."""
    for plane in range(2):
        for board in range(9):
            no_unroll()
            slots = FINISHING[pos.marks[(pos.ply & 1) ^ plane, board]] & ~taken(pos, board)
            while slots:
                mark_cell(planes, plane, CELL_OF[board, trailing_zeros(slots)], True)
                slots &= slots - 1  # clear the lowest bit
