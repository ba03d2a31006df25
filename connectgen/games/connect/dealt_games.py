"""Random games without gravity, dealt like cards. They are the games of `random_move`.

No draw depends on who has won. So each game is played until the board is full, with no look for
lines, and is then cut off at the ply that first filled a window with one colour.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect.scorer import step_of, windows
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import WholeGames, keep_draft
from connectgen.jit.blocks import BLOCK, copy_record
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.machine import as_int, either, index, rolled, unaliased
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.records import Record, allocate, layout, new_record
from connectgen.jit.rng import Stream, below
from connectgen.jit.wide import byte_max, byte_min, least_byte, load_wide

if TYPE_CHECKING:
    from connectgen.games.connect.engine import Connect

NEVER = 255  # in place of a ply, which must fit a byte
LANES = 4


def suits(rules: ConnectRules) -> bool:
    return rules.cells <= NEVER and not (rules.gravity or rules.exact)


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    fresh, no_window = _tables(rules)
    decks = allocate(fresh.dtype, LANES)
    return _play(game, pins_of(game), fresh, no_window, decks, records[0], games)


@lru_cache(maxsize=16)
def _tables(rules: ConnectRules) -> tuple[Record, Array]:
    """A deck before the deal, and by direction the cells where no window starts."""
    deck = layout(
        open=(np.uint8, rules.cells),
        filled_on=(np.uint8, 2 * rules.cells + BLOCK),  # the ply, by cell: X's and then O's
    )
    no_window, (directions, cells) = np.full((4, NEVER + 1), NEVER, np.uint8), windows(rules)
    no_window[directions, cells[:, 0]] = 0
    return new_record(deck, open=np.arange(rules.cells), filled_on=NEVER), no_window


@kernel
def _play(
    game: Connect,
    pins: Pins,
    fresh: Record,
    no_window: Array,
    decks: Array,
    pos: Position,
    games: WholeGames,
) -> int:
    unaliased()
    game, played = pinned(game, pins), 0
    pos.margin = np.nan
    for first in range(0, len(games.outcomes.plies), LANES):
        for lane in range(LANES):
            copy_record(decks[lane], fresh)
        for ply in range(game.cells):
            rolled()
            for lane in range(LANES):
                cell = _deal(game, decks[lane], ply, games.streams[index(first + lane)])
                games.drafts[lane, ply] = games.hash_of[index(cell)]
        for lane in range(min(LANES, len(games.outcomes.plies) - first)):
            rolled()
            last = _first_line(game, no_window, decks[lane].filled_on)
            pos.ply, pos.end = min(last + 1, game.cells), either(last == NEVER, FULL, LINE)
            pos.result = either(last == NEVER, 0, stone_of(last & 1))
            played = keep_draft(games, pos, first, lane, played)
    return played


@inlined
def _deal(game: Connect, deck: Record, ply: int, stream: Stream) -> int:
    """The list of playable cells is kept as in `rules._fill`."""
    slot = index(below(stream, game.cells - ply))
    cell = as_int(deck.open[slot])
    deck.open[slot] = deck.open[index(game.cells - ply - 1)]
    deck.filled_on[index((ply & 1) * game.cells + cell)] = ply
    return cell


@inlined
def _first_line(game: Connect, no_window: Array, filled_on: Array) -> int:
    """A window is complete on the latest of its cells' plies."""
    earliest = load_wide(filled_on, 0) | -1
    for direction in range(4):
        step = step_of(direction, game.columns)
        for start in range(0, game.cells - (game.connect - 1) * step, BLOCK):
            for side in range(2):
                latest = load_wide(no_window[direction], start)
                for place in range(game.connect):
                    at = side * game.cells + start + place * step
                    latest = byte_max(latest, load_wide(filled_on, at))
                earliest = byte_min(earliest, latest)
    return least_byte(earliest)
