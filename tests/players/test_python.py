"""The user's own policy."""

import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import POLICIES, cli, cli_json, load_rows, refusal

import connectgen


def test_a_python_policy_plays_many_games_at_once():
    Path("mine.py").write_text(POLICIES)
    cli("generate --board 4x3 --connect 3 -p python:fn=mine.first -n 20k -j 2 -o g.csv")
    assert Path("g.csv").read_text() == "00:0,256,512,768,1,257,513,769,2;" * 20_000
    assert min(map(int, Path("sizes").read_text().split())) > 100


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("shape", 1, "shape"),
        ("nan", 1, "NaN"),
        ("logits", 1, "softmax"),
        ("nothing", 1, "no weight"),
        ("broken", 1, "ZeroDivisionError"),
        ("absent", 2, "cannot import"),
    ],
)
def test_a_faulty_policy_is_named(name, status, cause):
    Path("mine.py").write_text(POLICIES)
    message = refusal(f"generate tictactoe -p python:fn=mine.{name} -n 9 --no-output", status)
    assert f"mine.{name}" in message
    assert cause in message


@pytest.mark.parametrize("role", ["player", "label"])
def test_the_api_calls_a_policy_from_one_thread(role, monkeypatch):
    threads = set()

    def policy(board, legal):
        threads.add(threading.get_ident())
        return legal

    monkeypatch.setattr(np, "policy", policy, raising=False)
    options = {role: "python:fn=numpy.policy", "games": 30_000, "workers": 3}
    assert len(list(connectgen.positions(game="tictactoe", **options))) > 30
    assert len(threads) == 1


def test_a_policy_may_return_values():
    Path("mine.py").write_text(
        "def both(board, legal): return legal, board[:, 1, 1] / 2\n"
        "def wild(board, legal): return legal, board[:, 1, 1] + 7"
    )
    assert (
        cli_json("analyze tictactoe --notation --moves 5 -p python:fn=mine.both")["value"] == -0.5
    )
    cli("generate tictactoe -p python:fn=mine.both -n 9 --targets -o g.parquet")
    for label in ("recorded", "python:fn=mine.both"):
        assert "Warning" not in cli(f"export g.parquet --label {label} -o r.npz --force").err
        rows = load_rows("r.npz")
        assert (rows["value"] == rows["board"][:, 1, 1] / 2).all()
        assert rows["value"].any()
    assert "from -1 to 1" in refusal("analyze tictactoe -p python:fn=mine.wild", 1)
