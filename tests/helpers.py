"""Shortcuts to the engine and to the real command line."""

import json
import math
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from launcher import hear_signals, run_forked

from connectgen.core.batch import Batch
from connectgen.core.stop import Stop
from connectgen.games.planes import plane_shape
from connectgen.games.registry import make_rules
from connectgen.jobs.match import new_standings, play_match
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
    "othello": make_rules("othello"),
    "othello-small": make_rules("othello", board=4),
    "misere": make_rules("misere"),
}


def slow(*values):
    """Parameters that cost a compile of their own, which the quick tests leave out."""
    return pytest.param(*values, marks=pytest.mark.slow)


_SIDE_LINES = ("exact", "nineboard-draw", "go-oblong", "othello-small")
EVERY_VARIANT = [  # the quick tests take each game in its main form alone
    pytest.param(rules, id=name, marks=[pytest.mark.slow] * (name in _SIDE_LINES))
    for name, rules in VARIANTS.items()
]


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
    standings = new_standings([parse_player(first), parse_player(second)], seed=1)
    play_match(standings, make_settings(rules, opening=opening, seed=1), games, Destination(), 1)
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
