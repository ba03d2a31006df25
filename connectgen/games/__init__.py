"""The contract that a game keeps, the registry, what games share, and a folder for each game."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from connectgen.core.environment import GAMES_PATH, setting

OUTSIDE = setting(GAMES_PATH)


class GameFinder:
    """Lets an outside game's folder hide a built-in one."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, folder = name.rpartition(".")
        if package == __package__ and OUTSIDE and Path(OUTSIDE, folder, "spec.py").is_file():
            return PathFinder.find_spec(name, [OUTSIDE])
        return None


__path__ += [OUTSIDE] if OUTSIDE else []
sys.meta_path.insert(0, GameFinder())
