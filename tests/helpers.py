"""Shortcuts to the engine and to the real command line."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from connectgen.core.batch import Batch
from connectgen.core.stop import Stop
from connectgen.games.registry import make_rules
from connectgen.jobs.match import match
from connectgen.players.spec import parse_player
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import make_settings
from connectgen.storage.outputs import Destination

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
COMMAND = [sys.executable, "-m", "connectgen"]

VARIANTS = {
    "tictactoe": make_rules("tictactoe"),
    "connect": make_rules(),
    "connect4": make_rules("connect4"),
    "exact": make_rules(board="7x5", connect=3, exact=True),
    "nineboard": make_rules("nineboard"),
    "nineboard-draw": make_rules("nineboard", when_full="draw"),
    "go": make_rules("go", board=5),
    "go-oblong": make_rules("go", board="4x3", ko="simple", komi=0),
}


def play(rules, games, player=5, *, seed=1, start=0, stepwise=False, **more):
    with SelfPlay(make_settings(rules, player, seed=seed, **more), Stop(), stepwise) as table:
        return table.play(range(start, start + games))


def moves_in(batch):
    return [batch.moves_of(game).tolist() for game in range(len(batch))]


def cells_in(rules, batch):
    return [[rules.cell_of(move) for move in moves] for moves in moves_in(batch)]


def batch_of(rules, games):
    return Batch.of([([rules.hash_of(cell) for cell in cells], 0, 0, 0) for cells in games])


def versus(rules, first, second, games, opening=0):
    players = [parse_player(first), parse_player(second)]
    return match(rules, players, games, opening, 1, Destination(), 1).pairs[0]


def cli(line, status=0, stdin=None, env=None, **options):
    """Run a command line, and check its exit status and that it shows no traceback."""
    done = subprocess.run(
        COMMAND + shlex.split(line),
        input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=240,
        **options,
    )
    done.out, done.err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    assert done.returncode == status, done.err
    assert "Traceback" not in done.err, done.err
    return done


def cli_json(line, status=0, **options):
    return json.loads(cli(f"{line} --json", status, **options).out)


def refusal(line, status=2, **options):
    """The message of a command that must fail, in at most two lines."""
    lines = [
        each
        for each in cli(line, status, **options).err.splitlines()
        if not each.startswith("Compiling")
    ]
    assert 1 <= len(lines) <= 2, lines
    return " ".join(lines)


def start(line, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(COMMAND + shlex.split(line), **pipes | options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def contents(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())
