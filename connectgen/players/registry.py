"""Builds players. A new one is a module, a row here, and its keys in `players.spec`."""

import pkgutil

from connectgen.core.batch import SKILLS
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.players.interface import Player
from connectgen.players.skill import EpsilonPlayer
from connectgen.players.spec import PlayerSpec

_CLASSES = {
    **dict.fromkeys((*SKILLS, "shuffle"), "skill:Skill"),
    "alphabeta": "alphabeta:AlphaBeta",
    "minimax": "alphabeta:AlphaBeta",
    "mcts": "mcts:Mcts",
    "perfect": "perfect:Perfect",
    "qtable": "qtable:QTable",
    "mlp": "mlp:Mlp",
    "gtp": "gtp:Gtp",
    "python": "python:PythonPolicy",
}


def make_player(spec: PlayerSpec, rules: Rules, stop: Stop) -> Player:
    """Raises UsageError if this player cannot play by these rules."""
    player = _class_of(spec)(spec, rules, stop)
    return EpsilonPlayer(player) if spec["epsilon"] else player


def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
    return _class_of(spec).move_seconds(spec, rules)


def _class_of(spec: PlayerSpec) -> type[Player]:
    if spec.name == "human":
        raise UsageError("a human can only be a player in: connectgen play")
    found: type[Player] = pkgutil.resolve_name(f"{__package__}.{_CLASSES[spec.name]}")
    return found
