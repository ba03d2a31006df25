"""Damage to a cache, a footer or a compressed stream is noticed, and cured where it can be."""

import json
import os
from importlib import import_module
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, SAMPLES, cli, cli_json, contents, manifest_of, refusal

import connectgen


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


def test_resume_rewrites_a_part_with_a_damaged_footer():
    cli("generate tictactoe -n 20 --part-size 10 --seed 1 -o d/")
    whole, part = contents("d"), Path("d/part-00001.parquet")
    for content in (
        (SAMPLES / "bad-footer.parquet").read_bytes(),
        whole[part.name].replace(b'"seed": 1', b'"seed": 3'),
    ):
        part.write_bytes(content)
        assert str(part) in refusal("verify d", 1)
        cli("generate tictactoe -o d/ --resume")
        assert contents("d") == whole


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again_and_an_unused_one_is_pruned(tmp_path):
    cache, line = tmp_path / "cache", "generate misere -p 1 -n 50 --seed 1 -o - --format csv"
    old, mine = cache / "0123456789abcdef" / "engine", cache / "fedcba9876543210" / "mine"
    for folder, name in ((old, "a.nbi"), (mine, "a.txt")):
        folder.mkdir(parents=True)
        (folder / name).touch()
        os.utime(folder.parent, (0, 0))
    env = {"CONNECTGEN_CACHE_DIR": str(cache)}
    games = cli(line, env=env).out
    assert not old.exists() and mine.exists()
    harms = (
        lambda b: b"",
        lambda b: b[: len(b) // 2],
        lambda b: b[:-6000] + bytes(4096) + b[-1904:],
    )
    for number, file in enumerate(path for path in cache.rglob("*.*") if path.is_file()):
        file.write_bytes(harms[number % 3](file.read_bytes()))
    again, warm = cli(line, env=env), cli(line, env=env)
    assert (
        again.out == warm.out == games and "Compiling" in again.err and "Compiling" not in warm.err
    )


def test_a_filtered_parquet_file_is_read_with_one_note():
    table = connectgen.generate("tictactoe", 100, player=1, seed=1)
    pq.write_table(kept := table.filter(np.array(table["result"]) > 0), "g.parquet")
    done = cli("stats g.parquet --json")
    assert json.loads(done.out)["x_wins"] == len(kept) and done.err.count("filtered") == 1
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
