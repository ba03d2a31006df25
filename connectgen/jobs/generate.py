"""Self-play to single files, to stdout or to nowhere, and as a stream of batches."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from connectgen.analysis.statistics import Statistics
from connectgen.core.batch import Batch
from connectgen.core.progress import Progress, silent
from connectgen.jobs.playing import Chunk, PlayJob, chunks, local_pool, warm_up
from connectgen.selfplay.settings import Settings
from connectgen.storage.datasets import Dataset
from connectgen.storage.formats.interface import Source
from connectgen.storage.outputs import BatchEncoder, Destination, Outputs
from connectgen.storage.reading import FileBatch


@dataclass
class Generated:
    settings: Settings
    statistics: Statistics
    written: dict[str, int]  # bytes by output
    seconds: float  # on the clock, without compiling
    playing_seconds: float  # summed over the workers
    played: int  # fewer than the games, after a resume

    @property
    def ms_per_game(self) -> float:
        return 1000 * self.playing_seconds / max(self.played, 1)

    def to_json(self) -> dict[str, Any]:
        return self.statistics.to_json() | {
            "rules": self.settings.rules.to_json(),
            "seed": self.settings.seed,
            "seconds": self.seconds,
            "ms_per_game": self.ms_per_game,
            "games_per_second": self.played / self.seconds,
            "bytes": sum(self.written.values()),
            "outputs": self.written,
        }


def generate(
    settings: Settings,
    games: range,
    destination: Destination,
    workers: int,
    progress: Progress = silent,
) -> Generated:
    manifest, playing = settings.manifest(games), 0.0
    with Outputs(destination, manifest) as outputs:
        warm_up(outputs.encoder, [settings])
        began, tally = time.perf_counter(), outputs.statistics.tally
        with (
            outputs.keeping_partial(manifest, partial(_how_to_go_on, settings, games)),
            local_pool(PlayJob(outputs.encoder), [settings], len(games), workers) as pool,
        ):
            progress(0, len(games))
            for played in pool.map(chunks(settings, games)):
                outputs.add(played.encoded)
                playing += played.seconds
                progress(tally.games, len(games))
        written = outputs.finish(manifest)
    seconds = time.perf_counter() - began
    return Generated(settings, outputs.statistics, written, seconds, playing, len(games))


def _how_to_go_on(settings: Settings, games: range, done: int) -> str:
    return (
        f"For the rest, run again with --seed {settings.seed} --start {games.start + done} "
        f"-n {len(games) - done}, then join the two with connectgen convert."
    )


def play_batches(settings: Settings, tasks: Iterable[Chunk], workers: int) -> Iterator[Batch]:
    """On threads, which need no `__main__` guard and work inside a daemon process."""
    job = PlayJob(BatchEncoder(settings.rules, keeps_batch=True))
    with local_pool(job, [settings], 1 << 53, workers, processes=False) as pool:
        for played in pool.map(tasks):
            yield played.encoded.batch


def play_located(
    settings: Settings, games: range, shard: tuple[int, int], workers: int
) -> Iterator[FileBatch]:
    """Self-play that passes for a dataset. Shard k of n plays every nth chunk."""
    manifest = settings.manifest(games)
    source = Source("self-play", manifest, settings.rules, lambda: iter(()))
    dataset = Dataset(source.name, manifest, settings.rules, source)
    tasks = islice(chunks(settings, games), shard[0] - 1, None, shard[1])
    for batch in play_batches(settings, tasks, workers):
        yield FileBatch(batch, dataset, source, int(batch.game_id[0]) - games.start)


def default_name(settings: Settings, games: range, suffix: str) -> str:
    """Such as `connect-10x10-5_x5_o5_1000000_seed7.parquet`."""
    x, o = (
        "+".join(dict.fromkeys(spec.name for spec in side))
        for side in (settings.players_x, settings.players_o)
    )
    words = [
        "-".join(map(str, filter(None, settings.rules.file_words()))),
        f"x{x}_o{o}",
        f"opening{settings.opening}" if settings.opening else "",
        str(len(games)),
        f"from{games.start}" if games.start else "",
        f"seed{settings.seed}",
    ]
    return "_".join(filter(None, words)) + f".{suffix.lower()}"
