"""The contract that a game keeps, what plays any game, and a folder for each game.

- A game declares itself as `spec.py` says, with the defaults in `aspects/`.
- Its engine follows `interface.py`. `outcomes.py`, `patterns.py` and `transcripts.py` describe the
  faster loops, the knowledge for `master`, and the readers of records that it may add.
- `kit/` and `relay.py` have what several games share, and `playing/` works with any engine.
- `registry.py` finds the games by name. An outside game, from the folder that CONNECTGEN_GAMES_PATH
  names, is imported as part of this package too, and `checking.py` tries it before its first use.
"""

from importlib import import_module

# Python runs this before any game's module. So a worker can import an outside game, and knows the
# names of all endings, whatever it imports first.
import_module(f"{__name__}.registry")
