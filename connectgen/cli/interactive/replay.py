"""Stepping through a game's positions by key, or at a steady pace, for `show --replay`."""

import sys
import time
from typing import TYPE_CHECKING

from connectgen.cli.interactive.keyboard import END_OF_INPUT, keyboard

if TYPE_CHECKING:
    from connectgen.cli.views.positions import RecordedGame

AUTOPLAY_SECONDS = 0.4
HELP = "Right or n: forward. Left or p: back. Home, End. a: play by itself, or stop. q: quit."
FAR = 1 << 20  # more plies than any game has
# How many plies each key moves by. Terminals differ in what they send for Right, Left, Home and
# End, and the last in each row is what Windows sends.
STEPS = {
    **dict.fromkeys(("n", " ", "\r", "\n", "\x1b[C", "\x1bOC", "\xe0M"), 1),
    **dict.fromkeys(("p", "b", "\x1b[D", "\x1bOD", "\xe0K"), -1),
    **dict.fromkeys(("\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~", "\xe0G"), -FAR),
    **dict.fromkeys(("\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~", "\xe0O"), FAR),
}
QUIT_KEYS = ("q", "\x1b", END_OF_INPUT)  # the second is Escape


def step_through(game: "RecordedGame", ply: int, delay: float | None) -> None:
    """Show a game's positions from `ply` on, as the keys ask.

    With a `delay` in seconds, it steps on by itself without waiting for the key "a", and returns at
    the last position. Without a terminal to take keys from, it shows each position once.
    """
    last = len(game.cells)  # `cells` are the moves that were played, so this is the final ply
    watched = sys.stdout.isatty()
    pace = AUTOPLAY_SECONDS if delay is None else delay
    if not (watched and sys.stdin.isatty()):
        for shown in range(ply, last + 1):
            game.console.clear()
            game.print_board(shown)
            if shown < last and (watched or delay):
                time.sleep(pace)
        return
    autoplay = delay is not None
    with keyboard() as keys_within:
        while True:
            game.console.clear()
            game.print_board(ply)
            if ply == last:
                if autoplay and delay is not None:
                    return
                autoplay = False
            print(HELP, flush=True)
            keys = keys_within(pace if autoplay else None)
            if not keys:  # the time is up
                ply = min(ply + 1, last)
            for key in keys:
                if key in QUIT_KEYS:
                    return
                ply = min(max(ply + STEPS.get(key, 0), 0), last)
                autoplay = key == "a" and not autoplay  # any other key stops it
