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
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.lanes import (
    LANES,
    any_lane,
    capped_sum,
    larger,
    load_bytes,
    look_up,
    store_bytes,
)
from connectgen.jit.machine import HAS_AVX2, as_int, either, index, rolled, unaliased
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import below

if TYPE_CHECKING:
    from connectgen.games.connect.engine import Connect

BRIM = 255
REST_BITS = scorer.GRAIN_BITS - 1  # sums are halved, as only a window of four stones is odd
# A window's key is the sum of its stones, and at least EMPTY. With these three, no live window
# shares its key's lowest four bits with another kind of window.
X_STONE, O_STONE, EMPTY = 17, 23, 13

_EACH_GAME, _EACH_CELL = (np.uint8, LANES), (np.uint8, BRIM * LANES)
BOARDS = layout(
    stones=_EACH_CELL,
    grains=_EACH_CELL,
    rest=_EACH_CELL,
    scores=_EACH_CELL,
    moves=_EACH_CELL,  # by ply
    chosen=_EACH_GAME,
    plies=_EACH_GAME,
    unwon=_EACH_GAME,
)
TABLES = layout(
    worth=(np.uint8, (2, 2, LANES)),  # by the mover, for the grains and the rest, by key
    grains=_EACH_CELL,  # with no windows
    rest=_EACH_CELL,
)

Ahead = tuple[int, int, int, int]


def suits(rules: ConnectRules) -> bool:
    plain = rules.connect == 5 and not (rules.gravity or rules.exact)
    return HAS_AVX2 and plain and rules.cells <= BRIM


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    return _play(game, pins_of(game), *_tables(rules), new_record(BOARDS), records[0], games)


