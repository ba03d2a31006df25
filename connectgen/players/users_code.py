"""Finding and calling a function of the user's, with its failures as one clear error."""

import hashlib
import pkgutil
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from connectgen.core.errors import RunError, UsageError
from connectgen.players.outside.process import split_command
from connectgen.players.spec import PlayerSpec, file_digest


def users_function(spec: PlayerSpec) -> Callable[..., Any]:
    name = spec["fn"]
    try:
        function = spec.function or pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import {name}: {_describe(error)}") from error
    if not callable(function):
        raise UsageError(f"{name} is not a function")
    return function


def code_digest(players: Iterable[PlayerSpec]) -> str:
    """Of the files that their commands and modules name, or nothing if they name none."""
    digests = []
    for name in filter(None, chain.from_iterable(map(_named_files, players))):
        with suppress(OSError, ValueError):  # most words of a command name no file
            digests.append(file_digest(Path(name)) if Path(name).is_file() else "")
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16] if any(digests) else ""


def _named_files(spec: PlayerSpec) -> Iterator[str | None]:
    if spec.is_outside:
        program, *words = split_command(spec["cmd"])
        yield shutil.which(program)
        yield from (part for word in words for part in dict.fromkeys([word, *word.split("=")]))
    elif spec.runs_users_code:
        with suppress(Exception):  # which starting the player will report
            yield getattr(find_spec(spec["fn"].rpartition(".")[0]), "origin", None)


class Blaming:
    """A context that names the function in any failure. It is entered for every batch of a search,
    where a class costs less than a generator would.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if kind and isinstance(error, Exception | SystemExit):
            raise RunError(f"{self.name} failed: {_describe(error)}") from error


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
