"""The contract that a game keeps, the registry, what games share, and a folder for each game.

A game declares itself as `spec.py` says, and its engine follows `interface.py`. `registry.py`
finds the games by name. An outside game, from the folder that CONNECTGEN_GAMES_PATH names, is
imported as part of this package too, and `checking.py` tries it before its first use.
"""

from importlib import import_module

# Python runs this before any game's module, so the games are always loaded in the registry's
# order. Every worker then gives each of their endings the same code.
import_module(f"{__name__}.registry")
