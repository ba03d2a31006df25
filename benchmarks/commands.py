"""Whole commands, timed from outside."""

import compileall
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import connectgen
from benchmarks.measure import Finished, Row, command, in_turn, ratios, release_folder, typical

HEADLINE = ("generate", "--board", "10x10", "--skill", 5, "--seed", 1, "-q")
RANDOM_CONNECT4 = ("generate", "connect4", "--skill", 1, "--seed", 1, "-q")
FORMATS = ("csv", "json", "parquet")
READINGS = [(reader, suffix) for suffix in ("csv", "parquet") for reader in ("stats", "verify")]
FIRST_USE = (
    "generate -n 1000 --opening 4 -o g.parquet",
    "verify g.parquet",
    "show g.parquet",
    "export g.parquet -o rows.npz",
    "match -p 5 -p mcts:sims=100 -n 4",
)
ROUNDS = 11  # one run's time can stray by a third


def whole_commands() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _start_up(folder)
        yield from _headline(folder)

    yield _export()


def _seconds(*arguments: object) -> float:
    return command(*arguments).seconds


def _start_up(folder: Path) -> Iterator[Row]:
    small = ("generate", "-n", 1000, "--force", "-o", folder / "small.parquet")
    hush = {"stderr": subprocess.DEVNULL}
    cold = [
        command(*small, env=os.environ | {"CONNECTGEN_CACHE_DIR": str(folder / str(n))}, **hush)
        for n in range(3)
    ]
    command(*small, **hush)
    helps, warm = in_turn(partial(_seconds, "--help"), lambda: command(*small, **hush).seconds)
    yield Row("`--help`", helps, " s", 0.3, 0.2, lower=True)
    yield Row("`generate -n 1000`, warm", warm, " s", 1.5, 1, lower=True)
    yield Row("the same on first use", [run.seconds for run in cold], " s", 20, 8, lower=True)


def _packages() -> tuple[Path, Path]:
    """The folders of this clone, and of the release."""
    compileall.compile_dir(release_folder() / "connectgen", quiet=1)
    return Path(connectgen.__file__).parent.parent, release_folder()


