"""What an output held stays readable until its replacement exists."""

import json
import os
import shutil
import signal
from functools import partial
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sabotage
from helpers import OLD, cli, contents, load_rows, names, refusal

import connectgen
from connectgen.datasets.folders.folder import places_of

pytestmark = pytest.mark.slow

NEW = "generate tictactoe -p 1 -n 7 --seed 2 -q -j 1"


def games_in(name):
    return connectgen.read(name, workers=1)["moves"].to_pylist()


def rows_in(name):
    """An export's folder is read as our own readers would find its files."""
    if not Path(name).is_dir():
        return load_rows(name)["move"].tolist()
    files = {f.name: f for place in reversed(places_of(Path(name))) for f in place.glob("part-*")}
    return [
        move for name in sorted(files) for move in pq.read_table(files[name])["move"].to_pylist()
    ]


def bytes_in(name):
    return Path(name).read_bytes()


WRITES = [
    ("o.csv", f"{OLD} -o o.csv", f"{NEW} -o o.csv --force", games_in),
    ("o.parquet", f"{OLD} -o o.parquet", f"{NEW} -o o.parquet --force", games_in),
    ("o", f"{OLD} -o o/ --part-size 1", "convert new.csv -o o/ --part-size 4 --force", games_in),
    ("o", f"{OLD} -o o/ --part-size 2", f"{NEW} -o o/ --force", games_in),
    ("o", f"{OLD} -o o/", "match tictactoe -p 1 -p 2 -n 4 --seed 1 -o o/ --force", games_in),
    ("o.jsonl", f"{OLD} -o o.jsonl", "play tictactoe -p human --record o.jsonl", games_in),
    (
        "o.npz",
        "export new.csv --as positions --max-ply 1 -o o.npz",
        "export new.csv --as positions -o o.npz --force",
        rows_in,
    ),
    ("o", "export new.csv --max-ply 1 -o o/", "export new.csv --shuffle -o o/ --force", rows_in),
    (
        "o.npz",
        "train qtable --rounds 9 --epsilons '' --seed 1 -o o.npz",
        "train qtable --from new.csv -o o.npz --force",
        bytes_in,
    ),
]


@pytest.mark.parametrize(("name", "first", "second", "read"), WRITES)
def test_a_kill_at_any_step_leaves_the_old_data_or_the_new(name, first, second, read):
    def run(folder, status=0, prepare=None):
        return cli(
            second, status, stdin="1\n4\n2\n5\n3\n", cwd=Path(folder).absolute(), prepare=prepare
        )

    Path("before").mkdir()
    cli(f"{NEW} -o before/new.csv")
    cli(first, cwd=Path("before").absolute())
    run(shutil.copytree("before", "after"))
    old, new, found = read(f"before/{name}"), read(f"after/{name}"), []
    for step in range(200):
        folder = shutil.copytree("before", f"step-{step}")
        if run(folder, None, partial(sabotage.kill_at, step)).returncode == 0:
            break
        found.append([old, new].index(read(f"{folder}/{name}")))
        if step % 3 == 0 and "--record" not in second:  # and the next run clears up
            run(folder)
            assert read(f"{folder}/{name}") == new
            assert not list(Path(folder).rglob(".*"))
    assert old != new
    assert found == sorted(found)
    assert 2 <= len(found) < 200


@pytest.mark.parametrize("step", range(8))
def test_a_hangup_between_two_renames_is_held_back(step):
    cli(f"{OLD} -o g.csv")
    done = cli(
        f"{NEW} -o g.csv --force", None, prepare=partial(sabotage.kill_at, step, signal.SIGHUP)
    )
    assert done.returncode in (0, 143)
    assert len(games_in("g.csv")) in (5, 7)
    assert json.loads(Path("g.csv.manifest").read_text())["count"] == len(games_in("g.csv"))


