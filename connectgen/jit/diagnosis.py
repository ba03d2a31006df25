"""Turning numba's pages of errors into a few lines that name the file, the method and the cause."""

import difflib
import dis
import inspect
import linecache
import re
import traceback
from collections.abc import Sequence
from types import CodeType
from typing import Any

from numba import types

from connectgen.core.errors import RunError

_LONGEST_CAUSE = 300  # characters
_RECORD = re.compile(r"Record\(.*?;\d+;(?:False|True)\)")  # how numba prints a record's type
_COLOUR = re.compile(r"\x1b\[\d*m")  # a terminal's escape code
# The starts of the lines that say only where numba was, and blank lines.
_NOISE = re.compile(r"Failed in |During: |File \"|Pass |$")
_NO_ARRAYS = "jitted code cannot make lists or arrays: use a tuple, a position's field or on_stack"
_MAKES_ARRAY = re.compile(r"\b(?:np|numpy)\.(zeros|ones|empty|full|array|arange)(_like)?\(")
# By a pattern in numba's cause, the advice to add to it.
_HINTS = {
    "cannot be determined": "numba cannot compile := in a condition",
    "Untyped global name": "give a helper function @inlined, and make a table a numpy array",
    r"NRT|\blist\b": _NO_ARRAYS,
    "Field '|Unknown attribute": "check its spelling against the position's layout or the game",
}


def compile_error(error: Exception, function: Any, arguments: Sequence[Any]) -> RunError:
    """Make our error from numba's, for a function that failed with arguments of these types."""
    code = function.__code__
    line, cause = _missing_field(error, code) or _line_and_cause(error, code)
    place = f"{code.co_filename}, line {line}"
    # Shared code may fail because of the game that it was given, so name that game's file too. A
    # game is a NamedTuple with the method `is_legal`, and is passed first.
    game = getattr(arguments[0], "instance_class", object) if arguments else object
    if hasattr(game, "is_legal") and inspect.getfile(game) != code.co_filename:
        place += f", for the game in {inspect.getfile(game)}"
    return RunError(f"cannot compile {function.__qualname__} ({place}): {cause}")


def _missing_field(error: Exception, code: CodeType) -> tuple[int, str] | None:
    """Return the line and the cause if the code names a field that its record lacks.

    numba then raises a bare KeyError, from a method of the record's type.
    """
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)  # where it was raised
    record = frame.f_locals.get("self")
    if not (isinstance(error, KeyError) and isinstance(record, types.Record)):
        return None
    name = error.args[0]
    uses = (each.positions for each in dis.get_instructions(code) if each.argval == name)
    line = next((use.lineno for use in uses if use and use.lineno), code.co_firstlineno)
    if close := difflib.get_close_matches(name, record.fields, n=1):
        return line, f"there is no field {name!r}: did you mean {close[0]!r}?"
    return line, f"there is no field {name!r}: the layout has {', '.join(record.fields)}"


def _line_and_cause(error: Exception, code: CodeType) -> tuple[int, str]:
    """Return the first line of the code's file that numba's message names, and the cause."""
    text = _COLOUR.sub("", str(error))
    # numba writes a place as `"FILE", line 12` or as `FILE (12)`.
    named = re.search(rf'{re.escape(code.co_filename)}(?:", line | \()(\d+)', text)
    if not named:
        return code.co_firstlineno, _cause(text)
    line = int(named[1])
    makes_array = _MAKES_ARRAY.search(linecache.getline(code.co_filename, line))
    return line, _NO_ARRAYS if makes_array else _cause(text)


def _cause(text: str) -> str:
    """Return the first line of numba's message that says something, with a hint if one fits."""
    lines = (line.strip(" >") for line in text.splitlines() if not _NOISE.match(line.strip()))
    cause = next(lines, "")
    if cause.endswith(":"):
        cause += " " + next(lines, "")
    # A record's type lists all its fields, and in a game's code it is usually the position's.
    cause = _RECORD.sub("the position", cause)[:_LONGEST_CAUSE]
    for pattern, hint in _HINTS.items():
        if re.search(pattern, cause):
            return f"{cause}; {hint}"
    return cause
