"""Judging nine-board from tables over all 3^9 small boards, seen from one side."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, LOSING, UNKNOWN, WINNING, Position, mark_cell
from connectgen.games.nineboard.rules import (
    ALL_SLOTS,
    BOARD_OF,
    CELL_OF,
    HAS_LINE,
    LINES,
    SLOT_OF,
    mark,
    play_at_random,
    random_slot,
    taken,
    target_boards,
)
from connectgen.games.nineboard.spec import ANYWHERE
from connectgen.games.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.machine import as_int, either, index, rolled, trailing_zeros
from connectgen.jit.records import layout
from connectgen.jit.rng import Stream, mix

if TYPE_CHECKING:
    from connectgen.games.nineboard.engine import Nineboard

# The evaluation's weights, tuned by matches. A blocked pair counts for the side that blocked it.
OPEN_PAIR, BLOCKED_PAIR, CENTRE, CORNER = 3000, 1000, 300, 50
WIN_IN_HAND = 50_000  # for the side to move, sent where it has an open pair

# A move scores BASE, plus its gain, less a share of the best gain that it offers in return.
BASE, GAIN_DIVISOR, REPLY_DIVISOR = 700, 12, 24

POWERS = 3 ** np.arange(9)
_MASKS, _BITS = np.arange(512), 1 << np.arange(9)
TERNARY = ((_MASKS[:, None] & _BITS != 0) @ POWERS).astype(np.uint16)
# The slots that would give these marks a line.
FINISHING = (HAS_LINE[_MASKS[:, None] | _BITS] @ _BITS).astype(np.uint16)

TABLES = layout(value=(np.int16, 3**9), best_gain=(np.int16, 3**9))


def tables() -> dict[str, Array]:
    codes = np.arange(3**9)
    slots = codes[:, None] // POWERS % 3
    mine, theirs = (slots == 1) @ _BITS, (slots == 2) @ _BITS
    value = _worth(mine, theirs) - _worth(theirs, mine)
    gains = value[codes[:, None] + (slots == 0) * POWERS] - value[:, None]
    return {"value": value, "best_gain": gains.max(axis=1)}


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
def _code(mine: int, theirs: int) -> int:
    return index(TERNARY[index(mine)] + 2 * TERNARY[index(theirs)])


@inlined
def _can_finish(mine: int, theirs: int) -> bool:
    return bool(FINISHING[index(mine)] & ~(mine | theirs))


@inlined
def score_moves(game: Nineboard, pos: Position, scores: Array) -> int:
    clear_scores(game, scores)
    best = 0
    for board in target_boards(pos):
        free = ALL_SLOTS ^ taken(pos, board)
        while free:
            slot = trailing_zeros(free)
            free &= free - 1
            score = _score(game, pos, board, slot)
            scores[CELL_OF[board, slot]], best = score, max(best, score)
    return best


@inlined
def _score(game: Nineboard, pos: Position, board: int, slot: int) -> int:
    t, side = game.tables, pos.ply & 1
    before, theirs = as_int(pos.marks[side, board]), as_int(pos.marks[1 - side, board])
    after = before | 1 << slot
    if HAS_LINE[index(after)]:
        return WINNING
    mine_there = after if slot == board else as_int(pos.marks[side, slot])
    theirs_there = as_int(pos.marks[1 - side, slot])
    if mine_there | theirs_there == ALL_SLOTS and not game.draw_when_full:
        for other in range(9):
            mine_elsewhere = after if other == board else as_int(pos.marks[side, other])
            if _can_finish(as_int(pos.marks[1 - side, other]), mine_elsewhere):
                return LOSING
    gain = t.value[_code(after, theirs)] - t.value[_code(before, theirs)]
    reply = t.best_gain[_code(theirs_there, mine_there)]
    score = max(BASE + gain // GAIN_DIVISOR - reply // REPLY_DIVISOR, LOSING + 1)
    return LOSING if _can_finish(theirs_there, mine_there) else min(score, FORCED - 1)


@inlined
def _standing(game: Nineboard, pos: Position) -> int:
    side, total = pos.ply & 1, 0
    for board in range(9):
        total += game.tables.value[_code(pos.marks[side, board], pos.marks[1 - side, board])]
    return total


@inlined
def evaluate(game: Nineboard, pos: Position) -> int:
    side, total = pos.ply & 1, _standing(game, pos)
    for board in target_boards(pos):
        if _can_finish(pos.marks[side, board], pos.marks[1 - side, board]):
            return total + WIN_IN_HAND
    return total


@inlined
def look_ahead(game: Nineboard, pos: Position) -> int:
    """Unless a move could end the game, or frees a side to play anywhere."""
    if pos.target == ANYWHERE:
        return UNKNOWN
    value, side, board = game.tables.value, pos.ply & 1, pos.target
    before, theirs = as_int(pos.marks[side, board]), as_int(pos.marks[1 - side, board])
    free, best, special = ALL_SLOTS ^ (before | theirs), UNKNOWN, _can_finish(before, theirs)
    while free:
        slot, free = trailing_zeros(free), free & free - 1
        after = before | 1 << slot
        mine_there = either(slot == board, after, as_int(pos.marks[side, index(slot)]))
        theirs_there = as_int(pos.marks[1 - side, index(slot)])
        special |= mine_there | theirs_there == ALL_SLOTS
        danger = WIN_IN_HAND * _can_finish(theirs_there, mine_there)
        best = max(best, value[_code(after, theirs)] - danger)
    return either(special, UNKNOWN, _standing(game, pos) - value[_code(before, theirs)] + best)


@inlined
def key(game: Nineboard, pos: Position) -> int:
    hashed = pos.target + 1
    for board in range(0, 9, 3):
        for next_board in range(board, board + 3):
            hashed ^= _code(pos.marks[0, next_board], pos.marks[1, next_board]) << (
                16 * (next_board - board + 1)
            )
        hashed = mix(hashed)
    return as_int(hashed)


@jitted
def cell_worth(game: Nineboard, pos: Position, cell: int, side: int) -> int:
    mine, theirs = pos.marks[side, BOARD_OF[cell]], pos.marks[1 - side, BOARD_OF[cell]]
    after = mine | 1 << SLOT_OF[cell]
    if HAS_LINE[after]:
        return WINNING
    gain = game.tables.value[_code(after, theirs)] - game.tables.value[_code(mine, theirs)]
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
            choices |= (not _can_finish(pos.marks[1 - side, slot], pos.marks[side, slot])) << slot
        choices = choices & free or free
    mark(game, pos, board, random_slot(ALL_SLOTS ^ choices, stream))


@inlined
def mark_planes(game: Nineboard, pos: Position, scratch: Array, planes: Array) -> None:
    for whose in range(2):
        for board in range(9):
            rolled()
            slots = FINISHING[pos.marks[pos.ply & 1 ^ whose, board]] & ~taken(pos, board)
            while slots:
                mark_cell(planes, whose, CELL_OF[board, trailing_zeros(slots)], True)
                slots &= slots - 1
