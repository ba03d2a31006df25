"""Printing. Results go to stdout, all else to stderr, and users' text is never markup."""

import json
import logging
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from connectgen.core.errors import Progress, log

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

quiet = False


def set_up(be_quiet: bool) -> None:
    global quiet
    quiet = be_quiet
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    log.propagate = False
    log.setLevel(logging.ERROR if quiet else logging.INFO)
    log.addHandler(_Messages())


class _Messages(logging.Handler):
    """Says each thing once, however many workers report it."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            say(f"Warning: {message}" if record.levelno == logging.WARNING else message)


def plain(text: object) -> str:
    """With control characters spelled out, so that a name cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], str(text))


def short(player: str) -> str:
    return plain(re.sub(r"(sha256=\w{8})\w+", r"\1", player))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Plain(
        stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True,
        width=None if is_terminal else 1000,
    )  # fmt: skip


def table(headings: Iterable[str], rows: Iterable[Iterable[Any]], words: int = 1) -> "Table":
    """The first `words` columns are set to the left, and the rest to the right."""
    from rich.table import Table

    headings = list(headings)
    grid = Table(box=None, pad_edge=False, show_header=any(headings))
    for place, heading in enumerate(headings):
        grid.add_column(heading, justify="left" if place < words else "right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5 or unit == "GB":
            break
        count /= 1000
    return f"{count:.3g} {unit}" if count < 100 else f"{count:,.0f} {unit}"


def figure(number: float) -> str:
    """Three significant digits, and never an exponent."""
    decimals = max(2 - int(f"{number:e}".partition("e")[2]), 0)
    return f"{number:,.{decimals}f}"


def files(written: dict[str, int]) -> str:
    return ", ".join(f"{plain(name)} ({size(count)})" for name, count in written.items())


@contextmanager
def progress(unit: str = "games", note: Callable[[], str] = str) -> Iterator[Progress]:
    """A bar on stderr with the time left and a note, if that is a terminal."""
    bars: list[Any] = []

    def update(done: int, total: int | None) -> None:
        if not bars and not quiet and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.set_lock(threading.RLock())  # its own would start a process
            tqdm.monitor_interval = 0
            bar = tqdm(total=total, unit=f" {unit}", unit_scale=True, leave=False, miniters=1)
            bars.append(shown.enter_context(bar))
        for bar in bars:
            bar.set_postfix_str(note(), refresh=False)
            bar.update(done - bar.n)

    with ExitStack() as shown:
        yield update
