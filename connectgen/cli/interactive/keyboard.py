"""Keys and clicks as they come, on a terminal that is put back as it was after any exit."""

import os
import re
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import typer

Keys = Callable[[float | None], list[str]]  # waits for some, for at most so many seconds

END_OF_INPUT = "\x04"
# The terminal's second screen, and its reports of the mouse's buttons, in xterm's SGR form.
_TAKE_OVER = "\x1b[?1049h\x1b[?1000h\x1b[?1006h"
_HAND_BACK = "\x1b[?1006l\x1b[?1000l\x1b[?1049l"
_KEY = re.compile(r"\x1b\[M...|\x1b\[[<\d;]*.|\x1bO.|\xe0.|.", re.DOTALL)
_UNFINISHED = re.compile(rb"\x1b(\[[<\d;]*)?\Z")


def has_mouse() -> bool:
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    return is_terminal and sys.platform != "win32" and os.environ.get("TERM") != "dumb"


def click_at(key: str) -> tuple[int, int] | None:
    """The column and the row, from 0, if this is a press of the left button."""
    if found := re.fullmatch(r"\x1b\[<0;(\d{1,4});(\d{1,4})M", key):
        return int(found[1]) - 1, int(found[2]) - 1
    is_old_form = len(key) == 6 and key.startswith("\x1b[M ")
    return (ord(key[4]) - 33, ord(key[5]) - 33) if is_old_form else None


@contextmanager
def keyboard(mouse: bool = False) -> Iterator[Keys]:
    """With the `mouse` comes a blank screen, since a click is reported by its place on that."""
    if sys.platform == "win32":
        import msvcrt

        def keys_within(seconds: float | None) -> list[str]:
            time.sleep(seconds or 0)
            return _KEY.findall(typer.getchar() if seconds is None or msvcrt.kbhit() else "")

        yield keys_within
    else:
        import termios

        usual = termios.tcgetattr(sys.stdin)
        direct = termios.tcgetattr(sys.stdin)
        direct[3] &= ~(termios.ICANON | termios.ECHO)
        direct[6][termios.VMIN] = 1
        direct[6][termios.VTIME] = 0
        for key in (termios.VSUSP, termios.VQUIT) if mouse else ():  # they would skip the clean-up
            direct[6][key] = os.fpathconf(sys.stdin.fileno(), "PC_VDISABLE")
        try:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, direct)
            print(_TAKE_OVER * mouse, end="", flush=True)
            yield _keys_within
        finally:
            with suppress(OSError, termios.error):  # the terminal may be gone
                print(_HAND_BACK * mouse, end="", flush=True)
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, usual)


def _keys_within(seconds: float | None) -> list[str]:
    typed = b""
    while select.select([sys.stdin], [], [], 0.05 if typed else seconds)[0]:
        typed += os.read(sys.stdin.fileno(), 1024) or END_OF_INPUT.encode()
        if not _UNFINISHED.search(typed):
            break
    return _KEY.findall(typed.decode(errors="replace"))


AUTOPLAY_SECONDS = 0.4
HELP = "Right or n: forward. Left or p: back. Home, End. a: play by itself, or stop. q: quit."
FAR = 1 << 20
STEPS = {  # with the keys that Windows sends
    **dict.fromkeys(("n", " ", "\r", "\n", "\x1b[C", "\x1bOC", "\xe0M"), 1),
    **dict.fromkeys(("p", "b", "\x1b[D", "\x1bOD", "\xe0K"), -1),
    **dict.fromkeys(("\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~", "\xe0G"), -FAR),
    **dict.fromkeys(("\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~", "\xe0O"), FAR),
}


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
    with keyboard() as keys_within:
        while True:
            clear()
            draw(ply)
            if ply == last and running and delay is not None:
                return
            running &= ply < last
            print(HELP, flush=True)
            keys = keys_within(pace if running else None)
            for key in keys or ["n"]:
                if key in ("q", "\x1b", END_OF_INPUT):
                    return
                ply = min(max(ply + STEPS.get(key, 0), 0), last)
                running = not keys or (key == "a" and not running)
