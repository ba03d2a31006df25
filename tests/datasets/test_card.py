"""Dataset cards."""

import json
import re
from importlib import import_module
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import OLD, cli, cli_json, contents, refusal


@pytest.mark.slow
def test_a_folder_with_its_card_loads_and_its_commands_make_it_again(tmp_path):
    datasets = import_module("datasets")
    cli("generate go --board 5 --komi -1 -p 3:name=a`b -p 4 --opening 2 -n 300 -o g/")
    cli("export g --split 80,10,10 --split-by position --with planes --shuffle -o r/")
    cli("stats g --card g/README.md")
    cli("stats g --card r/README.md")
    assert cli_json("verify g")["problems"] == []
    games, rows = (datasets.load_dataset(name, cache_dir=tmp_path / "hub") for name in "gr")
    counts = json.loads(Path("r/_manifest.json").read_text())["export"]["rows"]
    assert games.num_rows == {"train": 300}
    assert rows.num_rows == {
        "train": counts["train"],
        "validation": counts["valid"],
        "test": counts["test"],
    }
    for line in re.findall(r"^    connectgen (.*)", Path("r/README.md").read_text(), re.MULTILINE):
        cli(line)
    assert contents("rows") | {"README.md": Path("r/README.md").read_bytes()} == contents("r")


def test_a_folders_card_advises_on_the_size_of_its_parts():
    cli(f"{OLD} -o g/")
    cli("stats g --card g/README.md")
    assert "--part-size" in Path("g/README.md").read_text()


def test_a_card_that_outlives_its_data_is_mentioned():
    cli(f"{OLD} -o g/")
    cli("stats g --card g/README.md")
    assert "README.md is older" in cli("generate tictactoe -n 9 -o g/ --force").err


@pytest.mark.parametrize(("label", "trust"), [("perfect", "exact"), ("5", "the label's estimate")])
def test_a_card_says_what_each_column_means_and_which_are_exact(label, trust):
    cli(f"{OLD} -o g.parquet")
    cli(f"export g.parquet --label {label} --with planes,side,next,scores -o rows/")
    cli("stats rows --card c.md")
    lines = re.findall(r"^\| `(\w+)` \| .* \| (.*) \| (.*) \|$", Path("c.md").read_text(), re.M)
    meanings = {name: meaning for name, meaning, _ in lines}
    trusts = {name: said for name, _, said in lines}
    assert list(meanings) == pq.read_schema("rows/part-00000.parquet").names
    assert "mover sees" in meanings["board"]
    assert not any("option" in meaning for meaning in meanings.values())
    assert trusts["board"] == "exact"
    assert trusts["value"] == trust
    assert "as played" in trusts["move"]
    assert "as played" in trusts["outcome"]


def test_rows_cannot_be_plotted():
    cli(f"{OLD} -o g.parquet")
    cli("export g.parquet -o rows/")
    assert "needs games" in refusal("stats rows --card c.md --plot p.png")
    assert not Path("p.png").exists()
