"""A seed's games never change. If one of these does, so do users' datasets."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json, contents, refusal, slow
from pins import PINNED, SKILLS, STORED, cases, checksum

from connectgen.core.environment import CACHE_DIR

THIRD = STORED.parent / "format-2" / "0.3"
CASES = dict(cases())


def marked(names):
    def is_quick(game, player, _):
        return game in ("connect4", "tictactoe", "go", "othello") and player in SKILLS

    return [name if is_quick(*name.split()) else slow(name) for name in names if "mcts" not in name]


@pytest.mark.parametrize("name", marked(PINNED))
def test_a_seed_gives_the_released_games(name):
    assert checksum(CASES[name]) == PINNED[name]


@pytest.mark.slow
@pytest.mark.thorough
def test_a_seed_gives_the_same_searches_by_mcts():
    wanted = {name: pin for name, pin in PINNED.items() if "mcts" in name}
    line = [sys.executable, "-m", "pins", *wanted]
    own_cache = {CACHE_DIR: str(Path("c").absolute())}
    assert json.loads(subprocess.check_output(line, env=os.environ | own_cache)) == wanted


def test_every_case_is_pinned():
    assert PINNED.keys() == CASES.keys()


def test_a_folder_of_the_first_engine_is_not_resumed_and_its_parts_stay_readable():
    shutil.copytree(STORED / "half-written-go", "d")
    before = contents("d")
    assert "connectgen 0.1" in refusal("generate go --board 5 -p 4 -p 5 -o d/ --resume")
    assert contents("d") == before and cli_json("verify d/part-00002.parquet")["invalid"] == 0


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("games", "generate connect4"),
        ("rows", f"export {THIRD}/games.parquet --label 4 --split 80,20"),
    ],
)
def test_a_folder_that_version_3_left_half_written_resumes_with_the_same_command(name, line):
    shutil.copytree(THIRD / f"half-written-{name}", "d")
    before = contents("d")
    cli(f"{line} -o d/ --resume")
    assert all(contents("d")[part] == before[part] for part in before if part[0] != "_")
    parts = sorted(Path("d").glob("part-*" if name == "games" else "train-*"))
    whole = pq.read_table(THIRD / ("games.parquet" if name == "games" else "rows.train.parquet"))
    assert pq.read_table(parts).to_pydict() == whole.to_pydict()


@pytest.mark.slow
def test_a_folder_is_not_resumed_with_a_corrected_scorer():
    for player, status in ((1, 0), (5, 2)):
        line = f"generate hex --board 5 --swap -p {player} --opening 1"
        cli(f"{line} -n 4 --part-size 2 -o d/ --force")
        manifest = Path("d/_manifest.json")
        for path in Path("d").glob("part-*"):
            path.unlink()
        manifest.write_text(manifest.read_text().replace('e_version": 4', 'e_version": 2'))
        cli(f"{line} -o d/ --resume", status)
