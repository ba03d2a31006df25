"""The cache of compiled kernels."""

import os
import shutil
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest
from helpers import ROOT, cli, cli_json, thorough

GENERATE = "generate {} -p 1 -n 50 --seed 1 -o - --format csv"
COUNT_WINS = "generate misere -p 1 -n 99 --seed 1 --no-output"
HARMS = [
    lambda content: b"",
    lambda content: content[: len(content) // 2],
    lambda content: content[:-6000] + bytes(4096) + content[-1904:],
]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, for the processes that the test starts."""
    folder = tmp_path / "cache"
    folder.mkdir()
    monkeypatch.setenv("CONNECTGEN_CACHE_DIR", str(folder))
    return folder


def python(*arguments):
    return subprocess.check_output([sys.executable, "-B", *arguments], text=True).split()


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(cache):
    line = GENERATE.format("misere")
    games = cli(line, afresh=True).out
    for file, harm in zip(cache.glob("*.kernel"), cycle(HARMS)):
        file.write_bytes(harm(file.read_bytes()))
    again = cli(line, afresh=True)
    assert again.out == games
    assert "Compiling" in again.err
    mended = cli(line, afresh=True)
    assert mended.out == games
    assert "Compiling" not in mended.err


@pytest.mark.slow
@pytest.mark.thorough
def test_many_processes_fill_a_cold_cache_at_once(launch, cache):
    lines = [GENERATE.format(game) for game in ("misere", "nineboard", "tictactoe")]
    runs = [launch(line) for line in lines]
    cold = [run.communicate() for run in runs]
    assert any("Compiling" in err for _, err in cold)
    for line, (out, _) in zip(lines, cold, strict=True):
        warm = cli(line, afresh=True)
        assert warm.out == out
        assert "Compiling" not in warm.err


READ_A_FIELD = """
import sys
from connectgen.jit.decorators import jitted, kernel
from connectgen.jit.scalar import out_of_line
from connectgen.jit.records import layout, new_record

@jitted
def helper(record):
    out_of_line()
    return record.wanted

@kernel
def direct(record):
    return record.wanted

@kernel
def indirect(record):
    return helper(record)

for order in sys.argv[1:]:
    record = new_record(layout(**dict.fromkeys(order.split(), int)), wanted=1, other=2)
    print(direct(record), indirect(record))
"""


def test_code_that_two_processes_compiled_stays_apart_in_a_third(cache):
    Path("program.py").write_text(READ_A_FIELD)
    assert python("program.py", "wanted other") == ["1", "1"]
    assert python("program.py", "other wanted") == ["1", "1"]
    assert python("program.py", "wanted other", "other wanted") == ["1"] * 4
    assert len(list(cache.iterdir())) == 6  # three functions, for each of two layouts


def test_only_our_own_unused_entries_are_pruned(cache):
    name = "0123456789abcdef" * 2
    old = [cache / f"{name}.kernel", cache / f"{name}.stamp", cache / "mine"]
    for path in old:
        path.touch()
        os.utime(path, (0, 0))
    Path("program.py").write_text(READ_A_FIELD)
    python("program.py", "wanted other")
    assert [path.name for path in old if path.exists()] == ["mine"]


HELPERS = """
import numpy as np
from connectgen.jit.decorators import jitted

@jitted
def count(n):
    def step():
        return 1
    return count(n - 1) + step() if n else 0

@jitted
def through(pair):
    return pair[0].get()

LARGE = np.arange(1_000_000)  # which numba reads at its address in this process

@jitted
def look_up(n):
    return LARGE[n]

@jitted
def by_address(n):
    return look_up(n)

def adder(k):
    return jitted(lambda n: n + k)
"""
GAME = """
from typing import NamedTuple
from connectgen.jit.decorators import inlined
from connectgen.jit.methods import with_jitted_methods

class Fields(NamedTuple):
    size: int

@with_jitted_methods
class Game(Fields):
    @inlined
    def get(self):
        return self.size * 10
"""
CALLER = """
from connectgen.jit.decorators import kernel
from game import Game
from shared import adder, by_address, count, through

add = adder({k})

@kernel
def main(game):
    return count(3), through((game, 0.5)), add(by_address(1))

print(*main(Game(2)), sum(count.stats.cache_hits.values()))
"""


def test_a_new_kernel_takes_helpers_from_the_cache_but_never_stale_ones(cache):
    def run(k, helpers, game):
        """Return the three results, and how often `count` came from the cache."""
        Path("caller.py").write_text(CALLER.format(k=k))
        Path("shared.py").write_text(helpers)
        Path("game.py").write_text(game)
        return list(map(int, python("caller.py")))

    assert run(1, HELPERS, GAME) == [3, 20, 2, 0]
    assert run(2, HELPERS, GAME.replace("10", "20")) == [3, 40, 3, 1]
    assert run(2, HELPERS.replace("return 1", "return 2"), GAME) == [6, 20, 3, 0]


@pytest.mark.slow
def test_an_unwritable_cache_only_costs_time():
    done = cli("generate misere -p 1 -n 5 --no-output", env={"CONNECTGEN_CACHE_DIR": "/proc/x"})
    assert "writable folder" in done.err
    assert "5 games" in done.out


@pytest.mark.slow
def test_the_cache_cannot_go_stale_and_the_install_is_never_written(cache):
    shutil.copytree(ROOT / "connectgen", "connectgen", ignore=shutil.ignore_patterns("__pycache__"))
    games = Path("connectgen/games")
    shutil.copytree(ROOT / "examples/games/misere", games / "misere")
    env = {"CONNECTGEN_GAMES_PATH": "", "PYTHONDONTWRITEBYTECODE": "1"}
    installed = set(Path("connectgen").rglob("*"))

    def x_wins_after(path, old, new):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return cli_json(COUNT_WINS, env=env)["x_wins"]

    # No kernel imports a game's methods, and those reach `stone_of` only through an import.
    fewer = cli_json(COUNT_WINS, env=env)["x_wins"]
    assert x_wins_after(games / "misere/rules.py", "LINE, -stone", "LINE, stone") > fewer
    assert x_wins_after(games / "interface.py", "1 - 2 * side", "2 * side - 1") == fewer
    assert set(Path("connectgen").rglob("*")) == installed


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        thorough("from .geometry import SIGN"),
        "import outside; SIGN = outside.SIGN",
        "SIGN = int(open('sign.txt').read())",
    ],
)
@pytest.mark.thorough
def test_any_change_to_a_games_tables_compiles_it_again(line, tmp_path):
    rules = Path(shutil.copytree(ROOT / "examples/games/misere", "games/misere"), "rules.py")
    text = rules.read_text().replace("LINE, -stone", "LINE, SIGN * stone")
    rules.write_text(text.replace("GRID = ", f"{line}\nGRID = ", 1))
    env = {"CONNECTGEN_GAMES_PATH": str(tmp_path / "games"), "PYTHONDONTWRITEBYTECODE": "1"}

    def wins_with(sign):
        for name in ("games/misere/geometry.py", "outside.py"):
            Path(name).write_text(f"SIGN = {sign}")
        Path("sign.txt").write_text(str(sign))
        report = cli_json(COUNT_WINS, env=env)
        return report["x_wins"], report["o_wins"]

    x_wins, o_wins = wins_with(-1)
    assert x_wins != o_wins
    assert wins_with(1) == (o_wins, x_wins)
