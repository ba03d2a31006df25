"""The process in which a game is checked, which `games/checking.py` starts.

It reads a pickled `Request`, and writes a `Passed` or an error. Its imports wait until stdout is
set aside for that reply, because a game's modules may print.
"""

import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from connectgen.core.errors import ConnectgenError, RunError

if TYPE_CHECKING:
    from connectgen.games.checking import Passed
    from connectgen.jobs.check.trail import Trail

TICK = 0.1  # seconds between two looks at the check's progress

Reply = Callable[["Passed | ConnectgenError"], NoReturn]


def main() -> None:
    """Run one check, reply, and exit."""
    reply = _take_stdout()
    from connectgen.games import checking
    from connectgen.jobs.check.engine import check
    from connectgen.jobs.check.trail import Trail

    checking.is_required = False
    request: checking.Request = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_follow_parent, daemon=True).start()
    trail = Trail(request.rules)
    threading.Thread(target=_watch, args=(trail, request.patience, reply), daemon=True).start()
    try:
        tried = check(request.rules, request.games, request.seed, trail)
        reply(checking.Passed(tried, trail.warning))
    except ConnectgenError as error:
        reply(error)
    except Exception as error:  # from the game's Python, such as its notation
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{place.name} ({place.filename}, line {place.lineno}) raises {error!r}"
        reply(RunError(f"{request.rules}: {cause}"))


def _take_stdout() -> Reply:
    """Send whatever is printed to stderr. Return a function that replies on stdout, and exits."""
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def reply(verdict: "Passed | ConnectgenError") -> NoReturn:
        """Send the verdict to the parent, and end this process."""
        sys.stdout.flush()
        pickle.dump(verdict, channel)
        channel.flush()
        os._exit(0)  # without waiting for a thread that hangs

    return reply


def _follow_parent() -> None:
    """Exit once the parent has closed our input, by ending or by giving up."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _watch(trail: "Trail", patience: float, reply: Reply) -> None:
    """Report a hang once a step has taken `patience` seconds, not counting time spent compiling."""
    from connectgen.jit.decorators import is_compiling

    steps = 0  # until the first step, the game builds its tables, which may take any time
    waited = 0.0
    while waited < patience:
        time.sleep(TICK)
        if trail.steps != steps:
            steps = trail.steps
            waited = 0.0
        elif steps and not is_compiling():
            waited += TICK
    reply(trail.flaw(f"{trail.method} has not returned after {patience:g} seconds"))


if __name__ == "__main__":
    main()
