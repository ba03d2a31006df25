"""How varied games are. Distinct games can still pass through the same few positions."""

import logging
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Batch
from connectgen.engine.replay import boards_after
from connectgen.games.spec import Rules

SAMPLE_GAMES = 10_000
TOO_LITTLE = 0.5
FEW_DISTINCT = 0.9  # of whole games

log = logging.getLogger(__name__)


def variety(rules: Rules, games: Batch) -> float:
    """The share of distinct positions at half the mean length, with mirror images merged."""
    boards = boards_after(rules, games, np.array(len(games.moves) // (2 * len(games))))
    return len(set(position_fingerprints(rules, boards, symmetric=True).tolist())) / len(games)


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
    keys = {"net": "net:noise=1", "mcts": "mcts:temperature=1"}
    ways = [first, *(key for kind, key in keys.items() if kind in kinds)]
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
