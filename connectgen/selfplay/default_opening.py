"""The default opening: how many random plies games begin with, if the user does not say.

Players with little randomness would play the same few games over and over. The default is the
fewest random plies that vary the games of any players. It is found by trial, on one fixed sample of
random *lines*, which are sequences of moves from the start.

A default opening is whole *rounds*, of a turn for each side, so that X is still the first to
choose. Where turns vary in length, its plies do not: a line that stops within a round is drawn
again, as is one that ends the game.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.analysis.variety import SAMPLE_GAMES, distinct_share
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import SKILLS
from connectgen.games.interface import Game, Position
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.redrawing import ends_round, skip_ended_openings
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import plus
from connectgen.players.spec import PLAYERS, PlayerSpec

# The shares of the sample that must be distinct. They are above the 50% and 85% that whole games
# must reach, since play brings some positions together.
DISTINCT_POSITIONS = 0.6
DISTINCT_LINES = 0.9
MOST_ENDED = 0.75  # if more of the games end within the opening, the board is too small for one
LEAST_KEPT = 0.05  # if fewer of the lines are whole rounds, they take too many draws


def default_opening(rules: Rules, players: Iterable[PlayerSpec]) -> int:
    """Return the random plies that these players need, which is 0 if they vary by themselves."""
    if all(varies(spec, rules.varied_skills) for spec in players):
        return 0
    return unasked_opening(rules)


def varies(spec: PlayerSpec, varied_skills: int) -> bool:
    """Return whether a player draws enough of its moves at random to need no opening.

    Skills 1 to `varied_skills` do so by themselves. Other players need a key, such as a temperature
    of 1, or an epsilon that makes half of their moves random.
    """
    is_noisy = any(spec[key] >= 1 for key in PLAYERS[spec.name].varied_by)
    return is_noisy or spec["epsilon"] >= 0.5 or spec.name in (*SKILLS[:varied_skills], "shuffle")


def unasked_opening(rules: Rules) -> int:
    """Return the plies of the opening for a user who named none, which is `varied_opening`.

    Raises UsageError under the swap rule, since a random ply would then decide whether O swaps.
    """
    if rules.has_swap:
        raise UsageError(
            "with ",
            Argument("swap"),
            ", a default opening would leave the swap to chance. Give ",
            Argument("opening", 1),
            ", so that O's player decides, and a player that varies, such as "
            "master:temperature=1 or 5:epsilon=0.05",
        )
    return varied_opening(rules)


@lru_cache(maxsize=16)
def varied_opening(rules: Rules) -> int:
    """Return enough plies even for players with no randomness, or 0 if the game is too small.

    The number follows from the rules alone. No player takes part.
    """
    for sample in _samples(rules, 2):
        if distinct_share(sample.lines) < DISTINCT_LINES:
            continue
        positions = position_fingerprints(rules, sample.boards, symmetric=True)
        if distinct_share(positions) >= DISTINCT_POSITIONS:
            return sample.plies
    return 0


def lengthened(rules: Rules, plies: int, more: int) -> int:
    """Return the length of an opening of whole rounds, at least `more` plies longer than `plies`.

    If the game has no such opening, return `plies`.
    """
    least = plies + more
    if rules.alternates:
        return least + least % 2
    return next((sample.plies for sample in _samples(rules, least)), plies)


class _Sample(NamedTuple):
    """Random lines of one length, with a row for each."""

    plies: int
    lines: Array  # a hash of the moves
    boards: Array  # after them


def _samples(rules: Rules, least: int) -> Iterator[_Sample]:
    """Yield a sample of the openings that self-play would draw, for each length from `least` up.

    A length is skipped if too few lines are whole rounds. The samples stop once too many games end.
    """
    positions = Positions(rules)
    game = positions.game
    scratch = positions.records[0]
    rows = np.arange(SAMPLE_GAMES)
    for plies in range(least, rules.max_plies // 2 + 2, 2 if rules.alternates else 1):
        boards = np.empty((SAMPLE_GAMES, rules.cells), np.int8)
        lines = np.empty(SAMPLE_GAMES, np.int64)
        streams = rng.streams_for(0, rng.OPENING, rows)
        ended, kept = _play_lines(game, scratch, streams.copy(), plies, boards, lines)
        if ended > MOST_ENDED * SAMPLE_GAMES:
            return
        if kept < LEAST_KEPT * SAMPLE_GAMES:
            continue
        if kept < SAMPLE_GAMES:
            skip_ended_openings(game, scratch, plies, streams, rows)
            _play_lines(game, scratch, streams, plies, boards, lines)
        yield _Sample(plies, lines, boards)


@kernel
def _play_lines(
    game: Game, pos: Position, streams: Array, plies: int, boards: Array, lines: Array
) -> tuple[int, int]:
    """Play a random line on each stream. Return how many end the game, and how many end a round.

    Each row of `lines` gets a hash of the moves, and each row of `boards` the board after them.
    """
    ended = 0
    kept = 0
    for row in range(len(streams)):
        game.copy(pos, game.start)
        lines[row] = 0
        mover = 1
        while pos.ply < plies and not pos.end:
            mover = pos.side
            move = game.random_move(pos, streams[row])
            game.play(pos, move)
            lines[row] = rng.mix(plus(lines[row], move + 1))
        for cell in range(game.cells):
            boards[row, cell] = pos.board[cell]
        ended += pos.end != 0
        kept += ends_round(pos, mover)
    return ended, kept
