"""The user's own policy."""

import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import POLICIES, cli, refusal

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
    assert f"mine.{name}" in message and cause in message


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
