"""Dataset folders: resume, shards, and the libraries that load them."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import SAMPLES, cli, cli_json, contents, names, refusal, start

import connectgen
from connectgen import DataError
from connectgen.datasets.writing.staging import Staged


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


RUN = "generate connect4 -p shuffle --part-size 300"


COUNTS = (
    "games",
    "x_wins",
    "o_wins",
    "draws",
    "mean_plies",
    "distinct",
    "pairings",
    "bytes",
    "seed",
)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference") / "whole"
    return folder, cli_json(f"{RUN} -n 1000 --seed 5 -o {folder}/")


@pytest.fixture
def whole(reference):
    shutil.copytree(reference[0], "d")
    return contents("d")


def test_the_layout(whole):
    assert names("d") == ["_manifest.json", *(f"part-0000{part}.parquet" for part in range(4))]
    top = json.loads(whole["_manifest.json"])
    last = json.loads(connectgen.read("d/part-00003.parquet").schema.metadata[b"connectgen"])
    assert (top["count"], top["part_size"]) == (1000, 300)
    assert (last["count"], last["runs"][0]["start"], last["runs"][0]["count"]) == (100, 900, 100)
    assert connectgen.read("d") == connectgen.generate("connect4", 1000, player="shuffle", seed=5)
    cli(f"{RUN} -n 1000 --seed 5 -o beside/ -o g.csv")
    assert contents("beside") == whole


@pytest.mark.slow
def test_the_default_part_size_follows_the_players_alone():
    def size(arguments):
        cli(f"generate tictactoe {arguments} -o d/ --force")
        return json.loads(Path("d/_manifest.json").read_text())["part_size"]

    assert size("-n 1 -j 1") == size("-n 300k -j 2") > 100 * size("-n 1 -p mcts:sims=100000")


def test_resume_writes_only_what_is_missing(whole, reference):
    Path("d/part-00001.parquet").unlink()
    Path("d/part-00002.parquet").write_bytes(whole["part-00002.parquet"][:-50])
    untouched = Path("d/part-00000.parquet").stat().st_ino
    report = cli_json("generate connect4 -p shuffle -o d/ --resume")
    assert contents("d") == whole
    assert Path("d/part-00000.parquet").stat().st_ino == untouched
    assert all(report[key] == reference[1][key] for key in COUNTS)


def test_resume_starts_a_folder_and_extends_it(whole):
    cli(f"{RUN} -n 450 --seed 5 -o e/ --resume")
    cli(f"{RUN} -n 1000 -o e --resume")
    assert contents("e") == whole


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "--resume"),
        ("--resume --seed 6", "seed 5, not 6"),
        ("--resume --opening 2", "--opening 0, not 2"),
        ("--resume --player-o 3", "--player-o"),
        ("--resume --board 8x6", "7x6"),
        ("--resume --part-size 100", "--part-size 300, not 100"),
        ("--resume -n 10", "at least 1000"),
        ("--resume --force", "--force"),
    ],
)
def test_other_settings_are_refused_by_name(whole, arguments, named):
    assert named in refusal(f"{RUN} -o d/ {arguments}")
    assert contents("d") == whole


def test_another_engine_version_is_refused(whole):
    Path("d/_manifest.json").write_bytes(
        whole["_manifest.json"].replace(b'_version": 4, "seed', b'_version": 9, "seed')
    )
    assert "engine version, 9" in refusal(f"{RUN} -o d/ --resume")


def spell_the_balancer_as_edition_3(folder):
    """Rewrite a folder's manifest as version 0.4 wrote it, and drop the parts."""
    path = Path(folder, "_manifest.json")
    manifest = json.loads(path.read_text())
    (run,) = manifest["runs"]
    run["balancer"] = run["balancer"].replace("edition=4", "edition=3").partition(",weights")[0]
    path.write_text(json.dumps(manifest))
    for part in Path(folder).glob("part-*"):
        part.unlink()


