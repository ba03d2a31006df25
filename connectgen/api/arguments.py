"""Reading the arguments that several public functions share."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import pyarrow as pa

from connectgen.api.types import Games, PathLike
from connectgen.core.errors import Argument, UsageError
from connectgen.datasets.formats.text.clipboard import is_clipboard_string
from connectgen.datasets.reading.stated import Stated
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules

LINES_AT_ONCE = 1024  # so that the positions of a long list of lines take little memory


def rules_from(game: str, options: Mapping[str, Any]) -> Rules:
    """Return the rules of a named game with its options."""
    return make_rules(game, **options)


def stated_from(
    game: str | None,
    options: Mapping[str, Any],
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
) -> Stated:
    """Return the caller's options for reading datasets: any rules, format and character set."""
    given = {name: value for name, value in options.items() if value is not None}
    return Stated(game, given, format, skip_invalid, charset=encoding)


def lines_of(lines: Any) -> list[str]:
    """Return a list of lines of moves, from one line or from a list, an array or a column."""
    if hasattr(lines, "to_pylist"):
        lines = lines.to_pylist()
    is_several = isinstance(lines, Iterable) and not isinstance(lines, str)
    texts = list(lines) if is_several else [lines]
    for kind in set(map(type, texts)):
        if not issubclass(kind, str):
            raise UsageError(f"a line is text, such as 'f5 d6', not {kind.__name__}")
    return texts


def inputs_of(games: Games, game: str | None = None) -> list[Any]:
    """Return the paths and tables to read, as `open_datasets` takes them.

    If the `game` is named, a list may also hold lines of moves, which become one table.
    """
    if isinstance(games, str) or not isinstance(games, Sequence):
        return [_input_of(games)]
    if not games:
        raise UsageError("there is no dataset to read: the list of paths is empty")
    if game and _is_line(games[0]):
        return [pa.table({"moves": lines_of(games)})]
    return [_input_of(each) for each in games]


def _input_of(games: object) -> Any:
    """Return a path as text, and a table as it is."""
    if isinstance(games, str | os.PathLike):
        return os.fspath(games)
    if hasattr(games, "__arrow_c_stream__"):
        return games
    raise UsageError(f"games come as a path or an Arrow table, not as {type(games).__name__}")


def _is_line(item: object) -> bool:
    """Tell whether an item of a list is a game in notation, and not the name of a file.

    It must have a digit, as moves do, and outside any comment none of a path's punctuation.
    """
    if not isinstance(item, str) or os.path.lexists(item) or is_clipboard_string(item):
        return False
    without_comment = item.partition("#")[0]
    looks_like_a_path = re.search(r"[./\\*?]", without_comment)
    return bool(re.search(r"\d", item)) and not looks_like_a_path


def shard_of(shard: Any) -> tuple[int, int] | None:
    """Check a `shard`, the kth of n shares of the work, and return it as (k, n) or None."""
    if shard is None:
        return None
    numbers = items_of("shard", shard, Integral, "(k, n) with k from 1 to n")
    if len(numbers) != 2 or not 1 <= numbers[0] <= numbers[1]:
        raise UsageError(Argument("shard"), f" takes (k, n) with k from 1 to n, not {shard!r}")
    return int(numbers[0]), int(numbers[1])


def names_of(name: str, given: Any) -> list[str]:
    """Return the names that the argument `name` gives, as one or as a list."""
    names = [given] if isinstance(given, str) else given
    return items_of(name, names, str, "a name or a list of names")


def items_of(name: str, given: Any, kind: type, wanted: str) -> list[Any]:
    """Return the items of the argument `name`, which must all be of one `kind`.

    Otherwise raise UsageError, with `wanted` as the words for what the argument takes.
    """
    if isinstance(given, Iterable):
        items = list(given)
        if all(isinstance(item, kind) for item in items):
            return items
    raise UsageError(Argument(name), f" takes {wanted}, not {given!r}")


def optional_path(path: PathLike | None) -> Path | None:
    """Return a path that may not have been given, as the jobs take it."""
    return None if path is None else Path(path)
