"""Games of five in a row between experts, 32 in one vector. They are the games of `scorer.py`.

Each cell is a vector with a byte for each game. Every window is judged afresh on every ply, which
costs less than looking after the few that a stone has changed, a game at a time.

A cell's sum is too large for a byte, so it is kept as two: whole grains, and the rest. A window
that lacks one stone fills the grains to the brim, and the rest too if that stone would win.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games import relay
from connectgen.games.connect import scorer
from connectgen.games.connect.rules import lines
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import WholeGames
from connectgen.games.scores import nth_bit
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.lanes import (
    LANES,
    capped_sum,
    lanes_where,
    larger,
    load_bytes,
    look_up,
    smaller,
    store_bytes,
)
from connectgen.jit.machine import HAS_AVX2, index, rolled, trailing_zeros, unaliased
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
LONGEST_TAIL = 32  # of a dead draw that `_finish` plays out, with a bit of one word for each move

# With spare cells, since fields that lie whole pages apart get in each other's way in the cache.
_EACH_CELL = (np.uint8, (BRIM + 25) * LANES)
BOARDS = layout(
    **relay.FIELDS,
    left=relay.EACH_GAME,  # empty cells
    best=relay.EACH_GAME,
    chosen=relay.EACH_GAME,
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
    boards = new_record(BOARDS, grains=1)
    return _play(game, pins_of(game), _tables(rules), boards, records[0], games)


@lru_cache(maxsize=16)
def _tables(rules: ConnectRules) -> Record:
    x, o = counts = np.array([(x, o) for x in range(5) for o in range(5 - x)]).T
    grains, rest = np.divmod(scorer.window_worth(5, x, o) // 2, 1 << REST_BITS)
    grains[:, counts.max(axis=0) == 4], rest[counts == 4] = BRIM, BRIM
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
def _play(game: Connect, pins: Pins, t: Record, b: Record, pos: Position, games: WholeGames) -> int:
    unaliased()
    game, turn, decided = pinned(game, pins), 0, (1 << LANES) - 1
    pos.margin = np.nan
    while b.finished < len(games.outcomes.plies):
        while decided:
            lane, decided = trailing_zeros(decided), decided & decided - 1
            if turn:
                _finish(game, b, lane, turn, pos, games)
            _start(game, b, lane, turn, pos, games)
        _add_windows(t, b, turn)
        decided = lanes_where(_score(game, b))
        _choose(game, b)
        for lane in range(LANES):
            _land(b, lane, turn, b.chosen[lane], games)
        turn += 1
    return relay.close_gaps(game, games)


@inlined
def _start(
    game: Connect, b: Record, lane: int, turn: int, pos: Position, games: WholeGames
) -> None:
    """Seat the next game that outlasts its opening."""
    while True:
        opening = min(games.opening, game.cells) * (b.started < len(games.outcomes.plies))
        relay.seat_next(game, b, lane, turn - opening, games)
        for cell in range(game.cells):
            b.stones[index(cell * LANES + lane)] = 0
        b.left[lane] = game.cells - opening
        if not opening:
            return
        game.copy(pos, game.start)
        while pos.ply < opening and not pos.end:
            game.play_at_random(pos, b.streams[lane])
            _land(b, lane, turn - opening + pos.ply - 1, pos.moves[index(pos.ply - 1)], games)
        if not pos.end:
            return
        relay.note_end(b, lane, pos, games)


@inlined
def _finish(
    game: Connect, b: Record, lane: int, turn: int, pos: Position, games: WholeGames
) -> None:
    """Unless it is won, no window is alive. Then all cells tie, and need no more scoring."""
    pos.ply, pos.end = game.cells - b.left[lane], LINE
    pos.result = -stone_of(pos.ply & 1)
    if b.best[lane] != BRIM:
        left, pos.ply, pos.end, pos.result = 0, game.cells, FULL, 0
        for cell in range(game.cells):
            pos.open[index(left)] = cell
            left += b.stones[index(cell * LANES + lane)] == 0
        unplayed = (1 << left) - 1  # a bit for each listed cell
        for later in range(turn, turn + left):
            slot, left = nth_bit(unplayed, below(b.streams[lane], left)), left - 1
            relay.note_move(b, lane, later, pos.open[index(slot)], games)
            unplayed ^= 1 << slot
    relay.note_end(b, lane, pos, games)


@inlined
def _land(b: Record, lane: int, turn: int, cell: int, games: WholeGames) -> None:
    b.stones[index(cell * LANES + lane)] = ODD_STONE if turn & 1 else EVEN_STONE
    relay.note_move(b, lane, turn, cell, games)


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
def _score(game: Connect, b: Record) -> int:
    """BRIM for a win, one less for a block, and 0 for a taken cell. The sums go back to BASE.

    Returns the lanes in which the coming move wins, or leaves a draw that `_finish` can play out.
    """
    best = alive = nothing = load_bytes(b.stones, 0) & 0
    for at in range(0, game.cells * LANES, LANES):
        is_open = load_bytes(b.stones, at) == 0
        grains, rest = load_bytes(b.grains, at) & is_open, load_bytes(b.rest, at) & is_open
        score = smaller(capped_sum(grains, rest >> REST_BITS), larger(rest, BRIM - 1))
        best, alive = larger(best, score), alive | rest
        store_bytes(b.scores, at, score)
        store_bytes(b.grains, at, nothing + 1)
        store_bytes(b.rest, at, nothing)
    left, dead = load_bytes(b.left, 0) - 1, (best == 1) & (alive == 0)  # which BASE alone gives
    store_bytes(b.best, 0, best)
    store_bytes(b.left, 0, left)
    return (best == BRIM) | (left == 0) | dead & (left <= LONGEST_TAIL)


@inlined
def _choose(game: Connect, b: Record) -> None:
    """One of each game's best cells, at random. A comparison that holds is also -1."""
    best = load_bytes(b.best, 0)
    ties = cell = best & 0
    for at in range(0, game.cells * LANES, LANES):
        ties = ties - (load_bytes(b.scores, at) == best)
        store_bytes(b.scores, at, ties)  # up to this cell
    store_bytes(b.chosen, 0, ties)
    relay.draw_below(b, b.chosen)
    skip = load_bytes(b.drawn, 0)
    for at in range(0, game.cells * LANES, LANES):
        cell = cell - (load_bytes(b.scores, at) <= skip)
    store_bytes(b.chosen, 0, cell)
