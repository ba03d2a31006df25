"""The cache of compiled kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli, cli_json, thorough


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again_and_an_unused_one_is_pruned(tmp_path):
    cache, line = tmp_path / "cache", "generate misere -p 1 -n 50 --seed 1 -o - --format csv"
    old, mine = cache / f"{'0123456789abcdef' * 2}.kernel", cache / "mine"
    cache.mkdir()
    for path in (old, mine):
        path.touch()
        os.utime(path, (0, 0))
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


@pytest.mark.slow
@pytest.mark.thorough
def test_many_processes_on_a_cold_cache(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("CONNECTGEN_CACHE_DIR", str(tmp_path / "cache"))
    games = ("misere", "nineboard", "tictactoe")
    lines = [f"generate {game} -p 1 -n 50 --seed 1 -o - --format csv" for game in games]
    cold = [run.communicate() for run in [launch(line) for line in lines]]
    assert any("Compiling" in err for _, err in cold)
    for line, (out, _) in zip(lines, cold, strict=True):
        warm = cli(line, afresh=True)
        assert warm.out == out and "Compiling" not in warm.err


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


def test_code_that_two_processes_compiled_stays_apart_in_a_third(monkeypatch):
    def run(*orders):
        return subprocess.check_output([sys.executable, "program.py", *orders]).split()

    monkeypatch.setenv("CONNECTGEN_CACHE_DIR", str(Path("cache").absolute()))
    Path("program.py").write_text(READ_A_FIELD)
    assert run("wanted other") == run("other wanted") == [b"1"] * 2
    assert run("wanted other", "other wanted") == [b"1"] * 4
    assert len(list(Path("cache").iterdir())) == 6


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


def test_a_new_kernel_takes_helpers_from_the_cache_but_never_stale_ones(monkeypatch):
    def run(k, helpers, game):
        for name, text in (("caller", CALLER.format(k=k)), ("shared", helpers), ("game", game)):
            Path(f"{name}.py").write_text(text)
        return subprocess.check_output([sys.executable, "-B", "caller.py"], text=True).strip()

    monkeypatch.setenv("CONNECTGEN_CACHE_DIR", str(Path("cache").absolute()))
    assert run(1, HELPERS, GAME) == "3 20 2 0"
    assert run(2, HELPERS, GAME.replace("10", "20")) == "3 40 3 1"
    assert run(2, HELPERS.replace("return 1", "return 2"), GAME) == "6 20 3 0"


@pytest.mark.slow
def test_an_unwritable_cache_only_costs_time():
    done = cli("generate misere -p 1 -n 5 --no-output", env={"CONNECTGEN_CACHE_DIR": "/proc/x"})
    assert "writable folder" in done.err and "5 games" in done.out


@pytest.mark.slow
def test_the_cache_cannot_go_stale_and_the_install_is_never_written(tmp_path):
    shutil.copytree(ROOT / "connectgen", "connectgen", ignore=shutil.ignore_patterns("__pycache__"))
    games = shutil.copytree(ROOT / "examples/games/misere", Path("connectgen/games/misere")).parent
    env = {"CONNECTGEN_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    env["CONNECTGEN_GAMES_PATH"] = ""
    installed = set(Path("connectgen").rglob("*"))

    def x_wins_after(path, old, new):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return cli_json("generate misere -p 1 -n 99 --seed 1 --no-output", env=env)["x_wins"]

    # No kernel imports a game's methods, and those reach `stone_of` only through an import.
    fewer = x_wins_after(games / "misere/rules.py", "", "")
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
def test_any_change_to_a_games_tables_compiles_it_again(line, tmp_path):
    rules = Path(shutil.copytree(ROOT / "examples/games/misere", "games/misere"), "rules.py")
    text = rules.read_text().replace("LINE, -stone", "LINE, SIGN * stone")
    rules.write_text(text.replace("GRID = ", f"{line}\nGRID = ", 1))
    env = {"CONNECTGEN_GAMES_PATH": str(tmp_path / "games"), "PYTHONDONTWRITEBYTECODE": "1"}
    wins = []
    for sign in (-1, 1):
        for name in ("games/misere/geometry.py", "outside.py"):
            Path(name).write_text(f"SIGN = {sign}")
        Path("sign.txt").write_text(str(sign))
        report = cli_json("generate misere -p 1 -n 99 --seed 1 --no-output", env=env)
        wins.append((report["x_wins"], report["o_wins"]))
    assert wins[0] == wins[1][::-1] != wins[1]
