"""A function gives what its command gives, from a file or from a table in memory."""

from pathlib import Path

import numpy as np
import pytest
from helpers import cli, cli_json, contents, load_rows, with_column

import connectgen


@pytest.fixture
def games():
    table = connectgen.generate("tictactoe", 300, player=1, seed=1)
    connectgen.write(table, "g.parquet")
    return table


@pytest.fixture(params=["file", "table"])
def source(request, games):
    return Path("g.parquet") if request.param == "file" else games


def test_stats_returns_what_the_command_prints(source):
    assert connectgen.stats(source, after="5") == cli_json("stats g.parquet --after 5")


def test_verify_returns_what_the_command_prints(source):
    assert connectgen.verify(source) == cli_json("verify g.parquet")


@pytest.mark.slow
def test_review_returns_what_the_command_prints(source):
    printed = cli_json("review g.parquet -p perfect --index 3 --min-ply 1")
    assert connectgen.review(source, player="perfect", index=3, min_ply=1) == printed


@pytest.mark.slow
def test_sweep_returns_what_the_command_prints():
    printed = cli_json("sweep connect --board 3..4 --connect 3,4 -p 1 -n 500 --seed 2")
    options = {"board": range(3, 5), "connect": [3, 4]}
    assert connectgen.sweep("connect", 500, player=1, seed=2, **options) == printed


def test_match_returns_what_the_command_prints():
    printed = cli_json("match tictactoe -p 1 -p 5 -n 50 --opening 2 --seed 2")
    returned = connectgen.match("tictactoe", [1, 5], 50, opening=2, seed=2)
    assert returned.keys() == printed.keys()
    assert returned["pairs"] == printed["pairs"]  # the players' times differ from run to run


def test_export_writes_what_the_command_writes(source):
    cli("export g.parquet --with planes --sample 2 --split 90,10 --seed 3 -o theirs.npz")
    rows = connectgen.export(source, "ours.npz", extra="planes", sample=2, split=(90, 10), seed=3)
    for share in ("train", "test"):
        theirs = load_rows(f"theirs.{share}.npz")
        np.testing.assert_equal(load_rows(f"ours.{share}.npz"), theirs)
        assert rows[f"ours.{share}.npz"] == len(theirs["move"])


def test_a_folder_of_rows_from_a_table_can_be_verified(games):
    (rows,) = connectgen.export(games, "rows/", part_size=100).values()
    assert connectgen.verify("rows")["rows"] == rows


def test_lines_are_those_of_a_text_file(source):
    cli("convert g.parquet -o g.txt")
    assert connectgen.lines(source) == Path("g.txt").read_text().splitlines()


def test_a_data_frame_is_a_table_too(games):
    frame = games.to_pandas()
    won = frame[frame.result == 1]
    assert connectgen.stats(won, game="tictactoe")["x_wins"] == len(won)


def test_verify_reports_a_wrong_result_and_raises_nothing(games):
    results = games["result"].to_numpy()
    assert connectgen.verify(with_column(games, "result", -results))["invalid"] == sum(results != 0)


def test_lines_refuses_a_game_that_breaks_the_rules(games):
    with pytest.raises(connectgen.DataError):
        connectgen.lines(with_column(games, "result", -games["result"].to_numpy()))


def test_a_card_needs_files(games):
    with pytest.raises(connectgen.UsageError, match="card"):
        connectgen.stats(games, card="README.md")


def test_an_existing_output_is_kept_unless_forced(games):
    connectgen.export(games, "rows.npz")
    before = contents()
    with pytest.raises(connectgen.UsageError, match=r"(?<!-)force"):
        connectgen.export(games, "rows.npz", augment=True)
    assert contents() == before


def test_a_match_can_keep_its_games():
    (pair,) = connectgen.match("tictactoe", [1, 5], 20, output="m.parquet")["pairs"]
    assert connectgen.stats("m.parquet")["games"] == pair["wins"] + pair["draws"] + pair["losses"]


LONG_CALLS = {
    "generate": lambda games, **more: connectgen.generate("tictactoe", 300, player=1, **more),
    "match": lambda games, **more: connectgen.match("tictactoe", [1, 5], 300, **more),
    "sweep": lambda games, **more: connectgen.sweep("tictactoe", 300, player=1, **more),
    "read": lambda games, **more: connectgen.read("g.parquet", **more),
    "write": lambda games, **more: connectgen.write(games, "g.csv", **more),
    "export": lambda games, **more: connectgen.export(games, "rows.npz", **more),
    "analyze": lambda games, **more: connectgen.analyze(["1"] * 300, game="tictactoe", **more),
    "review": lambda games, **more: connectgen.review(games, player=5, **more),
    "lines": connectgen.lines,
    "stats": connectgen.stats,
    "verify": connectgen.verify,
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_progress_shows_a_bar_that_ends_full(name, games, capfd):
    LONG_CALLS[name](games, progress=True)
    assert "300/300" in capfd.readouterr().err.split("\r")[-1]


@pytest.mark.parametrize("name", LONG_CALLS)
def test_without_progress_nothing_is_printed(name, games, capfd):
    LONG_CALLS[name](games)
    assert capfd.readouterr() == ("", "")
