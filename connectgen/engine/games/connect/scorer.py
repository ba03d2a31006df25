"""Judging connect-N by its windows.

A window that holds stones of one side only is worth more the fewer it lacks, and a cell scores
the sum of its windows. The sums are updated as stones land, but lazily, in `catch_up`: a game
that is never scored pays nothing.

Both sides' sums share one word, so that one addition updates both:

    bit 31   bits 16-30   bit 15   bits 0-14
    taken    O's score    taken    X's score      either half, read as int16, is a score
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from connectgen.engine.games.connect import rules as connect
from connectgen.engine.games.connect.rules import DIRECTIONS, MAX_CELLS, completes_line
from connectgen.engine.games.interface import FORCED, LOSING, WINNING, Position
from connectgen.engine.jit import inlined, jitted
from connectgen.engine.machine import (
    BLOCK,
    block_unpack,
    copy_blocks,
    index,
    minus,
    out_of_line,
    rolled,
    trailing_zeros,
    whole,
)
from connectgen.engine.records import Record, padded
from connectgen.engine.rng import constant_keys
from connectgen.engine.scores import clear_scores
from connectgen.model.batch import Array
from connectgen.model.rules import MAX_SIDE, ConnectRules

if TYPE_CHECKING:
    from connectgen.engine.games.connect import Connect

# What a window adds to its cells, by the stones that it lacks (0, 1, 2, ...), for its owner and
# for the side that could spoil it. Tuned by matches; the last entry serves all longer windows.
ATTACK = [0, 1, 200, 50, 14, 4]
DEFENCE = [0, 1, 150, 40, 12, 4]
# What it adds to its owner's whole position.
STANDING = [0, 120, 30, 8, 2, 1]
# Sums are cut to this many units. Nearly equal moves then tie, and experts vary their play.
GRAIN_BITS = 5
BASE = 1 << GRAIN_BITS  # keeps a cell with no live window above LOSING
SAFE_COLUMN = 32  # under gravity, sets the moves that lose at once well apart from the rest

# Windows are filed under their first cells. Those that would leave the board are DEAD from the
# start and change nothing, so with a margin on both sides, no update needs to look for an edge.
MARGIN = MAX_CELLS
TAKEN = 0x8000_8000
THREAT_BIT = 40  # set in a window's change if it leaves the window one stone short
LEEWAY = 0x4000_4000  # later changes still reach a taken cell, and must not clear its marks

# A window's state is 2 * stones + owner, or one of these two.
DEAD, EMPTY = 0, 1
STATES = 2 * MAX_SIDE + 2

POSITION = {
    "scored": np.uint32,  # how many of the moves the fields below have seen
    "zobrist": np.int64,
    "sums": (np.uint32, 3 * MARGIN + BLOCK),
    "windows": (np.uint8, (2 * MARGIN, 4)),  # by first cell and direction
    "threats": (np.int64, (MAX_CELLS // 64 + 1, 2)),  # by side, the cells that windows lack alone
}
TABLES = {
    "empty_sums": (np.uint32, MAX_CELLS + BLOCK),
    "empty_windows": (np.uint8, (MAX_CELLS, 4)),
    "next_state": (np.uint8, (2, STATES)),
    "change": (np.int64, (2, STATES)),
    "attack": (np.int16, (2, STATES)),
    "standing": (np.int16, STATES),
    "keys": (np.int64, (MAX_CELLS, 2)),
}


def windows(rules: ConnectRules) -> tuple[Array, Array]:
    """The direction of every window, and its cells in rising order."""
    found = [
        (direction, cells[first : first + rules.connect])
        for direction, cells in connect.lines(rules)
        for first in range(len(cells) - rules.connect + 1)
    ]
    return np.array([window[0] for window in found]), np.array([window[1] for window in found])


def tables(rules: ConnectRules) -> dict[str, Any]:
    directions, cells_of = windows(rules)
    crossings = np.bincount(cells_of.ravel(), minlength=rules.cells)
    empty_windows = np.full((rules.cells, 4), DEAD)
    empty_windows[cells_of[:, 0], directions] = EMPTY

    state, side = np.arange(2 * rules.connect + 2), np.arange(2)[:, None]
    stones, owner = state >> 1, state & 1
    lacking = np.minimum(rules.connect - stones, len(ATTACK) - 1)
    owns = (state == EMPTY) | (owner == side) & (state != DEAD)
    attack = np.where(owns, np.take(ATTACK, lacking), 0)
    worth = np.where(owns | (state == DEAD), attack, np.take(DEFENCE, lacking))
    packed = worth[0] + (worth[1] << 16)
    next_state = np.where(owns & (stones < rules.connect), 2 * (stones + 1) + side, DEAD)
    one_short = next_state >> 1 == rules.connect - 1

    sums = BASE + crossings * worth[0, EMPTY]
    _favour_centre(rules, sums)
    beyond = np.full(padded(rules.cells + 1) - rules.cells, TAKEN)
    return {
        "empty_sums": np.r_[sums + (sums << 16), beyond],
        "empty_windows": empty_windows,
        "next_state": next_state,
        "change": (packed[next_state] - packed) % 2**32 | one_short << THREAT_BIT,
        "attack": attack,
        "standing": np.take(STANDING, lacking) * (stones > 0) * (1 - 2 * owner),
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
    }


def _favour_centre(rules: ConnectRules, sums: Array) -> None:
    """Make the centre the best first move, even where other cells cross as many windows."""
    grid = sums.reshape(rules.rows, rules.columns)
    playable = grid[-1:] if rules.gravity else grid
    centre = tuple(slice((side - 1) // 2, side // 2 + 1) for side in playable.shape)
    playable[centre] = playable.max() + BASE


@inlined
def copy(game: Connect, target: Position, source: Position) -> None:
    connect.copy(game, target, source)
    if source.scored:
        copy_blocks(target.sums[MARGIN:], source.sums[MARGIN:], 4 * game.score_count)
        copy_blocks(target.windows[MARGIN:], source.windows[MARGIN:], 4 * game.cells)
        copy_blocks(target.threats, source.threats, game.score_count // 4)


@inlined
def catch_up(game: Connect, pos: Position) -> None:
    if pos.scored == 0:
        copy_blocks(pos.sums[MARGIN:], game.tables.empty_sums, 4 * game.score_count)
        copy_blocks(pos.windows[MARGIN:], game.tables.empty_windows, 4 * game.cells)
        copy_blocks(pos.threats, game.start.threats, game.score_count // 4)
    while pos.scored < pos.ply:
        _land(game, pos, pos.moves[pos.scored], pos.scored & 1)
        pos.scored += 1


@inlined
def _step(direction: int, columns: int) -> int:
    right, down = DIRECTIONS[direction]
    return right + down * columns


@inlined
def _land(game: Connect, pos: Position, cell: int, side: int) -> None:
    matters = pos.sums[index(MARGIN + cell)] != BASE | BASE << 16  # it lies in a live window
    pos.sums[index(MARGIN + cell)] = TAKEN | LEEWAY
    pos.zobrist ^= game.tables.keys[index(cell), index(side)]
    for either in range(2):
        pos.threats[index(cell >> 6), either] &= ~(1 << (cell & 63))
    if matters:
        _update_windows(game.tables, pos, MARGIN + cell, side, game.connect, game.columns)


@jitted
def _update_windows(
    t: Record, pos: Position, at: int, side: int, length: int, columns: int
) -> None:
    out_of_line()  # it needs every register
    threatens = 0
    for direction in range(4):
        step = _step(direction, columns)
        # With a constant length the loops unroll, which halves their time.
        if length == 5:
            threatens |= _update_line(t, pos, at, side, direction, step, 5)
        elif length == 4:
            threatens |= _update_line(t, pos, at, side, direction, step, 4)
        else:
            threatens |= _update_line(t, pos, at, side, direction, step, length)
    if threatens >> THREAT_BIT:
        _note_threats(pos, at, side, length, columns)


@inlined
def _update_line(
    t: Record, pos: Position, at: int, side: int, direction: int, step: int, length: int
) -> int:
    """A cell that lies n steps away shares the outermost `length - n` windows on its side."""
    before = after = 0
    change, next_state = t.change[index(side)], t.next_state[index(side)]
    for back in range(length - 1, 0, -1):
        first = index(at - back * step)
        before += change[pos.windows[first, direction]]
        pos.sums[first] += before
    for back in range(length):
        first = index(at - back * step)
        state = pos.windows[first, direction]
        after += change[state]
        pos.windows[first, direction] = next_state[state]
        if back < length - 1:
            pos.sums[index(at + (length - 1 - back) * step)] += after
    return after


@inlined
def _note_threats(pos: Position, at: int, side: int, length: int, columns: int) -> None:
    for direction in range(4):
        step, short = _step(direction, columns), 0
        for back in range(length):
            rolled()
            state = pos.windows[index(at - back * step), direction]
            short |= (state == 2 * (length - 1) + side) << back
        while short:
            gap = at - trailing_zeros(short) * step
            while pos.sums[index(gap)] & TAKEN:
                gap += step
            pos.threats[index(gap - MARGIN >> 6), index(side)] |= 1 << (gap & 63)
            short &= short - 1


@inlined
def _wins_at(game: Connect, pos: Position, cell: int, side: int) -> bool:
    if not pos.threats[index(cell >> 6), side] >> (cell & 63) & 1:
        return False
    return not game.exact or completes_line(game, pos, cell, side)


@inlined
def score_moves(game: Connect, pos: Position, scores: Array) -> None:
    catch_up(game, pos)
    side = pos.ply & 1
    if game.gravity:
        _score_columns(game, pos, scores, side)
        return
    for start in range(0, game.score_count, BLOCK):
        rolled()
        block_unpack(scores, pos.sums[MARGIN:], start, side, GRAIN_BITS)
    for word in range(game.score_count >> 6):
        rolled()
        threats = pos.threats[word, 0] | pos.threats[word, 1]
        while threats:
            cell = 64 * word + trailing_zeros(threats)
            threats &= minus(threats, 1)
            if _wins_at(game, pos, cell, side):
                scores[cell] = WINNING
            elif _wins_at(game, pos, cell, 1 - side):
                scores[cell] = FORCED


@inlined
def _sum_at(pos: Position, cell: int, side: int) -> int:
    return whole(pos.sums[index(MARGIN + cell)] >> 16 * side & 0xFFFF)


@inlined
def _score_columns(game: Connect, pos: Position, scores: Array, side: int) -> None:
    """Under gravity a move also opens the cell above it to the opponent."""
    clear_scores(game, scores)
    for slot in range(pos.open_count):
        rolled()
        cell = pos.open[slot]
        above = cell - game.columns
        total = _sum_at(pos, cell, side)
        if above >= 0 and pos.ply:  # the first move keeps to the centre
            total -= _sum_at(pos, above, 1 - side) // 4
        score = max(SAFE_COLUMN + (total >> GRAIN_BITS), LOSING + 1)
        if _wins_at(game, pos, cell, side):
            score = WINNING
        elif _wins_at(game, pos, cell, 1 - side):
            score = FORCED
        elif above >= 0 and _wins_at(game, pos, above, 1 - side):
            score = LOSING
        elif above >= 0 and _wins_at(game, pos, above, side):
            score = SAFE_COLUMN - 2  # it would be blocked, and the threat spent
        scores[cell] = score


@inlined
def evaluate(game: Connect, pos: Position) -> int:
    catch_up(game, pos)
    total = 0
    for first in range(MARGIN, MARGIN + game.cells):
        rolled()
        for direction in range(4):
            total += game.tables.standing[pos.windows[first, direction]]
    return -total if pos.ply & 1 else total


@inlined
def key(game: Connect, pos: Position) -> int:
    catch_up(game, pos)
    return whole(pos.zobrist)


@jitted
def appeal(game: Connect, pos: Position, cell: int, side: int) -> int:
    catch_up(game, pos)
    if completes_line(game, pos, cell, side):
        return WINNING
    t = game.tables
    total = 0
    for direction in range(4):
        for nth in range(game.connect):
            total += t.attack[
                side, pos.windows[MARGIN + cell - nth * _step(direction, game.columns), direction]
            ]
    return total
