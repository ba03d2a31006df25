"""Random games without gravity, found by shuffling the cells. They equal those of `random_move`.

A random move does not depend on the stones, so a game is just a shuffle of the cells, cut off at
the first line. The moves are dealt like cards, with no test for a win, and `filled_on` notes the
ply that filled each cell: a byte for each cell for X, and then the same for O. A *window* of K
cells in a line is complete on the latest of its plies, and the game ends with the earliest such
window. SIMD maxima and minima find that for 64 windows at once.

Recorded games are checked in the same way.
"""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import Connect
from connectgen.games.connect.windows import list_windows, step_of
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


def suits(rules: PlainRules) -> bool:
    """Return whether this module can play these rules. Every ply must fit a byte."""
    return rules.cells <= NEVER and not (rules.gravity or rules.exact)


def play(rules: PlainRules, game: Connect, records: Array, games: WholeGames) -> int:
    """Play the batch of games, and return their number of moves. `records` are scratch."""
    fresh, no_window, first_look = _tables(rules)
    deck = new_record(fresh.dtype)
    return _play(game, pins_of(game), fresh, no_window, first_look, deck, records[0], games)


def replay(
    rules: PlainRules, game: Connect, pos: Position, recording: Recording, outcomes: Outcomes
) -> None:
    """Fill `outcomes` with where each recorded game ends, or stops at an illegal move."""
    filled_on = np.empty(2 * (NEVER + BLOCK), np.uint8)
    _replay(game, _tables(rules)[1], filled_on, pos, recording, outcomes)


@lru_cache(maxsize=16)
def _tables(rules: PlainRules) -> tuple[Record, Array, int]:
    """Return three things that depend only on the rules.

    - `fresh` is a deck from which nothing has been dealt.
    - `no_window`, by direction and cell, is 0 where a window starts and NEVER elsewhere.
    - `first_look` is the number of plies to deal before the first look for a line.
    """
    deck = layout(
        open=(np.uint8, rules.cells),  # the cells that are still to be dealt
        filled_on=(np.uint8, 2 * rules.cells + BLOCK),  # with room to read a block past the end
    )
    fresh = new_record(deck, open=np.arange(rules.cells), filled_on=NEVER)
    directions, windows = list_windows(rules)
    no_window = np.full((4, NEVER + 1), NEVER, np.uint8)
    no_window[directions, windows[:, 0]] = 0
    # With this share of the board filled, 2 * windows * (share / 2) ** K is USUAL_LINES.
    share = 2 * (USUAL_LINES / (2 * len(windows))) ** (1 / rules.connect)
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
    """Deal each game up to `first_look`, and then to the end if it has no line by then.

    Moves that were dealt past a game's end are overwritten by those of the next game.
    """
    unaliased()
    game = pinned(game, pins)  # makes the rules constants of the compiled code
    played = 0
    pos.margin = np.nan
    for row in range(len(games.outcomes.plies)):
        copy_record(deck, fresh)
        stream = games.streams[row]
        dealt = 0
        winning_ply = NEVER
        while winning_ply == NEVER and dealt < game.cells:
            until = game.cells if dealt else first_look
            for ply in range(dealt, until):
                cell = _deal(game, deck, ply, stream)
                games.moves[unsigned(played + ply)] = games.hash_of[unsigned(cell)]
            dealt = until
            winning_ply = _first_line(game, no_window, deck.filled_on)
        _set_outcome(game, pos, dealt, winning_ply)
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
    """Enter each game's moves in `filled_on`, up to any illegal one, and then look for a line."""
    unaliased()
    moves, offsets, cell_of = recording
    pos.margin = np.nan
    for row in range(len(outcomes.plies)):
        for at in range(2 * game.cells):
            filled_on[at] = NEVER
        dealt = 0
        own = 0  # where the mover's half of `filled_on` starts
        other = game.cells
        for at in range(offsets[row], offsets[row + 1]):
            cell = as_int(cell_of[moves[unsigned(at)]])
            if not 0 <= cell < game.cells:
                break
            # NEVER has every bit set, so this asks whether either side has filled the cell.
            if (filled_on[unsigned(own + cell)] & filled_on[unsigned(other + cell)]) != NEVER:
                break
            filled_on[unsigned(own + cell)] = dealt
            dealt += 1
            own, other = other, own
        _set_outcome(game, pos, dealt, _first_line(game, no_window, filled_on))
        note_outcome(pos, outcomes, row)


@inlined
def _set_outcome(game: Connect, pos: Position, dealt: int, winning_ply: int) -> None:
    """Set the length, ending and result of a game of `dealt` moves, cut off at any winning ply."""
    pos.ply = min(winning_ply + 1, dealt)
    # With no line, the game is drawn if the board is full, and is otherwise unfinished (0).
    pos.end = select(winning_ply == NEVER, FULL * (dealt == game.cells), LINE)
    pos.result = select(winning_ply == NEVER, 0, stone_of(winning_ply & 1))


@inlined
def _deal(game: Connect, deck: Record, ply: int, stream: Stream) -> int:
    """Draw a cell from the deck, note that this ply filled it, and return it.

    The last open cell takes its slot, just as in the plain rules, or the games would differ.
    """
    slot = unsigned(below(stream, game.cells - ply))
    cell = as_int(deck.open[slot])
    deck.open[slot] = deck.open[unsigned(game.cells - ply - 1)]
    deck.filled_on[unsigned((ply & 1) * game.cells + cell)] = ply
    return cell


@inlined
def _first_line(game: Connect, no_window: Array, filled_on: Array) -> int:
    """Return the first ply on which one side had filled a whole window, or NEVER."""
    earliest = load_wide(filled_on, 0) | -1  # a vector with NEVER in every byte
    for direction in range(4):
        step = step_of(direction, game.columns)
        for start in range(0, game.cells - (game.connect - 1) * step, BLOCK):
            for side in range(2):
                # Byte i is for the window whose first cell is `start + i`.
                latest = load_wide(no_window[direction], start)
                for place in range(game.connect):
                    at = side * game.cells + start + place * step
                    latest = byte_max(latest, load_wide(filled_on, at))
                earliest = byte_min(earliest, latest)
    return least_byte(earliest)
