"""Imports for games from outside the package, which may be older than this version."""

from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from connectgen.core.environment import GAMES_PATH, setting

OUTSIDE = setting(GAMES_PATH)
# Modules that a game written for version 0.2 may import, and where their names are now.
_MOVED = {
    "jit.machine": ["jit.scalar"],
    "jit.wide": ["jit.scalar", "jit.simd.wide"],
    "games.lines": ["games.winning_lines"],
    **{f"jit.{name}": [f"jit.simd.{name}"] for name in ("blocks", "lanes")},
    **{f"games.{name}": [f"engine.{name}"] for name in ("cells", "playthrough", "positions")},
}


class GameFinder:
    """Lets an outside game's folder hide a built-in one, and old names reach moved modules."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, folder = name.rpartition(".")
        if package == __package__ and OUTSIDE and Path(OUTSIDE, folder, "spec.py").is_file():
            return PathFinder.find_spec(name, [OUTSIDE])
        is_ours = name.startswith("connectgen.") and name.partition(".")[2] in _MOVED
        return ModuleSpec(name, self) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, old: ModuleType) -> None:
        for name in _MOVED[old.__name__.partition(".")[2]]:
            new = import_module(f"connectgen.{name}")
            vars(old).update({key: value for key, value in vars(new).items() if key[0] != "_"})
            old.__file__ = new.__file__  # for the digest that names a kernel in the cache
