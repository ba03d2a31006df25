"""The default opening: the fewest random plies that keep players from repeating themselves."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.analysis.variety import SAMPLE_GAMES
from connectgen.core.batch import Array
from connectgen.core.numbers import SKILLS
from connectgen.engine.positions import Positions
from connectgen.games.interface import Game, Position
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import plus
from connectgen.players.spec import PlayerSpec

# Above the 50% and 85% that whole games must reach, since play brings some positions together.
DISTINCT_POSITIONS, DISTINCT_LINES = 0.6, 0.9
MOST_ENDED = 0.25  # if more of the games end within the opening, the board is too small for one


def default_opening(rules: Rules, players: Iterable[PlayerSpec]) -> int:
    is_needed = not all(varies(spec, rules.varied_skills) for spec in players)
    return varied_opening(rules) if is_needed else 0


def varies(spec: PlayerSpec, varied_skills: int) -> bool:
    """Whether a player draws enough of its moves at random."""
    keys = dict(spec.settings)
    if spec.name == "shuffle" or keys["epsilon"] >= 0.5:
        return True
    if spec.name in ("mcts", "net"):
        return bool(max(keys["temperature"], keys.get("noise", 0)) >= 1)
    return spec.name in SKILLS[:varied_skills]


@lru_cache(maxsize=16)
def varied_opening(rules: Rules) -> int:
    """Enough plies even for players with no randomness, or 0 if the game is too small for that.

    It is a fact of the rules, counted on one fixed sample of random lines. No player takes part.
    """
    scratch, boards = Positions(rules), np.empty((SAMPLE_GAMES, rules.cells), np.int8)
    lines = np.empty(SAMPLE_GAMES, np.int64)
    for plies in range(1, rules.max_plies // 2 + 1):
        streams = rng.streams_for(0, rng.OPENING, np.arange(SAMPLE_GAMES))
        ended = _play_lines(scratch.game, scratch.records[0], streams, plies, boards, lines)
        if ended > MOST_ENDED * SAMPLE_GAMES:
            break
        if (
            _distinct(lines) >= DISTINCT_LINES
            and _distinct(position_fingerprints(rules, boards, symmetric=True))
            >= DISTINCT_POSITIONS
        ):
            return plies
    return 0


def _distinct(fingerprints: Array) -> float:
    return len(set(fingerprints.tolist())) / len(fingerprints)


@kernel
def _play_lines(
    game: Game, pos: Position, streams: Array, plies: int, boards: Array, lines: Array
) -> int:
    """Give each row a random line's hash and its board. Returns how many of the games ended."""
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
