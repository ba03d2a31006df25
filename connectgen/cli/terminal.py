"""Printing. Results go to stdout, all else to stderr, and users' text is never markup."""

import functools
import json
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from connectgen.cli.flags import with_flags
from connectgen.core.errors import Argument, Progress, log
from connectgen.jobs.printable import plain

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

quiet = False  # whether `--quiet` was given
_bars: list[Any] = []  # the progress bar, while one is shown


def set_up(be_quiet: bool) -> None:
    """Send the package's log to stderr, and let no odd character stop the input or the output."""
    global quiet
    quiet = be_quiet
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    log.propagate = False
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    log.addHandler(_Messages())


class _Messages(logging.Handler):
    """A log handler that says each thing once, however many workers report it."""

    def emit(self, record: logging.LogRecord) -> None:
        """Say a message, with any options as flags, unless it has been said."""
        if isinstance(record.args, tuple):
            record.args = tuple(
                with_flags([each]) if isinstance(each, Argument) else each for each in record.args
            )
        message = record.getMessage()
        _say_once(f"Warning: {message}" if record.levelno == logging.WARNING else message)


def say(message: str) -> None:
    """Print a line on stderr, in the place of any progress bar, which its next update redraws."""
    for bar in _bars:
        bar.clear()
    print(plain(message), file=sys.stderr, flush=True)


_say_once = functools.cache(say)


def print_json(value: Any) -> None:
    """Print a value as one line of JSON."""
    print(json.dumps(value), flush=True)


def new_console(stderr: bool = False) -> "Console":
    """Return a rich console for stdout or stderr, which prints text just as it is given."""
    from rich.console import Console

    class Plain(Console):
        """A console that leaves a closed pipe to the command, where rich would exit by itself."""

        def on_broken_pipe(self) -> None:
            """Raise the error."""
            raise BrokenPipeError

    stream = sys.stderr if stderr else sys.stdout
    return Plain(
        stderr=stderr,
        markup=False,
        emoji=False,
        highlight=False,
        no_color=bool(os.environ.get("NO_COLOR")),  # rich 13 would take an empty one as set
        soft_wrap=True,
        width=None if stream.isatty() else 1000,  # so that no table wraps in a file or a pipe
    )


def table(headings: Sequence[str], rows: Iterable[Any], words: int = 1) -> "Table":
    """Return a bare table, with its first `words` columns set left and the rest set right."""
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, show_header=any(headings))
    for place, heading in enumerate(headings):
        grid.add_column(heading, justify="left" if place < words else "right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def amount(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 game" or "2,000 games"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _size(count: float) -> str:
    """Spell a number of bytes to three digits, such as "1.25 MB"."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5 or unit == "GB":
            break
        count /= 1000
    return f"{count:.3g} {unit}" if count < 100 else f"{count:,.0f} {unit}"


def figure(number: float) -> str:
    """Spell a number with three significant digits or more, and never an exponent."""
    exponent = int(f"{number:e}".partition("e")[2])
    decimals = max(2 - exponent, 0)
    return f"{number:,.{decimals}f}"


def files(written: dict[str, int]) -> str:
    """List the files that were written, each with its size."""
    return ", ".join(f"{plain(name)} ({_size(count)})" for name, count in written.items())


@contextmanager
def progress(unit: str = "games", note: Callable[[], str] = str) -> Iterator[Progress]:
    """Yield a `Progress` that draws a bar on stderr, if that is a terminal.

    The bar appears at the first update, with the time left and whatever `note` returns.
    """

    def update(done: int, total: int | None) -> None:
        """Move the bar, after making it if need be."""
        if not _bars and not quiet and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.set_lock(threading.RLock())  # its own would start a process
            tqdm.monitor_interval = 0  # and this a thread
            _bars.append(
                tqdm(total=total, unit=f" {unit}", unit_scale=True, leave=False, miniters=1)
            )
        for bar in _bars:
            bar.set_postfix_str(note(), refresh=False)
            bar.update(done - bar.n)

    try:
        yield update
    finally:
        if _bars:
            _bars.pop().close()
