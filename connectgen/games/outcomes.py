"""The arguments and results of the faster code that a game's `Rules` may offer.

- A `Shortcut` plays a batch of whole games, and fills a `WholeGames`.
- A `QuickReplay` checks the games of a `Recording`, and fills their `Outcomes`.
- A `Solver` finds the exact values of the moves in a `Question`.

A move has two numbers: its *cell* in the engine, and its *hash* in files. A *lane* is a game's
place among several that are handled together, and a *row* is its place in the results. A loop
that plays WIDTH lanes at once writes each game's moves to a *draft*, and keeps that when it ends.
A *position* is a record with a game's state, and a *stream* is a game's random number generator.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record, padded
from connectgen.jit.scalar import as_int, unsigned
from connectgen.jit.simd.blocks import BLOCK, copy_blocks
from connectgen.jit.simd.wide import WIDTH


class Outcomes(NamedTuple):
    """Where games stood when play stopped, as arrays with a row for each game."""

    plies: Array  # the number of moves
    end: Array  # a code from `core.endings`, or 0 if the game is not over
    result: Array  # +1 if X won, -1 if O won, and otherwise 0
    margin: Array  # X's lead in a game that is won on points, and otherwise NaN

    @classmethod
    def blank(cls, count: int) -> "Outcomes":
        """Allocate the arrays for this many games, without clearing them."""
        return cls(*(np.empty(count, kind) for kind in (np.int32, np.int8, np.int8, np.float32)))


@inlined
def note_outcome(pos: Record, outcomes: Outcomes, row: int) -> None:
    """Copy a position's length, ending, result and margin into one row of the outcomes."""
    at = unsigned(row)
    outcomes.plies[at] = pos.ply
    outcomes.end[at] = pos.end
    outcomes.result[at] = pos.result
    outcomes.margin[at] = pos.margin


class WholeGames(NamedTuple):
    """The inputs and outputs of a loop that plays a batch of whole games."""

    streams: Array  # in: each game's random numbers, and WIDTH extra streams for idle lanes
    opening: int  # in: how many random moves each game begins with
    hash_of: Array  # in: the hash of each cell
    moves: Array  # out: hashes, game after game
    outcomes: Outcomes  # out
    drafts: Array  # scratch for up to WIDTH games side by side: hashes, by lane and ply

    @classmethod
    def blank(cls, streams: Array, opening: int, hash_of: Array, max_plies: int) -> "WholeGames":
        """Allocate the outputs for one game on each stream."""
        return cls(
            streams=np.append(streams, np.zeros(WIDTH, streams.dtype)),
            opening=opening,
            hash_of=hash_of,
            # With room for one more game, which idle lanes write into, and for a block at each end,
            # since copies move whole blocks and so overrun.
            moves=np.empty((len(streams) + 1) * max_plies + 2 * BLOCK, np.uint16),
            outcomes=Outcomes.blank(len(streams)),
            # With room for the two passes by which a lane finds that its game is over.
            drafts=np.empty((WIDTH, padded(max_plies + 2)), np.uint16),
        )


# Takes the game, WIDTH positions as scratch, and the batch to play. Returns the number of moves.
Shortcut = Callable[[Any, Array, WholeGames], int]


@inlined
def keep_draft(games: WholeGames, pos: Record, first: int, lane: int, played: int) -> int:
    """Append a lane's draft to the `played` moves so far, and return the new number of moves.

    The game's length and result are taken from `pos`. `first` is the row of the game in lane 0.
    """
    copy_blocks(games.moves[played:], games.drafts[lane], 2 * pos.ply)  # two bytes a move
    note_outcome(pos, games.outcomes, first + lane)
    return as_int(played + pos.ply)


class Recording(NamedTuple):
    """Games as a file has them. They have not been checked, so any move may be illegal."""

    moves: Array  # hashes, game after game
    offsets: Array  # game i is `moves[offsets[i] : offsets[i + 1]]`
    cell_of: Array  # the cell of each hash


# Takes the game, a position as scratch, the games to replay, and the outcomes to fill.
QuickReplay = Callable[[Any, Record, Recording, Outcomes], None]

# The moves whose values a solver must find exactly: the first best one, all best ones, or all.
FIRST_BEST, ALL_BEST, EVERY_VALUE = range(3)
UNSOLVED = -(1 << 30)  # in place of a value that has not been found


class Question(NamedTuple):
    """Positions whose moves a solver is asked to value."""

    records: Array  # the positions, as numpy records
    lanes: Array  # the indices of those to solve
    order: Array  # for each of `lanes`, a row of the legal moves to value, ended by -1
    wanted: int  # FIRST_BEST, ALL_BEST or EVERY_VALUE
    budget: int  # the most nodes to search for each position


class Solver(Protocol):
    """Finds exact values. A game won on ply p is worth `max_plies + 1 - p` to the winner."""

    @property
    def advice(self) -> str:
        """What to tell a user whose position was too hard to solve."""

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        """Fill `values`, which is laid out as `order` is, and return the number of rows solved.

        It stops at the first row that runs out of budget, or once `stop[0]` is set. A move whose
        value is not `wanted` may get any value below the best.
        """

    def forget(self) -> None:
        """Empty any table that is kept between positions."""


@inlined
def next_guess(low: int, high: int) -> int:
    """Choose the next null window for a value that is known to lie from `low` to `high`.

    A null-window search finds only whether the true value is above this guess.
    This is bisection, but it leans toward the ends, since quick wins and losses are the cheapest
    to rule out. It follows Pascal Pons's Connect Four tutorial.
    """
    middle = low + (high - low) // 2
    if middle <= 0:
        return min(middle, -(-low // 2))  # half of `low`, rounded up
    return max(middle, high // 2)
