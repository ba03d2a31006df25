"""The engine of misère play, in which whoever would have won loses. It wraps any other engine.

The wrapped engine plays the *normal* game. It supplies the rules, and its results and its judgement
are reversed. A method that is not defined here falls back on `Game`'s, which assumes no goal.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, LOSING, WINNING, Game, Position, Traits
from connectgen.games.outcomes import Outcomes, QuickReplay, Recording, Shortcut, WholeGames
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import select, unlikely

# The scores between LOSING and FORCED, from the worst up.
BLOCKING = 1  # the move fills a cell on which the opponent would lose
WORST_ORDINARY = 2
BEST_ORDINARY = 1002
TRAPPING = 1100  # the move offers the opponent one that loses, and so leaves it fewer that do not

_FRACTION_BITS = 16  # `stretch` is a fixed-point number, with this many bits after the point
TINY_BOARD = 9  # cells
REDRAWS = 4  # how often a playout draws again, in place of a move that loses at once


class MisereFields(NamedTuple):
    """The fields of every game, and the engine of normal play, whose positions these are."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    normal: Game


class Misere(Game, MisereFields):
    """A game with its goal reversed. `Game` says what each method must do."""

    # The rules: as in normal play, but for the result.

    @inlined
    def is_legal(self, pos: Position, move: int) -> bool:
        return self.normal.is_legal(pos, move)

    @inlined
    def legal_moves(self, pos: Position, out: Array) -> int:
        return self.normal.legal_moves(pos, out)

    @inlined
    def mark_legal(self, pos: Position, scratch: Array, words: Array) -> None:
        self.normal.mark_legal(pos, scratch, words)

    @inlined
    def random_move(self, pos: Position, stream: Stream) -> int:
        return self.normal.random_move(pos, stream)

    @inlined
    def play(self, pos: Position, move: int) -> None:
        self.normal.play(pos, move)
        _reverse_result(pos)

    @inlined
    def play_at_random(self, pos: Position, stream: Stream) -> None:
        self.normal.play_at_random(pos, stream)
        _reverse_result(pos)

    @inlined
    def set_board(self, pos: Position, board: Array, side: int) -> None:
        self.normal.set_board(pos, board, side)
        _reverse_result(pos)

    @inlined
    def copy(self, target: Position, source: Position) -> None:
        self.normal.copy(target, source)

    @inlined
    def fetch(self, pos: Position) -> None:
        self.normal.fetch(pos)

    @inlined
    def catch_up(self, pos: Position) -> None:
        self.normal.catch_up(pos)

    @inlined
    def key(self, pos: Position) -> int:
        return self.normal.key(pos)

    @inlined
    def mark_planes(self, pos: Position, scratch: Array, planes: Array, /) -> None:
        self.normal.mark_planes(pos, scratch, planes)

    @inlined
    def mark_owners(self, pos: Position, owners: Array) -> None:
        """Write for whom each cell counts, so that the owners still add up to the margin."""
        self.normal.mark_owners(pos, owners)
        for cell in range(self.cells):
            owners[cell] = -owners[cell]

    # Judgement.

    @inlined
    def evaluate(self, pos: Position) -> int:
        return -self.normal.evaluate(pos)

    @inlined
    def play_quickly(self, pos: Position, stream: Stream) -> None:
        """Make a random move of a playout, and try not to lose by it."""
        move = self.random_move(pos, stream)
        for _ in range(REDRAWS):
            if move == self.cells or not self.normal.completes_line(pos, move, pos.side):
                break
            move = self.random_move(pos, stream)
        self.play(pos, move)


class ScoredMisere(Misere):
    """A misère game with a scorer of its own, which is made from that of normal play."""

    @jitted
    def score_moves(self, pos: Position, scores: Array) -> int:
        """Score the moves in the reverse of their normal order, and return the best score.

        Normal play likes a cell that serves either side's lines. So the best move here builds
        nothing of one's own, and leaves alone the cells that the opponent must avoid.
        """
        self.normal.score_moves(pos, scores)

        # Ordinary moves neither win, block nor lose in normal play. Their scores are stretched over
        # a fixed span. Otherwise they would lie too close for the lower skills to tell apart.
        low = FORCED
        high = 0
        for move in range(self.cells + 1):
            is_ordinary = (scores[move] > LOSING) & (scores[move] < FORCED)
            low = min(low, select(is_ordinary, scores[move], FORCED))
            high = max(high, select(is_ordinary, scores[move], 0))
        stretch = ((BEST_ORDINARY - WORST_ORDINARY) << _FRACTION_BITS) // max(high - low, 1)

        best = LOSING
        for move in range(self.cells + 1):
            normal = scores[move]
            # Each case overrides those before it. With no branch, the loop uses SIMD.
            score = BEST_ORDINARY - (((normal - low) * stretch) >> _FRACTION_BITS)
            score = select(normal == LOSING, TRAPPING, score)
            score = select(normal >= FORCED, BLOCKING, score)
            score = select(normal == WINNING, LOSING, score)
            score = select(normal < 0, normal, score)  # illegal
            scores[move] = score
            best = max(best, score)
        return best


@inlined
def _reverse_result(pos: Position) -> None:
    """If the game has just ended, give it to the other side."""
    if unlikely(pos.end):
        pos.result = -pos.result
        pos.margin = 0 - pos.margin  # since negating a draw's margin would give -0


def wrapped(normal: Game) -> Misere:
    """Return the misère engine for an engine of normal play."""
    traits = normal.traits._replace(tactical=False)  # games now end on the loser's move
    # Without a scorer to reverse, the skills use the one that serves any game. On a tiny board that
    # is quick enough too, and far stronger.
    has_scorer = type(normal).score_moves is not Game.score_moves
    engine = ScoredMisere if has_scorer and normal.cells > TINY_BOARD else Misere
    return engine(normal.cells, normal.max_plies, normal.start, traits, normal)


def play_reversed(shortcut: Shortcut, game: Misere, records: Array, games: WholeGames) -> int:
    """Play random games with normal play's fast loop, and return the number of their moves."""
    played = shortcut(game.normal, records, games)
    _reverse_outcomes(games.outcomes)
    return played


def replay_reversed(
    replay: QuickReplay, game: Misere, pos: Position, recording: Recording, outcomes: Outcomes
) -> None:
    """Fill in the outcomes of recorded games, with a quick replay of normal play."""
    replay(game.normal, pos, recording, outcomes)
    _reverse_outcomes(outcomes)


def _reverse_outcomes(outcomes: Outcomes) -> None:
    """Give each of these games to the other side."""
    np.negative(outcomes.result, out=outcomes.result)
    np.subtract(0, outcomes.margin, out=outcomes.margin)
