"""Variety, and the warnings about it."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, cli_json, fixed_net, warnings_in
from referee import point_of, referee_for

import connectgen
from connectgen.games.playing.cells import symmetries
from connectgen.games.registry import make_rules


@pytest.mark.parametrize("game", ["connect4", "nineboard", "othello"])
@pytest.mark.slow
def test_variety_is_the_share_of_distinct_positions_halfway(game):
    rules = make_rules(game)
    made = cli_json(f"generate {game} -n 300 --opening 2 --seed 1 -o g.csv")
    forms = set()
    for moves in connectgen.read("g.csv")["moves"].to_pylist():
        referee = referee_for(rules)
        for move in moves[: int(made["mean_plies"] / 2)]:
            referee.play(point_of(move))
        forms.add(min(tuple(np.take(referee.board(), way[:-1])) for way in symmetries(rules)))
    assert made["variety"] == cli_json("stats g.csv")["variety"] == len(forms) / 300
    Path("g.csv.manifest").unlink()
    assert cli_json("stats g.csv")["variety"] is None


@pytest.mark.slow
def test_little_variety_is_named_with_a_cure_that_works():
    done = cli("generate go --seed 1 -n 2000 --opening 0 -o g.parquet --json")
    report = json.loads(done.out)
    assert report["distinct"] > 1800
    assert report["variety"] < 0.5
    assert "--opening 4" in done.err
    assert "--opening 4" in cli("stats g.parquet").err
    assert "Warning" not in cli("generate go --seed 1 -n 2000 --opening 4 --no-output").err


def test_variety_looks_at_the_first_ten_thousand_games_wherever_they_are_written():
    line = "generate connect4 -p 4 --seed 1"
    runs = ("-n 10k --no-output", "-n 60k --no-output", "-n 20k -o d/ --part-size 3000")
    assert len({cli_json(f"{line} {run}")["variety"] for run in runs}) == 1


def test_the_variety_warning_reaches_the_logger(caplog):
    net = fixed_net(0)
    connectgen.generate("connect4", 50, player=net, opening=0)
    assert "noise=1" in warnings_in(caplog)
    list(connectgen.positions(game="connect4", games=50, player=net, opening=0))
    assert "noise=1" in warnings_in(caplog)
    connectgen.match("connect4", [net, fixed_net(1)], 50, opening=0)
    assert "2 of the 50" in warnings_in(caplog)
    connectgen.generate("connect4", 50, player=1, seed=1)
    assert not warnings_in(caplog)
