"""Rows of results, and the ways of timing that they share."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from connectgen.cli.terminal import figure
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import set_up

REPEATS = 5
TIME_MARGIN = 0.85  # the part of its time that `master` plans to use, as a second match is costly


@dataclass
class Row:
    """The median of `samples` is the result. With `lower`, smaller is better."""

    work: str
    samples: Sequence[float]
    unit: str
    floor: float | None = None
    goal: float | None = None
    lower: bool = False
    ours: str = ""
    peer: str = ""

    @property
    def reached(self) -> str:
        result = median(self.samples) if self.samples else None
        if result is None:
            return "not run"
        for name, target in (("goal", self.goal), ("floor", self.floor)):
            if target is not None and (result <= target if self.lower else result >= target):
                return name
        return "" if self.floor is None else "MISSED"

    def __str__(self) -> str:
        samples = sorted(self.samples)
        result = figure(median(samples)) + self.unit if samples else ""
        spread = f"{figure(samples[0])} to {figure(samples[-1])}" if samples[1:] else ""
        targets = [
            "" if each is None else f"{each:g}{self.unit}" for each in (self.floor, self.goal)
        ]
        cells = [self.work, self.ours, self.peer, result, spread, *targets, self.reached]
        return f"| {' | '.join(cells)} |"


def in_turn(*timers: Callable[[], float], repeats: int = REPEATS) -> list[list[float]]:
    """Each timer's samples. They alternate, so that the machine's drift hits all alike."""
    rounds = [[timer() for timer in timers] for _ in range(repeats)]
    return [list(samples) for samples in zip(*rounds, strict=True)]


def ratios(above: Sequence[float], below: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(above, below, strict=True)]


def typical(samples: Sequence[float], unit: str) -> str:
    return f"{figure(median(samples))} {unit}"


class Finished(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    cpu: float  # seconds, of all its processes
    parent_cpu: float
    output: str


# A child's peak memory starts at its parent's, so a small process does the launching. It reads the
# command's own CPU time once that has ended, and before it is reaped.
_LAUNCHER = """
import json, os, resource, subprocess, sys, time, psutil
began = time.perf_counter()
run = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True)
output = run.stdout.read()
os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)
seconds, own = time.perf_counter() - began, psutil.Process(run.pid).cpu_times()
if run.wait():
    sys.exit(run.returncode)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
cpu = used.ru_utime + used.ru_stime
print(json.dumps([seconds, peak / 1e6, cpu, own.user + own.system, output]))
"""


def command(*arguments: object, **options: Any) -> Finished:
    """Run connectgen as a user would, and measure it from outside."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "connectgen"]
    return Finished(*json.loads(subprocess.check_output([*line, *map(str, arguments)], **options)))


@contextmanager
def on_one_cpu() -> Iterator[Callable[..., Any]]:
    """Gives a function that calls another in a process that has one CPU, as JAX would take all."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), keep_to_one_cpu) as apart:
        yield lambda *call: apart.submit(*call).result()


def keep_to_one_cpu() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def gnu_go() -> str | None:
    return shutil.which("gnugo", path=os.environ["PATH"] + os.pathsep + "/usr/games")


def test_data() -> Path:
    if not (folder := os.environ.get("CONNECTGEN_TEST_DATA")):
        raise ModuleNotFoundError(name="CONNECTGEN_TEST_DATA")
    return Path(folder)


def release_folder() -> Path:
    """The clone of the last release, which RELEASE names."""
    if not (folder := os.environ.get("RELEASE")):
        raise ModuleNotFoundError(name="RELEASE")
    return Path(folder)


def pons_cases(name: str) -> list[tuple[str, int]]:
    """Pascal Pons's Connect Four positions, as columns from 1, with their scores."""
    lines = (test_data() / "connect4" / name).read_text().splitlines()
    return [(moves, int(score)) for moves, score in map(str.split, lines)]


def positions_of(rules: Rules, lines: Sequence[str]) -> Positions:
    positions = Positions(rules, len(lines))
    for lane, moves in enumerate(lines):
        positions.records[lane] = set_up(rules, moves, notation=True).record
    return positions


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
