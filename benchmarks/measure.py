"""Rows of results, and the ways of timing that they share."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from connectgen.cli.terminal import figure
from connectgen.games.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import set_up

REPEATS = 5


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
    output: str


# A child's peak memory starts at its parent's, so a small process does the launching.
_LAUNCHER = """
import json, resource, subprocess, sys, time
began = time.perf_counter()
done = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps([time.perf_counter() - began, peak / 1e6, done.stdout]))
"""


def command(*arguments: object, **options: Any) -> Finished:
    """Run connectgen as a user would, and measure it from outside."""
    line = [
        sys.executable,
        "-c",
        _LAUNCHER,
        sys.executable,
        "-m",
        "connectgen",
        *map(str, arguments),
    ]
    return Finished(*json.loads(subprocess.check_output(line, **options)))


def gnu_go() -> str | None:
    return shutil.which("gnugo", path=os.environ["PATH"] + os.pathsep + "/usr/games")


def test_data() -> Path:
    if not (folder := os.environ.get("CONNECTGEN_TEST_DATA")):
        raise ModuleNotFoundError(name="CONNECTGEN_TEST_DATA")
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
