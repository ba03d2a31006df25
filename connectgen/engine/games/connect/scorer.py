"""Judging connect-N by *windows*: the runs of K cells in which a line could be made.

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
from connectgen.engine.games.connect.rules import MAX_CELLS, completes_line
from connectgen.engine.games.interface import FORCED, ILLEGAL, LOSING, WINNING, Position
from connectgen.engine.jit import inlined, jitted
from connectgen.engine.machine import BLOCK, copy_blocks, index, trailing_zeros, whole
from connectgen.engine.records import padded
from connectgen.engine.rng import constant_keys
from connectgen.model.batch import Array
from connectgen.model.rules import MAX_SIDE, ConnectRules

if TYPE_CHECKING:
    from connectgen.engine.games.connect import Connect

# What a window adds to its cells, by the stones that it lacks (0, 1, 2, ...), for its owner and
# for the side that could spoil it. Tuned by matches; the last entry serves all longer windows.
ATTACK = [0, 0, 200, 50, 14, 4]
DEFENCE = [0, 0, 150, 40, 12, 4]
# What it adds to its owner's whole position.
STANDING = [0, 120, 30, 8, 2, 1]
BASE = 1  # keeps a cell with no live window above LOSING

MAX_WINDOWS = 4 * MAX_CELLS
TAKEN = 0x8000_8000

# A window's state is 2 * stones + owner, or one of these two.
EMPTY, DEAD = 0, 1
STATES = 2 * MAX_SIDE + 2

POSITION = {
    "scored": np.uint32,  # how many of the moves the fields below have seen
    "zobrist": np.int64,
    "sums": (np.uint32, MAX_CELLS + BLOCK),
    "windows": (np.uint8, MAX_WINDOWS),
    "threats": (np.int64, (MAX_CELLS // 64, 2)),  # by side, the cells that alone lack in a window
}
TABLES = {
    "empty_sums": (np.uint32, MAX_CELLS + BLOCK),
    "empty_windows": (np.uint8, MAX_WINDOWS),
    "first_of": (np.uint16, MAX_CELLS + 1),  # where a cell's windows begin in `windows_of`
    "windows_of": (np.uint16, 32 * MAX_CELLS),
    "origin": (np.uint16, MAX_WINDOWS),
    "step": (np.uint8, MAX_WINDOWS),
    "next_state": (np.uint8, (2, STATES)),
    "change": (np.uint32, (2, STATES)),
    "attack": (np.int16, (2, STATES)),
    "standing": (np.int16, STATES),
    "keys": (np.int64, (MAX_CELLS, 2)),
}


def windows(rules: ConnectRules) -> Array:
    """The cells of every window, a row each, in rising order."""
    b, a = np.divmod(np.arange(rules.cells), rules.columns)
    reach = rules.connect - 1
    found = []
    for right, down in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        last_a, last_b = a + right * reach, b + down * reach
        fits = (last_a >= 0) & (last_a < rules.columns) & (last_b < rules.rows)
        step = down * rules.columns + right
        found.append(np.flatnonzero(fits)[:, None] + step * np.arange(rules.connect))
    return np.concatenate(found)


def tables(rules: ConnectRules) -> dict[str, Any]:
    cells_of = windows(rules)
    crossings = np.bincount(cells_of.ravel(), minlength=rules.cells)

    state, side = np.arange(2 * rules.connect + 2), np.arange(2)[:, None]
    stones, owner = state >> 1, state & 1
    lacking = np.minimum(rules.connect - stones, len(ATTACK) - 1)
    owns = (state == EMPTY) | (owner == side) & (state != DEAD)
    attack = np.where(owns, np.take(ATTACK, lacking), 0)
    worth = np.where(owns | (state == DEAD), attack, np.take(DEFENCE, lacking))
    packed = worth[0] + (worth[1] << 16)
    next_state = np.where(owns & (stones < rules.connect), 2 * (stones + 1) + side, DEAD)

    sums = BASE + crossings * worth[0, EMPTY]
    _favour_centre(rules, sums)
    beyond = np.full(padded(rules.cells + 1) - rules.cells, TAKEN)
    return {
        "empty_sums": np.r_[sums + (sums << 16), beyond],
        "first_of": np.r_[0, np.cumsum(crossings)],
        "windows_of": np.argsort(cells_of.ravel(), kind="stable") // rules.connect,
        "origin": cells_of[:, 0],
        "step": cells_of[:, 1] - cells_of[:, 0],
        "next_state": next_state,
        "change": (packed[next_state] - packed) % 2**32,
        "attack": attack,
        "standing": np.take(STANDING, lacking) * (stones > 0) * (1 - 2 * owner),
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
    }


def _favour_centre(rules: ConnectRules, sums: Array) -> None:
    """Make the centre the best first move, even where other cells cross as many windows."""
    grid = sums.reshape(rules.rows, rules.columns)
    playable = grid[-1:] if rules.gravity else grid
    centre = tuple(slice((side - 1) // 2, side // 2 + 1) for side in playable.shape)
    playable[centre] = playable.max() + 1


@inlined
def copy(game: Connect, target: Position, source: Position) -> None:
    connect.copy(game, target, source)
    if source.scored:
        copy_blocks(target.sums, source.sums, 4 * game.score_count)
        copy_blocks(target.windows, source.windows, game.window_count)
        copy_blocks(target.threats, source.threats, game.score_count // 4)


@inlined
def catch_up(game: Connect, pos: Position) -> None:
    if pos.scored == 0:
        copy_blocks(pos.sums, game.tables.empty_sums, 4 * game.score_count)
        copy_blocks(pos.windows, game.tables.empty_windows, game.window_count)
        copy_blocks(pos.threats, game.start.threats, game.score_count // 4)
    while pos.scored < pos.ply:
        _land(game, pos, pos.moves[pos.scored], pos.scored & 1)
        pos.scored += 1


@inlined
def _land(game: Connect, pos: Position, cell: int, side: int) -> None:
    t = game.tables
    pos.sums[cell] |= TAKEN
    pos.zobrist ^= t.keys[cell, side]
    for either in range(2):
        pos.threats[cell >> 6, either] &= ~(1 << (cell & 63))
    one_short = 2 * (game.connect - 1) + side
    for entry in range(t.first_of[cell], t.first_of[cell + 1]):
        window = t.windows_of[index(entry)]
        state = pos.windows[window]
        change, at, step = t.change[side, state], index(t.origin[window]), t.step[window]
        pos.windows[window] = t.next_state[side, state]
        for _ in range(game.connect):
            pos.sums[at] += change
            at += step
        if t.next_state[side, state] == one_short:
            at = index(t.origin[window])
            while pos.sums[at] & TAKEN:
                at += step
            pos.threats[at >> 6, side] |= 1 << (at & 63)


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
    for cell in range(game.score_count):
        scores[cell] = min(np.int16(pos.sums[cell] >> 16 * side), np.int16(FORCED - 1))
    for word in range(game.score_count >> 6):
        threats = pos.threats[word, 0] | pos.threats[word, 1]
        while threats:
            cell = 64 * word + trailing_zeros(threats)
            threats &= threats - 1
            if _wins_at(game, pos, cell, side):
                scores[cell] = WINNING
            elif _wins_at(game, pos, cell, 1 - side):
                scores[cell] = FORCED


@inlined
def _score_columns(game: Connect, pos: Position, scores: Array, side: int) -> None:
    """Under gravity a move also opens the cell above it to the opponent."""
    for cell in range(game.score_count):
        scores[cell] = ILLEGAL
    for slot in range(pos.open_count):
        cell = pos.open[slot]
        above = cell - game.columns
        score = min(pos.sums[cell] >> 16 * side & 0xFFFF, FORCED - 1)
        if _wins_at(game, pos, cell, side):
            score = WINNING
        elif _wins_at(game, pos, cell, 1 - side):
            score = FORCED
        elif above >= 0 and _wins_at(game, pos, above, 1 - side):
            score = LOSING
        elif above >= 0 and _wins_at(game, pos, above, side):
            score = BASE + score // 8  # it would be blocked, and the threat spent
        scores[cell] = score


@inlined
def evaluate(game: Connect, pos: Position) -> int:
    catch_up(game, pos)
    total = 0
    for window in range(game.window_count):
        total += game.tables.standing[pos.windows[window]]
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
    for entry in range(t.first_of[cell], t.first_of[cell + 1]):
        total += t.attack[side, pos.windows[t.windows_of[entry]]]
    return total
