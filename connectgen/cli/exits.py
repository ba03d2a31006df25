"""How a command ends: each expected error or signal becomes one line and an exit status."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from connectgen.cli import INTERRUPTED
from connectgen.cli.flags import error_text
from connectgen.cli.terminal import say
from connectgen.core.errors import ConnectgenError, UsageError
from connectgen.parallel.limits import TERMINATING

FAILED = 1
BAD_USAGE = 2
# As in a shell, these are 128 plus the number of the signal, SIGPIPE or SIGTERM.
PIPE_CLOSED = 141
TERMINATED = 143


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP, which ends a run just as Ctrl-C does."""


@contextmanager
def exiting_on_errors() -> Iterator[None]:
    """Run a command's body. If it fails or is stopped, say why and end the process.

    Any other kind of exception is a bug, and keeps its traceback.
    """
    try:
        _raise_on_signals()
        yield
        sys.stdout.flush()  # here, where a full disk or a closed pipe is still reported
    except KeyboardInterrupt as error:
        _leave(TERMINATED if isinstance(error, Terminated) else INTERRUPTED, error)
    except BrokenPipeError as error:
        _leave(PIPE_CLOSED, error)
    except ConnectgenError as error:
        _leave(BAD_USAGE if isinstance(error, UsageError) else FAILED, error, error_text(error))
    except MemoryError as error:
        _leave(FAILED, error, "out of memory: use fewer workers (-j) or smaller inputs")
    except OSError as error:
        _leave(FAILED, error, str(error))


def _raise_on_signals() -> None:
    """Make each signal that stops a run raise an exception, so that its files get closed."""
    for number in (signal.SIGINT, *TERMINATING):
        if signal.getsignal(number) != signal.SIG_IGN:  # one stays ignored, as under nohup
            signal.signal(number, _interrupt)
    sys.unraisablehook = _repeat_lost_interrupt


def _interrupt(number: int, _frame: object) -> None:
    """Handle a signal by raising its exception."""
    raise KeyboardInterrupt if number == signal.SIGINT else Terminated


def _repeat_lost_interrupt(lost: Any) -> None:
    """Send a signal again, a moment after a destructor or an LLVM callback has swallowed it."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        number = signal.SIGTERM if isinstance(lost.exc_value, Terminated) else signal.SIGINT
        threading.Timer(0.05, _signal_main_thread, (number,)).start()
    else:
        sys.__unraisablehook__(lost)


def _signal_main_thread(number: int) -> None:
    """Send a signal to the main thread itself, so that it wakes from any wait."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, number)
    else:  # on Windows, where `os.kill` would end the process on the spot
        signal.raise_signal(number)


def _leave(status: int, error: BaseException, message: str = "") -> NoReturn:
    """Print the message and the error's notes, and exit.

    It does not wait for threads, one of which may be compiling. The files are already closed.
    """
    with suppress(OSError):
        if message:
            say(f"Error: {message}")
        for note in getattr(error, "__notes__", []):
            say(note)
    if not isinstance(error, KeyboardInterrupt):  # after Ctrl-C, never wait on a full pipe
        with suppress(OSError):
            sys.stdout.flush()
    os._exit(status)
