"""No learner loses work: not the file that it replaces, not its own, and not another run's."""

import resource
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from helpers import cli, cli_json, names, refusal, wait_until

from connectgen.core.errors import RunError
from connectgen.learning import calibration, output
from connectgen.learning.output import ModelOutput

OLD = b"a good model"


class Run:
    """A short run of one learner, and the names of what it writes."""

    def __init__(self, arguments, game, player, suffix):
        self.model = Path(f"m.{suffix}")
        self.checkpoint = Path(f"m.partial.{suffix}")
        self.line = f"train {arguments} --seed 1 -o {self.model}"
        self.analysis = f"analyze {game} -p {player}:path={self.checkpoint}"


RUNS = {
    "net": Run("net connect4 --minutes 0.01 -j 1", "connect4", "master", "onnx"),
    "patterns": Run("patterns connect4 -n 200 --nodes 30 -j 1", "connect4", "master", "npz"),
    "mlp": Run("mlp games.parquet --epochs 2 -j 1", "tictactoe", "mlp", "npz"),
    "qtable": Run("qtable --stage-rounds 9 --rounds 9", "tictactoe", "qtable", "npz"),
}

pytestmark = pytest.mark.slow


@pytest.fixture(params=RUNS)
def run(request):
    if request.param == "net":
        pytest.importorskip("torch")
    if request.param == "mlp":
        cli("generate tictactoe -p 1 -n 50 --seed 1 -o games.parquet")
    return RUNS[request.param]


def after_first_round(react):
    """Make the command's process call `react` once, as soon as it has learned something."""
    waiting = [react]

    def followed(method):
        def wrapper(self, model):
            method(self, model)
            if waiting:
                waiting.pop()()

        return wrapper

    ModelOutput.offer_checkpoint = followed(ModelOutput.offer_checkpoint)
    ModelOutput.save_checkpoint = followed(ModelOutput.save_checkpoint)


def fail():
    raise RunError("a fault")


def wait_for_the_rival():
    Path("learning").touch()
    wait_until(Path("go-on").exists)


def die(*_):
    signal.raise_signal(signal.SIGKILL)


def die_with_a_checkpoint_due():
    output.CHECKPOINT_SECONDS = 0
    after_first_round(die)


def die_while_calibrating(scratch):
    tempfile.tempdir = str(scratch)
    calibration.fit_curves = die


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


@pytest.mark.parametrize(
    ("stop", "status"),
    [(fail, 1), (partial(signal.raise_signal, signal.SIGINT), 130)],
    ids=["error", "ctrl-c"],
)
def test_a_stopped_run_keeps_the_old_file_and_what_it_learned(run, stop, status):
    run.model.write_bytes(OLD)
    said = cli(f"{run.line} --force", status, prepare=partial(after_first_round, stop)).err
    assert run.model.read_bytes() == OLD
    assert f"What was learned so far is in {run.checkpoint}." in said
    assert "move" in cli_json(run.analysis)


def test_a_finished_run_replaces_the_old_file_and_adds_no_other(run):
    run.model.write_bytes(OLD)
    before = names()
    cli(f"{run.line} --force")
    assert run.model.read_bytes() != OLD
    assert names() == before


def test_an_earlier_runs_checkpoint_is_never_touched(run):
    run.checkpoint.write_bytes(OLD)
    said = cli(f"{run.line} --force", 1, prepare=partial(after_first_round, fail)).err
    assert run.checkpoint.read_bytes() == OLD
    assert "m.partial-2." in said


def test_a_second_run_with_the_same_output_is_refused(run):
    with ThreadPoolExecutor() as pool:
        first = pool.submit(cli, run.line, prepare=partial(after_first_round, wait_for_the_rival))
        try:
            wait_until(lambda: Path("learning").exists() or first.done())
            assert "another run is writing" in refusal(f"{run.line} --force")
        finally:
            Path("go-on").touch()
        assert "Wrote" in first.result().err


def test_sigkill_leaves_a_checkpoint_that_plays(run):
    cli(run.line, -signal.SIGKILL, prepare=die_with_a_checkpoint_due)
    assert "move" in cli_json(run.analysis)


@pytest.mark.parametrize("run", ["net", "patterns"], indirect=True)  # those that play from a file
def test_sigkill_leaves_no_temporary_folder(run):
    scratch = Path("scratch").absolute()
    scratch.mkdir()
    cli(run.line, -signal.SIGKILL, prepare=partial(die_while_calibrating, scratch))
    assert not list(scratch.glob("tmp*"))


def test_a_file_size_limit_names_the_file(run):
    assert "cannot write m." in cli(f"{run.line} -q", 1, prepare=limit_file_size).err
