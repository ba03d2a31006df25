"""Datasets of variants, and of games whose turns have several steps: format 3."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import ROOT, cli, cli_json, names, refusal, slow, thorough

import connectgen
from connectgen.core import version

STORED = ROOT / "tests" / "stored" / "format-3"
KEPT = ["moves", "result"]  # the columns that every format holds
FILLER = 65534


@pytest.mark.parametrize(
    "name",
    [
        "misere.parquet",
        "misere.json",
        slow("breakthrough.csv"),
        slow("breakthrough.txt"),
        slow("tie-break.parquet"),
        thorough("stones"),
        thorough("wrap-captures.jsonl"),
    ],
)
def test_a_stored_dataset_still_opens_with_its_rules(name):
    expected = json.loads((STORED / "expected.json").read_text())[name]
    games = connectgen.read(STORED / name)
    assert json.loads(games.schema.metadata[b"connectgen"])["rules"] == expected["rules"]
    assert games.select(KEPT).to_pylist() == expected["games"]
    assert cli_json(f"verify {STORED / name}")["invalid"] == 0


@pytest.mark.parametrize(
    "name", ["g.parquet", "g.csv", "g.csv.gz", "g.json", "g.jsonl", "g.txt", "g/"]
)
@pytest.mark.parametrize("source", ["misere.parquet", slow("breakthrough.csv")])
def test_a_reader_of_format_2_refuses_it_in_every_format(source, name, monkeypatch):
    cli(f"convert {STORED / source} -o {name}")
    monkeypatch.setattr(version, "FORMAT_VERSION", 2)
    with pytest.raises(connectgen.DataError, match="format version 3"):
        connectgen.read(name, workers=1)


@pytest.mark.parametrize("collection", ["d", "d.zip"])
@pytest.mark.parametrize("name", ["g.txt", "g.txt.gz"])
@pytest.mark.parametrize(("own", "other"), [("--misere", ""), ("", "--misere")])
@pytest.mark.slow
def test_lines_in_a_collection_are_read_only_as_their_own_variant(collection, name, own, other):
    Path("d").mkdir()
    written = cli_json(f"generate connect {own} -p 1 -n 9 --seed 1 -o d/{name}")
    shutil.make_archive("d", "zip", "d")
    assert "misere" in refusal(f"stats {collection} --game connect {other}")
    assert cli_json(f"stats {collection} --game connect {own}")["x_wins"] == written["x_wins"]


@pytest.mark.parametrize("game", ["connect --misere", slow("breakthrough --board 6")])
def test_the_count_of_a_csv_records_values_names_its_winner(game):
    cli(f"generate {game} -p 1 -n 100 --seed 1 -o g.csv -o g.parquet")
    games = pq.read_table("g.parquet", columns=KEPT).to_pylist()
    records = Path("g.csv").read_text().split(";")[:-1]
    assert str(FILLER) in "".join(records)
    for record, played in zip(records, games, strict=True):
        values = [int(value) for value in record[3:].split(",")]
        result_by_count = 1 if len(values) % 2 else -1
        assert values in (played["moves"], [*played["moves"], FILLER])
        assert played["result"] == (0 if record[2] == "!" else result_by_count)
    assert connectgen.read("g.csv").select(KEPT).to_pylist() == games


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("convert {} -o g.sgf", "SGF holds go or hex"),
        ("export {} --as features -o f.csv", "plain connect games"),
    ],
)
@pytest.mark.parametrize("source", ["misere.parquet", "stones", "wrap-captures.jsonl"])
def test_a_format_that_cannot_state_the_rules_refuses_the_games(source, line, complaint):
    assert complaint in refusal(line.format(STORED / source))
    assert names() == []
