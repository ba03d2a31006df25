"""Keys and clicks as they come, on a terminal that is put back as it was after any exit.

A *key* is the text that the terminal sends for one press: a character, or an escape sequence for an
arrow or a click. The sequences are xterm's.
"""

import os
import re
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import typer

Keys = Callable[[float | None], list[str]]  # waits for keys, for so many seconds or for ever

END_OF_INPUT = "\x04"  # Ctrl-D
# The terminal's second screen, and its reports of the mouse's buttons, in xterm's SGR form.
_TAKE_OVER = "\x1b[?1049h\x1b[?1000h\x1b[?1006h"
_HAND_BACK = "\x1b[?1006l\x1b[?1000l\x1b[?1049l"
_KEY = re.compile(
    r"""
      \x1b\[M...       # a click, in the old X10 form
    | \x1b\[[<\d;]*.   # a control sequence: an arrow, Home, End, or a click in the SGR form
    | \x1bO.           # such keys in application mode
    | \xe0.            # and on Windows
    | .                # a plain character
    """,
    re.DOTALL | re.VERBOSE,
)
_UNFINISHED = re.compile(rb"\x1b(\[[<\d;]*)?\Z")  # an escape sequence whose end has yet to come
_REST_SECONDS = 0.05  # how long to wait for that end
_SGR_LEFT_PRESS = r"\x1b\[<0;(\d{1,4});(\d{1,4})M"  # with the column and the row, from 1
_X10_LEFT_PRESS = r"\x1b\[M (.)(.)"  # with each as a character, from "!"
# Places in the list that `termios.tcgetattr` returns.
_LOCAL_MODES = 3
_CONTROL_CHARACTERS = 6


def has_mouse() -> bool:
    """Tell whether this is a terminal that can report clicks."""
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    return is_terminal and sys.platform != "win32" and os.environ.get("TERM") != "dumb"


def click_at(key: str) -> tuple[int, int] | None:
    """Return the column and the row, from 0, if this key is a press of the left button."""
    if found := re.fullmatch(_SGR_LEFT_PRESS, key):
        return int(found[1]) - 1, int(found[2]) - 1
    if found := re.fullmatch(_X10_LEFT_PRESS, key):
        return ord(found[1]) - ord("!"), ord(found[2]) - ord("!")
    return None


@contextmanager
def keyboard(mouse: bool = False) -> Iterator[Keys]:
    """Take keys as they are pressed, and yield the function that waits for them.

    With `mouse`, clicks come as keys too. They give a place on the screen, so a blank one is used.
    """
    if sys.platform == "win32":
        import msvcrt

        def keys_within(seconds: float | None) -> list[str]:
            """Sleep and then take any key or, with no time limit, wait for one."""
            time.sleep(seconds or 0)
            return _KEY.findall(typer.getchar() if seconds is None or msvcrt.kbhit() else "")

        yield keys_within
    else:
        import termios

        usual = termios.tcgetattr(sys.stdin)
        direct = termios.tcgetattr(sys.stdin)
        direct[_LOCAL_MODES] &= ~(termios.ICANON | termios.ECHO)  # no wait for Enter, and no echo
        controls = direct[_CONTROL_CHARACTERS]
        controls[termios.VMIN] = 1  # a read returns at the first byte, and has no timer
        controls[termios.VTIME] = 0
        if mouse:
            for key in (termios.VSUSP, termios.VQUIT):  # Ctrl-Z and Ctrl-\ would skip the clean-up
                controls[key] = os.fpathconf(sys.stdin.fileno(), "PC_VDISABLE")
        try:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, direct)
            if mouse:
                print(_TAKE_OVER, end="", flush=True)
            yield _keys_within
        finally:
            with suppress(OSError, termios.error):  # the terminal may be gone
                if mouse:
                    print(_HAND_BACK, end="", flush=True)
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, usual)


def _keys_within(seconds: float | None) -> list[str]:
    """Return the keys that arrive within so many seconds, or with None, wait for some."""
    typed = b""
    while select.select([sys.stdin], [], [], _REST_SECONDS if typed else seconds)[0]:
        typed += os.read(sys.stdin.fileno(), 1024) or END_OF_INPUT.encode()
        if not _UNFINISHED.search(typed):
            break
    return _KEY.findall(typed.decode(errors="replace"))
