"""Timing self-play on this machine: alone, with each format, and with more workers."""

import platform
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectgen.core.errors import Progress
from connectgen.datasets.formats import Encoding
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.datasets.writing.outputs import Destination
from connectgen.jit.decorators import NUMBA_VERSION
from connectgen.jobs.generate import Generated, generate
from connectgen.parallel.limits import usable_cpus
from connectgen.selfplay.chunks import chunk_size
from connectgen.selfplay.settings import Settings
from connectgen.selfplay.warming import warm_up

SECONDS_A_ROW = 1.0
FORMATS_TIMED = ("csv", "json", "jsonl", "parquet")


class Timing(NamedTuple):
    work: str
    workers: int
    games: int
    ms_per_game: float
    games_per_second: float
    ns_per_move: float
    parent_share: float | None = None  # of all the CPU time; None if the run was too short to tell
    workers_fed: int | None = None  # how many the parent could keep busy

    @classmethod
    def of(cls, work: str, workers: int, run: Generated, seconds: float) -> "Timing":
        games = run.played
        moves = run.statistics.tally.moves
        return cls(
            work, workers, games, 1e3 * seconds / games, games / seconds, 1e9 * seconds / moves
        )


def machine() -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return (
        f"{processor}, {usable_cpus()} CPUs, {platform.system()}, "
        f"Python {platform.python_version()}, numba {NUMBA_VERSION}"
    )


def compile_seconds(settings: Settings) -> float:
    """The time to compile the kernels or, after the first use, to load them."""
    began = time.perf_counter()
    warm_up([settings], BatchEncoder(settings.rules, tuple(map(Encoding, FORMATS_TIMED))))
    return time.perf_counter() - began


def timings(
    settings: Settings, games: int | None, most_workers: int, progress: Progress
) -> Iterator[Timing]:
    """Without `games`, each row plays enough of them for about a second."""
    trial = generate(settings, range(min(chunk_size(settings), games or 1 << 30)), Destination(), 1)
    each = max(round(1000 * SECONDS_A_ROW / trial.ms_per_game), 1)
    powers = (2**power for power in range(most_workers.bit_length()))
    rows = [("", workers) for workers in sorted({*powers, most_workers})]
    rows += [(suffix, 1) for suffix in FORMATS_TIMED]
    with tempfile.TemporaryDirectory() as folder:
        for done, (suffix, workers) in enumerate(rows):
            progress(done, len(rows))
            numbers = range(games or each * workers)
            if suffix:
                yield _with_output(settings, numbers, Path(folder, f"games.{suffix}"))
                continue
            run = generate(settings, numbers, Destination(), workers)
            if workers == 1:
                yield Timing.of("engine alone", 1, run, run.playing_seconds)
            yield Timing.of("no output", workers, run, run.seconds)


def _with_output(settings: Settings, games: range, path: Path) -> Timing:
    """One worker is always busy, so the time on the clock stands for that worker's CPU time."""
    clocks: list[tuple[float, float]] = []

    def note(done: int, total: int | None) -> None:
        if done and done < len(games) / 2:
            clocks[:] = [(time.perf_counter(), time.process_time())]
        elif clocks[:1] and done < len(games):
            clocks[1:] = [(time.perf_counter(), time.process_time())]

    run = generate(settings, games, Destination([str(path)]), 1, note, isolated=True)
    path.unlink()
    timing = Timing.of(path.suffix[1:], 1, run, run.seconds)
    if len(clocks) < 2:
        return timing
    worker, parent = np.maximum(np.subtract(clocks[1], clocks[0]), 1e-6).tolist()
    return timing._replace(
        parent_share=parent / (parent + worker), workers_fed=int(worker / parent)
    )
