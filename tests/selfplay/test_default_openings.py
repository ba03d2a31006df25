"""A default opening favours no side, leaves every game to the players, and can be repeated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import (
    EVERY_VARIANT,
    ROOT,
    VARIANTS,
    cli,
    cli_json,
    contents,
    joined,
    moves_in,
    refusal,
    slow,
)

import connectgen
from connectgen.core.stop import Stop
from connectgen.selfplay.default_opening import varied_opening
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.openings import opened
from connectgen.selfplay.settings import make_settings

HALF_WRITTEN = ROOT / "tests" / "stored" / "format-2" / "0.4" / "half-written-opening"
FOLDER = "generate connect4 -n 600 --part-size 200 --seed 1"
HEX_WITH_SWAP = {"board": 5, "swap": True}


def play_default(rules, player, games, stepwise=False):
    settings = opened(make_settings(rules, player, seed=1), None)
    with SelfPlay(settings, Stop(), stepwise) as table:
        return table.play(games)


@pytest.mark.parametrize("rules", EVERY_VARIANT)
def test_it_is_even_in_every_game(rules):
    plies = varied_opening(rules)
    turns = rules.turn_of(plies) if "stones" in rules.variants else plies
    assert turns % 2 == 0


def test_x_wins_more_often_than_o_in_connect_four():
    report = cli_json("generate connect4 -n 2000 --seed 1 --no-output")
    assert report["x_wins"] > report["o_wins"]


@pytest.mark.parametrize(
    ("name", "player"), [("connect4", 5), ("connect4", 4), ("connect4", [1, 5]), slow("exact", 5)]
)
def test_no_game_ends_within_it(name, player):
    games = play_default(VARIANTS[name], player, range(2000))
    assert games.opening.min() > 0
    assert (games.plies > games.opening).all()


@pytest.mark.parametrize("player", [4, 5])
def test_both_drivers_draw_the_same_openings_again(player):
    rules = VARIANTS["connect4"]
    whole = play_default(rules, player, range(1000))
    stepwise = play_default(rules, player, range(500, 1000), stepwise=True)
    assert moves_in(whole)[500:] == moves_in(stepwise)


def test_only_the_openings_that_ended_their_games_differ_from_given_ones():
    default = connectgen.generate("connect4", 1000, seed=1)["moves"].to_pylist()
    given = connectgen.generate("connect4", 1000, seed=1, opening=8)["moves"].to_pylist()
    ended = [len(moves) <= 8 for moves in given]
    assert any(ended)
    assert [ours != theirs for ours, theirs in zip(default, given, strict=True)] == ended


def test_no_game_of_a_match_ends_within_it():
    default = connectgen.match("connect4", [4, 5], 1000, seed=1)
    given = connectgen.match("connect4", [4, 5], 1000, seed=1, opening=8)
    assert default["ended_in_opening"] == 0
    assert given["ended_in_opening"] > 0


@pytest.mark.slow
def test_a_board_on_which_many_openings_end_the_game_gets_one():
    report = cli_json("generate connect --board 6 --connect 3 --gravity -n 1000 --no-output")
    assert report["opening"] > 0
    assert report["ended_in_opening"] == 0
    assert report["variety"] > 0.5


def test_a_folder_resumes_with_it():
    cli(f"{FOLDER} -o d/")
    whole = contents("d")
    Path("d/part-00001.parquet").unlink()
    cli("generate connect4 -o d/ --resume")
    assert contents("d") == whole


def test_a_folder_is_not_resumed_with_a_given_opening_of_the_same_length():
    cli(f"{FOLDER} -o d/")
    assert "--opening" in refusal(f"{FOLDER} --opening 8 -o d/ --resume")


def test_a_folder_with_the_odd_default_of_version_4_resumes_with_its_own_games():
    shutil.copytree(HALF_WRITTEN, "d")
    cli(f"{FOLDER} -o d/ --resume")
    expected = connectgen.generate("connect4", 600, seed=1, opening=7)
    assert pq.read_table("d")["moves"].to_pylist() == expected["moves"].to_pylist()


def test_a_release_that_does_not_redraw_finds_the_engine_too_new_to_resume():
    cli(f"{FOLDER} -o d/")
    ours = json.loads(Path("d/_manifest.json").read_text())["runs"][0]
    theirs = json.loads((HALF_WRITTEN / "_manifest.json").read_text())["runs"][0]
    assert ours["engine_version"] > theirs["engine_version"]


@pytest.mark.parametrize("opening", ["", "--opening 8", slow("--balance")])
def test_the_command_on_a_card_makes_the_same_games(opening):
    cli(f"generate connect4 -n 300 --seed 1 {opening} -o g.parquet")
    cli("stats g.parquet --card card.md")
    cli(Path("card.md").read_text().split("    connectgen ")[-1])
    assert connectgen.read("games/")["moves"] == connectgen.read("g.parquet")["moves"]


@pytest.mark.parametrize(
    "line",
    [
        "generate -p master",
        "generate -p 5",
        "generate -p 1 --balance",
        "match -p 4 -p 5",
        "bench -p 5",
    ],
)
def test_it_is_refused_where_it_would_decide_on_a_swap(line):
    assert "--opening 1" in refusal(f"{line} hex --board 5 --swap")


def test_python_refuses_to_leave_a_swap_to_chance():
    with pytest.raises(connectgen.UsageError, match="swap to chance"):
        connectgen.generate("hex", 1, **HEX_WITH_SWAP)


def test_gymnasium_refuses_to_leave_a_swap_to_chance():
    gymnasium = pytest.importorskip("gymnasium")
    with pytest.raises(connectgen.UsageError, match="swap to chance"):
        gymnasium.make("connectgen.gym:hex-v0", **HEX_WITH_SWAP)


@pytest.mark.slow
@pytest.mark.parametrize("player", ["5:epsilon=0.05", "master:temperature=1"])
def test_the_advised_options_give_varied_games_whose_rows_hold_the_swap(player):
    games = connectgen.generate("hex", 200, player=player, opening=1, seed=1, swap=True)
    rows = joined(connectgen.positions(games))
    answers = rows["move"][rows["ply"] == 1]
    swap = 11 * 11  # the move after the last cell
    assert len(answers) == 200
    assert 20 < np.count_nonzero(answers == swap) < 180
    assert len(set(map(tuple, games["moves"].to_pylist()))) > 150
