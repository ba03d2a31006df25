"""The package's exceptions. Each message names the cause and, where there is one, the cure."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager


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
