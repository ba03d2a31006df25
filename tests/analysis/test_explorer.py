"""`stats --after`."""

from collections import Counter
from pathlib import Path

import pytest
from helpers import cli, cli_json, refusal

import connectgen


@pytest.mark.parametrize("after", ["", "f5", "F5 d6c3"])
def test_next_moves_are_those_of_a_plain_count(after):
    cli("generate othello -p 1 -n 40k --seed 1 -o g.parquet -o g.txt")
    results = connectgen.read("g.parquet")["result"].to_pylist()
    start, games = (
        after.lower().replace(" ", ""),
        Path("g.txt").read_text().replace(" ", "").split(),
    )
    counts = Counter(
        (game[len(start) :][:2], result)
        for game, result in zip(games, results, strict=True)
        if game.startswith(start)
    )
    report = cli_json(f"stats g.parquet --after '{after}' -j 2")
    assert report["games"] == counts.total() == sum(each["games"] for each in report["next_moves"])
    for each in report["next_moves"]:
        x, o, drawn = (counts[each["move"], result] for result in (1, -1, 0))
        assert (each["x_wins"], each["o_wins"], each["draws"]) == (x, o, drawn)
        assert each["score"] == ((o if len(start) % 4 else x) + drawn / 2) / each["games"]
        assert each["interval"][0] < each["score"] < each["interval"][1]


def test_few_games_none_and_a_bad_line():
    Path("g.txt").write_text("1212121\n12\n123\n")
    line = "stats g.txt --game connect4 --after"
    out = cli(f"{line} 12").out
    assert "3 games" in out and "X's score" in out and "100.0%" in out
    assert cli_json(f"{line} 7")["next_moves"] == [] and "No game begins" in cli(f"{line} 7").out
    assert "column 1 is full" in refusal(f"{line} 1111111")
