"""Folders of rows: damage is found and mended, and a shard leaves a finished one as it is."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, cli, cli_json, contents, names, refusal

STORED = ROOT / "tests/stored/format-2"
EXPORT = "export g.csv --game connect4 --part-size 50"


def write_games(count=200, seed=1):
    """Write games with no manifest, so that only their moves tell one input from another."""
    cli(f"generate connect4 -p 1 -n {count} --seed {seed} -o g.csv --force")
    Path("g.csv.manifest").unlink()


def zero_some(path):
    content = bytearray(path.read_bytes())
    middle = len(content) // 3
    content[middle : middle + 100] = bytes(100)
    assert content != path.read_bytes()
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-500])


def empty(path):
    path.write_bytes(b"")


DAMAGE = [zero_some, cut_short, empty, Path.unlink]


@pytest.mark.parametrize("options", ["", "--shuffle"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_resume_mends_a_damaged_part(damage, options):
    write_games()
    cli(f"{EXPORT} {options} -o r/")
    whole = contents("r")
    damage(Path("r/part-00000.parquet"))
    cli(f"{EXPORT} {options} -o r/ --resume")
    assert contents("r") == whole


@pytest.mark.parametrize("options", ["", "--shuffle"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_the_last_shard_mends_what_an_earlier_one_wrote(damage, options):
    write_games()
    cli(f"{EXPORT} {options} -o whole/")
    cli(f"{EXPORT} {options} -o r/ --shard 1/2")
    damage(next(Path("r").rglob("part-00000.*")))
    cli(f"{EXPORT} {options} -o r/ --shard 2/2")
    assert contents("r") == contents("whole")


def test_the_last_shard_keeps_the_sound_files_of_a_shuffle():
    write_games()
    cli(f"{EXPORT} --shuffle -o r/ --shard 1/3")
    file = next(Path("r").rglob("part-00000.*"))
    written = file.stat().st_mtime_ns
    cli(f"{EXPORT} --shuffle -o r/ --shard 1/3")
    assert file.stat().st_mtime_ns == written


@pytest.mark.parametrize("options", ["", "--split 80,20 --shuffle", "--as tokens", "--as chat"])
def test_verify_counts_the_rows_of_a_sound_folder(options):
    write_games()
    cli(f"{EXPORT} {options} -o r/")
    counts = json.loads(Path("r/_manifest.json").read_text())["export"]["rows"]
    assert cli_json("verify r")["rows"] == sum(counts.values())


@pytest.mark.parametrize("damage", [zero_some, cut_short, empty])
def test_verify_names_a_damaged_part(damage):
    write_games()
    cli(f"{EXPORT} -o r/")
    damage(Path("r/part-00001.parquet"))
    assert "part-00001.parquet is damaged" in cli("verify r", 1).err


def test_verify_notices_a_missing_part():
    write_games()
    cli(f"{EXPORT} -o r/")
    Path("r/part-00003.parquet").unlink()
    assert "export --resume" in cli("verify r", 1).err


def test_verify_names_a_part_of_another_export():
    write_games()
    cli(f"{EXPORT} -o r/")
    cli(f"{EXPORT} --with side -o other/")
    shutil.copy("other/part-00001.parquet", "r")
    assert "part-00001.parquet is foreign" in cli("verify r", 1).err


def test_verify_takes_games_and_rows_together():
    found = cli_json(f"verify {STORED}/0.3/games.parquet {STORED}/later/tasks")
    assert (found["games"], found["rows"]) == (30, 39)


def test_verify_says_that_a_half_written_folder_is_incomplete():
    (problem,) = cli_json(f"verify {STORED}/0.3/half-written-rows", 1)["problems"]
    assert "incomplete" in problem


@pytest.mark.parametrize("options", ["", "--shuffle"])
@pytest.mark.parametrize("other", [{"count": 250}, {"count": 150}, {"seed": 2}], ids=str)
def test_a_shard_of_other_games_is_refused_by_a_finished_folder(other, options):
    write_games()
    cli(f"{EXPORT} {options} -o r/")
    before = contents("r")
    write_games(**other)
    assert "other games" in refusal(f"{EXPORT} {options} -o r/ --shard 1/2")
    assert contents("r") == before


@pytest.mark.parametrize("options", ["", "--shuffle", "--unique --split 80,20"])
def test_a_shard_of_the_same_games_leaves_a_finished_folder_as_it_is(options):
    write_games()
    cli(f"{EXPORT} {options} -o r/")
    before = contents("r")
    cli(f"{EXPORT} {options} -o r/ --shard 1/2")
    assert contents("r") == before
    assert names("r") == sorted(before)


def test_a_shard_does_not_take_a_damaged_folder_for_finished():
    write_games()
    cli(f"{EXPORT} -o r/")
    zero_some(Path("r/part-00001.parquet"))
    assert "damaged" in refusal(f"{EXPORT} -o r/ --shard 1/2", 1)


def test_a_finished_folder_is_incomplete_while_resume_extends_it():
    write_games()
    cli(f"{EXPORT} -o r/")
    write_games(count=300)
    with Path("g.csv").open("a") as file:
        file.write("11:0,0;")  # an illegal game, which stops the export at its last part
    cli(f"{EXPORT} -o r/ --resume -j 1", 1)
    assert "incomplete" in cli("verify r", 1).err
