"""Building a player from its spec, once it is known to fit in memory."""

from collections.abc import Iterable

from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.parallel.limits import memory_limit
from connectgen.players.epsilon import EpsilonPlayer
from connectgen.players.interface import Player
from connectgen.players.spec import PlayerSpec

GIGABYTE = 1 << 30
SIZING_KEYS = ("nodes", "sims", "batch")  # of the players that have search trees


def make_player(spec: PlayerSpec, rules: Rules, stop: Stop, forfeits: bool = False) -> Player:
    """Build the player that a spec names, or raise UsageError if it cannot play by these rules.

    With `forfeits`, a player of the user's that fails loses that game, and does not end the run.
    """
    spec = spec.for_rules(rules)  # a worker may have another `master` than the run began with
    require_memory([spec], rules, workers=1)
    player = spec.kind(spec, rules, stop)
    player.forfeits = forfeits
    return EpsilonPlayer(player) if spec["epsilon"] else player


def require_memory(specs: Iterable[PlayerSpec], rules: Rules, workers: int) -> None:
    """Refuse players whose search trees would not fit, and name the keys of the largest."""
    sizes = {spec: spec.kind.memory(spec, rules) for spec in specs}
    needed = workers * sum(sizes.values())
    if not needed:
        return
    limit = memory_limit()
    if needed > limit // 2:
        largest = max(sizes, key=sizes.__getitem__)
        keys = [key for key, size in largest.settings if key in SIZING_KEYS and size > 1]
        fewer_workers = ", or use fewer workers" if workers > 1 else ""
        raise UsageError(
            f"the search trees would take {needed / GIGABYTE:,.1f} GB, over half of the "
            f"{limit / GIGABYTE:,.1f} GB there is: lower {' or '.join(keys)}{fewer_workers}"
        )
