"""How the package reports: its log, its progress, and errors that name the cause and the cure."""

import importlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("connectgen")  # for all that is worth saying, and is no error


class ConnectgenError(Exception):
    """The base of every error that connectgen raises on purpose."""


class UsageError(ConnectgenError, ValueError):
    """The settings are impossible. Raised before any work is done."""


class DataError(ConnectgenError):
    """A dataset or model is missing, damaged or foreign, or holds an illegal game."""


class RunError(ConnectgenError):
    """A run failed: a full disk, a lost worker, a broken player, a solver out of budget."""


@contextmanager
def reporting(kind: type[Exception], action: str) -> Iterator[None]:
    """Turn the operating system's errors into ours. A closed pipe stays what it is."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise kind(f"cannot {action}: {error.strerror or error}") from error


def install_hint(extra: str) -> str:
    return f'in the connectgen clone, run pip install ".[{extra}]"'


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Refuse, naming the install command, unless an optional dependency is there."""
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise UsageError(f"{purpose} needs {module}: {install_hint(extra)}") from error


Progress = Callable[[int, int | None], None]  # how much is done, and of how much if that is known


def silent(done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""
