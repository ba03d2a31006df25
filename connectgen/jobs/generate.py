"""Self-play to files, a folder, stdout or nowhere."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from connectgen.analysis.captions import opening_keys
from connectgen.analysis.statistics import Statistics
from connectgen.core.errors import Progress, UsageError, log, silent
from connectgen.core.numbers import game_range
from connectgen.datasets.folders.driver import FolderDriver
from connectgen.datasets.folders.folder import HUB_FILES, Folder, hub_advice
from connectgen.datasets.formats import PARQUET
from connectgen.datasets.manifest import Run
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.datasets.writing.outputs import Destination, Outputs
from connectgen.games.spec import Rules
from connectgen.selfplay.chunks import local_pool, makes_row_groups, playing_into
from connectgen.selfplay.openings import opened
from connectgen.selfplay.parts import PartJob, WrittenPart, folder_plan
from connectgen.selfplay.settings import DEFAULT_GAMES, Settings, make_settings
from connectgen.selfplay.warming import warm_up

TELLING_SECONDS = 2.0


@dataclass
class Generated:
    settings: Settings
    statistics: Statistics
    written: dict[str, int]  # bytes by output
    seconds: float = 0  # on the clock, without compiling
    playing_seconds: float = 0  # summed over the workers
    played: int = 0  # fewer than the games, after a resume
    output_seconds: float = 0  # that the parent spent on the outputs
    disk_seconds: float = 0  # that the workers spent writing a folder's parts, summed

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

    @property
    def runs(self) -> tuple[Run, ...]:
        """The players and the opening, as a manifest records them."""
        return self.settings.manifest(range(0)).runs

    def to_json(self) -> dict[str, Any]:
        return self.statistics.to_json() | {
            "rules": self.settings.rules.to_json(),
            "seed": self.settings.seed,
            **opening_keys(self.runs, self.statistics.tally),
            "not_level": self.statistics.tally.not_level,
            "seconds": self.seconds,
            "ms_per_game": self.ms_per_game,
            "games_per_second": self.played / self.seconds,
            "bytes": sum(self.written.values()),
            "outputs": self.written,
            "held_back_by": self.held_back_by,
        }


def plan(
    rules: Rules, destination: Destination, games: str | None, start: str | None,
    opening: int | None, openings: str | None, balance: bool | None, seed: int | None,
    **players: Any,
) -> tuple[Settings, range]:  # fmt: skip
    """What is not given comes from the folder that is continued, or else from the defaults."""
    if destination.shard and seed is None:
        raise UsageError("--shard needs --seed, so that all shards play the same dataset")
    count = games or DEFAULT_GAMES
    first = start or 0
    is_redrawn = False
    if (begun := destination.begun()) and begun.runs:
        run = begun.runs[0]
        count = games or begun.count
        first = start or run.start
        if seed is None:
            seed = run.seed
        if opening is None and openings is None:
            opening = run.opening
            is_redrawn = run.redrawn
        if balance is None:
            balance = bool(run.balancer)
    settings = opened(make_settings(rules, seed=seed, **players), opening, openings, balance)
    if is_redrawn:
        settings = replace(settings, redrawn=True)
    return settings, game_range(count, first)


def generate(
    settings: Settings,
    games: range,
    destination: Destination,
    workers: int,
    progress: Progress = silent,
    isolated: bool = False,
) -> Generated:
    if destination.folder:
        return _to_folder(settings, games, destination, workers, progress)
    manifest = settings.manifest(games)
    with Outputs(destination, manifest, settings.columns) as outputs:
        run = Generated(settings, outputs.statistics, {}, played=len(games))
        encoder = outputs.encoder(row_groups=makes_row_groups(settings))
        with (
            outputs.keeping_partial(partial(_how_to_go_on, settings, games)),
            playing_into(outputs, encoder, [settings], games, workers, isolated) as chunks,
        ):
            began = time.perf_counter()
            progress(0, len(games))
            for chunk in chunks:
                outputs.add(chunk.games)
                run.playing_seconds += chunk.seconds
                progress(run.statistics.tally.games, len(games))
        run.written = outputs.finish(manifest)
    run.seconds = time.perf_counter() - began
    run.output_seconds = outputs.waited
    return run


def _to_folder(
    settings: Settings, games: range, destination: Destination, workers: int, progress: Progress
) -> Generated:
    driver = FolderDriver(destination, folder_plan(settings, games))
    warm_up([settings], BatchEncoder(settings.rules, (PARQUET,)))
    name = f"{driver.path}/"
    began = time.perf_counter()
    run = Generated(settings, Statistics(settings.rules), {name: 0})

    def count(part: WrittenPart) -> None:
        run.statistics.add(part.summary)
        run.written[name] += part.size
        run.played += part.summary.tally.games * bool(part.playing)
        run.playing_seconds += part.playing
        run.disk_seconds += part.waiting
        progress(run.statistics.tally.games, total)

    with driver.claimed(announces=True):
        folder = Folder(driver.path.absolute(), driver.plan)
        if len(folder.parts) + 2 >= HUB_FILES and not driver.begun:
            log.info("%s", hub_advice(len(games), len(folder.parts)))
        parts = folder.parts[driver.shard - 1 :: driver.shards]
        total = len(parts) * folder.part_size
        total -= (-len(games) % folder.part_size) * (folder.parts[-1] in parts)
        progress(0, total)
        pool = partial(
            local_pool, runs=[settings], games=total, workers=min(workers, len(parts) or 1)
        )
        driver.fill(PartJob(settings, folder, parts), parts, pool, count)
    run.seconds = time.perf_counter() - began
    return run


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
        "balanced" if settings.balancer else "",
        str(len(games)),
        f"from{games.start}" if games.start else "",
        f"seed{settings.seed}",
    ]
    return "_".join(filter(None, words)) + f".{suffix.lower()}"
