"""`stats`."""

from collections import Counter
from pathlib import Path

from helpers import SAMPLES, cli, cli_json

import connectgen


def test_stats_agree_with_generate_and_with_the_games():
    made = cli_json("generate connect4 -p 1 -p 3 -n 5000 -o g.json")
    counted, games = cli_json("stats g.json --plot p.svg"), connectgen.read("g.json").to_pylist()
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
    assert "50.00%" in out and "first move" in out and "###" in out
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
