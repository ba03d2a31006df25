"""Damage to a cache, a footer or a compressed stream is noticed, and cured where it can be."""

import json
import os
from pathlib import Path

import duckdb
import numpy as np
import polars
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, SAMPLES, cli, cli_json, manifest_of

import connectgen
from connectgen.datasets.formats.parquet.blocks import footer_is_inconsistent


def flipped(content, random, within):
    damaged = bytearray(content)
    damaged[random.choice(within)] ^= 1 << random.integers(8)
    return bytes(damaged)


@pytest.mark.parametrize("name", ["g.csv.zst", "g.jsonl.gz", "g.parquet"])
def test_one_flipped_bit_never_gives_other_games(name):
    cli(f"generate tictactoe -p 1 -n 300 --seed 1 -o {name}")
    content = Path(name).read_bytes()
    games = connectgen.read(name)
    random = np.random.default_rng(1)
    noticed = 0
    for _ in range(300):
        Path(name).write_bytes(flipped(content, random, len(content)))
        try:
            again = connectgen.read(name, workers=1)
        except connectgen.DataError:
            noticed += 1
        else:
            assert again.select(["moves", "result"]) == games.select(["moves", "result"])
            assert manifest_of(again) == manifest_of(games)
    assert noticed > 250


def test_no_damage_to_a_released_footer_aborts_the_process():
    content = (ROOT / "tests/stored/format-1/games.parquet").read_bytes()
    footer = range(len(content) - 8 - int.from_bytes(content[-8:-4], "little"), len(content))
    random = np.random.default_rng(2)
    refused = 0
    for _ in range(400):
        Path("g.parquet").write_bytes(flipped(content, random, footer))
        try:
            connectgen.read("g.parquet", workers=1)
        except connectgen.DataError:
            refused += 1
    assert refused > 100


def is_inconsistent(path):
    """Ask the check that stands in for a new pyarrow's, on whichever version is installed."""
    with Path(path).open("rb") as file:
        return footer_is_inconsistent(file, pq.read_metadata(path).schema)


def test_a_footer_whose_levels_contradict_its_schema_is_inconsistent():
    assert is_inconsistent(SAMPLES / "bad-footer.parquet")


def test_a_footer_with_an_unknown_codec_is_inconsistent():
    pq.write_table(connectgen.generate("tictactoe", 9, player=1), "g.parquet", compression="zstd")
    content = Path("g.parquet").read_bytes()
    zstd = b"plies\x15\x0c"  # a column's name, and then its codec
    unknown = b"plies\x15\x2c"
    Path("g.parquet").write_bytes(content.replace(zstd, unknown))
    assert is_inconsistent("g.parquet")


@pytest.mark.parametrize(
    "write",
    [
        pq.write_table,
        lambda table, path: polars.from_arrow(table).write_parquet(path),
        lambda table, path: duckdb.from_arrow(table).write_parquet(path),
    ],
    ids=["pyarrow", "polars", "duckdb"],
)
def test_other_writers_footers_are_consistent(write):
    write(connectgen.generate("tictactoe", 9, player=1), "g.parquet")
    assert not is_inconsistent("g.parquet")


def test_a_filtered_parquet_file_is_read_with_one_note():
    table = connectgen.generate("tictactoe", 100, player=1, seed=1)
    pq.write_table(kept := table.filter(np.array(table["result"]) > 0), "g.parquet")
    done = cli("stats g.parquet --json")
    assert json.loads(done.out)["x_wins"] == len(kept)
    assert done.err.count("filtered") == 1
    cli("convert g.parquet -o again.csv")
    assert cli_json("verify again.csv")["games"] == len(kept)


def test_moves_as_a_fixed_size_array():
    import polars

    frame = polars.from_arrow(table := connectgen.generate("tictactoe", 9, seed=1))
    frame.with_columns(polars.col("moves").list.to_array(9)).write_parquet("g.parquet")
    assert connectgen.read("g.parquet") == table


def test_a_name_that_is_not_utf8():
    name = os.fsdecode(b"caf\xe9.parquet")
    cli(f"generate tictactoe -n 5 -o {name}")
    assert cli_json(f"verify {name}")["games"] == 5
