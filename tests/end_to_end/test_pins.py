"""A seed's games never change. If one of these does, so do users' datasets."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json, slow
from pins import SKILLS, STORED, cases, checksum

import connectgen
from connectgen.core.environment import CACHE_DIR
from connectgen.core.version import ENGINE_VERSION

RELEASED = json.loads((STORED / "checksums.json").read_text())  # taken from commit fcc6c3c


ADDED = json.loads((STORED.parent / "format-2" / "checksums.json").read_text())


CASES = dict(cases())


def marked(names):
    def is_quick(game, player, _):
        return game in ("connect4", "tictactoe", "go", "othello") and player in SKILLS

    return [name if is_quick(*name.split()) else slow(name) for name in names if "mcts" not in name]


@pytest.mark.parametrize("name", marked(RELEASED))
def test_a_seed_gives_the_released_games(name):
    arguments, player = CASES[name], CASES[name]["player"]
    if name.startswith("go") and player in SKILLS:
        arguments = arguments | {"player": f"{player}{',' if ':' in player else ':'}cleanup=false"}
    assert checksum(arguments) == RELEASED[name]


@pytest.mark.parametrize("name", marked(ADDED))
def test_a_seed_gives_the_games_of_the_second_engine(name):
    assert (ENGINE_VERSION, checksum(CASES[name])) == (2, ADDED[name])


@pytest.mark.slow
def test_a_seed_gives_the_same_searches_by_mcts():
    wanted = {name: pin for name, pin in (RELEASED | ADDED).items() if "mcts" in name}
    line = [sys.executable, "-m", "pins", *wanted]
    own_cache = {CACHE_DIR: str(Path("c").absolute())}
    assert json.loads(subprocess.check_output(line, env=os.environ | own_cache)) == wanted


def test_every_case_is_pinned():
    assert RELEASED.keys() | ADDED.keys() == CASES.keys()


def test_a_go_folder_begun_by_the_release_resumes_to_its_games_and_columns():
    shutil.copytree(STORED / "half-written-go", "d")
    cli("generate go --board 5 -p 4 -p 5 --opening 2 -o d/ --resume")
    released = pq.read_table(STORED / "whole-go.parquet")
    assert pq.read_table("d").to_pydict() == released.to_pydict()
    assert all("opening" not in pq.read_schema(part).names for part in Path("d").glob("part-*"))
    today = connectgen.generate("go", 40, board=5, player=[4, 5], opening=2, seed=3)
    assert today["moves"] != released["moves"] and cli_json("verify d")["games"] == 40
