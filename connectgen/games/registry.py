"""Finds the games, and makes their rules from a name and options.

Each game's folder has a `spec.py`, whose `PRESETS` give rules their names. Outside games are in the
folder that CONNECTGEN_GAMES_PATH names, which is read at every look-up.
"""

import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from connectgen.core.environment import GAMES_PATH, setting
from connectgen.core.errors import Argument, UsageError
from connectgen.games.spec import Option, Rules

T = TypeVar("T")

_PACKAGE = "connectgen.games"
_BUILT_IN = str(Path(__file__).parent)
_SHARED = ("aspects", "kit", "playing")  # the folders here that are no game
_BOARD = (
    r"(?P<columns>\d{1,9})"
    r"(?:\s*[x\u00d7]\s*(?P<rows>\d{1,9}))?"  # after an x or a multiplication sign
)
_absolute = cache(os.path.abspath)  # so that a later change of directory loses no game


class UnknownGame(UsageError):
    """No game of this name can be loaded."""


def _outside_folder() -> str | None:
    """Return the folder of outside games, if one is named."""
    named = setting(GAMES_PATH)
    return _absolute(named) if named else None


class _OutsideFinder:
    """An import hook that makes the outside folder part of this package."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        """Tell Python where a module of this package is. An outside game hides a built-in one."""
        package, _dot, folder = name.rpartition(".")
        outside = _outside_folder()
        if package != _PACKAGE or not outside:
            return None
        is_game = Path(outside, folder, "spec.py").is_file()
        return PathFinder.find_spec(name, [outside] if is_game else [_BUILT_IN, outside])


class _Catalogue(NamedTuple):
    """The games that one setting of CONNECTGEN_GAMES_PATH gives."""

    presets: dict[str, Rules]  # each game's rules with no options, by its name on the command line
    options: dict[str, Option]  # of all the games together
    varying: dict[str, Option]  # the options that each game of a dataset may set for itself
    broken: dict[str, str]  # by folder, why it cannot be loaded


@cache
def _load(outside: str | None) -> _Catalogue:
    """Import every game's spec, in a fixed order. Outside games come last, to win name clashes."""
    homes = {folder: _BUILT_IN for folder in _packages_in(_BUILT_IN) if folder not in _SHARED}
    if outside:
        for folder in _packages_in(outside):
            if folder not in homes or Path(outside, folder, "spec.py").is_file():
                homes.pop(folder, None)  # so that it moves to the end
                homes[folder] = outside
    presets: dict[str, Rules] = {}
    broken = {}
    for folder, home in homes.items():
        try:
            presets |= _presets_in(Path(home, folder))
        except Exception as error:  # which must not stop the other games
            broken[folder] = f"{folder}/spec.py cannot be loaded ({type(error).__name__}: {error})"
    options = {option.name: option for rules in presets.values() for option in rules.options}
    varying = {name: option for name, option in options.items() if option.varies}
    return _Catalogue(presets, options, varying, broken)


def _packages_in(folder: str) -> list[str]:
    """Return the names of the packages in a folder, in alphabetical order."""
    return sorted(each.name for each in pkgutil.iter_modules([folder]) if each.ispkg)


def _presets_in(folder: Path) -> dict[str, Rules]:
    """Import a game's spec, and return its presets. Refuse a second folder of the same name."""
    spec = import_module(f"{_PACKAGE}.{folder.name}.spec")
    loaded_from = Path(str(spec.__file__)).parent
    if not loaded_from.samefile(folder):
        raise ImportError(
            f"this process already has {folder.name} from {loaded_from}: "
            f"set {GAMES_PATH} before connectgen is imported"
        )
    presets: dict[str, Rules] = spec.PRESETS
    return presets


def _catalogue() -> _Catalogue:
    """Return the games that the present setting gives."""
    return _load(_outside_folder())


class _Current(Mapping[str, T]):
    """One table of the catalogue, which follows changes to CONNECTGEN_GAMES_PATH."""

    def __init__(self, table: Callable[[], dict[str, T]]) -> None:
        """Take a function that fetches the table afresh."""
        self._table = table

    def __getitem__(self, name: str) -> T:
        """Return the entry of this name."""
        return self._table()[name]

    def __iter__(self) -> Iterator[str]:
        """Iterate over the names."""
        return iter(self._table())

    def __len__(self) -> int:
        """Return the number of entries."""
        return len(self._table())


PRESETS = _Current(lambda: _catalogue().presets)
OPTIONS = _Current(lambda: _catalogue().options)
VARYING = _Current(lambda: _catalogue().varying)
DEFAULT_GAME = "connect"


def make_rules(game: str = DEFAULT_GAME, **options: Any) -> Rules:
    """Return the rules of a named game, changed by the options that are not None."""
    preset = _preset(game)
    given = {name: plain_value(value) for name, value in options.items() if value is not None}
    for name in given:
        applicable_option(game, name)
    if "board" in given:
        given["columns"], given["rows"] = parse_board(given.pop("board"))
    return replace(preset, **given)


def _preset(game: str) -> Rules:
    """Return the rules that a game has with no options."""
    preset = PRESETS.get(str(game).lower())
    broken = _catalogue().broken
    if preset is None or game in broken:
        others = f"choose from {', '.join(PRESETS)}, or name its folder's parent in {GAMES_PATH}"
        raise UnknownGame("; ".join([f"unknown game {game!r}: {others}", *broken.values()]))
    return preset


def applicable_option(game: str, name: str) -> Option:
    """Return one of a named game's options, and refuse any other."""
    options = {option.name: option for option in _preset(game).options}
    if name not in options:
        raise UsageError(
            Argument(name), f" does not apply to {game}, which takes ", *_listed(list(options))
        )
    return options[name]


def optional_rules(game: str | None, **options: Any) -> Rules | None:
    """Return the rules as `make_rules` does, or None if the user said nothing about them."""
    if game is None and all(value is None for value in options.values()):
        return None
    return make_rules(game or DEFAULT_GAME, **options)


def rules_from_json(stored: Any) -> Rules:
    """Return the rules that `Rules.to_json` stored. Unknown keys are ignored."""
    if not isinstance(stored, dict):
        raise UsageError("the rules are not an object")
    preset = make_rules(stored.get("game", ""))
    return replace(
        preset, **{each.name: stored[each.name] for each in fields(preset) if each.name in stored}
    )


def plain_value(value: Any) -> Any:
    """Return an option's value with numpy's types as Python's, and any text in lower case."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    return value.lower() if isinstance(value, str) else value


def _listed(options: list[str]) -> list[str | Argument]:
    """Return the pieces of a message that lists these options, with commas between them."""
    pieces: list[str | Argument] = []
    for name in options:
        pieces += [", ", Argument(name)]
    return pieces[1:] or ["no options"]


def parse_board(board: object) -> tuple[int, int]:
    """Return the columns and the rows of a board that is given as `7x6`, `(7, 6)` or `9`."""
    text = "x".join(map(str, board)) if isinstance(board, tuple | list) else str(board)
    match = re.fullmatch(_BOARD, text.strip())
    if not match:
        raise UsageError(
            Argument("board"), f" takes COLUMNSxROWS, such as 10x10, or one number, not {text!r}"
        )
    return int(match["columns"]), int(match["rows"] or match["columns"])


sys.meta_path.insert(0, _OutsideFinder())
_catalogue()  # at once, so that every ending has its code before a file is read
