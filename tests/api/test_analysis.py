"""`connectgen.analyze` and `move_names`."""

import numpy as np
import pyarrow as pa
import pytest
from helpers import cli_json

import connectgen

LINES = ["", "12", "14253", "11", "159"]


def test_each_line_gets_a_row():
    found = connectgen.analyze(LINES, game="tictactoe", player="perfect", skip_invalid=True)
    assert found["valid"].tolist() == [True, True, True, False, True]
    assert found["done"].tolist() == [False, False, True, False, False]
    assert found["legal"].sum(axis=1).tolist() == [9, 7, 0, 0, 6]
    np.testing.assert_equal(found["value"], [0, 1, -1, np.nan, 0])
    assert found["move"][2:4].tolist() == [-1, -1] and found["plies_left"][1, found["move"][1]] == 5
    assert (np.isnan(found["scores"]) == ~found["legal"]).all()
    assert np.flatnonzero(found["scores"][4] == 0).tolist() == [1, 3, 5, 7]  # no corner draws


def test_a_bad_line_is_named():
    with pytest.raises(connectgen.UsageError, match=r"line 3 .*occupied.*skip_invalid"):
        connectgen.analyze(LINES, game="tictactoe")
    with pytest.raises(connectgen.UsageError, match="a line is text"):
        connectgen.analyze([[1, 2]], game="tictactoe")
    assert connectgen.analyze([], game="tictactoe")["scores"].shape == (0, 10)


def test_an_answer_depends_on_the_line_and_the_seed_alone():
    lines = ["4", "44", "1"] * 1500
    ask = {"game": "connect4", "player": 2, "seed": 5}
    one, two = (
        connectgen.analyze(each, workers=workers, **ask)
        for each, workers in ((lines, 1), (pa.chunked_array([lines]), 2))
    )
    np.testing.assert_equal(one, two)
    assert (one["move"].reshape(-1, 3) == one["move"][:3]).all()
    said = cli_json("analyze connect4 -p 2 --seed 5 --notation --moves 44")
    assert divmod(said["move"], 256) == divmod(one["move"][1], 7)[::-1]


def test_what_is_too_hard_can_be_left_without_an_answer():
    ask = {"game": "connect4", "player": "perfect:nodes=50"}
    found = connectgen.analyze(["4", "1212121"], skip_unsolved=True, **ask)
    assert found["move"].tolist() == [-1, -1] and np.isnan(found["value"][0])


def test_move_names():
    assert connectgen.move_names("othello")[::32] == ["a1", "a5", "pass"]
    assert connectgen.move_names("hex", board=2, swap=True) == ["a1", "b1", "a2", "b2", "swap"]
