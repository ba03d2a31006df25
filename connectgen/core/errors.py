"""How the package reports: its log, its progress, and errors that name the cause and the cure."""

import importlib.util
import logging
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

log = logging.getLogger("connectgen")  # for all that is worth saying, and is no error


@dataclass(frozen=True)
class Argument:
    """An option that a message mentions, by its name in Python, with any value that it advises.

    Python shows `Argument("min_ply", 4)` as `min_ply=4`, and the command line as `--min-ply 4`.
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


Message = tuple[str | Argument, ...]  # pieces of text, and the options between them


def warn(*message: str | Argument) -> None:
    """Log a warning that mentions options, so that each face can spell them its own way."""
    log.warning("%s" * len(message), *message)


def inform(*message: str | Argument) -> None:
    """Log a note that mentions options, likewise."""
    log.info("%s" * len(message), *message)


class ConnectgenError(Exception):
    """The base of every error that connectgen raises on purpose.

    It is made from the pieces of a `Message`, so that each face can spell the options its own way:

        raise UsageError(Argument("balance"), " needs ", Argument("opening"))

    To pass one on with more words, keep its pieces: `DataError(f"{path}: ", *error.args)`.
    """

    def __str__(self) -> str:
        return "".join(map(str, self.args))


class UsageError(ConnectgenError, ValueError):
    """The settings are impossible. Raised before any work is done."""


class DataError(ConnectgenError):
    """A dataset or model is missing, damaged or foreign, or holds an illegal game."""


class RunError(ConnectgenError):
    """A run failed: a full disk, a lost worker, a broken player, a solver out of budget."""


@contextmanager
def reporting(kind: type[Exception], action: str) -> Iterator[None]:
    """Turn an OSError into a `kind` that says "cannot ACTION". A closed pipe stays what it is."""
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
    """Import an optional dependency, or else refuse with the command that installs it."""
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise UsageError(f"{purpose} needs {module}: {install_hint(extra)}") from error


Progress = Callable[[int, int | None], None]  # how much is done, and of how much if that is known


def silent(done: int, total: int | None) -> None:
    """Show nothing. This is the default `Progress`."""
