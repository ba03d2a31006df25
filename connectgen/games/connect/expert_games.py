"""Games of five in a row between experts, 32 in one vector. They are the games of `scorer.py`.

Each cell is a vector with a byte for each game. Every window is judged afresh on every ply, which
costs less than looking after the few that a stone has changed, a game at a time.

A cell's sum is too large for a byte, so it is kept as two: whole grains, and the rest. A window
that lacks one stone fills one of them to the brim: the grains if it wins, and else the rest.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect import scorer
from connectgen.games.connect.rules import lines
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import WholeGames, note_outcome
from connectgen.jit.blocks import copy_blocks
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.lanes import (
    LANES,
    capped_sum,
    larger,
    load_bytes,
    look_up,
    store_bytes,
)
from connectgen.jit.machine import (
    HAS_AVX2,
    index,
    out_of_line,
    rolled,
    seldom,
    unaliased,
)
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import below

if TYPE_CHECKING:
    from connectgen.games.connect.engine import Connect

BRIM = 255
REST_BITS = scorer.GRAIN_BITS - 1  # sums are halved, as only a window of four stones is odd
# A window's key is the sum of its stones, and at least EMPTY. With these three, no live window
# shares its key's lowest four bits with another kind of window.
EVEN_STONE, ODD_STONE, EMPTY = 17, 23, 13  # by turn, since a game may start on either
LONGEST_RUN = 6  # of windows side by side, which are added up together

# With spare cells, since fields that lie whole pages apart get in each other's way in the cache.
_EACH_GAME, _EACH_CELL = (np.uint8, LANES), (np.uint8, (BRIM + 25) * LANES)
BOARDS = layout(
    started=np.int64,  # games
    row=(np.int64, LANES),  # which game it is, or the spare one after the last
    next_move=(np.int64, LANES),  # its place among the moves of all games
    left=_EACH_GAME,  # empty cells
    best=_EACH_GAME,
    decided=_EACH_GAME,  # by this turn's move
    chosen=_EACH_GAME,
    stones=_EACH_CELL,
    grains=_EACH_CELL,
    rest=_EACH_CELL,
    scores=_EACH_CELL,
)
TABLES = layout(
    worth=(np.uint8, (2, 2, LANES)),  # by the turn, for the grains and the rest, by key
    centre=(np.int64, (4, 3)),  # where the cells with a bonus lie, its grains and its rest
    first_run=(np.int64, LONGEST_RUN + 2),  # by their number of windows
    runs=(np.int64, (BRIM, 2)),  # where each starts, and its step
)


def suits(rules: ConnectRules) -> bool:
    plain = rules.connect == 5 and not (rules.gravity or rules.exact)
    return HAS_AVX2 and plain and rules.cells <= BRIM


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    t, cells = _tables(rules), np.empty(len(games.streams) * rules.cells, np.uint8)
    return _play(game, pins_of(game), t, new_record(BOARDS, grains=1), records[0], cells, games)


@lru_cache(maxsize=16)
def _tables(rules: ConnectRules) -> Record:
    x, o = counts = np.array([(x, o) for x in range(5) for o in range(5 - x)]).T
    grains, rest = np.divmod(scorer.window_worth(5, x, o) // 2, 1 << REST_BITS)
    grains[counts == 4], rest[counts[::-1] == 4] = BRIM, BRIM
    worth, keys = np.zeros((2, 2, 16)), np.maximum(x * EVEN_STONE + o * ODD_STONE, EMPTY)
    worth[..., keys % 16] = np.stack([grains, rest], axis=1)

    crossing = np.bincount(scorer.windows(rules)[1].ravel(), minlength=rules.cells)
    bonus = scorer.empty_sums(rules) - crossing * scorer.ATTACK[5] - scorer.BASE
    centre = np.flatnonzero(bonus)
    runs = np.array(
        sorted(
            (min(len(cells) - 4 - first, LONGEST_RUN), cells[first], cells[1] - cells[0])
            for _, cells in lines(rules)
            for first in range(0, len(cells) - 4, LONGEST_RUN)
        )
    )
    return new_record(
        TABLES,
        worth=np.tile(worth, 2),
        centre=np.transpose([LANES * centre, *np.divmod(bonus[centre] // 2, 1 << REST_BITS)]),
        first_run=np.searchsorted(runs[:, 0], range(LONGEST_RUN + 2)),
        runs=LANES * runs[:, 1:],
    )


@kernel
def _play(
    game: Connect, pins: Pins, t: Record, b: Record, pos: Position, cells: Array, games: WholeGames
) -> int:
    """A lane takes the next game as soon as its own has ended."""
    unaliased()
    game, count, turn, busy = pinned(game, pins), len(games.outcomes.plies), 0, 0
    for lane in range(LANES):
        busy += _start(game, b, lane, turn, pos, cells, games)
    while busy:
        _add_windows(t, b, turn)
        _score(game, b)
        _choose(game, b, games.streams)
        for lane in range(LANES):
            rolled()
            cell, at = b.chosen[lane], b.next_move[lane]
            _land(b, lane, turn, cell)
            cells[index(at)], b.next_move[lane] = cell, at + 1
            if seldom(b.decided[lane]):
                if b.row[lane] < count:
                    _finish(game, b, lane, pos, cells, games)
                    busy -= 1
                busy += _start(game, b, lane, turn + 1, pos, cells, games)
        turn += 1
    played = 0
    for row in range(count):
        for ply in range(games.outcomes.plies[row]):
            games.moves[index(played + ply)] = games.hash_of[cells[index(row * game.cells + ply)]]
        played += games.outcomes.plies[row]
    return played


@jitted
def _start(
    game: Connect, b: Record, lane: int, turn: int, pos: Position, cells: Array, games: WholeGames
) -> bool:
    """Seat the next game that outlasts its opening, and return whether there was one."""
    out_of_line()
    count = len(games.outcomes.plies)
    while True:
        row = b.row[lane] = min(b.started, count)
        b.started += 1
        game.copy(pos, game.start)
        while row < count and pos.ply < games.opening and not pos.end:
            game.play_at_random(pos, games.streams[index(row)])
            cells[index(row * game.cells + pos.ply - 1)] = pos.moves[index(pos.ply - 1)]
        if not pos.end:
            break
        note_outcome(pos, games.outcomes, row)
    for cell in range(game.cells):
        b.stones[index(cell * LANES + lane)] = 0
    for ply in range(pos.ply):
        rolled()
        _land(b, lane, turn + pos.ply + ply, pos.moves[ply])
    b.next_move[lane], b.left[lane] = row * game.cells + pos.ply, game.cells - pos.ply
    return bool(row < count)


@jitted
def _finish(
    game: Connect, b: Record, lane: int, pos: Position, cells: Array, games: WholeGames
) -> None:
    """Unless it is won, no window is alive. Then all cells tie, and need no more scoring."""
    out_of_line()
    row, pos.ply, pos.end = b.row[lane], game.cells - b.left[lane], LINE
    pos.result = -stone_of(pos.ply & 1)
    if b.best[lane] != BRIM:
        left, pos.ply, pos.end, pos.result = 0, game.cells, FULL, 0
        for cell in range(game.cells):
            rolled()
            pos.open[index(left)] = cell
            left += b.stones[index(cell * LANES + lane)] == 0
        for at in range(b.next_move[lane], b.next_move[lane] + left):
            slot = below(games.streams[index(row)], left)
            cells[index(at)], left = pos.open[index(slot)], left - 1
            copy_blocks(pos.open[slot:], pos.open[slot + 1 :], 2 * (left - slot))
    note_outcome(pos, games.outcomes, row)


@inlined
def _land(b: Record, lane: int, turn: int, cell: int) -> None:
    b.stones[index(cell * LANES + lane)] = ODD_STONE if turn & 1 else EVEN_STONE


@inlined
def _add_windows(t: Record, b: Record, turn: int) -> None:
    """Each length gets code of its own, in which the windows that it lacks fall away."""
    for nth in range(len(t.centre)):
        _add(b.grains, t.centre[nth, 0], t.centre[nth, 1])
        _add(b.rest, t.centre[nth, 0], t.centre[nth, 2])
    _add_runs(t, b, turn, 1)
    _add_runs(t, b, turn, 2)
    _add_runs(t, b, turn, 3)
    _add_runs(t, b, turn, 4)
    _add_runs(t, b, turn, 5)
    _add_runs(t, b, turn, 6)


@inlined
def _add_runs(t: Record, b: Record, turn: int, length: int) -> None:
    grains, rest = load_bytes(t.worth[turn & 1, 0], 0), load_bytes(t.worth[turn & 1, 1], 0)
    for run in range(t.first_run[length], t.first_run[length + 1]):
        rolled()
        at, step = t.runs[index(run), 0], t.runs[index(run), 1]
        key = load_bytes(b.stones, at)
        for place in range(1, 4):
            key = key + load_bytes(b.stones, at + place * step)
        keys = (key, key, key, key, key, key)
        for window in range(length):
            key = key + load_bytes(b.stones, at + (window + 4) * step)
            keys = (larger(key, EMPTY), keys[0], keys[1], keys[2], keys[3], keys[4])
            key = key - load_bytes(b.stones, at + window * step)
        _add_run(b.grains, at, step, length, grains, keys)
        _add_run(b.rest, at, step, length, rest, keys)


@inlined
def _add_run(
    sums: Array, at: int, step: int, length: int, worth: int, keys: tuple[int, ...]
) -> None:
    """`keys` has the last window first. Each of the first five cells lies in the windows up to its
    own, and each later one in the last few."""
    total = worth & 0
    for place in range(5):
        if place < length:
            total = capped_sum(total, look_up(worth, keys[length - 1 - place]))
        _add(sums, at + place * step, total)
    total = worth & 0
    for back in range(length - 1):
        total = capped_sum(total, look_up(worth, keys[back]))
        _add(sums, at + (length + 3 - back) * step, total)


@inlined
def _add(sums: Array, at: int, worth: int) -> None:
    store_bytes(sums, at, capped_sum(load_bytes(sums, at), worth))


@inlined
def _score(game: Connect, b: Record) -> None:
    """BRIM for a win, one less for a block, and 0 for a taken cell. The sums go back to BASE."""
    best = alive = nothing = load_bytes(b.stones, 0) & 0
    for at in range(0, game.cells * LANES, LANES):
        rolled()
        is_open = load_bytes(b.stones, at) == 0
        grains, rest = load_bytes(b.grains, at) & is_open, load_bytes(b.rest, at) & is_open
        blocks = rest == BRIM
        score = larger(capped_sum(grains, rest >> REST_BITS), blocks + blocks)
        best, alive = larger(best, score), alive | rest
        store_bytes(b.scores, at, score)
        store_bytes(b.grains, at, nothing + 1)
        store_bytes(b.rest, at, nothing)
    left, dead = load_bytes(b.left, 0) - 1, (best == 1) & (alive == 0)  # which BASE alone gives
    store_bytes(b.best, 0, best)
    store_bytes(b.left, 0, left)
    store_bytes(b.decided, 0, (best == BRIM) | (left == 0) | dead)


@inlined
def _choose(game: Connect, b: Record, streams: Array) -> None:
    """One of each game's best cells, at random. A comparison that holds is also -1."""
    best = load_bytes(b.best, 0)
    ties = cell = best & 0
    for at in range(0, game.cells * LANES, LANES):
        ties = ties - (load_bytes(b.scores, at) == best)
        store_bytes(b.scores, at, ties)  # up to this cell
    store_bytes(b.chosen, 0, ties)
    for lane in range(LANES):
        rolled()
        b.chosen[lane] = below(streams[index(b.row[lane])], b.chosen[lane])
    skip = load_bytes(b.chosen, 0)
    for at in range(0, game.cells * LANES, LANES):
        cell = cell - (load_bytes(b.scores, at) <= skip)
    store_bytes(b.chosen, 0, cell)
