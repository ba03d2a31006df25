"""`sweep`: its combinations, its rows, its files and what it says of them."""

import csv
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json, contents, names, refusal, slow
from matplotlib.figure import Figure

from connectgen.analysis import plot
from connectgen.analysis.comparison import Comparison, Row
from connectgen.core.errors import UsageError
from connectgen.games.combinations import combine, value_of
from connectgen.games.registry import make_rules
from connectgen.jobs.sweep import plan_sweep, sweep
from connectgen.selfplay import skill_games

SMALL = "sweep connect --board 4..6 --connect 4,5 -p 1 -n 200 --seed 3"
COUNTS = ("games", "x_wins", "o_wins", "draws", "intervals", "mean_plies", "distinct")


@pytest.mark.parametrize(
    ("game", "name", "given", "values"),
    [
        ("connect", "connect", "3..5", [3, 4, 5]),
        ("connect", "connect", "6, 3..4,6", [6, 3, 4]),
        ("connect", "connect", range(3, 8, 2), [3, 5, 7]),
        ("connect", "connect", (4, 5), [4, 5]),
        ("connect", "connect", np.arange(4, 6), [4, 5]),
        ("connect", "board", "7x6,8..9,9x9", ["7x6", "8x8", "9x9"]),
        ("connect", "board", (7, 6), ["7x6"]),
        ("connect", "board", [(7, 6), 8], ["7x6", "8x8"]),
        ("connect", "gravity", [False, True], [False, True]),
        ("go", "komi", "-1.5..1", [-1.5, -0.5, 0.5]),
        ("go", "ko", "Simple,superko", ["simple", "superko"]),
    ],
)
def test_an_option_takes_lists_and_ranges(game, name, given, values):
    assert [value_of(rules, name) for rules in combine(game, {name: given}).games] == values


@pytest.mark.parametrize(
    ("game", "options", "complaint"),
    [
        ("connect", {"connect": "5..3"}, "from low to high"),
        ("connect", {"connect": "4,"}, "whole numbers"),
        ("connect", {"connect": "3..4..5"}, "whole numbers"),
        ("connect", {"connect": []}, "no values"),
        ("connect", {"connect": [4, None]}, "None"),
        ("connect", {"connect": range(10**12)}, "over 2,000 values"),
        ("connect", {"board": "7,big"}, "COLUMNSxROWS"),
        ("connect", {"board": "3..1000000000"}, "over 2,000 values"),
        ("connect", {"board": "1..100", "connect": "1..100"}, "10,000 combinations"),
        ("connect", {"board": "3,4", "connect": "8,9"}, "must be from 3 to 3, not 8"),
        ("connect", {"komi": "1,2"}, "komi does not apply"),
        ("go", {"komi": "0..inf"}, "takes numbers"),
        ("go", {"komi": "nan..1"}, "takes numbers"),
        ("chess", {}, "unknown game"),
    ],
)
def test_bad_values_are_refused(game, options, complaint):
    with pytest.raises(UsageError, match=complaint):
        combine(game, options)


def test_a_switch_is_tried_off_and_on_for_each_player():
    plan = plan_sweep("hex", {}, vary=["misere"], player=["1..2", "mcts:sims=9,epsilon=0.5"])
    assert [(run.rules.misere, run.players[0].name) for run in plan.runs] == [
        (misere, name) for misere in (False, True) for name in ("1", "2", "mcts")
    ]


def test_only_a_long_run_is_compiled_for_its_own_rules():
    short, long = (plan_sweep("connect", {}, games=games).runs[0] for games in ("100k", "100M"))
    assert (short.tailored, long.tailored) == (False, True)


def test_short_runs_on_new_boards_compile_nothing_more():
    sweep(plan_sweep("connect", {"board": 7}, player=1, games=10), workers=1)
    compiled = len(skill_games._play_at_random.signatures)
    sweep(plan_sweep("connect", {"board": "5..10", "connect": "3,4"}, player=1, games=10), 1)
    assert len(skill_games._play_at_random.signatures) == compiled


