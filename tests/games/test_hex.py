"""Hex, against OpenSpiel and published results."""

import re

import numpy as np
import pytest
from helpers import cli, cli_json, refusal
from openspiel_replay import assert_hex_agrees

import connectgen


@pytest.mark.parametrize(("side", "swap"), [(11, False), (11, True), (3, True), (2, True)])
def test_games_agree_with_openspiel(side, swap):
    assert bool(assert_hex_agrees(side, swap, games=150 if side < 9 else 400 * swap + 40)) == swap


@pytest.mark.slow
@pytest.mark.parametrize(("side", "share"), [(7, 0.543), (11, 0.523)])
def test_random_games_have_the_known_odds(side, share):
    results = connectgen.generate("hex", 100_000, board=side, player=1, seed=1)["result"].to_numpy()
    assert results.all() and np.mean(results > 0) == pytest.approx(share, abs=0.007)


@pytest.mark.slow
def test_the_winning_first_moves_on_4x4():
    scores = cli_json("analyze hex --board 4 -p perfect --scores")["scores"]
    wins = {f"{'abcd'[int(move) >> 8]}{int(move) % 256 + 1}" for move in scores if scores[move] > 0}
    assert wins == {"d1", "c2", "b3", "a4"}


def test_the_swap_is_named_and_the_board_is_a_rhombus():
    shown = cli("play hex --board 3 --swap -p human", stdin="b1\nswap\nswap\n").out
    assert re.search(r"\n  2 +O .*\n    3 ", shown) and "Last move: O swap" in shown
    assert "only O's first move" in shown and "square" in refusal("generate hex --board 3x4 --swap")


@pytest.mark.slow
def test_the_expert_defends():
    plies = connectgen.generate("hex", 300, opening=0, seed=1)["plies"].to_numpy()
    assert (plies == 21).mean() < 0.1
