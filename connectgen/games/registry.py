"""Finds the games: every folder but `kit` has a `spec.py`, whose `PRESETS` name them."""

import pkgutil
import re
from dataclasses import fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import connectgen.games
from connectgen.core.environment import GAMES_PATH
from connectgen.core.errors import UsageError
from connectgen.games import OUTSIDE
from connectgen.games.spec import Rules


class UnknownGame(UsageError):
    pass


def _load() -> tuple[dict[str, Rules], dict[str, str]]:
    """The games by name, the outside ones last so that they win, and the folders that failed."""
    presets, broken = dict[str, Rules](), dict[str, str]()
    folders = [each.name for each in pkgutil.iter_modules(connectgen.games.__path__) if each.ispkg]
    folders.remove("kit")
    for folder in sorted(folders, key=lambda name: bool(OUTSIDE and Path(OUTSIDE, name).is_dir())):
        try:
            presets |= import_module(f"connectgen.games.{folder}.spec").PRESETS
        except Exception as error:  # which must not stop the other games
            broken[folder] = f"{folder}/spec.py cannot be loaded ({type(error).__name__}: {error})"
    return presets, broken


PRESETS, _BROKEN = _load()
OPTIONS = {option.name: option for rules in PRESETS.values() for option in rules.options}
VARYING = tuple(name for name, option in OPTIONS.items() if option.varies)
DEFAULT_GAME = "connect"


def make_rules(game: str = DEFAULT_GAME, **options: Any) -> Rules:
    """The rules of a named game, changed by the options that are not None."""
    preset = PRESETS.get(str(game).lower())
    if preset is None or game in _BROKEN:
        others = f"choose from {', '.join(PRESETS)}, or name its folder's parent in {GAMES_PATH}"
        raise UnknownGame("; ".join([f"unknown game {game!r}: {others}", *_BROKEN.values()]))
    given = {name: _plain(value) for name, value in options.items() if value is not None}
    allowed = [option.name for option in preset.options]
    for name in given:
        if name not in allowed:
            taken = ", ".join(map(_flag, allowed)) or "no options"
            raise UsageError(f"{_flag(name)} does not apply to {game}, which takes {taken}")
    if "board" in given:
        given["columns"], given["rows"] = _parse_board(given.pop("board"))
    return replace(preset, **given)


def optional_rules(game: str | None, **options: Any) -> Rules | None:
    """Like `make_rules`, for readers: None when the user said nothing about the rules."""
    if game is None and all(value is None for value in options.values()):
        return None
    return make_rules(game or DEFAULT_GAME, **options)


def rules_from_json(stored: Any) -> Rules:
    """The inverse of `Rules.to_json`. Unknown keys are ignored."""
    if not isinstance(stored, dict):
        raise UsageError("the rules are not an object")
    preset = make_rules(stored.get("game", ""))
    return replace(preset, **{f.name: stored[f.name] for f in fields(preset) if f.name in stored})


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # from numpy
    return value.lower() if isinstance(value, str) else value


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _parse_board(board: object) -> tuple[int, int]:
    text = "x".join(map(str, board)) if isinstance(board, tuple | list) else str(board)
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[x\u00d7]\s*(\d{1,9})\s*)?", text)
    if not match:
        raise UsageError(f"--board takes COLUMNSxROWS, such as 10x10, or one number, not {text!r}")
    return int(match[1]), int(match[2] or match[1])
