"""Random games under gravity, eight in one vector. They are the games of `random_move`.

A game is three words: a bitboard for each side, and the list of playable cells, a byte each.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect.scorer import step_of
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import WholeGames, note_outcome
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.machine import either, index, rolled, unaliased
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.records import allocate
from connectgen.jit.rng import eight_below
from connectgen.jit.wide import WIDTH, has_bits, load_wide, plus, provided, shift_down, store_wide

if TYPE_CHECKING:
    from connectgen.games.connect.engine import Connect


def suits(rules: ConnectRules) -> bool:
    return rules.gravity and rules.columns <= 8 and rules.cells <= 64 and not rules.exact


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    cells = allocate(np.int64, rules.cells * WIDTH).reshape(-1, WIDTH)  # by ply and lane
    plies, drawn = np.empty((2, WIDTH), np.int64)
    return _play(game, pins_of(game), cells, plies, drawn, records[0], games)


@kernel
def _play(
    game: Connect,
    pins: Pins,
    cells: Array,
    plies: Array,
    drawn: Array,
    pos: Position,
    games: WholeGames,
) -> int:
    unaliased()
    game, played, pos.margin = pinned(game, pins), 0, np.nan
    for first in range(0, len(games.outcomes.plies), WIDTH):
        longest = _play_eight(game, load_wide(games.streams, first), cells, plies, drawn)
        for lane in range(min(WIDTH, len(games.outcomes.plies) - first)):
            rolled()
            for ply in range(longest):  # one count for all is quicker, and the next game overwrites
                games.moves[index(played + ply)] = games.hash_of[index(cells[ply, lane])]
            pos.ply, pos.end = plies[lane], either(drawn[lane], FULL, LINE)
            pos.result = either(drawn[lane], 0, -stone_of(plies[lane] & 1))
            note_outcome(pos, games.outcomes, first + lane)
            played += plies[lane]
    return played


@inlined
def _play_eight(game: Connect, states: int, cells: Array, plies: Array, drawn: Array) -> int:
    """A finished game plays on, uncounted. The list of cells is kept as in `rules._fill`."""
    own = other = counted = playable = states & 0
    for slot in range(game.columns):
        playable = playable | game.cells - game.columns + slot << 8 * slot
    left, one = own | game.columns, own | 1
    unfinished, ply = one, 0
    while ply < game.cells and has_bits(unfinished):
        states, slots = eight_below(states, left)
        cell = shift_down(playable, slots << 3) & 0xFF
        above, last = plus(cell, -game.columns), shift_down(playable, plus(left, -1) << 3) & 0xFF
        fills_column = shift_down(above, 63)
        playable = playable ^ (cell ^ above ^ provided(fills_column, above ^ last)) << (slots << 3)
        left = plus(left, provided(fills_column, -1))
        own, other = other, own | one << cell
        store_wide(cells[index(ply)], 0, cell)
        counted, ply = plus(counted, unfinished), ply + 1
        unfinished = unfinished ^ provided(_lines(game, other), unfinished)
    store_wide(plies, 0, counted)
    store_wide(drawn, 0, unfinished)
    return ply


@inlined
def _lines(game: Connect, stones: int) -> int:
    """The first cell of each window that they fill."""
    found = stones & 0
    for direction in range(4):
        full = stones & game.tables.window_starts[direction]
        for place in range(1, game.connect):
            full = full & shift_down(stones, place * step_of(direction, game.columns) & 63)
        found = found | full
    return found
