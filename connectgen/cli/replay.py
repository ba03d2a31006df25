"""`show --replay`: stepping through a game by the keys on a terminal, and otherwise by itself."""

import sys
import time
from collections.abc import Callable

from connectgen.cli.keyboard import END_OF_INPUT, keyboard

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
