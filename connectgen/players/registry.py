"""Builds players. A new one is a module, a row here, and its keys in `players.spec`."""

import pkgutil
from collections.abc import Iterable

from connectgen.core.errors import UsageError
from connectgen.core.numbers import SKILLS
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.parallel.limits import memory_limit
from connectgen.players.epsilon import EpsilonPlayer
from connectgen.players.interface import Player
from connectgen.players.spec import PlayerSpec

_CLASSES = {
    **dict.fromkeys((*SKILLS, "shuffle"), "skill:Skill"),
    "alphabeta": "alphabeta:AlphaBeta",
    "minimax": "alphabeta:AlphaBeta",
    "mcts": "mcts:Mcts",
    "master": "master.player:Master",
    "perfect": "perfect:Perfect",
    "net": "net:Network",
    "qtable": "qtable:QTable",
    "mlp": "mlp:Mlp",
    "gtp": "outside.gtp:Gtp",
    "gomocup": "outside.gomocup:Gomocup",
    "program": "outside.program:Program",
    "python": "python:PythonPolicy",
}


def make_player(spec: PlayerSpec, rules: Rules, stop: Stop) -> Player:
    """Raises UsageError if this player cannot play by these rules."""
    require_memory([spec], rules, workers=1)
    player = player_class(spec)(spec, rules, stop)
    return EpsilonPlayer(player) if spec["epsilon"] else player


def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
    return player_class(spec).move_seconds(spec, rules)


def require_memory(specs: Iterable[PlayerSpec], rules: Rules, workers: int) -> None:
    needed = workers * sum(player_class(spec).memory(spec, rules) for spec in set(specs))
    if needed and needed > (limit := memory_limit()) // 2:
        raise UsageError(
            f"the search trees would take {needed / 2**30:,.1f} GB, over half of the "
            f"{limit / 2**30:,.1f} GB there is: lower sims or batch, or use fewer workers"
        )


def player_class(spec: PlayerSpec) -> type[Player]:
    if spec.name == "human":
        raise UsageError("a human can only be a player in: connectgen play")
    found: type[Player] = pkgutil.resolve_name(f"{__package__}.{_CLASSES[spec.name]}")
    return found
