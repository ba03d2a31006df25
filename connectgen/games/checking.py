"""Checking a game in a process of its own, and an outside game before its first use.

An *outside game* is one that a user wrote, and a game's *engine* is its compiled rules. Compiled
code checks no bounds and cannot be interrupted, so a faulty engine could hang or corrupt the
process that runs it. The checks themselves are in `jobs/check/`.
"""

import inspect
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from connectgen.core.errors import ConnectgenError, RunError, log
from connectgen.core.version import VERSION
from connectgen.games.spec import Rules
from connectgen.jit.cache import has_stamp, leave_stamp, source_digest

SHORT_CHECK = 100  # games
PATIENCE = 15.0  # seconds that one step of a short check may take, apart from compiling

_BUILT_IN = Path(__file__).parent
_ONE_AT_A_TIME = threading.Lock()  # so that several threads do not each check the same game


class Request(NamedTuple):
    """What the checking process is asked to do."""

    rules: Rules
    games: int  # how many to play
    seed: int
    patience: float  # the seconds that one step may take before it counts as a hang


class Passed(NamedTuple):
    """What the checking process replies if it finds no fault."""

    positions: int  # how many it tried
    warning: str  # or ""


# Whether `require_checked` does anything. The checking process turns this off, since building the
# game that it checks would otherwise start another check.
is_required = True


def check_apart(rules: Rules, games: int, seed: int) -> int:
    """Check a game in a new process, with bounds checks on. Return the number of positions tried.

    Raises RunError for a fault, a hang or a crash.
    """
    request = Request(rules, games, seed, PATIENCE * max(games / SHORT_CHECK, 1))
    with subprocess.Popen(
        # -P keeps the current folder off the path, so the child imports just what this one would.
        [sys.executable, "-P", "-m", "connectgen.jobs.check.process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C then reaches only this process. The child ends when its input closes.
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        reply = process.stdout.read()
        status = process.wait()
    if not reply:
        raise RunError(f"{rules}: the engine crashed the check (exit status {status})")
    verdict: Passed | ConnectgenError = pickle.loads(reply)
    if isinstance(verdict, ConnectgenError):
        raise verdict
    if verdict.warning:
        log.warning("%s", verdict.warning)
    return verdict.positions


def require_checked(rules: Rules, engine: type) -> None:
    """Give an outside game a short check, unless this code has passed one with these options.

    A pass is remembered as a *stamp*: an empty file in the cache, named by all that was checked.
    """
    if not is_required or Path(inspect.getfile(type(rules))).is_relative_to(_BUILT_IN):
        return
    facts = _facts_of(rules, engine)
    with _ONE_AT_A_TIME:
        if not has_stamp(facts):
            log.info("Checking %s before its first use.", rules)
            check_apart(rules, SHORT_CHECK, seed=0)
            leave_stamp(facts)


def _facts_of(rules: Rules, engine: type) -> str:
    """Describe all that a check's verdict depends on: the options, and the code."""
    # Leave out `varying` options, such as komi. They change only the final score, and a file may
    # have a new value in every game.
    options = {name: value for name, value in rules.to_json().items() if name not in rules.varying}
    imported = [source_digest(kind.__module__) for kind in (type(rules), engine)]
    # The folder also has the modules that are imported only on use, such as a fast self-play loop.
    folder = Path(inspect.getfile(type(rules))).parent
    files = sorted(folder.rglob("*.py")) if (folder / "__init__.py").exists() else []
    sources = [path.read_bytes() for path in files if path.is_file()]
    return repr((VERSION, options, imported, sources))
