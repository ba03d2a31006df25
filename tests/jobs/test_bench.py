"""`bench`."""

import pytest
from helpers import cli, cli_json, names


def test_bench():
    report = cli_json("bench tictactoe -n 2000 -j 2")
    assert [(row["work"], row["workers"]) for row in report["rows"]] == [
        ("engine alone", 1), ("no output", 1), ("no output", 2),
        ("csv", 1), ("json", 1), ("jsonl", 1), ("parquet", 1),
    ]  # fmt: skip
    alone, whole, *_ = (row["ms_per_game"] for row in report["rows"])
    assert 0 < alone < whole and {row["games"] for row in report["rows"]} == {2000}
    longer = cli_json("bench tictactoe -p 1 -n 600k -j 1")["rows"]
    assert [row["parent_share"] is None for row in longer] == [True] * 2 + [False] * 4
    for row in longer[2:]:  # the parent is busy all the time once it serves this many workers
        assert 0 < row["parent_share"] < 1
        assert row["workers_fed"] == pytest.approx(1 / row["parent_share"] - 1.5, abs=0.51)
    out = cli("bench tictactoe -n 100").out
    assert "ms a game" in out and "Compiling" in out and "numba" in out and not names()


def test_bench_leaves_out_the_columns_that_it_could_not_fill():
    assert "most workers" not in cli("bench tictactoe -j 1 -n 10").out
