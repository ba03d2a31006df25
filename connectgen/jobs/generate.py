"""Self-play to single files, to stdout or to nowhere."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from connectgen.analysis.statistics import Statistics
from connectgen.core.numbers import SKILLS
from connectgen.core.progress import Progress, silent
from connectgen.jobs.playing import (
    PlayJob,
    chunk_scale,
    chunks,
    local_pool,
    makes_row_groups,
)
from connectgen.jobs.warming import warm_up
from connectgen.selfplay.settings import Settings
from connectgen.storage.manifest import Manifest
from connectgen.storage.writing.encoding import EncodingJob, PlacedTask
from connectgen.storage.writing.outputs import Destination, Outputs

TELLING_SECONDS = 2.0


@dataclass
class Generated:
    settings: Settings
    statistics: Statistics
    written: dict[str, int]  # bytes by output
    seconds: float  # on the clock, without compiling
    playing_seconds: float  # summed over the workers
    played: int  # fewer than the games, after a resume
    output_seconds: float  # that the parent spent on the outputs
    disk_seconds: float  # that the workers spent writing, summed

    @property
    def ms_per_game(self) -> float:
        return 1000 * self.playing_seconds / max(self.played, 1)

    @property
    def held_back_by(self) -> str | None:
        """`output` or `disk`, if the workers had to wait for it, in a run long enough to tell."""
        if self.seconds < TELLING_SECONDS or not self.written:
            return None
        if self.disk_seconds > self.playing_seconds:
            return "disk"
        return "output" if self.output_seconds > self.seconds / 2 else None

    def to_json(self) -> dict[str, Any]:
        return self.statistics.to_json() | {
            "rules": self.settings.rules.to_json(),
            "seed": self.settings.seed,
            "opening": self.settings.opening,
            "seconds": self.seconds,
            "ms_per_game": self.ms_per_game,
            "games_per_second": self.played / self.seconds,
            "bytes": sum(self.written.values()),
            "outputs": self.written,
            "held_back_by": self.held_back_by,
        }


def generate(
    settings: Settings,
    games: range,
    destination: Destination,
    workers: int,
    progress: Progress = silent,
    isolated: bool = False,
) -> Generated:
    manifest, playing = Manifest.of(settings, games), 0.0
    with Outputs(destination, manifest, settings.columns) as outputs:
        outputs.require_room_for_targets(settings)
        encoder = outputs.encoder(row_groups=makes_row_groups(settings))
        warm_up([settings], encoder)
        began, tally = time.perf_counter(), outputs.statistics.tally
        # Workers write their own blocks only if a dead one's can be made again, byte for byte.
        repeats = all(spec.name in (*SKILLS, "shuffle") for spec in settings.players)
        holds = repeats and makes_row_groups(settings) and outputs.takes_deliveries
        job = EncodingJob(PlayJob([settings]), encoder, holds)
        spread = 1 if any(each.compression for each in encoder.encodings) else workers
        tasks = chunks(settings, games, spread, scale=chunk_scale(settings, games))
        placed_tasks = (PlacedTask(chunk.games.start - games.start, chunk) for chunk in tasks)
        with (
            outputs.keeping_partial(partial(_how_to_go_on, settings, games)),
            local_pool(job, [settings], len(games), workers, isolated) as pool,
        ):
            progress(0, len(games))
            for effort in outputs.write_placed(pool, placed_tasks):
                playing += effort.seconds
                progress(tally.games, len(games))
        written = outputs.finish(manifest)
    times = time.perf_counter() - began, playing, len(games), outputs.waited, outputs.delivering
    return Generated(settings, outputs.statistics, written, *times)


def _how_to_go_on(settings: Settings, games: range, done: int) -> str:
    return (
        f"For the rest, run again with --seed {settings.seed} --start {games.start + done} "
        f"-n {len(games) - done}, then join the two with connectgen convert."
    )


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
