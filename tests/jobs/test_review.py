"""`review`."""

from pathlib import Path

import numpy as np
import pytest
from helpers import cli, cli_json, refusal

import connectgen


def test_each_player_gets_its_own_moves_and_blunders():
    Path("g.txt").write_text("1 2 5 9 4 7 6\n5 1 9\n")  # in the first game, O's 2 loses
    line = "review g.txt --game tictactoe -p perfect"
    players = cli_json(line)["players"]
    assert players["X"] == {"moves": 6, "unvalued": 0, "best": 1, "blunders": 0, "mean_loss": 0}
    assert (players["O"]["moves"], players["O"]["blunders"], players["O"]["mean_loss"]) == (
        4,
        0.25,
        0.25,
    )
    (worst,) = cli_json(f"{line} --index 0")["worst"]
    assert (worst["ply"], worst["move"], worst["better"], worst["loss"]) == (1, "2", "5", 1)
    assert "25.00%" in cli(line).out and "better" in cli(f"{line} --index 0").out
    assert cli_json(f"{line} --min-ply 2 --max-ply 3")["players"]["O"]["moves"] == 1
    assert "no move is left" in refusal(f"{line} --min-ply 9", 1)


def test_an_opening_is_nobodys_and_perfect_never_blunders():
    cli("generate tictactoe --player-x perfect -p 1 --opening 2 -n 300 --seed 1 -o g.parquet")
    one, two = (cli_json(f"review g.parquet -p perfect -j {j}")["players"] for j in (1, 2))
    plies = connectgen.read("g.parquet")["plies"].to_numpy()
    assert one == two and one["1"]["moves"] + one["perfect"]["moves"] == (plies - 2).sum()
    assert (one["perfect"]["best"], one["perfect"]["blunders"]) == (1, 0) and one["1"][
        "blunders"
    ] > 0.1


def test_a_judge_with_no_opinion_counts_no_blunders():
    Path("mine.py").write_text("def pick(board, legal): return legal")
    cli("generate tictactoe -n 5 -o g.csv")
    (players,) = cli_json("review g.csv -p python:fn=mine.pick")["players"].values()
    assert players["best"] == 1 and players["blunders"] is players["mean_loss"] is None


@pytest.mark.slow
def test_perfect_counts_the_blunders_that_bitbully_does():
    bitbully = pytest.importorskip("bitbully")
    cli("generate connect4 -p 4 -n 15 --seed 1 -o g.txt -o g.csv")
    agent, losses = bitbully.BitBully(), []
    for moves in map(str.split, Path("g.txt").read_text().splitlines()):
        columns = [int(move) - 1 for move in moves]
        for ply in range(12, len(columns)):
            scores = agent.score_all_moves(bitbully.Board(columns[:ply]))
            losses.append(np.sign(max(scores.values())) - np.sign(scores[columns[ply]]))
    found = cli_json("review g.csv -p perfect --min-ply 12")["players"]["4"]
    assert found["moves"] == len(losses) and found["blunders"] == np.mean(np.sign(losses)) > 0.02
    assert found["mean_loss"] == pytest.approx(np.mean(losses))
