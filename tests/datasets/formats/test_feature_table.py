"""Reading feature tables."""

from importlib import import_module
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import cli, refusal


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), ("win,1_played\n".encode("utf-16"), "UTF-8")]
)
def test_an_unreadable_feature_table_gets_its_true_cause(content, cause):
    Path("f.csv").write_bytes(content)
    assert cause in refusal("train mlp f.csv -o m.npz", 1)


@pytest.mark.parametrize("name", ["f.csv", "f.parquet"])
@pytest.mark.slow
def test_only_the_rows_that_are_wanted_are_read_from_a_feature_table(name):
    cli("generate tictactoe -p 1 -n 4000 --seed 1 -o g.csv")
    cli("export g.csv --as features -o f.csv")
    with Path("f.csv").open("a") as file:  # a last row that would be refused
        print("X" + ",7" * 29, file=file)
    pq.write_table(import_module("pyarrow.csv").read_csv("f.csv"), "f.parquet")
    assert "learned from" in cli(f"train mlp {name} --max-rows 500 --epochs 1 -o m.npz").out
    assert "data row" in refusal(f"train mlp {name} -o n.npz", 1)
