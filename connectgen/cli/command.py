"""What every command gets: shared groups of options, `--quiet`, and errors as exit statuses."""

import functools
import inspect
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NoReturn

import typer

from connectgen.cli import terminal
from connectgen.cli.flags import with_flags
from connectgen.core.errors import ConnectgenError, UsageError
from connectgen.games.registry import OPTIONS, PRESETS
from connectgen.parallel.limits import TERMINATING

Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print no progress and no messages.")]


_QUIET = inspect.Parameter("quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Quiet)
GAMES_OWN = "declared by a game"  # marks such an option's annotation


class From(NamedTuple):
    """`Annotated[T, From(build)]` gives a command the options of `build`, and passes its result."""

    build: Callable[..., Any]


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which ends a run just as Ctrl-C does."""


def command(function: Callable[..., None]) -> Callable[..., None]:
    every = [*_options(function), _QUIET]
    names = [parameter.name for parameter in every]
    clashes = {name for name in OPTIONS if names.count(name) > 1}  # the command's own option wins

    @functools.wraps(function)
    def run(quiet: bool, **given: Any) -> None:
        from connectgen.parallel.pool import allow_processes

        terminal.set_up(quiet)
        with suppress(OSError):  # so that fn=MODULE.NAME finds a module in this folder
            sys.path.append(str(Path.cwd()))
        allow_processes()
        try:
            _hear_signals()
            _require_no_clash(given.get("game"), clashes)
            _call(function, given, clashes)
            sys.stdout.flush()
        except KeyboardInterrupt as error:
            _leave(143 if isinstance(error, Terminated) else 130, None, error)
        except BrokenPipeError as error:
            _leave(141, None, error)
        except ConnectgenError as error:
            _leave(2 if isinstance(error, UsageError) else 1, with_flags(error.args), error)
        except MemoryError as error:
            _leave(1, "out of memory: use fewer workers (-j) or smaller inputs", error)
        except OSError as error:
            _leave(1, str(error), error)

    kept = [each for each in every if not (each.name in clashes and _is_games(each))]
    parameters = [each.replace(kind=_QUIET.kind) for each in kept]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _is_games(parameter: inspect.Parameter) -> bool:
    return GAMES_OWN in getattr(parameter.annotation, "__metadata__", ())


def _require_no_clash(game: str | None, clashes: set[str]) -> None:
    for option in PRESETS[game].options if game and game in PRESETS else ():
        if option.name in clashes:
            raise UsageError(
                f"the game {game} has an option named {option.name}, and so has this command: "
                "rename it in the game's spec.py"
            )


def _group(parameter: inspect.Parameter) -> From | None:
    marks = getattr(parameter.annotation, "__metadata__", ())
    return next((mark for mark in marks if isinstance(mark, From)), None)


def _options(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        group = _group(parameter)
        yield from _options(group.build) if group else [parameter]


def _call(function: Callable[..., Any], given: dict[str, Any], clashes: set[str]) -> Any:
    arguments = {
        name: _call(group.build, given, clashes) if (group := _group(parameter)) else given[name]
        for name, parameter in inspect.signature(function).parameters.items()
        if not (name in clashes and _is_games(parameter))
    }
    return function(**arguments)


def _hear_signals() -> None:
    def terminate(*_: object) -> None:
        raise Terminated

    def repeat(lost: Any) -> None:
        """Python swallows an interrupt in a destructor or an LLVM callback, so send it again."""
        if isinstance(lost.exc_value, KeyboardInterrupt):
            number = signal.SIGTERM if isinstance(lost.exc_value, Terminated) else signal.SIGINT
            threading.Timer(0.05, _interrupt_main_thread, (number,)).start()
        else:
            sys.__unraisablehook__(lost)

    handlers: dict[int, Any] = {
        signal.SIGINT: signal.default_int_handler,
        **dict.fromkeys(TERMINATING, terminate),
    }
    for number, handler in handlers.items():
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)
    sys.unraisablehook = repeat


def _interrupt_main_thread(number: int) -> None:
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, number)
    else:  # on Windows, where `os.kill` would end the process on the spot
        signal.raise_signal(number)


def _leave(status: int, message: str | None, error: BaseException) -> NoReturn:
    """Exit without waiting for threads, one of which may be compiling. The files are closed."""
    for line in ([f"Error: {message}"] if message else []) + getattr(error, "__notes__", []):
        with suppress(OSError):
            terminal.say(line)
    if not isinstance(error, KeyboardInterrupt):  # a full pipe would block
        with suppress(OSError):
            sys.stdout.flush()
    os._exit(status)
