"""What the API's functions share: their keyword options, and errors that name those."""

import difflib
import functools
import inspect
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar, cast

import pyarrow as pa

from connectgen.core.errors import ConnectgenError, RunError, UsageError
from connectgen.datasets.formats.text.clipboard import is_clipboard_string
from connectgen.datasets.reading.stated import Stated
from connectgen.games.registry import OPTIONS, make_rules
from connectgen.games.spec import Rules
from connectgen.rows import recipe
from connectgen.selfplay.openings import opened
from connectgen.selfplay.settings import Settings, make_settings

PathLike = str | os.PathLike[str]
Games = Any  # a path, an Arrow table, or a list of either
Openings = Any  # the same, or a list of openings: each a line of moves, or a list of cells

P = ParamSpec("P")
T = TypeVar("T")

_FLAGS = re.compile(r"(?<![\w/=-])(?:-[nj]/)?--([a-z][a-z-]*)")
_INHERITED: list[Any] = []  # iterators from before a fork: closing them would harm the parent's run
_RENAMED = {"with": "extra", "as": "kind"}
_ARGUMENTS = {
    *OPTIONS, *recipe.OPTIONS, "game", "games", "workers", "start", "opening", "openings",
    "balance", "targets", "force", "sprt", "skip_invalid", "extra", "encoding",
} - {"split_by", "template", "kind"}  # fmt: skip


PLAYER_OPTIONS = {"player", "player_x", "player_o", "opening", "openings", "balance", "targets"}


def settings_from(game: str, seed: int | None, options: Mapping[str, Any]) -> Settings:
    players = {name: options[name] for name in options.keys() & PLAYER_OPTIONS}
    rules = make_rules(game, **_game_options(options, beside=PLAYER_OPTIONS))
    opening = [players.pop(name, None) for name in ("opening", "openings", "balance")]
    return opened(make_settings(rules, seed=seed, **players), *opening)


def rules_from(game: str, options: Mapping[str, Any]) -> Rules:
    return make_rules(game, **_game_options(options))


def stated_from(game: str | None, options: Mapping[str, Any], skip_invalid: bool = False) -> Stated:
    others = _game_options(options, beside={"encoding"})
    return Stated(game, others, None, skip_invalid, charset=options.get("encoding"))


class UnknownArgument(UsageError):
    """A keyword that is no option of a game, nor one of the other `known` names."""

    def __init__(self, name: str, known: Collection[str] = ()) -> None:
        message = f"there is no argument {name!r}, here or among the options of a game"
        if close := difflib.get_close_matches(name, [*OPTIONS, *known], n=1):
            message += f": did you mean {close[0]!r}?"
        super().__init__(message)
        self.name = name
        self.known = known


def _game_options(options: Mapping[str, Any], beside: Collection[str] = ()) -> dict[str, Any]:
    """Return the game's own options. The names in `beside` are allowed, and left out."""
    given = {
        name: value for name, value in options.items() if value is not None and name not in beside
    }
    if unknown := given.keys() - OPTIONS.keys():
        raise UnknownArgument(min(unknown), beside)
    return given


def lines_of(lines: Any) -> list[str]:
    """From one line, or from a list, an array or a column of them."""
    if hasattr(lines, "to_pylist"):
        lines = lines.to_pylist()
    texts = list(lines) if isinstance(lines, Iterable) and not isinstance(lines, str) else [lines]
    for kind in set(map(type, texts)):
        if not issubclass(kind, str):
            raise UsageError(f"a line is text, such as 'f5 d6', not {kind.__name__}")
    return texts


def _is_line(first: Any) -> bool:
    """Whether a list that begins so holds games in notation, and not the names of files."""
    if not isinstance(first, str) or os.path.lexists(first) or is_clipboard_string(first):
        return False
    return bool(re.search(r"\d", first)) and not re.search(r"[./\\*?]", first.partition("#")[0])


def inputs_of(games: Games, game: str | None = None) -> list[Any]:
    several = games if isinstance(games, Sequence) and not isinstance(games, str) else [games]
    if game and several is games and len(games) and _is_line(games[0]):
        return [pa.table({"moves": lines_of(games)})]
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
        owner = os.getpid()
        try:
            with _renaming(function):
                for item in items:
                    yield item
                    if os.getpid() != owner:
                        raise RunError(
                            "this iterator was begun in another process, and its threads do not "
                            "survive a fork: make a new one in each worker, with its own shard"
                        )
        finally:
            if os.getpid() == owner:
                items.close()  # type: ignore[attr-defined]
            else:
                _INHERITED.append(items)

    @functools.wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        with _renaming(function):
            result = function(*arguments, **options)
        return cast(T, iterate(result)) if inspect.isgenerator(result) else result

    return call


@contextmanager
def _renaming(function: Callable[..., Any]) -> Iterator[None]:
    def argument(flag: re.Match[str]) -> str:
        name = _RENAMED.get(flag[1], flag[1].replace("-", "_"))
        return name if name in _ARGUMENTS else flag[0]

    try:
        yield
    except UnknownArgument as error:
        named = inspect.signature(function).parameters.keys() - {"options"}
        raise UsageError(str(UnknownArgument(error.name, [*error.known, *named]))) from None
    except ConnectgenError as error:
        error.args = (_FLAGS.sub(argument, str(error)),)
        raise
