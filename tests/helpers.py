"""Shortcuts to the engine and to the real command line."""

import fcntl
import json
import math
import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import sys
import termios
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from launcher import hear_signals, run_forked

import connectgen
from connectgen.core.batch import Batch
from connectgen.core.stop import Stop
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.playing.planes import plane_shape
from connectgen.games.registry import make_rules
from connectgen.jobs.analyze import Opinion
from connectgen.jobs.match import new_standings, play_match
from connectgen.players.judge import Judge
from connectgen.players.spec import parse_player
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import make_settings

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
    "othello": make_rules("othello"),
    "othello-small": make_rules("othello", board=4),
    "hex": make_rules("hex", board=5, swap=True),
    "hex-oblong": make_rules("hex", board="4x3"),
    "ultimate": make_rules("ultimate"),
    "misere": make_rules("misere"),
    "boxes": make_rules("boxes"),
    "breakthrough": make_rules("breakthrough", board=6),
}
WITH_OPTIONS = {  # each option that makes a variant, on a small board
    "connect6-small": make_rules(board="7x6", connect=5, wrap=True, stones=2),
    "pente-small": make_rules(board=6, connect=4, captures=2),
    "othello-misere": make_rules("othello", board=4, misere=True),
}


def slow(*values):
    """Parameters that cost a compile of their own, which the quick tests leave out."""
    return pytest.param(*values, marks=pytest.mark.slow)


def thorough(*values):
    """Parameters that CI has no time for."""
    return pytest.param(*values, marks=[pytest.mark.slow, pytest.mark.thorough])


def _marked(games, slow_names, thorough_names=()):
    """The games as parameters, each with its name and its marks."""
    slow_marks = {name: [pytest.mark.slow] for name in slow_names}
    thorough_marks = {name: [pytest.mark.slow, pytest.mark.thorough] for name in thorough_names}
    marks = slow_marks | thorough_marks
    return [
        pytest.param(rules, id=name, marks=marks.get(name, ())) for name, rules in games.items()
    ]


_SIDE_LINES = (
    "exact",
    "nineboard-draw",
    "go-oblong",
    "othello-small",
    "hex-oblong",
    "hex",
    "ultimate",
    "boxes",
    "breakthrough",
)
# For tests of the rules. The quick ones take the plain games that alternate.
EVERY_GAME = _marked(VARIANTS | WITH_OPTIONS, ["boxes", "breakthrough", *WITH_OPTIONS])
# For tests that compile more. The quick ones take the main games in their main forms alone.
EVERY_VARIANT = _marked(VARIANTS | WITH_OPTIONS, _SIDE_LINES, WITH_OPTIONS)


def play(rules, games, player=None, *, seed=1, start=0, stepwise=False, **more):
    with SelfPlay(make_settings(rules, player, seed=seed, **more), Stop(), stepwise) as table:
        return table.play(range(start, start + games))


def moves_in(batch):
    return [batch.moves_of(game).tolist() for game in range(len(batch))]


def cells_in(rules, batch):
    return [[rules.cell_of(move) for move in moves] for moves in moves_in(batch)]


def batch_of(rules, games):
    return Batch.of([([rules.hash_of(cell) for cell in cells], 0, 0, 0) for cells in games])


def cli(line, status=0, stdin=None, env=None, cwd=None, prepare=None, afresh=False):
    """Run a command line, and check its exit status and that it shows no traceback.

    `prepare` is called in its process first. With `afresh` or `env`, that starts from nothing.
    """
    words, typed = shlex.split(line), stdin.encode() if isinstance(stdin, str) else stdin or b""
    if afresh or env:
        options = {"env": os.environ | (env or {}), "cwd": cwd, "preexec_fn": prepare}
        done = subprocess.run(
            COMMAND + words, input=typed, capture_output=True, timeout=240, **options
        )
    else:
        done = run_forked(words, typed, dict(os.environ), cwd or Path.cwd(), prepare)
    done.out, done.err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    assert status is None or done.returncode == status, done.err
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
    hearing = {"preexec_fn": hear_signals}
    return subprocess.Popen(COMMAND + shlex.split(line), **pipes | hearing | options)


def versus(rules, first, second, games, opening=0):
    common = make_settings(rules, opening=opening, seed=1)
    standings = new_standings([parse_player(first), parse_player(second)], common)
    play_match(standings, games, Destination(), 1)
    return standings.pairs[0]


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


def any_skill(rules):
    return "shuffle" if rules.has_scorer else 1


def load_rows(path):
    """The columns of an exported `.npz`, without its manifest."""
    return {name: column for name, column in np.load(path).items() if name != "connectgen"}


def warnings_in(caplog):
    said = " ".join(each.getMessage() for each in caplog.records if each.levelname == "WARNING")
    caplog.clear()
    return said


