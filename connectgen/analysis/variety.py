"""How varied games are, and the default opening: the fewest pairs of random plies that vary them.

Distinct games can still pass through the same few positions, so both are counted.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Array, Batch
from connectgen.core.errors import UsageError, log
from connectgen.core.numbers import SKILLS
from connectgen.games.interface import Game, Position
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.redrawing import skip_ended_openings
from connectgen.games.playing.replay import boards_after
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import plus
from connectgen.players.spec import PLAYERS, PlayerSpec

SAMPLE_GAMES = 10_000
TOO_LITTLE = 0.5
FEW_DISTINCT = 0.9  # of whole games


def variety(rules: Rules, games: Batch) -> float:
    """Return the share of distinct positions at half the mean length, with mirror images merged.

    A game whose opening goes on past that ply counts where its opening ends, since the positions
    before that are none of the players'.
    """
    halfway = len(games.moves) // (2 * len(games))
    boards = boards_after(rules, games, np.maximum(games.opening_plies, np.int32(halfway)))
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
    """Spell a share, rounded down so that only the whole is 100%. Only nothing is 0%."""
    tenths = math.floor(share * 1000 + 1e-9)
    return "<0.1%" if share and not tenths else f"{tenths / 10}%"


def warn_if_low(share: float, advice: str) -> bool:
    """Returns whether the variety was low."""
    if share < TOO_LITTLE:
        log.warning(
            "halfway through, only %s of the positions are distinct. %s", percent(share), advice
        )
    return share < TOO_LITTLE


# Above the 50% and 85% that whole games must reach, since play brings some positions together.
DISTINCT_POSITIONS = 0.6
DISTINCT_LINES = 0.9
MOST_ENDED = 0.75  # if more of the games end within the opening, the board is too small for one


def default_opening(rules: Rules, players: Iterable[PlayerSpec]) -> int:
    """Return the random plies that these players need, which is 0 if they vary by themselves."""
    if all(varies(spec, rules.varied_skills) for spec in players):
        return 0
    return unasked_opening(rules)


def unasked_opening(rules: Rules) -> int:
    """Return `varied_opening` for a user who named none, unless chance would decide on a swap."""
    if rules.has_swap:
        raise UsageError(
            "with --swap, a default opening would leave the swap to chance. Give --opening 1, so "
            "that O's player decides, and a player that varies, such as master:temperature=1 or "
            "5:epsilon=0.05"
        )
    return varied_opening(rules)


def varies(spec: PlayerSpec, varied_skills: int) -> bool:
    """Whether a player draws enough of its moves at random."""
    is_noisy = any(spec[key] >= 1 for key in PLAYERS[spec.name].varied_by)
    return is_noisy or spec["epsilon"] >= 0.5 or spec.name in (*SKILLS[:varied_skills], "shuffle")


@lru_cache(maxsize=16)
def varied_opening(rules: Rules) -> int:
    """Return enough plies even for players with no randomness, or 0 if the game is too small.

    The number is even, so that X is still the first to choose a move. It is a fact of the rules,
    counted on one fixed sample of random lines that do not end the game. No player takes part.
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
        if ended:
            skip_ended_openings(game, scratch, plies, streams, rows)
            _play_lines(game, scratch, streams, plies, boards, lines)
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
