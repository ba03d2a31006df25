"""What `verify` says about invalid games."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import SAMPLES, VARIANTS, cli, cli_json, linear_network, refusal, with_column

import connectgen


def test_verify_recognises_the_habits_of_the_originals_generator():
    cli("generate --board 5 --connect 4 -p 1 -n 50 -o g.csv")
    Path("g.csv.manifest").unlink()
    assert "try --board 5x5" in cli("verify g.csv --board 4 --connect 4", 1).err
    drawn = cli(f"verify {SAMPLES}/bad-last-cell-win-as-draw.csv --game tictactoe", 1)
    assert "win on the last cell as a draw" in drawn.err
    assert "original" not in cli(f"verify {SAMPLES}/bad-occupied-cell.csv --game tictactoe", 1).err


@pytest.mark.parametrize(
    ("column", "spoil"),
    [
        ("value", lambda row: [*row[:-1], 9]),
        ("value", lambda row: [*row[:-1], None]),
        ("policy_weights", lambda row: [*row[:-1], [-5] * len(row[-1])]),
        ("policy_weights", lambda row: [*row[:-1], [None] * len(row[-1])]),
        ("policy_weights", lambda row: [*row[:-1], [7] * len(row[-1])]),
        ("policy_moves", lambda row: [*row[:-1], [row[2][0] + 1] * len(row[-1])]),
        ("policy_moves", lambda row: [*row[:-1], [65535] * len(row[-1])]),
        ("opening", lambda row: 99),
    ],
)
@pytest.mark.slow
def test_unsound_targets_are_named(column, spoil):
    player = connectgen.Net(linear_network(VARIANTS["connect4"]), sims=4)
    table = connectgen.generate("connect4", 4, player=player, opening=2, targets=True, seed=1)
    rows = table[column].to_pylist()
    pq.write_table(with_column(table, column, [*rows[:2], spoil(rows[2]), rows[3]]), "g.parquet")
    assert [fault["game"] for fault in cli_json("verify g.parquet", 1)["faults"]] == [2]
    assert "game 2" in refusal("export g.parquet --label recorded -o r.npz", 1)


def test_a_null_move_is_called_that():
    Path("g.jsonl").write_text('{"h": [0, null], "o": 1, "x": 1, "w": null}')
    said = cli("verify g.jsonl --game tictactoe", 1).err
    assert "null" in said and "65533" not in said
