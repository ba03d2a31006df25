"""`review`."""

from pathlib import Path

import numpy as np
import pytest
from helpers import cli, cli_json, refusal

import connectgen
from connectgen.core.errors import silent
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.jobs import review as job


@pytest.fixture
def review():
    """Write two games, in the first of which O's 2 loses, and return the command to review them."""
    Path("g.txt").write_text("1 2 5 9 4 7 6\n5 1 9\n")
    return "review g.txt --game tictactoe -p perfect"


def test_each_player_gets_its_own_moves_and_blunders(review):
    assert cli_json(review)["players"] == {
        "X": {"moves": 6, "unvalued": 0, "best": 1, "blunders": 0, "mean_loss": 0},
        "O": {"moves": 4, "unvalued": 0, "best": 0.75, "blunders": 0.25, "mean_loss": 0.25},
    }


def test_one_game_gets_its_worst_moves(review):
    (worst,) = cli_json(f"{review} --index 0")["worst"]
    assert (worst["ply"], worst["move"], worst["better"], worst["loss"]) == (1, "2", "5", 1)


@pytest.mark.parametrize(("more", "shown"), [("", "25.00%"), ("--index 0", "better")])
def test_the_report_is_printed_as_tables(review, more, shown):
    assert shown in cli(f"{review} {more}").out


def test_only_the_plies_asked_for_are_judged(review):
    assert cli_json(f"{review} --min-ply 2 --max-ply 3")["players"]["O"]["moves"] == 1


def test_plies_that_no_game_reaches_are_refused(review):
    assert "no move is left to judge: check --min-ply" in refusal(f"{review} --min-ply 9", 1)


def test_the_command_line_spells_an_errors_options_as_flags(review):
    assert "--max-ply 0 is below --min-ply 1" in refusal(f"{review} --min-ply 1 --max-ply 0")


def test_the_job_spells_an_errors_options_as_in_python():
    with pytest.raises(connectgen.UsageError, match="max_ply=0 is below min_ply=1"):
        job.Request("perfect", min_ply=1, max_ply=0)


def test_the_job_returns_what_json_prints(review):
    with open_datasets(["g.txt"], Stated("tictactoe")) as datasets:
        report = job.review(datasets, job.Request("perfect", index=0), 1, silent)
    assert report == cli_json(f"{review} --index 0")


def test_an_opening_is_nobodys_and_perfect_never_blunders():
    cli("generate tictactoe --player-x perfect -p 1 --opening 2 -n 300 --seed 1 -o g.parquet")
    one, two = (cli_json(f"review g.parquet -p perfect -j {j}")["players"] for j in (1, 2))
    plies = connectgen.read("g.parquet")["plies"].to_numpy()
    assert one == two
    assert one["1"]["moves"] + one["perfect"]["moves"] == (plies - 2).sum()
    assert (one["perfect"]["best"], one["perfect"]["blunders"]) == (1, 0)
    assert one["1"]["blunders"] > 0.1


def test_a_judge_with_no_opinion_counts_no_blunders():
    Path("mine.py").write_text("def pick(board, legal): return legal")
    cli("generate tictactoe -n 5 -o g.csv")
    (players,) = cli_json("review g.csv -p python:fn=mine.pick")["players"].values()
    assert (players["best"], players["blunders"], players["mean_loss"]) == (1, None, None)


@pytest.mark.slow
def test_perfect_counts_the_blunders_that_bitbully_does():
    bitbully = pytest.importorskip("bitbully")
    cli("generate connect4 -p 4 -n 15 --seed 1 -o g.txt -o g.csv")
    agent = bitbully.BitBully()
    losses = []
    for moves in map(str.split, Path("g.txt").read_text().splitlines()):
        columns = [int(move) - 1 for move in moves]
        for ply in range(12, len(columns)):
            scores = agent.score_all_moves(bitbully.Board(columns[:ply]))
            losses.append(np.sign(max(scores.values())) - np.sign(scores[columns[ply]]))
    found = cli_json("review g.csv -p perfect --min-ply 12")["players"]["4"]
    assert found["moves"] == len(losses)
    assert found["blunders"] == np.mean(np.sign(losses)) > 0.02
    assert found["mean_loss"] == pytest.approx(np.mean(losses))
