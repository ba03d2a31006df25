"""The default opening: how many random plies games begin with, if the user does not say.

Players with little randomness would play the same few games over and over. The default is the
fewest pairs of random plies that vary the games of any players. It is found by trial, on one fixed
sample of random *lines*, which are sequences of moves from the start.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.analysis.variety import SAMPLE_GAMES, distinct_share
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import SKILLS
from connectgen.games.interface import Game, Position
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.redrawing import skip_ended_openings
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
    """Return `varied_opening` for a user who named none, unless chance would decide on a swap."""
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

    The number is even, so that X is still the first to choose a move. It is a fact of the rules,
    counted on random lines that do not end the game. No player takes part.
    """
    positions = Positions(rules)
    game = positions.game
    scratch = positions.records[0]
    rows = np.arange(SAMPLE_GAMES)
    boards = np.empty((SAMPLE_GAMES, rules.cells), np.int8)
    lines = np.empty(SAMPLE_GAMES, np.int64)
    for plies in range(2, rules.max_plies // 2 + 2, 2):
        streams = rng.streams_for(0, rng.OPENING, rows)
        ended = _play_lines(game, scratch, streams.copy(), plies, boards, lines)
        if ended > MOST_ENDED * SAMPLE_GAMES:
            break
        if ended:  # draw those lines again, as self-play would
            skip_ended_openings(game, scratch, plies, streams, rows)
            _play_lines(game, scratch, streams, plies, boards, lines)
        if distinct_share(lines) < DISTINCT_LINES:
            continue
        if (
            distinct_share(position_fingerprints(rules, boards, symmetric=True))
            >= DISTINCT_POSITIONS
        ):
            return plies
    return 0


@kernel
def _play_lines(
    game: Game, pos: Position, streams: Array, plies: int, boards: Array, lines: Array
) -> int:
    """Play a random line on each stream, and return how many of them ended the game.

    Each row of `lines` gets a hash of the moves, and each row of `boards` the board after them.
    """
    ended = 0
    for row in range(len(streams)):
        game.copy(pos, game.start)
        lines[row] = 0
        while pos.ply < plies and not pos.end:
            move = game.random_move(pos, streams[row])
            game.play(pos, move)
            lines[row] = rng.mix(plus(lines[row], move + 1))
        for cell in range(game.cells):
            boards[row, cell] = pos.board[cell]
        ended += pos.end != 0
    return ended
