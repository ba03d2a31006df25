"""A match's scores, intervals and ratings."""

import json

import numpy as np
import pytest
from helpers import cli, cli_json

import connectgen
from connectgen.analysis.statistics import interval
from connectgen.selfplay.standings import elo_ratings


def test_a_match_counts_a_repeated_game_once():
    done = cli("match connect4 -p 5 -p alphabeta -n 200 --opening 0 --seed 1 -o m.parquet --json")
    (pair,) = json.loads(done.out)["pairs"]
    games = connectgen.read("m.parquet").to_pylist()
    distinct = {(tuple(game["moves"]), game["player_x"]) for game in games}
    assert pair["distinct"] == len(distinct) == 76
    assert "76 of the 200" in done.err
    assert pair["interval"] == pytest.approx(interval(76 * pair["score"], 76))


def test_ratings_follow_the_elo_curve():
    gap = np.subtract(*elo_ratings(np.array([[0, 75_000], [25_000, 0]])))
    assert gap == pytest.approx(400 * np.log10(3), abs=0.1)


def test_ratings_stay_finite_and_in_order_after_clean_sweeps():
    sweep = elo_ratings(np.triu(np.full((5, 5), 1e6), 1))
    assert np.isfinite(sweep).all()
    assert (np.diff(sweep) < 0).all()


def test_match_swaps_colours_over_each_opening():
    line = "match go --board 5 -p 1 -p 5 -p 5 -n 40 --opening 3 --seed 2"
    report = cli_json(f"{line} -o m.parquet -j 2")
    games = connectgen.read("m.parquet").to_pylist()
    assert [(p["first"], p["second"]) for p in report["pairs"]] == [
        ("1", "5"),
        ("1", "5 #2"),
        ("5", "5 #2"),
    ]
    for first, second in zip(games[:40:2], games[1:40:2], strict=True):
        assert first["moves"][:3] == second["moves"][:3]
        assert first["player_x"] == second["player_o"] == "1"
    margins = [game["margin"] * (1 if game["player_x"] == "1" else -1) for game in games[:40]]
    assert report["pairs"][0]["wins"] == sum(margin > 0 for margin in margins)
    assert report["pairs"][0]["mean_margin"] == pytest.approx(sum(margins) / 40)
    assert report["ratings"]["1"] < report["ratings"]["5"]
    assert cli_json("verify m.parquet")["games"] == 120
    assert "mean margin" in cli(line).out


def test_an_interval_holds_the_score_beside_it():
    for players in ([5, 4], [3, 5], [5, 1]):
        (pair,) = connectgen.match("connect4", players, 2000, seed=1)["pairs"]
        assert pair["interval"][0] <= pair["score"] <= pair["interval"][1]