@pytest.mark.parametrize(
    "line", ["convert a.parquet", "match tictactoe -p 1 -p 2 -n 7", f"{NEW} -o vol/g.csv"]
)
def test_a_folder_is_staged_inside_itself(line):
    cli(f"{NEW} -o a.parquet")
    cli(f"{OLD} -o vol/")
    cli(f"{line} -o vol/ --force", prepare=partial(sabotage.confine_to, "vol"))
    assert len(games_in("vol")) == 7


def test_a_run_that_fails_at_once_leaves_the_old_folder():
    Path("bad.py").write_text("def p(board, legal): raise ValueError")
    cli(f"{OLD} -o f/")
    before = contents("f")
    assert "bad.p failed" in refusal("generate -p python:fn=bad.p -n 9 -o f/ --force", 1)
    assert contents("f") == before
    assert names("f") == sorted(before)


def test_a_folder_that_was_extended_too_far_can_be_cut_back():
    cli("generate tictactoe -n 1000 --part-size 100 --seed 1 -o g/")
    cli("generate tictactoe -n 1B --seed 1 -o g/ --shard 13/10000000")
    assert "-n from 1300 up" in refusal("stats g", 1)
    assert "at least 1300" in refusal("generate tictactoe -n 1299 -o g/ --resume")
    cli("generate tictactoe -n 1300 -o g/ --resume")
    assert connectgen.read("g") == connectgen.generate("tictactoe", 1300, seed=1)


def add_column(path):
    table = pq.read_table(path)
    pq.write_table(table.append_column("note", pa.array(["mine"] * len(table))), path)


def edit(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        ("g.parquet", add_column, "'note'"),
        ("g.json", edit("{", '{"note":1,'), "'note'"),
        ("g.jsonl", edit("{", '{"note":1,'), "keys in its games"),
        ("g.csv", edit("11", "My games\n11"), "title"),
    ],
)
def test_recording_refuses_before_play_to_drop_what_the_user_added(name, change, named):
    cli(f"{OLD} -o {name}")
    change(Path(name))
    before = contents()
    done = cli(f"play tictactoe -p human --record {name}", 2, stdin="1\n4\n2\n5\n3\n")
    assert named in done.err
    assert "to move" not in done.out
    assert contents() == before


def test_without_locks_nothing_that_may_be_live_is_removed():
    line = "generate tictactoe -n 40 --part-size 10 --seed 1 -o d/ --shard {}/2"
    cli(line.format(1), prepare=sabotage.without_locks)
    live, dead = (Path(f"d/.part-0000{n}.parquet.0.connectgen-tmp") for n in (1, 3))
    live.touch(), dead.touch(), os.utime(dead, (0, 0))
    cli(line.format(2), prepare=sabotage.without_locks)
    assert live.exists()
    assert not dead.exists()
    assert len(games_in("d")) == 40


@pytest.mark.parametrize("name", ["g.csv", "g.parquet", "d/"])
def test_a_replacement_keeps_the_mode(name):
    cli(f"{OLD} -o {name}")
    file = Path("d/part-00000.parquet" if name == "d/" else name)
    file.chmod(0o600)
    cli(f"{NEW} -o {name} --force")
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_refused_run_changes_nothing_that_a_killed_one_left():
    Path("old").mkdir()
    cli(f"{OLD} -o old/o.csv -o old/o.json")
    for step in count():
        folder = shutil.copytree("old", f"step-{step}")
        outputs = f"-o {folder}/o.csv -o {folder}/o.json"
        if not cli(
            f"{NEW} {outputs} --force", None, prepare=partial(sabotage.kill_at, step)
        ).returncode:
            break
        games, left = games_in(f"{folder}/o.csv"), contents(folder)
        assert "--force" in refusal(f"{NEW} {outputs}")
        assert contents(folder) == left
        refusal(f"{NEW} -o {folder}/o.csv -o {folder}/o.json/no.csv --force")
        assert games_in(f"{folder}/o.csv") == games
    assert step > 4
