"""Judging nine-board from tables over all 3^9 small boards, seen from one side."""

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

# The evaluation's weights, tuned by matches. A blocked pair counts for the side that blocked it.
OPEN_PAIR, BLOCKED_PAIR, CENTRE, CORNER = 3000, 1000, 300, 50
WIN_IN_HAND = 50_000  # for the side to move, sent where it has an open pair

# A move scores BASE, plus its gain, less a share of the best gain that it offers in return.
BASE, GAIN_DIVISOR, REPLY_DIVISOR = 700, 12, 24

TABLES = layout(value=(np.int16, 3**9), reply=(np.int16, 3**9))


def tables() -> dict[str, Array]:
    codes = np.arange(3**9)
    slots = codes[:, None] // POWERS % 3
    mine, theirs = (slots == 1) @ BITS, (slots == 2) @ BITS
    value = _worth(mine, theirs) - _worth(theirs, mine)
    gains = value[codes[:, None] + (slots == 0) * POWERS] - value[:, None]
    return {"value": value, "reply": gains.max(axis=1) // REPLY_DIVISOR}


def _worth(mine: Array, theirs: Array) -> Array:
    own, other = (np.bitwise_count(marks[:, None] & LINES) for marks in (mine, theirs))
    worth: Array = (
        OPEN_PAIR * np.bitwise_count(FINISHING[mine] & ~(mine | theirs)).astype(int)
        + BLOCKED_PAIR * ((own == 1) & (other == 2)).sum(axis=1)
        + CENTRE * (mine >> 4 & 1)
        + CORNER * np.bitwise_count(mine & 0o505).astype(int)
    )
    return worth


@inlined
def score_moves(game: Nineboard, pos: Position, scores: Array) -> int:
    clear_scores(game, scores)
    best = 0
    for board in target_boards(pos):
        free = ALL_SLOTS ^ taken(pos, board)
        while free:
            slot = trailing_zeros(free)
            free &= free - 1
            score = score_move(game, pos, board, slot)
            scores[CELL_OF[board, slot]], best = score, max(best, score)
    return best


@inlined
def score_move(game: Nineboard, pos: Position, board: int, slot: int) -> int:
    tables, side = game.tables, pos.ply & 1
    before, theirs = as_int(pos.marks[side, board]), as_int(pos.marks[1 - side, board])
    after = before | 1 << slot
    if HAS_LINE[unsigned(after)]:
        return WINNING
    mine_there = select(slot == board, after, pos.marks[side, unsigned(slot)])
    theirs_there = as_int(pos.marks[1 - side, unsigned(slot)])
    if mine_there | theirs_there == ALL_SLOTS and not game.draw_when_full:
        for other in range(9):
            mine_elsewhere = after if other == board else as_int(pos.marks[side, other])
            if can_finish(as_int(pos.marks[1 - side, other]), mine_elsewhere):
                return LOSING
    gain = tables.value[code_of(after, theirs)] - tables.value[code_of(before, theirs)]
    score = as_int(np.uint32(max(BASE * GAIN_DIVISOR + gain, 0)) // np.uint32(GAIN_DIVISOR))
    score = max(score - tables.reply[code_of(theirs_there, mine_there)], LOSING + 1)
    return select(can_finish(theirs_there, mine_there), LOSING, min(score, FORCED - 1))


@inlined
def _standing(game: Nineboard, pos: Position) -> int:
    side, total = pos.ply & 1, 0
    for board in range(9):
        total += game.tables.value[code_of(pos.marks[side, board], pos.marks[1 - side, board])]
    return total


@inlined
def evaluate(game: Nineboard, pos: Position) -> int:
    side, total = pos.ply & 1, _standing(game, pos)
    for board in target_boards(pos):
        if can_finish(pos.marks[side, board], pos.marks[1 - side, board]):
            return total + WIN_IN_HAND
    return total


@inlined
def look_ahead(game: Nineboard, pos: Position) -> int:
    """The best `evaluate` after one move, from the tables alone, without playing the moves.

    UNKNOWN if a move could end the game, or if either side may play anywhere.
    """
    if pos.target == ANYWHERE:
        return UNKNOWN
    value, side, board = game.tables.value, pos.ply & 1, pos.target
    before, theirs = as_int(pos.marks[side, board]), as_int(pos.marks[1 - side, board])
    free, best, special = ALL_SLOTS ^ (before | theirs), UNKNOWN, can_finish(before, theirs)
    while free:
        slot, free = trailing_zeros(free), free & free - 1
        after = before | 1 << slot
        mine_there = select(slot == board, after, as_int(pos.marks[side, unsigned(slot)]))
        theirs_there = as_int(pos.marks[1 - side, unsigned(slot)])
        special |= mine_there | theirs_there == ALL_SLOTS
        danger = WIN_IN_HAND * can_finish(theirs_there, mine_there)
        best = max(best, value[code_of(after, theirs)] - danger)
    return select(special, UNKNOWN, _standing(game, pos) - value[code_of(before, theirs)] + best)


@inlined
def key(game: Nineboard, pos: Position) -> int:
    return boards_key(pos)


@jitted
def cell_worth(game: Nineboard, pos: Position, cell: int, side: int) -> int:
    mine, theirs = pos.marks[side, BOARD_OF[cell]], pos.marks[1 - side, BOARD_OF[cell]]
    after = mine | 1 << SLOT_OF[cell]
    if HAS_LINE[after]:
        return WINNING
    gain = game.tables.value[code_of(after, theirs)] - game.tables.value[code_of(mine, theirs)]
    return as_int(max(gain, 0) // GAIN_DIVISOR)


@inlined
def play_quickly(game: Nineboard, pos: Position, stream: Stream) -> None:
    """Take a win, or else play at random where the opponent has none."""
    if pos.target == ANYWHERE:
        play_at_random(game, pos, stream)
        return
    side, board = pos.ply & 1, pos.target
    free = ALL_SLOTS ^ taken(pos, board)
    choices = free & FINISHING[pos.marks[side, board]]
    if not choices:
        for slot in range(9):
            choices |= (not can_finish(pos.marks[1 - side, slot], pos.marks[side, slot])) << slot
        choices = choices & free or free
    mark(game, pos, board, random_slot(ALL_SLOTS ^ choices, stream))


@inlined
def mark_planes(game: Nineboard, pos: Position, scratch: Array, planes: Array) -> None:
    for whose in range(2):
        for board in range(9):
            no_unroll()
            slots = FINISHING[pos.marks[pos.ply & 1 ^ whose, board]] & ~taken(pos, board)
            while slots:
                mark_cell(planes, whose, CELL_OF[board, trailing_zeros(slots)], True)
                slots &= slots - 1
