"""What a game's own faster code is given, and hands back: loops for whole games, and solvers."""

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
    """Where games stood when play stopped, a row each."""

    plies: Array
    end: Array
    result: Array
    margin: Array

    @classmethod
    def blank(cls, count: int) -> "Outcomes":
        return cls(*(np.empty(count, kind) for kind in (np.int32, np.int8, np.int8, np.float32)))


@inlined
def note_outcome(pos: Record, outcomes: Outcomes, row: int) -> None:
    outcomes.plies[unsigned(row)], outcomes.end[unsigned(row)] = pos.ply, pos.end
    outcomes.result[unsigned(row)], outcomes.margin[unsigned(row)] = pos.result, pos.margin


class WholeGames(NamedTuple):
    """What a loop that plays whole games reads and fills."""

    streams: Array  # one for each game, and WIDTH spare ones
    opening: int
    hash_of: Array  # by cell
    moves: Array  # hashes, game after game
    outcomes: Outcomes
    drafts: Array  # scratch for up to WIDTH games side by side: hashes, by lane and ply

    @classmethod
    def blank(cls, streams: Array, opening: int, hash_of: Array, max_plies: int) -> "WholeGames":
        return cls(
            np.append(streams, np.zeros(WIDTH, streams.dtype)),
            opening,
            hash_of,
            np.empty((len(streams) + 1) * max_plies + 2 * BLOCK, np.uint16),
            Outcomes.blank(len(streams)),
            np.empty((WIDTH, padded(max_plies + 2)), np.uint16),
        )


# Given the game and WIDTH positions as scratch, it plays the games and counts their moves.
Shortcut = Callable[[Any, Array, WholeGames], int]


class Recording(NamedTuple):
    """Games as a file has them, which may be wrong in any way."""

    moves: Array
    offsets: Array
    cell_of: Array


# Given the game and a position as scratch, it fills in the outcomes.
QuickReplay = Callable[[Any, Record, Recording, Outcomes], None]


@inlined
def keep_draft(games: WholeGames, pos: Record, first: int, lane: int, played: int) -> int:
    """Append a lane's game, which ended as `pos` says. Returns the new number of moves."""
    copy_blocks(games.moves[played:], games.drafts[lane], 2 * pos.ply)
    note_outcome(pos, games.outcomes, first + lane)
    return as_int(played + pos.ply)


FIRST_BEST, ALL_BEST, EVERY_VALUE = range(3)  # the moves whose values must be exact
UNSOLVED = -(1 << 30)


class Question(NamedTuple):
    records: Array
    lanes: Array
    order: Array  # a row of legal moves for each lane, ended by -1
    wanted: int
    budget: int  # nodes for each position


class Solver(Protocol):
    """Finds exact values. A game won on ply p is worth `max_plies + 1 - p` to the winner."""

    @property
    def advice(self) -> str:
        """For the user whose position was too hard."""

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        """Fill `values`, which are laid out as `order` is. A move whose value is not `wanted`
        may get any value below the best.

        Stops at the first row that runs out of budget, and returns the number of rows before it.
        """

    def forget(self) -> None:
        """Empty any table that is kept between positions."""


@inlined
def next_guess(low: int, high: int) -> int:
    """Where to put the next null window, as in Pascal Pons's Connect Four tutorial.

    It leans toward the ends, since quick wins and losses are the cheapest to rule out.
    """
    guess = low + (high - low) // 2
    return min(guess, -(-low // 2)) if guess <= 0 else max(guess, high // 2)
