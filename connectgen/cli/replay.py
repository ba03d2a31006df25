"""`show --replay`: stepping through a game by the keys on a terminal, and otherwise by itself."""

import os
import re
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

AUTOPLAY_SECONDS = 0.4
HELP = "Right or n: forward. Left or p: back. Home, End. a: play by itself, or stop. q: quit."

FAR = 1 << 20
STEPS = {  # with the keys that Windows sends
    **dict.fromkeys(("n", " ", "\r", "\n", "\x1b[C", "\x1bOC", "\xe0M"), 1),
    **dict.fromkeys(("p", "b", "\x1b[D", "\x1bOD", "\xe0K"), -1),
    **dict.fromkeys(("\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~", "\xe0G"), -FAR),
    **dict.fromkeys(("\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~", "\xe0O"), FAR),
}
_KEY = re.compile(r"\x1b\[[\d;]*.|\x1bO.|\xe0.|.", re.DOTALL)


def step_through(
    draw: Callable[[int], None], clear: Callable[[], None], ply: int, last: int, delay: float | None
) -> None:
    watched = sys.stdout.isatty()
    pace = AUTOPLAY_SECONDS if delay is None else delay
    if not (watched and sys.stdin.isatty()):
        for shown in range(ply, last + 1):
            clear()
            draw(shown)
            time.sleep(pace if shown < last and (watched or delay) else 0)
        return
    running = delay is not None
    with _keyboard() as keys_within:
        while True:
            clear()
            draw(ply)
            if ply == last and running and delay is not None:
                return
            running &= ply < last
            print(HELP, flush=True)
            keys = _KEY.findall(keys_within(pace if running else None))
            for key in keys or ["n"]:
                if key in ("q", "\x1b", "\x04"):
                    return
                ply = min(max(ply + STEPS.get(key, 0), 0), last)
                running = not keys or (key == "a" and not running)


@contextmanager
def _keyboard() -> Iterator[Callable[[float | None], str]]:
    """Gives the function that waits for keys, for at most so many seconds."""
    if sys.platform == "win32":
        import msvcrt

        def keys_within(seconds: float | None) -> str:
            time.sleep(seconds or 0)
            return typer.getchar() if seconds is None or msvcrt.kbhit() else ""

        yield keys_within
    else:
        import termios
        import tty

        def keys_within(seconds: float | None) -> str:
            if not select.select([sys.stdin], [], [], seconds)[0]:
                return ""
            return os.read(sys.stdin.fileno(), 1024).decode(errors="ignore") or "q"

        usual = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        try:
            yield keys_within
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)