@lru_cache(maxsize=16)
def _tables(rules: ConnectRules) -> tuple[Record, Array]:
    """With each line's first cell, step and last window."""
    x, o = counts = np.array([(x, o) for x in range(5) for o in range(5 - x)]).T
    grains, rest = np.divmod(scorer.window_worth(5, x, o) // 2, 1 << REST_BITS)
    grains[counts == 4], rest[counts[::-1] == 4] = BRIM, BRIM
    worth = np.zeros((2, 2, 16))
    worth[..., np.maximum(x * X_STONE + o * O_STONE, EMPTY) % 16] = np.stack([grains, rest], 1)

    crossing = np.bincount(scorer.windows(rules)[1].ravel(), minlength=rules.cells)
    bare = scorer.empty_sums(rules) - crossing * scorer.ATTACK[5]
    grains, rest = np.divmod(np.repeat(bare // 2, LANES), 1 << REST_BITS)
    walks = [(cells[0], cells[1] - cells[0], cells[-5]) for _, cells in lines(rules)]
    tables = new_record(TABLES, worth=np.tile(worth, 2), grains=grains, rest=rest)
    return tables, LANES * np.array(walks)


@kernel
def _play(
    game: Connect, pins: Pins, t: Record, walks: Array, b: Record, pos: Position, games: WholeGames
) -> int:
    """A finished game plays on, uncounted."""
    unaliased()
    game, played = pinned(game, pins), 0
    for first in range(0, len(games.outcomes.plies), LANES):
        count = min(LANES, len(games.outcomes.plies) - first)
        _open(game, t, b, pos, games, first, count)
        for ply in range(games.opening, game.cells):
            unwon = load_bytes(b.unwon, 0)
            if not any_lane(unwon):
                break
            for line in range(len(walks)):
                _add_line(t.worth[ply & 1], b, walks[line, 0], walks[line, 1], walks[line, 2])
            best = _score(game, t, b)
            _choose(game, b, best, games.streams[first:], count)
            for lane in range(count):
                _land(b, lane, ply, b.chosen[lane])
            store_bytes(b.plies, 0, load_bytes(b.plies, 0) + (unwon & 1))
            store_bytes(b.unwon, 0, unwon & ~(best == BRIM))
        for lane in range(count):
            rolled()
            pos.ply, pos.end = b.plies[lane], either(b.unwon[lane], FULL, LINE)
            pos.result = either(b.unwon[lane], 0, -stone_of(pos.ply & 1))
            note_outcome(pos, games.outcomes, first + lane)
            for ply in range(as_int(pos.ply)):
                games.moves[index(played + ply)] = games.hash_of[b.moves[index(ply * LANES + lane)]]
            played += pos.ply
    return played


@inlined
def _open(
    game: Connect, t: Record, b: Record, pos: Position, games: WholeGames, first: int, count: int
) -> None:
    for at in range(0, game.cells * LANES, LANES):
        rolled()
        store_bytes(b.stones, at, load_bytes(b.stones, at) & 0)
        _forget_windows(t, b, at)
    for lane in range(LANES):
        rolled()
        game.copy(pos, game.start)
        while lane < count and pos.ply < games.opening and not pos.end:
            game.play_at_random(pos, games.streams[index(first + lane)])
            _land(b, lane, pos.ply - 1, pos.moves[index(pos.ply - 1)])
        b.plies[lane], b.unwon[lane] = pos.ply, BRIM * (lane < count and pos.end != LINE)


@inlined
def _land(b: Record, lane: int, ply: int, cell: int) -> None:
    b.stones[index(cell * LANES + lane)] = O_STONE if ply & 1 else X_STONE
    b.moves[index(ply * LANES + lane)] = cell


@inlined
def _forget_windows(t: Record, b: Record, at: int) -> None:
    store_bytes(b.grains, at, load_bytes(t.grains, at))
    store_bytes(b.rest, at, load_bytes(t.rest, at))


@inlined
def _add_line(worth: Array, b: Record, at: int, step: int, last: int) -> None:
    """Slide a window along. What it gives to the four cells ahead is carried until their turn."""
    key = nothing = load_bytes(b.stones, at) & 0
    for place in range(4):
        key = key + load_bytes(b.stones, at + place * step)
    grains = rest = (nothing, nothing, nothing, nothing)
    while at <= last:
        rolled()
        key = key + load_bytes(b.stones, at + 4 * step)
        grains = _carry(b.grains, at, grains, look_up(load_bytes(worth[0], 0), larger(key, EMPTY)))
        rest = _carry(b.rest, at, rest, look_up(load_bytes(worth[1], 0), larger(key, EMPTY)))
        key, at = key - load_bytes(b.stones, at), at + step
    for place in range(4):
        _add(b.grains, at + place * step, grains[place])
        _add(b.rest, at + place * step, rest[place])


@inlined
def _carry(sums: Array, at: int, ahead: Ahead, worth: int) -> Ahead:
    a, b, c, d = ahead
    _add(sums, at, capped_sum(a, worth))
    return capped_sum(b, worth), capped_sum(c, worth), capped_sum(d, worth), worth


@inlined
def _add(sums: Array, at: int, worth: int) -> None:
    store_bytes(sums, at, capped_sum(load_bytes(sums, at), worth))


@inlined
def _score(game: Connect, t: Record, b: Record) -> int:
    """BRIM for a win, one less for a block, and 0 for a taken cell. Returns each game's best."""
    best = load_bytes(b.stones, 0) & 0
    for at in range(0, game.cells * LANES, LANES):
        rolled()
        rest = load_bytes(b.rest, at)
        score = capped_sum(load_bytes(b.grains, at), rest >> REST_BITS)
        score = larger(score, (rest == BRIM) & BRIM - 1) & (load_bytes(b.stones, at) == 0)
        store_bytes(b.scores, at, score)
        best = larger(best, score)
        _forget_windows(t, b, at)
    return best


@inlined
def _choose(game: Connect, b: Record, best: int, streams: Array, count: int) -> None:
    """One of each game's best cells, at random. A comparison that holds is also -1."""
    ties = cell = best & 0
    for at in range(0, game.cells * LANES, LANES):
        ties = ties - (load_bytes(b.scores, at) == best)
        store_bytes(b.scores, at, ties)  # up to this cell
    store_bytes(b.chosen, 0, ties)
    for lane in range(count):
        b.chosen[lane] = below(streams[lane], b.chosen[lane])
    skip = load_bytes(b.chosen, 0)
    for at in range(0, game.cells * LANES, LANES):
        cell = cell - (load_bytes(b.scores, at) <= skip)
    store_bytes(b.chosen, 0, cell)
