"""The contract that a game keeps, the registry, helpers for games, and a folder for each game."""

import sys

from connectgen.games.finder import OUTSIDE, GameFinder

__path__ += [OUTSIDE] if OUTSIDE else []
sys.meta_path.insert(0, GameFinder())
