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
from connectgen.core import environment
from connectgen.core.errors import ConnectgenError, UsageError
from connectgen.parallel.interrupts import TERMINATING

Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print no progress and no messages.")]


class From(NamedTuple):
    """`Annotated[T, From(build)]` gives a command the options of `build`, and passes its result."""

    build: Callable[..., Any]


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which ends a run just as Ctrl-C does."""


def command(function: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(function)
    def run(quiet: bool, **given: Any) -> None:
        terminal.set_up(quiet)
        with suppress(OSError):  # so that fn=MODULE.NAME finds a module in this folder
            sys.path.append(str(Path.cwd()))
        environment.main_is_guarded = True
        try:
            _hear_signals()
            _call(function, given)
            sys.stdout.flush()
        except KeyboardInterrupt as error:
            _leave(143 if isinstance(error, Terminated) else 130, None, error)
        except BrokenPipeError as error:
            _leave(141, None, error)
        except ConnectgenError as error:
            _leave(2 if isinstance(error, UsageError) else 1, str(error), error)
        except MemoryError as error:
            _leave(1, "out of memory: use fewer workers (-j) or smaller inputs", error)
        except OSError as error:
            _leave(1, str(error), error)

    quiet = inspect.Parameter(
        "quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Quiet
    )
    parameters = [each.replace(kind=quiet.kind) for each in (*_options(function), quiet)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _group(parameter: inspect.Parameter) -> From | None:
    marks = getattr(parameter.annotation, "__metadata__", ())
    return next((mark for mark in marks if isinstance(mark, From)), None)


def _options(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        group = _group(parameter)
        yield from _options(group.build) if group else [parameter]


def _call(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    arguments = {
        name: _call(group.build, given) if (group := _group(parameter)) else given[name]
        for name, parameter in inspect.signature(function).parameters.items()
    }
    return function(**arguments)


def _hear_signals() -> None:
    def terminate(*_: object) -> None:
        raise Terminated

    def repeat(lost: Any) -> None:
        """An interrupt that lands in a destructor, or in a callback of LLVM's, is only printed."""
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
    """At once: the files are in order, and a thread may still be compiling."""
    for line in ([f"Error: {message}"] if message else []) + getattr(error, "__notes__", []):
        with suppress(OSError):
            terminal.say(line)
    if not isinstance(error, KeyboardInterrupt):  # a full pipe would block
        with suppress(OSError):
            sys.stdout.flush()
    os._exit(status)
