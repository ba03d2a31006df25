"""Timing self-play on this machine: alone, with each format, and with more workers."""

import platform
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from connectgen.core.progress import Progress
from connectgen.jit.decorators import NUMBA_VERSION
from connectgen.jobs.generate import generate
from connectgen.jobs.playing import chunk_size, warm_up
from connectgen.parallel.limits import usable_cpus
from connectgen.selfplay.settings import Settings
from connectgen.storage.formats import Encoding
from connectgen.storage.outputs import BatchEncoder, Destination

SECONDS_A_ROW = 1.0
TEXT_FORMATS = ("csv", "json", "jsonl")


class Timing(NamedTuple):
    work: str
    workers: int
    games: int
    ms_per_game: float
    games_per_second: float
    ns_per_move: float

    @classmethod
    def of(cls, work: str, workers: int, games: int, moves: int, seconds: float) -> "Timing":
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
    warm_up(BatchEncoder(settings.rules, tuple(map(Encoding, TEXT_FORMATS))), [settings])
    return time.perf_counter() - began


def timings(
    settings: Settings, games: int | None, most_workers: int, progress: Progress
) -> Iterator[Timing]:
    """Without `games`, each row plays enough of them for about a second."""
    trial = generate(settings, range(min(chunk_size(settings), games or 1 << 30)), Destination(), 1)
    each = max(round(1000 * SECONDS_A_ROW / trial.ms_per_game), 1)
    powers = (2**power for power in range(most_workers.bit_length()))
    rows = [("", workers) for workers in sorted({*powers, most_workers})]
    rows += [(suffix, 1) for suffix in (*TEXT_FORMATS, "parquet")]
    with tempfile.TemporaryDirectory() as folder:
        for done, (suffix, workers) in enumerate(rows):
            progress(done, len(rows))
            names = [f"{folder}/games.{suffix}"] if suffix else []
            run = generate(settings, range(games or each * workers), Destination(names), workers)
            sizes = workers, run.played, run.statistics.tally.moves
            if not suffix and workers == 1:
                yield Timing.of("engine alone", *sizes, run.playing_seconds)
            yield Timing.of(suffix or "no output", *sizes, run.seconds)
