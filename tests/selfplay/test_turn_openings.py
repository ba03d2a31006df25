"""Openings of games whose turns have several steps."""

import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import cli, thorough

from connectgen.core.stop import Stop
from connectgen.games.playing.replay import sides_at
from connectgen.games.registry import make_rules
from connectgen.selfplay.default_opening import lengthened, varied_opening
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import Settings, make_settings

pytestmark = pytest.mark.slow
BOXES = make_rules("boxes")
BREAKTHROUGH = make_rules("breakthrough", board=6)
GENERATE = "generate -p 5 --no-output"
MATCH = "match -p 5 -p 5:epsilon=0.001"


def turns_before(rules, batch, plies):
    """For each game, the turns before the one that ply `plies` begins, or None if it is in one."""
    games, each_ply = np.divmod(np.arange(len(batch) * (plies + 1)), plies + 1)
    sides = sides_at(rules, batch, games, each_ply).reshape(len(batch), -1)
    return {len(list(groupby(row[:-1]))) if row[-1] != row[-2] else None for row in sides}


def redrawn_games(rules, plies, stepwise=False):
    usual = make_settings(rules, 1, seed=1)
    settings = Settings(rules, usual.players_x, usual.players_o, plies, seed=1, redrawn=True)
    with SelfPlay(settings, Stop(), stepwise) as table:
        return table.play(range(300))


@pytest.mark.parametrize("game", ["breakthrough", thorough("connect6")])
@pytest.mark.parametrize("more", [0, 2, 4])
def test_a_default_opening_is_whole_rounds_even_when_lengthened_for_balance(game, more):
    rules = BREAKTHROUGH if game == "breakthrough" else make_rules(game)
    plies = lengthened(rules, varied_opening(rules), more)
    assert plies >= varied_opening(rules) + more > 0
    (turns,) = turns_before(rules, redrawn_games(rules, plies), plies)
    assert turns % 2 == 0


@pytest.mark.parametrize(
    ("command", "game", "options", "opening"),
    [
        (GENERATE, "connect4", {}, 1),
        (GENERATE, "connect4", {"stones": 2}, 0),
        (GENERATE, "connect4", {"stones": 2}, 1),
        (GENERATE, "connect4", {"board": "7x7", "connect": 6, "stones": 3}, 0),
        (GENERATE, "breakthrough", {"board": 6}, 1),
        (MATCH, "connect4", {}, 1),
        (MATCH, "connect4", {"stones": 2}, 0),
        (MATCH, "connect4", {"stones": 2}, 1),
    ],
)
def test_a_warning_of_repeats_advises_whole_rounds(command, game, options, opening):
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    said = cli(f"{command} {game} {flags} --opening {opening} -n 4000 --seed 1 --workers 1").err
    plies = int(re.search(r"--opening (\d+)", said)[1])
    rules = make_rules(game, **options)
    (turns,) = turns_before(rules, redrawn_games(rules, plies), plies)
    assert plies > opening
    assert turns % 2 == 0


@pytest.mark.parametrize("stepwise", [False, True])
def test_it_is_whole_rounds_where_turns_vary_in_length(stepwise):
    # After eight lines, most random games of Dots and Boxes have closed a box.
    turns = turns_before(BOXES, redrawn_games(BOXES, 8, stepwise), 8)
    assert {6, 8} <= turns <= {2, 4, 6, 8}


def test_both_games_of_a_pair_get_the_default_opening():
    cli("match breakthrough --board 6 -p 4 -p 5 -n 20 --seed 1 --workers 1 -o g.parquet")
    table = pq.read_table("g.parquet").to_pydict()
    plies = varied_opening(BREAKTHROUGH)
    openings = [moves[:plies] for moves in table["moves"]]
    assert set(table["opening"]) == {plies}
    assert openings[::2] == openings[1::2]


def test_given_openings_are_read_and_written_as_whole_moves():
    Path("openings.txt").write_text("a2a3 b5b4\nc2-c3 d5\n")
    cli("generate breakthrough --board 6 -p 1 -n 2 --openings openings.txt -o g.txt")
    first, second = Path("g.txt").read_text().splitlines()
    assert first.startswith("a2a3 b5b4 ")
    assert second.startswith("c2c3 d5")
