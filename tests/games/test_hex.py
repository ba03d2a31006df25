"""Hex, against OpenSpiel and published results."""

import re

import numpy as np
import pytest
from helpers import batch_of, cells_in, cli, cli_json, play, refusal
from openspiel_replay import assert_hex_agrees

import connectgen
from connectgen.games.hex.features import CARRIER, EACH_SIDE, NEAR, WINS
from connectgen.games.hex.spec import HexRules
from connectgen.games.playing.planes import FIRST_OWN, LEGAL
from connectgen.games.playing.replay import planes_at_plies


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


@pytest.mark.slow
def test_virtual_connections_never_promise_what_the_solver_denies():
    rules = HexRules(4, 4)
    games = play(rules, 400, 1)
    rows, plies = np.arange(400), np.minimum(3 + np.arange(400) % 8, games.plies - 1)
    planes = planes_at_plies(rules, games, rows, plies, hints=True).reshape(400, -1, 16) > 0
    cells = zip(cells_in(rules, games), plies, strict=True)
    lines = [" ".join(map(rules.move_name, moves[:ply])) for moves, ply in cells]
    scores = connectgen.analyze(lines, game="hex", board=4, player="perfect")["scores"][:, :16]

    own, theirs = planes[:, FIRST_OWN:], planes[:, FIRST_OWN + EACH_SIDE :]
    winning = own[:, WINS] & planes[:, LEGAL]
    is_threatened = theirs[:, WINS].any(axis=1) & ~own[:, WINS].any(axis=1)
    losing = is_threatened[:, None] & ~theirs[:, CARRIER] & planes[:, LEGAL]
    assert winning.sum() > 300 and (scores[winning] == 1).all()
    assert losing.sum() > 300 and (scores[losing] == -1).all()


@pytest.mark.slow
def test_a_stone_on_the_third_row_is_linked_to_the_edge_only_while_its_template_is_free():
    def is_linked(line):
        game = batch_of(rules, [[rules.cells_by_name[name][0] for name in f"{line} a11".split()]])
        planes = planes_at_plies(rules, game, np.array([0]), np.array([2]), hints=True)
        return planes[0, FIRST_OWN + NEAR, 2, 5]

    rules = HexRules()
    assert is_linked("f3 k11") and is_linked("f3 e2") and not is_linked("f3 f2")
