"""The games, each a folder with its rules in `rules.py` and its judgement in `scorer.py`."""

from functools import lru_cache
from importlib import import_module

from connectgen.engine.games.interface import Game
from connectgen.model.rules import Rules


@lru_cache(maxsize=16)
def build_game(rules: Rules) -> Game:
    """The engine for these rules, from the folder that `rules.game` names."""
    game: Game = import_module(f"{__name__}.{rules.game}").build(rules)
    return game
