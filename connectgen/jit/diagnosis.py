"""Turning numba's pages of errors into a few lines that name the file, the method and the cause."""

import inspect
import linecache
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from numba.core.errors import ForceLiteralArg

from connectgen.core.errors import ConnectgenError, RunError

_NOISE = re.compile(r"Failed in |During: |File \"|Pass |$")
_NO_ARRAYS = "jitted code cannot make lists or arrays: use a tuple, a position's field or on_stack"
_MAKES_ARRAY = re.compile(r"\b(?:np|numpy)\.(zeros|ones|empty|full|array|arange)(_like)?\(")
_HINTS = {
    "cannot be determined": "numba cannot compile := in a condition",
    "Untyped global name": "give a helper function @inlined, and make a table a numpy array",
    r"NRT|\blist\b": _NO_ARRAYS,
    "Field '|Unknown attribute": "check its spelling against the position's layout or the game",
}


@contextmanager
def explained(function: Any, arguments: Sequence[Any]) -> Iterator[None]:
    """Around the compiling of one function. The innermost one that fails is the one named."""
    try:
        yield
    except (ConnectgenError, ForceLiteralArg):
        raise
    except Exception as error:
        text, code = re.sub(r"\x1b\[\d*m", "", str(error)), function.__code__
        lines = re.findall(rf'{re.escape(code.co_filename)}(?:", line | \()(\d+)', text)
        place = f"{code.co_filename}, line {lines[0] if lines else code.co_firstlineno}"
        for game in (
            kind.instance_class for kind in arguments[:1] if hasattr(kind, "instance_class")
        ):
            if hasattr(game, "is_legal") and inspect.getfile(game) != code.co_filename:
                place += f", for the game in {inspect.getfile(game)}"
        line = linecache.getline(code.co_filename, int(lines[0])) if lines else ""
        cause = _NO_ARRAYS if _MAKES_ARRAY.search(line) else _cause(text)
        raise RunError(f"cannot compile {function.__qualname__} ({place}): {cause}") from error


def _cause(text: str) -> str:
    said = [line.strip(" >") for line in text.splitlines() if not _NOISE.match(line.strip())]
    cause = " ".join(said[:2] if said and said[0].endswith(":") else said[:1])
    cause = re.sub(r"Record\(.*?;\d+;(?:False|True)\)", "the position", cause)[:300]
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, cause)]
    return "; ".join([cause, *hints[:1]])
