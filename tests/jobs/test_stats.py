"""`stats`."""

import json
from collections import Counter
from pathlib import Path

from helpers import SAMPLES, cli, cli_json

import connectgen
from connectgen.core.errors import silent
from connectgen.datasets.reading.stated import Stated
from connectgen.jobs import stats as job


def test_stats_agree_with_generate_and_with_the_games():
    made = cli_json("generate connect4 -p 1 -p 3 -n 5000 -o g.json")
    counted = cli_json("stats g.json --plot p.svg")
    games = connectgen.read("g.json").to_pylist()
    assert all(made[key] == counted[key] for key in made.keys() & counted.keys())
    assert counted["lengths"] == Counter(str(game["plies"]) for game in games)
    centre = [(game["result"] + 1) / 2 for game in games if game["moves"][0] == 0x0305]
    assert counted["first_moves"]["773"] == {
        "games": len(centre),
        "x_score": sum(centre) / len(centre),
    }
    assert "<svg" in Path("p.svg").read_text()


def test_stats_need_no_rules():
    out = cli(f"stats {SAMPLES}/original.json --plot p.png").out
    assert "50.00%" in out
    assert "first move" in out
    assert "###" in out
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_the_job_returns_what_json_prints():
    Path("g.txt").write_text("1 2 5 9 4 7 6\n5 1 9\n")
    counted = job.stats(["g.txt"], Stated("tictactoe"), job.Request(after="5"), 1, silent)
    printed = cli_json("stats g.txt --game tictactoe --after 5")
    assert json.loads(json.dumps(counted.report)) == printed
