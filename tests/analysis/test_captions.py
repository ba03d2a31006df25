"""Wherever shares are shown, so are the plies that no player chose."""

from pathlib import Path

import pytest
from helpers import cli, cli_json, slow, warnings_in

import connectgen
from connectgen.analysis.captions import share_text
from connectgen.analysis.variety import percent
from connectgen.selfplay import opener

pytestmark = pytest.mark.slow

GENERATE = "generate connect4 -n 300 --seed 1"
NEVER_LEVEL = "hex --board 2x19 -p master -n 4 --seed 1"


def words_of(text):
    """The text on one line, however the terminal wrapped it."""
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ("", "X is skill 5, O is skill 5, after 8 random plies."),
        ("--opening 0", "X is skill 5, O is skill 5."),
        ("--opening 1", "O is skill 5, after 1 random ply, with O the first to choose."),
        ("-p 4 -p 5", "The players begin after 8 random plies."),
        ("--openings lines.txt", "O is skill 5, after given openings of up to 3 plies."),
        slow("--balance", "O is skill 5, after 12 random plies, balanced where possible"),
    ],
)
def test_generate_and_stats_name_the_opening_with_the_players(options, sentence):
    Path("lines.txt").write_text("44\n443\n")
    assert sentence in words_of(cli(f"{GENERATE} {options} -o g.parquet").out)
    assert sentence in words_of(cli("stats g.parquet").out)


@pytest.mark.parametrize("output", ["g.csv", "g.json", "g/"])
def test_stats_finds_the_opening_in_every_kind_of_output(output):
    cli(f"{GENERATE} -o {output}")
    assert "after 8 random plies" in cli(f"stats {output} --after 4").out


@pytest.mark.parametrize(
    ("options", "opening", "balanced"),
    [("", 8, False), ("--opening 0", 0, False), slow("--balance", 12, True)],
)
def test_the_json_of_stats_has_the_opening(options, opening, balanced):
    cli(f"{GENERATE} {options} -o g.parquet")
    report = cli_json("stats g.parquet")
    assert report["opening"] == opening
    assert report["balanced"] is balanced


def test_datasets_with_different_openings_are_not_said_to_share_one():
    cli(f"{GENERATE} -o a.parquet")
    cli(f"{GENERATE} --opening 0 -o b.parquet")
    said = words_of(cli("stats a.parquet b.parquet").out)
    assert "after up to 8 plies that no player chose" in said


def test_a_plot_names_the_players_and_the_opening():
    cli(f"{GENERATE} -o g.parquet")
    cli("stats g.parquet --plot p.svg")
    assert "X is skill 5, O is skill 5, after 8 random plies." in Path("p.svg").read_text()


def test_a_card_names_the_opening_beside_its_shares():
    cli(f"{GENERATE} -o g.parquet")
    cli("stats g.parquet --card card.md")
    statistics = Path("card.md").read_text().split("## Statistics")[1]
    assert "The players begin after 8 random plies." in statistics


def test_bench_names_the_opening():
    assert "after 8 random plies" in words_of(cli("bench connect4 -n 10 -j 1").out)


def test_games_that_end_within_a_given_opening_are_counted():
    said = cli(f"{GENERATE} --opening 20 -o g.parquet").out
    ended = sum(len(moves) <= 20 for moves in connectgen.read("g.parquet")["moves"].to_pylist())
    assert f"{ended} of the games ended within the opening" in words_of(said)
    assert cli_json("stats g.parquet")["ended_in_opening"] == ended


@pytest.mark.parametrize("command", ["generate --no-output", "generate -o d/", "match -p master"])
def test_openings_that_are_not_level_are_counted(command):
    assert "not level in 4 of the 4 games" in words_of(cli(f"{command} {NEVER_LEVEL}").out)


def test_level_openings_are_not_counted():
    assert cli_json(f"{GENERATE} --balance --no-output")["not_level"] < 30


def test_python_warns_of_openings_that_are_not_level(monkeypatch, caplog):
    monkeypatch.setattr(opener, "LEVEL", -1)
    connectgen.generate("connect4", 2, balance=True, seed=1, workers=1)
    assert "not level in 2 of the first 2 games" in warnings_in(caplog)


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0.00%"), (3e-5, "<0.01%"), (0.5, "50.00%"), (1 - 3e-5, ">99.99%"), (1, "100.00%")],
)
def test_a_share_is_never_rounded_to_none_or_to_all(share, text):
    assert share_text(share) == text


def test_a_little_variety_is_not_shown_as_none():
    assert percent(0.0003) == "<0.1%"


def test_variety_says_that_it_looks_at_the_first_games_alone():
    said = cli("generate connect4 -n 10001 --no-output").out
    assert "in the first 10,000 games" in words_of(said)


def test_variety_is_not_measured_inside_the_opening():
    line = "generate tictactoe -p 1 -n 100 --seed 1 --no-output"  # the same games, at any opening
    assert "where the opening ends" in words_of(cli(f"{line} --opening 6").out)
    assert cli_json(f"{line} --opening 6")["variety"] > cli_json(f"{line} --opening 2")["variety"]


def test_an_odd_opening_is_not_said_to_favour_o_where_the_sides_do_not_alternate():
    out = cli("generate --board 7x6 --wrap --stones 2 --opening 3 -n 10 -j 1 --no-output").out
    assert "after 3 random plies." in words_of(out)
