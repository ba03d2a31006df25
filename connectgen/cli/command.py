"""Turning a function into a typer command, whose options may come in shared groups.

typer makes one option of each parameter in a function's signature. It has no way for commands to
share a *group* of options that stand for one value, as `GAME --board --komi` stand for the rules.
This module adds one. A group is a function, and a command asks for its result with `From`:

    def _size(width: int = 7, height: int = 6) -> int:
        return width * height

    def area(size: Annotated[int, From(_size)], unit: str = "cm") -> None: ...

`command(area)` is a wrapper whose signature is flat: `width`, `height`, `unit`, and `quiet`, which
every command gets. typer reads that, parses the arguments, and calls the wrapper, which in turn
calls `area(size=_size(width, height), unit=unit)`. A group may itself ask for groups.

Each game declares options too, and every command takes those of all games. If a game's option has
the name of a command's own, the command's wins, and only that game is refused.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from connectgen.cli import terminal
from connectgen.cli.exits import exiting_on_errors
from connectgen.core.errors import UsageError
from connectgen.games.registry import PRESETS

Function = Callable[..., Any]
Values = dict[str, Any]  # by the options' names in Python

GAMES_OWN = "declared by a game"  # a mark in such an option's `Annotated[...]`
_QUIET = Parameter(
    "quiet",
    Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool, typer.Option("-q", "--quiet", help="Print no progress and no messages.")
    ],
)


class From(NamedTuple):
    """`Annotated[T, From(build)]` gives a command the options of `build`, and passes its result."""

    build: Function


def command(function: Function) -> Function:
    """Wrap a function for typer. Its name and docstring become the command's name and `--help`."""
    options = [*_flat_options(function), _QUIET]
    own_names = {option.name for option in options if GAMES_OWN not in _marks(option)}

    @functools.wraps(function)
    def run(quiet: bool, **given: Any) -> None:
        """Prepare the process, and run the command with the values that typer has parsed."""
        from connectgen.parallel.pool import allow_processes

        terminal.set_up(quiet)
        with suppress(OSError):  # so that fn=MODULE.NAME finds a module in this folder
            sys.path.append(str(Path.cwd()))
        allow_processes()
        with exiting_on_errors():
            _require_no_clash(given.get("game"), own_names)
            _call(function, given, own_names)

    return with_signature(run, [option for option in options if not _is_hidden(option, own_names)])


def with_signature(function: Function, parameters: list[Parameter]) -> Function:
    """Make a function that takes `**given` look to typer as if it had these parameters."""
    # By keyword only, or those with no default would have to come first.
    by_keyword = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters]
    function.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function


def _flat_options(function: Function) -> Iterator[Parameter]:
    """Yield a function's parameters, with each group replaced by the options in it."""
    for parameter in inspect.signature(function).parameters.values():
        if build := _group_of(parameter):
            yield from _flat_options(build)
        else:
            yield parameter


def _call(function: Function, given: Values, own_names: set[str]) -> Any:
    """Call a function with its share of the flat options, after building each of its groups."""
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if build := _group_of(parameter):
            arguments[name] = _call(build, given, own_names)
        elif not _is_hidden(parameter, own_names):
            arguments[name] = given[name]
    return function(**arguments)


def _marks(parameter: Parameter) -> Any:
    """Return what follows the type in a parameter's `Annotated[...]`, if it has one."""
    return getattr(parameter.annotation, "__metadata__", ())


def _group_of(parameter: Parameter) -> Function | None:
    """Return the function that builds a parameter's value, or None for a plain option."""
    return next((mark.build for mark in _marks(parameter) if isinstance(mark, From)), None)


def _is_hidden(parameter: Parameter, own_names: set[str]) -> bool:
    """Tell whether this is a game's option that gives way to a command's own of the same name."""
    return GAMES_OWN in _marks(parameter) and parameter.name in own_names


def _require_no_clash(game: Any, own_names: set[str]) -> None:
    """Refuse the named game if one of its options is hidden, since that could not be set."""
    if game not in PRESETS:
        return
    for option in PRESETS[game].options:
        if option.name in own_names:
            raise UsageError(
                f"the game {game} has an option named {option.name}, and so has this command: "
                "rename it in the game's spec.py"
            )
