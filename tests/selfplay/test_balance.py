"""Balanced openings."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json, contents, refusal

import connectgen
from connectgen.selfplay import opener

pytestmark = pytest.mark.slow

ASK = {"game": "connect4", "player": 2, "opening": 8, "seed": 1}


def tilts(table):
    lines = [
        " ".join(str(1 + (move >> 8)) for move in moves[:8]) for moves in table["moves"].to_pylist()
    ]
    return abs(connectgen.analyze(lines, game="connect4", player="master")["value"])


def test_they_are_more_level_even_to_a_deeper_search():
    plain, balanced = (connectgen.generate(games=100, balance=each, **ASK) for each in (None, True))
    assert tilts(balanced).mean() < tilts(plain).mean() / 2


def test_if_none_is_level_the_most_level_one_is_taken(monkeypatch):
    usual = connectgen.generate(games=30, balance=True, **ASK)
    monkeypatch.setattr(opener, "LEVEL", -1)
    assert (
        np.mean(tilts(connectgen.generate(games=30, balance=True, **ASK)))
        < tilts(usual).mean() + 0.1
    )


def test_a_game_is_the_same_alone_in_a_shard_and_on_any_workers():
    line = "generate connect4 -p 2 --balance --seed 1 -n 40 --part-size 10"
    assert "balanced where possible" in cli(f"{line} -j 1 -o whole/").out
    for shard in (2, 1):
        cli(f"{line} -j 2 --shard {shard}/2 -o d/")
    Path("d/part-00001.parquet").unlink()
    cli("generate connect4 -p 2 -o d/ --resume")
    assert contents("d") == contents("whole")
    alone = connectgen.generate("connect4", 1, player=2, balance=True, seed=1, start=27)
    assert alone["moves"][0].as_py() == pq.read_table("d")["moves"][27].as_py()
    assert "--balance" in refusal("generate connect4 -p 2 --no-balance -o d/ --resume")


@pytest.mark.parametrize(
    ("arguments", "is_on"),
    [("", True), ("--no-balance", False), ("--opening 7", False), ("--opening 7 --balance", True)],
)
def test_it_is_on_for_the_default_opening_of_a_strong_player(arguments, is_on):
    assert cli_json(f"match connect4 -p master:nodes=50 -p 5 -n 2 {arguments}")["balanced"] == is_on


def test_it_is_refused_where_it_could_do_nothing():
    assert "needs a master" in refusal("generate tictactoe --opening 2 --balance")
    assert "--opening N" in refusal("generate connect4 --opening 0 --balance")
