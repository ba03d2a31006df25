"""Finding and calling a function of the user's, with its failures as one clear error."""

import pkgutil
from collections.abc import Callable
from typing import Any

from connectgen.core.errors import RunError, UsageError
from connectgen.players.spec import PlayerSpec


def users_function(spec: PlayerSpec) -> Callable[..., Any]:
    name = spec["fn"]
    try:
        function = spec.function or pkgutil.resolve_name(":".join(name.rsplit(".", 1)))
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import {name}: {_describe(error)}") from error
    if not callable(function):
        raise UsageError(f"{name} is not a function")
    return function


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