@pytest.mark.parametrize(
    ("shared", "swept", "last"),
    [
        ("connect -p 1 -n 60k", "--board 8,9", "--board 9"),
        slow("connect -n 30k", "--board 8,9 -p 3 -p 5", "--board 9 -p 5"),
        slow("connect4 -n 6", "-p 1 -p mcts:sims=20", "-p mcts:sims=20"),
    ],
)
def test_a_row_equals_generate(shared, swept, last):
    row = cli_json(f"sweep {shared} {swept} --seed 5 -j 2")["rows"][-1]
    report = cli_json(f"generate {shared} {last} --seed 5 --opening 2 --no-output -j 1")
    assert {key: row[key] for key in COUNTS} == {key: report[key] for key in COUNTS}


def test_combinations_that_are_no_game_are_left_out_and_counted():
    table = cli_json(SMALL)
    played = [(row["columns"], row["connect"]) for row in table["rows"]]
    assert played == [(4, 4), (5, 4), (5, 5), (6, 4), (6, 5)]
    assert table["left_out"] == 1


def test_the_heading_states_the_opening():
    assert "after 2 random plies. X moves first." in cli(SMALL).out


def test_the_files_hold_the_rows():
    rows = cli_json(f"{SMALL} -o table.csv")["rows"]
    cli(f"{SMALL} -o table.parquet")
    stored = pq.read_table("table.parquet").to_pylist()
    assert [(row["x_wins"], [row["draws_low"], row["draws_high"]]) for row in stored] == [
        (row["x_wins"], row["intervals"]["draws"]) for row in rows
    ]
    assert all(row["x_wins_low"] <= row["x_wins_share"] <= row["x_wins_high"] for row in stored)
    as_text = [{name: str(value) for name, value in row.items()} for row in stored]
    assert list(csv.DictReader(Path("table.csv").read_text().splitlines())) == as_text


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ("-o old.csv", "--force"),
        ("-o new.csv --plot old.png", "--force"),
        ("-o table.json", "NAME.csv or NAME.parquet"),
        ("-o new.csv --vary connect", "takes a switch of connect"),
        ("--vary gravity --gravity", "cannot go with --gravity"),
        ("--board 9,10 --connect 3..9 -p 1..5 --plot new.png", "up to 20 lines"),
    ],
)
def test_bad_usage_is_refused_before_any_play_and_changes_no_file(more, complaint):
    Path("old.csv").write_text("kept")
    Path("old.png").write_text("kept")
    assert complaint in refusal(f"sweep connect -n 1000G {more}")
    assert contents() == {"old.csv": b"kept", "old.png": b"kept"}


def test_a_row_of_repeated_games_is_marked():
    shown = cli("sweep connect --board 4x3,9 --connect 3 --gravity -p 1 -n 400k --seed 1").out
    marked = {line[:3]: "*" in line for line in shown.splitlines() if line[:1].isdigit()}
    assert marked == {"4x3": True, "9x9": False}


def test_openings_that_end_games_are_reported():
    assert "100% of the games ended within the opening" in cli(f"{SMALL} --opening 40").out


def row_of(rules, player="5", x_wins=60, distinct=100):
    intervals = {"x_wins": (0.1, 0.9), "o_wins": (0.0, 1.0), "draws": (0.0, 0.1)}
    return Row(rules, player, 100, x_wins, 100 - x_wins, 0, intervals, 9.0, distinct, 0)


@pytest.mark.parametrize(("opening", "is_said"), [(1, False), (2, True)])
def test_an_opening_that_decides_on_the_swap_is_reported(opening, is_said):
    table = Comparison([row_of(make_rules("hex", swap=True))], [], opening, seed=1, left_out=0)
    assert any("swap to chance" in caveat for caveat in table.caveats) == is_said


def test_the_plot_has_a_line_along_the_first_option_with_a_gap_for_no_game(monkeypatch):
    rows = [
        row_of(make_rules(board=4, connect=4), x_wins=20),
        row_of(make_rules(board=5, connect=4), x_wins=30),
        row_of(make_rules(board=5, connect=5), x_wins=40),
    ]
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    plot.draw_comparison(Comparison(rows, ["board", "connect"], 2, 1, 1), None, "png")
    lines, labels = figures[0].axes[0].get_legend_handles_labels()
    np.testing.assert_equal(
        dict(zip(labels, (line.get_ydata() for line in lines), strict=True)),
        {"connect 4, skill 5": [0.2, 0.3], "connect 5, skill 5": [np.nan, 0.4]},
    )


def test_a_players_name_is_drawn_as_text():
    cli("sweep connect -p 1 -p '1:name=$\\frac$' -n 10 --plot players.svg")
    assert names() == ["players.svg"]
