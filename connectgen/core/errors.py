"""How the package reports: its log, its progress, and errors that name the cause and the cure."""

import importlib.util
import logging
import shlex
import sys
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


# What each extra of pyproject.toml installs.
EXTRAS = {
    "book": ["bitbully-databases"],
    "cluster": ["distributed"],
    "gym": ["gymnasium"],
    "learn": ["scikit-learn"],
    "onnx": ["onnxruntime"],
    "plot": ["matplotlib", "pillow"],
    "torch": ["onnx", "onnxscript", "torch"],
}


def install_hint(extra: str) -> str:
    """Return the advice for adding an extra to the environment that is running.

    It names this very interpreter and needs no clone, so it suits pipx and `uv tool` too.
    """
    if importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:  # uv makes its environments without pip
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return f"add the {extra} extra with {shlex.join(installer + EXTRAS[extra])}"


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Refuse, naming the install command, unless an optional dependency is there."""
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise UsageError(f"{purpose} needs {module}: {install_hint(extra)}") from error


Progress = Callable[[int, int | None], None]  # how much is done, and of how much if that is known


def silent(done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""