def with_column(table, name, values):
    column = pa.array(values, table.schema.field(name).type)
    return table.set_column(table.column_names.index(name), name, column)


def joined(batches):
    batches = list(batches)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def manifest_of(table):
    return json.loads(table.schema.metadata[b"connectgen"])


def linear_weights(rules):
    """Small whole numbers, so that a row's sums are exact however it is batched."""
    inputs = math.prod(plane_shape(rules))
    return np.random.default_rng(0).integers(-8, 9, (inputs, rules.cells + 2)).astype("f4") / 64


def linear_network(rules):
    weights = linear_weights(rules)

    def evaluate(planes):
        outputs = planes.reshape(len(planes), -1) @ weights
        return outputs[:, :-1], outputs[:, -1] / (1 + abs(outputs[:, -1]))

    return evaluate


def save_onnx(path, rules, batch="n", kind="f4", **saving):
    """`linear_network`, as a file."""
    import onnx
    from onnx import helper, numpy_helper

    def tensor(name, shape):
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape
        )

    weights = linear_weights(rules).astype(kind)
    nodes = [
        helper.make_node("Flatten", ["planes"], ["flat"]),
        helper.make_node("MatMul", ["flat", "moves"], ["logits"]),
        helper.make_node("MatMul", ["flat", "lead"], ["sum"]),
        helper.make_node("Softsign", ["sum"], ["value"]),
    ]
    graph = helper.make_graph(
        nodes,
        "linear",
        [tensor("planes", [batch, *plane_shape(rules)])],
        [tensor("logits", [batch, rules.cells + 1]), tensor("value", [batch, 1])],
        [
            numpy_helper.from_array(weights[:, :-1], "moves"),
            numpy_helper.from_array(weights[:, -1:], "lead"),
        ],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    onnx.save(model, path, **saving)


TICTACTOE = VARIANTS["tictactoe"]


POLICIES = """
import numpy as np
def first(board, legal):
    assert board.shape[1:] == (3, 4) and board.dtype == np.int8 and legal.shape[1] == 13
    assert (board.sum(axis=(1, 2)) <= 0).all()
    open("sizes", "a").write(f"{len(board)} ")
    return np.arange(13) == legal.argmax(axis=1)[:, None]
def shape(board, legal): return legal[:, :-1]
def nan(board, legal): return legal * np.nan
def logits(board, legal): return legal - 2.0
def nothing(board, legal): return ~legal
def broken(board, legal): return 1 / 0
"""


OLD = "generate tictactoe -p 1 -n 5 --seed 1 -q"


CLIPBOARD = "X0303035O;512,257,513,514,258,0"


@contextmanager
def on_a_terminal(*arguments, status=0):
    """Gives the function that types keys, and reads the screen up to some words.

    The terminal is the command's own, so Ctrl-C is a key. It must be left as it was found.
    """

    def take_terminal():
        hear_signals()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    usual, own = termios.tcgetattr(ours), {"start_new_session": True, "preexec_fn": take_terminal}
    run = subprocess.Popen([*COMMAND, *arguments], stdin=theirs, stdout=theirs, env=env, **own)

    def answer(keys, until):
        os.write(ours, keys)
        shown = b""
        while not re.search(until, shown, re.DOTALL):
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 1 << 16)
        return shown

    try:
        yield answer
        assert run.wait(20) == status and termios.tcgetattr(ours) == usual
    finally:
        run.kill()
        os.close(ours), os.close(theirs)


CONNECT4 = VARIANTS["connect4"]


def fixed_net(seed):
    logits = np.random.default_rng(seed).normal(size=43)
    return connectgen.Net(lambda p: (np.tile(logits, (len(p), 1)), np.zeros(len(p))), sims=0)


def outside_game(file, old, new, folder=None, game="misere"):
    """A copy of a game of the manual's with one change, and the environment that finds it."""
    folder = folder or game
    source = ROOT / "examples/games" / game
    copy = Path(shutil.copytree(source, f"games/{folder}", dirs_exist_ok=True))
    assert old in (copy / file).read_text()
    for path in copy.glob("*.py"):
        text = path.read_text().replace(old, new) if path.name == file else path.read_text()
        path.write_text(text.replace(game, folder))
    return {"CONNECTGEN_GAMES_PATH": str(copy.parent.absolute())}


@contextmanager
def judging(spec, rules):
    """Gives a function of a game, a seed and whether to score, which returns an `Opinion`."""
    with closing(Judge(parse_player(spec), rules, Stop())) as judge:

        def opinion(game, seed=0, scores=False):
            judge.seed = seed
            return Opinion.of(judge, game, scores)

        yield opinion
