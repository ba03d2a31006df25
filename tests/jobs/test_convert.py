"""`convert`."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLES, cli, cli_json, contents, joined, manifest_of, refusal

import connectgen


def test_merging_renumbers_and_records_each_run():
    cli("generate tictactoe -n 3 --seed 1 --start 50 -o a.csv")
    cli("generate tictactoe -n 2 --seed 2 -o b.parquet")
    assert connectgen.read("a.csv")["game_id"].to_pylist() == [50, 51, 52]
    cli(
        f"convert a.csv b.parquet {SAMPLES}/clean.csv --game tictactoe "
        "-o c.parquet -o d/ --part-size 4"
    )
    for merged in map(connectgen.read, ("c.parquet", "d")):
        manifest = json.loads(merged.schema.metadata[b"connectgen"])
        assert merged["game_id"].to_pylist() == list(range(9))
        assert (manifest["count"], [run["seed"] for run in manifest["runs"]]) == (9, [1, 2])

    cli("generate connect4 -n 2 -o other.csv")
    before = contents()
    assert "different rules" in refusal("convert a.csv other.csv -o e.csv", 1)
    assert "--game" in refusal(f"convert a.csv {SAMPLES}/clean.csv -o e.csv", 1)
    Path("link.csv").symlink_to("a.csv")
    for line in ("a.csv -o a.csv", "a.csv -o link.csv", "d -o d/", "d/part-00000.parquet -o d/"):
        assert "input" in refusal(f"convert {line} --force")
    Path("link.csv").unlink()
    assert contents() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "count"), [("--board 3", 8), ("--board 4x3", 4), ("--board 3 --gravity", 2)]
)
def test_unique_drops_repeats_under_the_boards_own_symmetries(options, count):
    cli(f"generate {options} --connect 3 -p 1 -n 5000 -o g.csv")
    games = [tuple(moves) for moves in connectgen.read("g.csv")["moves"].to_pylist()]
    right = 3 if "4x3" in options else 2
    ways = [
        lambda a, b: (a, b),
        lambda a, b: (right - a, b),
        lambda a, b: (a, 2 - b),
        lambda a, b: (right - a, 2 - b),
        lambda a, b: (b, a),
        lambda a, b: (2 - b, a),
        lambda a, b: (b, 2 - a),
        lambda a, b: (2 - b, 2 - a),
    ]
    for flags, used in (("--unique", 1), ("--unique --symmetry", count)):
        firsts = {}
        for moves in games:
            form = min(tuple(way(*divmod(move, 256)) for move in moves) for way in ways[:used])
            firsts.setdefault(form, list(moves))
        cli(f"convert g.csv {flags} -o u/ --force --part-size 700")
        assert connectgen.read("u")["moves"].to_pylist() == list(firsts.values())


def test_the_originals_ai_flag_is_kept():
    report = json.loads((SAMPLES / "original.json").read_text()) | {"skillOEngineAIML": True}
    Path("a.json").write_text(json.dumps(report))
    cli("convert a.json -o b.parquet")
    cli("convert b.parquet -o c.json")
    again = json.loads(Path("c.json").read_text())
    assert (again["skillOEngineAIML"], again["skillXEngineAIML"]) == (True, False)


def test_go_tables_that_differ_in_komi_merge():
    tables = [
        connectgen.generate("go", 9, board=5, komi=komi, player=1, opening=opening, seed=1)
        for komi, opening in ((7.5, 0), (0.5, 2))
    ]
    connectgen.write(tables, "m.parquet")
    merged = connectgen.read("m.parquet")
    assert merged["komi"].to_pylist() == [7.5] * 9 + [0.5] * 9
    assert cli_json("verify m.parquet")["invalid"] == 0
    assert "imported" not in manifest_of(merged)
    apart = [joined(connectgen.positions(each, extra=["side", "margin"])) for each in tables]
    rows = joined(connectgen.positions(tables, extra=["side", "margin"]))
    for name in ("komi", "margin", "board"):
        np.testing.assert_equal(rows[name], joined(apart)[name])
    with pytest.raises(connectgen.DataError, match=r"table 0 .* table 1 "):
        connectgen.write([tables[0], connectgen.generate("tictactoe", 1)], "n.parquet")