def default_commands() -> Iterator[Row]:
    """A move of `generate GAME`. Hex's skills play other games than they did, so it is left out."""

    def nanoseconds(package: Path, game: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            env = os.environ | {"PYTHONPATH": str(package)}
            run = command("generate", game, "--seed", 1, "-q", "--json", env=env, cwd=folder)
        report = json.loads(run.output)
        return 1e6 * report["ms_per_game"] / report["mean_plies"]

    for game in ("connect", "connect4", "gomoku", "nineboard", "ultimate", "othello", "go"):
        timers = (partial(nanoseconds, package, game) for package in _packages())
        ours, theirs = in_turn(*timers, repeats=3)
        times = {"ours": typical(ours, "ns"), "peer": typical(theirs, "ns")}
        yield Row(f"a move of `generate {game}`", ratios(ours, theirs), "x", 1, 0.5, True, **times)


def first_use(repeats: int = 7) -> Iterator[Row]:
    """A newcomer's first five commands. The two versions take turns at each."""

    def seconds(package: Path, folder: str, line: str) -> float:
        env = os.environ | {"CONNECTGEN_CACHE_DIR": f"{folder}/cache", "PYTHONPATH": str(package)}
        return command(*line.split(), "-q", env=env, cwd=folder).seconds

    ours, theirs = [], []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            sides = list(zip(_packages(), (one, other), strict=True))
            taken = [[seconds(*side, line) for side in sides] for line in FIRST_USE]
        ours.append(sum(pair[0] for pair in taken))
        theirs.append(sum(pair[1] for pair in taken))
    times = {"ours": typical(ours, "s"), "peer": typical(theirs, "s")}
    work = "the first five commands, from an empty cache"
    yield Row(work, ratios(ours, theirs), "x", 1.05, 0.5, True, **times)


def _headline(folder: Path) -> Iterator[Row]:
    def generate(suffix: str | None, games: str = "1M") -> Finished:
        if not suffix:
            return command(*HEADLINE, "-n", games, "-j", 2, "--no-output")
        for old in folder.glob(f"games.{suffix}*"):
            old.unlink()
        return command(*HEADLINE, "-n", games, "-j", 2, "-o", folder / f"games.{suffix}")

    def one_round(games: str = "1M") -> dict[object, Finished]:
        runs: dict[object, Finished] = {each: generate(each, games) for each in (None, *FORMATS)}
        for reader, suffix in READINGS:
            runs[reader, suffix] = command(reader, folder / f"games.{suffix}", "-j", 2, "-q")
        return runs

    one_round("1000")  # which compiles
    rounds = [one_round() for _ in range(ROUNDS)]
    seconds = {work: [runs[work].seconds for runs in rounds] for work in rounds[0]}
    for suffix in FORMATS:
        yield Row(f"the headline to {suffix}", seconds[suffix], " s", 15, 2, lower=True)
    for suffix in FORMATS:
        times = {"ours": typical(seconds[suffix], "s"), "peer": typical(seconds[None], "s")}
        slower = ratios(seconds[suffix], seconds[None])
        yield Row(f"{suffix}, against `--no-output`", slower, "x", 1.4, 1.2, True, **times)
    for reader, suffix in READINGS:
        ours = seconds[reader, suffix]
        times = {"ours": typical(ours, "s"), "peer": typical(seconds[suffix], "s")}
        work = f"`{reader}` of the {suffix}, against generating it"
        yield Row(work, ratios(ours, seconds[suffix]), "x", 1, 0.5, True, **times)
    peaks = {suffix: max(runs[suffix].megabytes for runs in rounds) for suffix in FORMATS}
    yield Row(
        "peak memory, 1M games, the worst format", [max(peaks.values())], " MB", 400, 250, True
    )
    large = generate("parquet", "10M").megabytes
    sizes = {"ours": f"{large:.0f} MB", "peer": f"{peaks['parquet']:.0f} MB"}
    yield Row(
        "peak memory, 10M against 1M", [large / peaks["parquet"]], "x", 1.15, 1.05, True, **sizes
    )


def _export() -> Row:
    def rate(path: Path) -> float:
        began = time.perf_counter()
        rows = sum(len(batch["move"]) for batch in connectgen.positions(path, workers=1))
        return rows / (time.perf_counter() - began) / 1e6

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "games.parquet"
        command("generate", "--skill", 3, "-n", "200k", "--seed", 1, "-q", "-o", path)
        rate(path)
        (rates,) = in_turn(partial(rate, path))
    return Row("positions in memory, 9x9, one worker", rates, "M rows/s", 3, 10)


def at_scale() -> Iterator[Row]:
    """Random 9x9 games to a folder, and the size of Othello-GPT's data set."""
    random, peaks = ("generate", "--skill", 1, "--seed", 1, "-q", "--json"), []
    for games in ("1M", "10M", "100M"):
        with tempfile.TemporaryDirectory() as folder:
            run = command(*random, "-n", games, "-o", f"{folder}/games/")
        peaks.append(run.megabytes)
        size = json.loads(run.output)["bytes"] / 1e6
        cost = f"{run.seconds:.1f} s, {size:,.0f} MB on disk, peak {run.megabytes:.0f} MB"
        if games == "1M":
            yield Row("1M games to a folder: peak memory", peaks[:], " MB", 500, 300, True, cost)
        else:
            work = f"{games} games: peak memory against 1M"
            yield Row(work, [peaks[-1] / peaks[0]], "x", 1.25, 1.1, True, cost)
    with tempfile.TemporaryDirectory() as folder:
        games, tokens = f"{folder}/games.parquet", ("--as", "tokens", "--vocab", "othello-gpt")
        made = _seconds("generate", "othello", *random[1:], "-n", "20M", "-o", games)
        yield Row("20M random Othello games to Parquet", [made], " s", None, 20, lower=True)
        exported = _seconds("export", games, *tokens, "-q", "-o", f"{folder}/tokens.npz")
        yield Row("from there to tokens", [exported], " s")
