"""Random games without gravity, found by shuffling the cells. They equal those of `random_move`.

A random move does not depend on the stones, so a game is just a shuffle of the cells, cut off at
the first line. The moves are dealt like cards with no test for a win, and each cell notes the ply
that filled it. A window of K cells is complete on the latest of its plies, and the game ends with
the earliest such window. SIMD maxima and minima find that for 64 windows at once.

Recorded games are checked in the same way.
"""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect.rules import Connect
from connectgen.games.connect.scorer import step_of, windows
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import Outcomes, Recording, WholeGames, note_outcome
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, select, unaliased, unsigned
from connectgen.jit.simd.blocks import BLOCK, copy_record
from connectgen.jit.simd.wide import byte_max, byte_min, least_byte, load_wide

NEVER = 255  # the ply of a cell that a side has not filled; real plies must be below it
USUAL_LINES = 4  # deal until this many lines are expected: nine games in ten have ended by then


def suits(rules: ConnectRules) -> bool:
    return rules.cells <= NEVER and not (rules.gravity or rules.exact)


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    fresh, no_window, first_look = _tables(rules)
    deck = new_record(fresh.dtype)
    return _play(game, pins_of(game), fresh, no_window, first_look, deck, records[0], games)


def replay(
    rules: ConnectRules, game: Connect, pos: Position, recording: Recording, outcomes: Outcomes
) -> None:
    filled_on = np.empty(2 * (NEVER + BLOCK), np.uint8)
    _replay(game, _tables(rules)[1], filled_on, pos, recording, outcomes)


@lru_cache(maxsize=16)
def _tables(rules: ConnectRules) -> tuple[Record, Array, int]:
    """Returns a fresh deck, a mask by direction that is NEVER where no window starts, and the
    number of plies to deal before the first look for a line."""
    deck = layout(
        open=(np.uint8, rules.cells),
        filled_on=(np.uint8, 2 * rules.cells + BLOCK),  # the ply, by cell: X's and then O's
    )
    no_window, (directions, cells) = np.full((4, NEVER + 1), NEVER, np.uint8), windows(rules)
    no_window[directions, cells[:, 0]] = 0
    share = 2 * (USUAL_LINES / (2 * len(cells))) ** (1 / rules.connect)
    fresh = new_record(deck, open=np.arange(rules.cells), filled_on=NEVER)
    return fresh, no_window, int(min(share, 1) * rules.cells)


@kernel
def _play(
    game: Connect,
    pins: Pins,
    fresh: Record,
    no_window: Array,
    first_look: int,
    deck: Record,
    pos: Position,
    games: WholeGames,
) -> int:
    unaliased()
    game, played = pinned(game, pins), 0
    pos.margin = np.nan
    for row in range(len(games.outcomes.plies)):
        copy_record(deck, fresh)
        dealt, last, stream = 0, NEVER, games.streams[row]
        while last == NEVER and dealt < game.cells:
            until = game.cells if dealt else first_look
            for ply in range(dealt, until):
                cell = _deal(game, deck, ply, stream)
                games.moves[unsigned(played + ply)] = games.hash_of[unsigned(cell)]
            dealt, last = until, _first_line(game, no_window, deck.filled_on)
        _cut_off(game, pos, dealt, last)
        note_outcome(pos, games.outcomes, row)
        played += pos.ply
    return played


@kernel
def _replay(
    game: Connect,
    no_window: Array,
    filled_on: Array,
    pos: Position,
    recording: Recording,
    outcomes: Outcomes,
) -> None:
    unaliased()
    moves, offsets, cell_of = recording
    pos.margin = np.nan
    for row in range(len(outcomes.plies)):
        for at in range(2 * game.cells):
            filled_on[at] = NEVER
        dealt, own, other = 0, 0, game.cells
        for at in range(offsets[row], offsets[row + 1]):
            cell = as_int(cell_of[moves[unsigned(at)]])
            if not 0 <= cell < game.cells:
                break
            if filled_on[unsigned(own + cell)] & filled_on[unsigned(other + cell)] != NEVER:
                break
            filled_on[unsigned(own + cell)] = dealt
            dealt, own, other = dealt + 1, other, own
        _cut_off(game, pos, dealt, _first_line(game, no_window, filled_on))
        note_outcome(pos, outcomes, row)


@inlined
def _cut_off(game: Connect, pos: Position, dealt: int, last: int) -> None:
    pos.ply = min(last + 1, dealt)
    pos.end = select(last == NEVER, FULL * (dealt == game.cells), LINE)
    pos.result = select(last == NEVER, 0, stone_of(last & 1))


@inlined
def _deal(game: Connect, deck: Record, ply: int, stream: Stream) -> int:
    """Draw a cell. The list must change just as the plain rules change theirs, or games differ."""
    slot = unsigned(below(stream, game.cells - ply))
    cell = as_int(deck.open[slot])
    deck.open[slot] = deck.open[unsigned(game.cells - ply - 1)]
    deck.filled_on[unsigned((ply & 1) * game.cells + cell)] = ply
    return cell


@inlined
def _first_line(game: Connect, no_window: Array, filled_on: Array) -> int:
    """The first ply on which one side had filled a whole window, or NEVER."""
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
