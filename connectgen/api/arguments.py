"""What the API's functions share: their keyword options, and errors that name those."""

import functools
import inspect
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ParamSpec, TypedDict, TypeVar, cast

from connectgen.core.errors import ConnectgenError, UsageError
from connectgen.core.numbers import whole_number
from connectgen.games.registry import OPTIONS, make_rules
from connectgen.jobs.openings import load_openings
from connectgen.selfplay.settings import Players, Settings, make_settings

PathLike = str | os.PathLike[str]
Games = Any  # a path, an Arrow table, or a list of either

P = ParamSpec("P")
T = TypeVar("T")

_FLAGS = re.compile(r"(?<![\w/=-])(?:-[nj]/)?--([a-z][a-z-]*)")
_RENAMED = {"with": "extra", "as": "kind"}
_ARGUMENTS = {
    *OPTIONS, "game", "games", "workers", "seed", "start", "opening", "openings", "targets",
    "label", "min_ply", "max_ply", "sample", "vocab", "force", "sprt", "skip_invalid",
    "skip_unsolved", "extra",
}  # fmt: skip


class GameOptions(TypedDict, total=False):
    """The game's options, named as on the command line."""

    board: str | int | tuple[int, int] | None
    connect: int | None
    gravity: bool | None
    exact: bool | None
    when_full: str | None
    komi: float | None
    ko: str | None


class PlayOptions(GameOptions, total=False):
    """Who plays. A list of players is a mix, drawn anew for each game."""

    player: Players
    player_x: Players
    player_o: Players
    opening: int
    openings: PathLike | None
    targets: bool


PLAYER_OPTIONS = PlayOptions.__annotations__.keys() - GameOptions.__annotations__.keys()


def settings_from(game: str, seed: int | None, options: Mapping[str, Any]) -> Settings:
    players = {name: options[name] for name in options.keys() & PLAYER_OPTIONS}
    rules = make_rules(game, **{name: options[name] for name in options.keys() - PLAYER_OPTIONS})
    if (path := players.get("openings")) is not None:
        plies = whole_number("opening", players.get("opening", 0))
        players["openings"] = load_openings(os.fspath(path), rules, plies)
    return make_settings(rules, seed=seed, **players)


def inputs_of(games: Games) -> list[Any]:
    several = games if isinstance(games, Sequence) and not isinstance(games, str) else [games]
    if not len(several):
        raise UsageError("there is no dataset to read: the list of paths is empty")
    for each in several:
        if not isinstance(each, str | os.PathLike) and not hasattr(each, "__arrow_c_stream__"):
            raise UsageError(
                f"games come as a path or an Arrow table, not as {type(each).__name__}"
            )
    return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in several]


def naming_arguments(function: Callable[P, T]) -> Callable[P, T]:
    """The jobs' errors name flags, such as `--min-ply`. Here they name `min_ply`."""

    def iterate(items: Iterator[Any]) -> Iterator[Any]:
        with _renaming():
            yield from items

    @functools.wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        with _renaming():
            result = function(*arguments, **options)
        return cast(T, iterate(result)) if inspect.isgenerator(result) else result

    return call


@contextmanager
def _renaming() -> Iterator[None]:
    def argument(flag: re.Match[str]) -> str:
        name = _RENAMED.get(flag[1], flag[1].replace("-", "_"))
        return name if name in _ARGUMENTS else flag[0]

    try:
        yield
    except ConnectgenError as error:
        error.args = (_FLAGS.sub(argument, str(error)),)
        raise
