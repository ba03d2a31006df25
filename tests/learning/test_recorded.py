"""`--from`: which arguments are inputs, which games are learned from, and what is said of them."""

from pathlib import Path

import pytest
from helpers import cli, names, refusal, slow

FINISHED = "4 5 4 5 4 5 4\n"  # at Connect Four
FINISHED_SMALL = "a1 a2 b1 b2 c1\n"  # at tic-tac-toe
NET = "train net connect4 --no-self-play -j 1 -o m.onnx"
QTABLE = "train qtable tictactoe -o m.npz"
LEARNERS = [slow(NET, FINISHED, "4 5 4\n"), (QTABLE, FINISHED_SMALL, "a1 a2 b1\n")]
EACH_LEARNER = pytest.mark.parametrize(
    ("line", "finished", "unfinished"), LEARNERS, ids=["net", "qtable"]
)


def train(line, status=0):
    if line.startswith("train net"):
        pytest.importorskip("torch")
    return cli(line, status)


@EACH_LEARNER
def test_games_with_no_result_are_counted(line, finished, unfinished):
    Path("g.txt").write_text(2 * finished + 3 * unfinished)
    said = train(f"{line} --from g.txt").err
    assert "left out 3 of the 5 recorded games, which have no result" in said


@EACH_LEARNER
def test_a_run_with_only_unfinished_games_is_refused(line, finished, unfinished):
    Path("g.txt").write_text(3 * unfinished)
    assert "nothing to learn from" in train(f"{line} --from g.txt", 1).err
    assert names() == ["g.txt"]


@EACH_LEARNER
def test_a_bad_last_input_is_found_before_any_training(line, finished, unfinished):
    Path("g.txt").write_text(50 * finished)
    cli(f"convert g.txt --game {line.split()[2]} -o good.parquet")
    Path("bad.txt").write_text(finished + 2 * finished.replace("\n", " "))
    done = train(f"{line} --from good.parquet bad.txt", 1)
    assert "bad.txt" in done.err
    assert not done.out
    assert names() == ["bad.txt", "g.txt", "good.parquet"]


def test_games_with_no_result_change_no_qtable():
    Path("a.txt").write_text(FINISHED_SMALL)
    Path("b.txt").write_text("a1 b2\n" + FINISHED_SMALL)
    cli("train qtable tictactoe --from a.txt -o a.npz")
    cli("train qtable tictactoe --from b.txt -o b.npz")
    assert Path("a.npz").read_bytes() == Path("b.npz").read_bytes()


def test_a_qtable_with_no_games_at_all_is_refused():
    assert "nothing to learn from" in refusal(f"{QTABLE} --epsilons '' --rounds 0")


def test_an_mlp_imitates_games_with_no_result():
    Path("g.txt").write_text("a1 a2 b1\n")
    assert "from 3 positions" in cli("train mlp g.txt --game tictactoe --epochs 1 -o m.npz").out


@pytest.mark.slow
def test_a_network_refuses_games_that_are_all_opening():
    cli("generate connect4 -p 1 --opening 42 -n 5 --seed 1 -o g.parquet")
    assert "nothing to learn from" in train(f"{NET} --from g.parquet", 1).err


@pytest.mark.slow
def test_games_that_there_was_no_time_to_read_are_counted():
    Path("g.txt").write_text(100 * FINISHED)
    said = train(f"{NET} --from g.txt --minutes 1e-9").err  # time for one round, of 8 games
    assert "time ran out before 92 of the 100 recorded games were read" in said


@pytest.mark.parametrize(
    "arguments",
    [
        "--from a.parquet b.parquet",
        "--from a.parquet --from b.parquet",
        "tictactoe --from a.parquet b.parquet",
        "--from a.parquet b.parquet tictactoe",
        "--from a.parquet folder",
    ],
)
def test_a_qtable_reads_every_input_after_from(arguments):
    cli("generate tictactoe -p 1 -n 30 --seed 1 -o a.parquet")
    cli("generate tictactoe -p 1 -n 47 --seed 2 -o b.parquet -o folder/")
    curve = cli(f"train qtable {arguments} -o m.npz").out
    assert curve.splitlines()[-1].split()[:2] == ["77", "recorded"]


@pytest.mark.slow
def test_a_network_reads_every_input_after_from():
    cli("generate connect4 -p 1 -n 3 --seed 1 -o a.parquet")
    cli("generate connect4 -p 1 -n 4 --seed 2 -o b.parquet")
    curve = train("train net --from a.parquet b.parquet --no-self-play -j 1 -o m.onnx").out
    assert curve.splitlines()[-2].split()[1] == "7"  # the last line is the match


def test_a_mistyped_game_beside_from_is_called_a_game():
    cli("generate tictactoe -p 1 -n 3 --seed 1 -o a.parquet")
    assert "unknown game" in refusal("train qtable tictacto --from a.parquet -o m.npz")
