"""Where a whole command spends CPU time, as the difference between a short and a long run."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.commands import HEADLINE, RANDOM_CONNECT4
from benchmarks.measure import Finished, Row, command, in_turn, keep_to_one_cpu, ratios, typical
from benchmarks.selfplay import openspiel_ns

REPEATS = 3


def shares_and_scaling() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _shares(folder)
        yield from _two_workers(folder)
        yield from _export_memory(folder)


def folder_share() -> Iterator[Row]:
    """The parent's share of the CPU time that more games cost, when they go to a folder."""

    def run(games: str) -> Finished:
        with tempfile.TemporaryDirectory() as folder:
            return command(*HEADLINE, "-n", games, "-j", 2, "-o", f"{folder}/games/")

    run("1M")  # which compiles
    shares = []
    for _ in range(REPEATS):
        short = run("1M")
        long = run("10M")
        shares.append(100 * (long.parent_cpu - short.parent_cpu) / (long.cpu - short.cpu))
    yield Row("the parent's share, the headline to a folder", shares, "%", 3, 1, lower=True)
    work = "peak memory, 10M against 1M"
    sizes = {"ours": f"{long.megabytes:.0f} MB", "peer": f"{short.megabytes:.0f} MB"}
    yield Row(work, [long.megabytes / short.megabytes], "x", 1.15, 1.05, lower=True, **sizes)


def splitting() -> Iterator[Row]:
    """The default split of 200,000 default games, against a split by game alone."""
    with tempfile.TemporaryDirectory() as folder:
        run = partial(command, cwd=folder)
        for name, games in (("few", "20k"), ("many", "200k")):
            run("generate", "-n", games, "--seed", 1, "-q", "-o", f"{name}.parquet")
        line = "--split", "90,10", "--force", "-q", "-o", "rows.parquet"
        run("export", "few.parquet", *line)  # which may compile, and so take more memory
        few = run("export", "few.parquet", *line)
        both, by_game = in_turn(
            lambda: run("export", "many.parquet", *line),
            lambda: run("export", "many.parquet", *line, "--split-by", "game"),
            repeats=3,
        )
    times = [[each.seconds for each in runs] for runs in (both, by_game)]
    seconds = [typical(each, "s") for each in times]
    yield Row("`--split` over `--split-by game`", ratios(*times), "x", 2, 1.3, True, *seconds)
    peaks = [each.megabytes for each in both]
    yield Row("its peak memory", peaks, " MB", 300, 200, True)
    yield Row(
        "the same, over that for a tenth", ratios(peaks, [few.megabytes] * 3), "x", 1.15, 1.05, True
    )


def _extra(line: Sequence[object], output: Path, games: int) -> tuple[float, float]:
    """The parent's share of what more games cost, and that cost in nanoseconds a move."""
    runs = []
    for count in (games // 4, games):
        runs.append(command(*line, "-n", count, "-j", 2, "--json", "-o", output))
        for file in output.parent.glob(f"{output.name}*"):
            file.unlink()
    short, long = runs
    moves = (games - games // 4) * json.loads(long.output)["mean_plies"]
    cpu = long.cpu - short.cpu
    return 100 * (long.parent_cpu - short.parent_cpu) / cpu, 1e9 * cpu / moves


def _shares(folder: Path) -> Iterator[Row]:
    """The runs are long, since the parent's start varies by as much as it spends on 2M games."""
    cases = [
        ("the headline", HEADLINE, 10_000_000, "parquet", "gomoku(size=10)", (22, 35)),
        ("the headline", HEADLINE, 10_000_000, "csv", None, ()),
        ("the headline", HEADLINE, 10_000_000, "json", None, ()),
        ("random `connect4`", RANDOM_CONNECT4, 20_000_000, "parquet", "connect_four", (30, 75)),
    ]
    for work, line, games, suffix, peer, targets in cases:
        command(*line, "-n", 1, "--force", "-o", folder / f"warm.{suffix}")
        shares, costs, theirs = [], [], []
        for _ in range(REPEATS):
            share, cost = _extra(line, folder / f"games.{suffix}", games)
            shares, costs = [*shares, share], [*costs, cost]
            theirs += [openspiel_ns(peer)] if peer else []
        limits = (6, 2) if line is HEADLINE else (None, None)
        yield Row(f"the parent's share, {work} to {suffix}", shares, "%", *limits, lower=True)
        if peer:
            times = {"ours": typical(costs, "ns a move"), "peer": typical(theirs, "ns")}
            name = f"OpenSpiel's random move over all our CPU, {work} to {suffix}"
            yield Row(name, ratios(theirs, costs), "x", *targets, **times)


def _two_workers(folder: Path) -> Iterator[Row]:
    """Less the time of a run of one game, which is all starting up.

    One worker is kept to one CPU, or its parent would read and write on the other.
    """
    small, large, rows = (folder / f"{name}.parquet" for name in ("small", "large", "rows"))
    for path, games in ((small, 1), (large, "5M")):
        command("generate", "--board", 10, "-p", 1, "-n", games, "--seed", 1, "-q", "-o", path)
    command("generate", "connect4", "-p", 3, "-n", "1M", "--seed", 1, "-q", "-o", rows)
    output = ("--force", "-q", "-o", folder / "out.parquet")
    cases = {
        "generate": [(*HEADLINE, "-n", games, *output) for games in (1, "3M")],
        "verify": [("verify", path, "-q") for path in (small, large)],
        "export": [("export", path, *output) for path in (small, rows)],
    }
    for name, (start, whole) in cases.items():
        command(*start)

        def net_seconds(workers: int, start: Any = start, whole: Any = whole) -> float:
            run = partial(command, preexec_fn=keep_to_one_cpu if workers == 1 else None)
            return run(*whole, "-j", workers).seconds - run(*start, "-j", workers).seconds

        one, two = in_turn(partial(net_seconds, 1), partial(net_seconds, 2), repeats=9)
        times = {"ours": typical(two, "s"), "peer": typical(one, "s")}
        yield Row(f"two workers against one, `{name}`", ratios(one, two), "x", 1.7, 1.9, **times)


def _export_memory(folder: Path) -> Iterator[Row]:
    sources = [folder / f"{games}.parquet" for games in ("300k", "3M")]
    for path in sources:
        command(*RANDOM_CONNECT4, "-n", path.stem, "-o", path)
    shuffled = ("--shuffle", "--split", "90,10", "--sample", "7")
    for options, name in (((), "out.parquet"), (shuffled, "out.npz")):
        _, few, many = (
            command("export", path, *options, "--force", "-q", "-o", folder / name).megabytes
            for path in (sources[0], *sources)  # the first run may compile, which takes memory
        )
        work = f"peak memory of `{' '.join(('export', *options))} -o {name}` at ten times the rows"
        yield Row(work, [many / few], "x", 1.15, 1.05, True, f"{many:.0f} MB", f"{few:.0f} MB")
