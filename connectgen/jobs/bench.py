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
    """One row of the table that `bench` prints."""

    work: str  # "engine alone", "no output", or a format
    workers: int
    games: int
    ms_per_game: float
    games_per_second: float
    ns_per_move: float
    # The share of all CPU time that the parent process took, or None if the run was too short.
    parent_share: float | None = None
    workers_fed: int | None = None  # how many workers the parent could keep busy

    @classmethod
    def of(cls, work: str, workers: int, run: Generated, seconds: float) -> "Timing":
        """Return the rates of a run that took this long."""
        games = run.played
        moves = run.statistics.tally.moves
        return cls(
            work, workers, games, 1e3 * seconds / games, games / seconds, 1e9 * seconds / moves
        )


def machine() -> str:
    """Describe the processor, the system and the versions, in one line."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):  # Linux has a better name
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return (
        f"{processor}, {usable_cpus()} CPUs, {platform.system()}, "
        f"Python {platform.python_version()}, numba {NUMBA_VERSION}"
    )


def compile_seconds(settings: Settings) -> float:
    """Return the time to compile the kernels or, after the first use, to load them."""
    began = time.perf_counter()
    warm_up([settings], BatchEncoder(settings.rules, tuple(map(Encoding, FORMATS_TIMED))))
    return time.perf_counter() - began


def timings(
    settings: Settings, games: int | None, most_workers: int, progress: Progress
) -> Iterator[Timing]:
    """Time self-play with no output on 1, 2, 4, ... workers, and then with each format on one.

    Without `games`, each row plays enough of them for about a second.
    """
    trial = generate(settings, range(chunk_size(settings))[:games], Destination(), 1)
    games_each = max(round(1000 * SECONDS_A_ROW / trial.ms_per_game), 1)
    powers = (2**power for power in range(most_workers.bit_length()))
    worker_counts = sorted({*powers, most_workers})
    steps = len(worker_counts) + len(FORMATS_TIMED)
    for done, workers in enumerate(worker_counts):
        progress(done, steps)
        run = generate(settings, range(games or games_each * workers), Destination(), workers)
        if workers == 1:
            yield Timing.of("engine alone", 1, run, run.playing_seconds)
        yield Timing.of("no output", workers, run, run.seconds)
    with tempfile.TemporaryDirectory() as folder:
        for done, suffix in enumerate(FORMATS_TIMED, len(worker_counts)):
            progress(done, steps)
            yield _with_output(
                settings, range(games or games_each), Path(folder, f"games.{suffix}")
            )


def _with_output(settings: Settings, games: range, path: Path) -> Timing:
    """Time one worker process that writes to `path`, and find the parent's share of the work.

    The share is measured over the second half of the run, to leave out its start and its finish.
    The worker is always busy, so the time on the clock stands for that worker's CPU time.
    """
    clocks = {}  # the wall clock and the parent's CPU clock, at the last report in each half

    def note(done: int, total: int | None) -> None:
        """Read the clocks, as the run's `Progress`."""
        if 0 < done < len(games):
            half = 2 * done // len(games)
            clocks[half] = (time.perf_counter(), time.process_time())

    run = generate(settings, games, Destination([str(path)]), 1, note, isolated=True)
    path.unlink()
    timing = Timing.of(path.suffix[1:], 1, run, run.seconds)
    if len(clocks) < 2:
        return timing
    worker, parent = np.maximum(np.subtract(clocks[1], clocks[0]), 1e-6).tolist()
    return timing._replace(
        parent_share=parent / (parent + worker), workers_fed=int(worker / parent)
    )
