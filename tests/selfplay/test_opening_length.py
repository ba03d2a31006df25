"""With no options, games are varied."""

import json
from pathlib import Path

import pytest
from helpers import VARIANTS, cli, cli_json, manifest_of, slow, thorough

import connectgen
from connectgen.games.registry import make_rules
from connectgen.players.spec import parse_player
from connectgen.selfplay.default_opening import default_opening, varied_opening


@pytest.mark.parametrize(
    "line",
    [
        "connect4",
        "connect4 -p 4",
        "othello",
        "connect",
        slow("connect4 -p master:nodes=50"),
        slow("connect4 -p alphabeta:depth=2"),
        slow("othello -p master:nodes=50"),
        slow("ultimate"),
        slow("nineboard"),
        slow("go --board 5"),
        slow("hex --board 7"),
        slow("nineboard --misere"),
        slow("nineboard --misere -p 4"),
        slow("nineboard --misere -p 3"),
        thorough("connect --misere"),
        thorough("connect4 --misere"),
        thorough("othello --misere"),
        thorough("hex --board 7 --misere"),
        thorough("ultimate --misere"),
        thorough("ultimate --tie-break boards"),
        thorough("ultimate --tie-break boards -p 4"),
    ],
)
def test_default_games_are_varied(line):
    done = cli(f"generate {line} -n 10k --seed 1 --no-output --json")
    report = json.loads(done.out)
    assert report["variety"] >= 0.5
    assert report["distinct"] >= 8500
    assert "Warning" not in done.err


def test_players_who_vary_and_games_that_cannot_get_no_opening():
    def plies(game, *players):
        return default_opening(make_rules(game), map(parse_player, players))

    for game in ("connect4", "othello", "ultimate", "go", "hex"):
        assert plies(game, 1, 2, 3, "shuffle", "5:epsilon=0.5", "mcts:temperature=1") == 0
    assert plies("connect", 5) == plies("gomoku", 5) == plies("nineboard", 5) == 0
    assert plies("tictactoe", "perfect") == plies("misere", "mcts") == 0
    assert plies("connect4", 3, 5) == plies("connect4", "master") > 0


def test_the_opening_is_the_fewest_pairs_of_plies_that_would_do():
    plies = varied_opening(VARIANTS["connect4"])
    line = f"generate connect4 -p alphabeta:depth=2 --opening {plies - 2} -n 10k --no-output"
    assert cli_json(f"{line} --seed 1")["variety"] < 0.5


def test_every_way_to_start_self_play_has_it_and_says_so():
    plies = varied_opening(VARIANTS["connect4"])
    said = cli("generate connect4 -n 9 --seed 1 -o g.parquet").out
    assert f"the first {plies} plies are random" in said
    assert "Written" in said
    assert "Written" not in cli("generate connect4 -n 9 --no-output").out
    table = connectgen.generate("connect4", 9, seed=1)
    assert table == connectgen.read("g.parquet")
    assert manifest_of(table)["runs"][0]["opening"] == plies
    assert cli_json("generate connect4 -n 1 --no-output")["opening"] == plies
    report = cli_json("match connect4 -p 5 -p 4 --seed 1")
    assert report["opening"] == plies
    assert report["pairs"][0]["distinct"] == 100
    assert connectgen.match("connect4", [5, 4], 2)["opening"] == plies
    assert next(connectgen.positions(game="connect4", games=50))["ply"].min() == plies
    Path("openings.txt").write_text("44")
    assert connectgen.generate("connect4", 1, openings="openings.txt")["opening"][0].as_py() == 2
    assert "opening" not in connectgen.generate("connect4", 1, opening=0).column_names