@pytest.mark.slow
def test_a_folder_that_an_earlier_master_only_balanced_resumes():
    line = "generate connect4 -p 3 --balance --part-size 2 --seed 1 -o d/"
    cli(f"{line} -n 4")
    moves = connectgen.read("d")["moves"]
    spell_the_balancer_as_edition_3("d")
    cli(f"{line} --resume")
    assert connectgen.read("d")["moves"] == moves


@pytest.mark.slow
def test_a_folder_that_an_earlier_network_balanced_is_refused():
    line = "generate go -p 3 --balance --seed 1 -o d/"
    cli(f"{line} -n 1")
    spell_the_balancer_as_edition_3("d")
    assert "--balance by master:edition=3" in refusal(f"{line} --resume")


def test_force_removes_only_our_files(whole):
    Path("d/notes.txt").write_text("mine")
    cli(f"{RUN} -n 10 -o d/ --force")
    assert names("d") == ["_manifest.json", "notes.txt", "part-00000.parquet"]
    Path("spark").mkdir()
    Path("spark/part-00000.parquet").write_text("theirs")
    assert "not connectgen's" in refusal(f"{RUN} -n 10 -o spark/ --force")
    assert contents("spark") == {"part-00000.parquet": b"theirs"}


@pytest.mark.slow
def test_shards_at_once_or_in_turn_fill_one_folder(whole):
    line = RUN + " -n 1000 --seed 5 -j 1 -q --shard {}/5 -o e/"
    runs = [start(line.format(shard)) for shard in (1, 2, 4, 5)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * 4
    assert "missing part-00002.parquet" in refusal("stats e", 1)
    assert cli_json(line.format(3))["games"] == 300
    assert contents("e") == whole


def test_a_shard_with_no_part_says_so():
    assert "more shards than parts" in cli(f"{RUN} -n 1000 --seed 5 --shard 6/6 -o e/").err


def test_shards_in_folders_of_their_own_are_gathered_by_copying(whole):
    for shard in (1, 2):
        cli(f"{RUN} -n 1000 --seed 5 --shard {shard}/2 -o own{shard}/")
        shutil.copytree(f"own{shard}", "all", dirs_exist_ok=True)
    assert contents("all") == whole


def test_resume_clears_a_dead_runs_leftovers_but_not_a_live_ones(whole):
    with Staged(Path("d/part-00001.parquet"), force=True, rivals="ignore") as live:
        dead = Path("d/.part-00002.parquet.0.connectgen-tmp")
        dead.write_text("half")
        cli(f"{RUN} -o d/ --resume")
        assert live.temporary.exists()
        assert not dead.exists()


def test_verify_names_missing_foreign_and_damaged_parts(whole):
    Path("d/part-00000.parquet").unlink()
    Path("d/part-00001.parquet").write_bytes(whole["part-00002.parquet"])
    Path("d/part-00002.parquet").write_bytes(whole["part-00002.parquet"][:999])
    for name in ("README.md", ".gitattributes", "notes.txt"):
        Path("d", name).write_text("hello")
    report = cli_json("verify d", 1)
    causes = (
        "notes.txt is foreign",
        "missing part-00000",
        "00001.parquet is foreign",
        "00002.parquet is damaged",
    )
    assert report["games"] == 100
    assert all(cause in problem for cause, problem in zip(causes, report["problems"], strict=True))
    with pytest.raises(DataError, match="incomplete"):
        connectgen.read("d")
    assert "foreign" in refusal(f"{RUN} -o d/ --resume", 1)


def test_other_libraries_load_folders(whole, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    import datasets
    import duckdb
    import pandas
    import polars

    cli("generate go --board 5 -n 7 -o one/")
    for name in ("d", "one"):
        moves = connectgen.read(name)["moves"].to_pylist()
        assert [list(each) for each in pandas.read_parquet(name)["moves"]] == moves
        assert polars.read_parquet(f"{name}/*.parquet")["moves"].to_list() == moves
        assert [
            row[0] for row in duckdb.sql(f"select moves from '{name}/*.parquet'").fetchall()
        ] == moves
        assert list(datasets.load_dataset(name)["train"]["moves"]) == moves
