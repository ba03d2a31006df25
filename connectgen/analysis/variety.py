"""How varied games are, and the default opening: the fewest random plies that make them so.

Distinct games can still pass through the same few positions, so both are counted.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Array, Batch
from connectgen.core.errors import log
from connectgen.core.numbers import SKILLS
from connectgen.engine.positions import Positions
from connectgen.engine.replay import boards_after
from connectgen.games.interface import Game, Position
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import plus
from connectgen.players.spec import PLAYERS, PlayerSpec

SAMPLE_GAMES = 10_000
TOO_LITTLE = 0.5
FEW_DISTINCT = 0.9  # of whole games


def variety(rules: Rules, games: Batch) -> float:
    """The share of distinct positions at half the mean length, with mirror images merged."""
    boards = boards_after(rules, games, np.array(len(games.moves) // (2 * len(games))))
    return _distinct(position_fingerprints(rules, boards, symmetric=True))


def cure(rules: Rules, players: Iterable[str], opening: int, mean_plies: float) -> str:
    """What would vary the games of these players, named as in a manifest."""
    kinds = {player.partition(":")[0] for player in players}
    if kinds == {"1"} or opening >= mean_plies / 2 or rules.cells <= 9:
        return "This board has few positions: keep each once with export --unique, or enlarge it."
    longer = f"begin with random plies, --opening {opening + (4 if rules.branching > 10 else 8)}"
    return _ways(longer, kinds)


def match_cure(kinds: Iterable[str], opening: int) -> str:
    return _ways(f"use --opening {opening + 4} or more --openings", set(kinds))


def _ways(first: str, kinds: set[str]) -> str:
    known = sorted(kinds & PLAYERS.keys())
    ways = [first, *(f"{kind}:{key}=1" for kind in known for key in PLAYERS[kind].varied_by[:1])]
    return f"For more variety, {', or use '.join(ways)}."


def warn_of_repeats(
    report: dict[str, Any], rules: Rules | None, players: Iterable[str], opening: int
) -> None:
    """`report` is what `stats --json` prints."""
    if rules and report["games"]:
        advice = cure(rules, players, opening, report["mean_plies"])
        warned = report["variety"] is not None and warn_if_low(report["variety"], advice)
        if (distinct := report["distinct"] / report["games"]) < FEW_DISTINCT and not warned:
            log.info("Only %s of the games are distinct. %s", percent(distinct), advice)


def percent(share: float) -> str:
    """Rounded down, so that only the whole is 100%."""
    return f"{math.floor(share * 1000 + 1e-9) / 10}%"


def warn_if_low(share: float, advice: str) -> bool:
    """Returns whether the variety was low."""
    if share < TOO_LITTLE:
        log.warning(
            "halfway through, only %s of the positions are distinct. %s", percent(share), advice
        )
    return share < TOO_LITTLE


# Above the 50% and 85% that whole games must reach, since play brings some positions together.
DISTINCT_POSITIONS, DISTINCT_LINES = 0.6, 0.9
MOST_ENDED = 0.25  # if more of the games end within the opening, the board is too small for one


def default_opening(rules: Rules, players: Iterable[PlayerSpec]) -> int:
    is_needed = not all(varies(spec, rules.varied_skills) for spec in players)
    return varied_opening(rules) if is_needed else 0


def varies(spec: PlayerSpec, varied_skills: int) -> bool:
    """Whether a player draws enough of its moves at random."""
    is_noisy = any(spec[key] >= 1 for key in PLAYERS[spec.name].varied_by)
    return is_noisy or spec["epsilon"] >= 0.5 or spec.name in (*SKILLS[:varied_skills], "shuffle")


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
    return (1 + int(np.count_nonzero(np.diff(np.sort(fingerprints))))) / len(fingerprints)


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
