"""`analyze`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import CONNECT4, cli, cli_json, judging, linear_network, refusal

import connectgen
from connectgen.games.registry import make_rules
from connectgen.jobs.analyze import set_up


def test_a_line_of_pons_sets_is_refused_and_the_batch_goes_on():
    line = "analyze connect4 -p 5 --notation --moves - --json"
    first, second, third = map(
        json.loads, cli(line, 1, stdin="32164625 11\n4 4\n44\n").out.splitlines()
    )
    assert "run-together" in first["error"]
    assert "line 1" in first["error"]
    assert second == third


@pytest.mark.parametrize("player", ["1", "3:epsilon=0.9"])
def test_one_position_and_seed_give_one_answer(player):
    game = set_up(make_rules("go"), "D4 E5", True)
    with judging(player, game.rules) as thinker:
        for seed in range(5):
            assert len({thinker(game, seed, False).move for _ in range(5)}) == 1


def test_analyze_reads_a_position_a_line():
    done = cli(
        "analyze tictactoe -p perfect --notation --moves - --json --scores", stdin="\n12\n14253\n"
    )
    empty, won, over = map(json.loads, done.out.splitlines())
    assert empty["value"] == 0
    assert "plies_left" not in empty
    assert len(empty["scores"]) == 9
    assert (won["value"], won["plies_left"], won["scores"][str(won["move"])]) == (1, 5, 1)
    assert over == {"move": None, "value": -1, "plies_left": 0}


@pytest.mark.slow
def test_analyze_draws_values_and_a_heat_map_without_colour():
    out = cli("analyze --hashes --moves 1028,1029,1284").out
    axes = re.findall(r"^ +0 +1 +2 +3 +4 +5 +6 +7 +8 *$", out, re.MULTILINE)
    assert len(axes) == 2
    assert "X9" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--hashes --moves 1028,1028", "ply 1 (from 0): the cell is occupied"),
        ("--moves 1028,1029", "for hashes, add --hashes"),
        ("--hashes --moves 9999", "off the 9x9 board"),
        ("connect4 --hashes --moves 0", "gravity"),
        ("go --hashes --moves D4", "not a position hash"),
        ("go --notation --moves 'A2 J9 B1 A1'", "ply 3 (from 0): it would be suicide"),
        ("nineboard --notation --moves '51 52'", "must be in board 1"),
    ],
)
def test_analyze_says_what_is_wrong_with_the_moves(arguments, cause):
    assert cause in refusal(f"analyze {arguments}")


def test_a_player_with_no_opinion_has_no_value():
    Path("mine.py").write_text("def pick(board, legal): return legal")
    assert cli_json("analyze connect4 -p python:fn=mine.pick")["value"] is None


SWAP = "analyze hex --board 4 --swap -p master --moves b3"


@pytest.mark.slow
def test_master_swaps_when_the_swap_scores_best():
    assert "plays swap" in cli(SWAP).out


@pytest.mark.slow
def test_a_swap_is_not_called_a_pass():
    assert "A swap scores" in cli(SWAP).out


@pytest.mark.slow
def test_asking_for_the_scores_changes_nothing_else():
    scored = cli_json(f"{SWAP} --scores")
    del scored["scores"]
    assert cli_json(SWAP) == scored


def analysis_of_a_random_game(game, player):
    rules = make_rules(game)
    hashes = connectgen.generate(game, 1, player=1, seed=1)["moves"][0].as_py()
    names = [rules.move_name(rules.cell_of(each)) for each in hashes[:30]]
    lines = [" ".join(names[:plies]) for plies in range(len(names))]
    return connectgen.analyze(lines, game=game, player=player, workers=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "player"),
    [
        ("go", "master"),
        ("hex", "master"),
        ("connect4", "master:nodes=200"),
        ("connect4", connectgen.Net(linear_network(CONNECT4), sims=4)),
    ],
    ids=["go", "hex", "patterns", "net"],
)
def test_the_move_has_the_best_score(game, player):
    found = analysis_of_a_random_game(game, player)
    chosen = found["scores"][np.arange(len(found["move"])), found["move"]]
    np.testing.assert_equal(chosen, np.nanmax(found["scores"], axis=1))


def test_lines_that_count_from_0_are_refused_and_not_skipped():
    with pytest.raises(connectgen.DataError, match="count from 0"):
        connectgen.analyze(["3 1 4", "0 4"], game="tictactoe", player=1, skip_invalid=True)
