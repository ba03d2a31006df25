"""How varied games are. Distinct games can still pass through the same few positions."""

from collections.abc import Iterable

import numpy as np

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Batch
from connectgen.games.replay import boards_after
from connectgen.games.spec import Rules

SAMPLE_GAMES = 10_000
TOO_LITTLE = 0.5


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
    keys = {"net": "net:noise=1", "mcts": "mcts:temperature=1"}
    ways = [longer, *(key for kind, key in keys.items() if kind in kinds)]
    return f"For more variety, {', or use '.join(ways)}."
