"""Self-play to a dataset folder. Part k is the same whoever writes it, so nobody coordinates."""

import logging
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from connectgen.analysis.statistics import Statistics, Summary, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import DataError, RunError, UsageError, require_extra
from connectgen.core.numbers import round_size
from connectgen.core.progress import Progress, silent
from connectgen.core.stop import Stop
from connectgen.core.version import ENGINE_VERSION
from connectgen.jobs.generate import Generated
from connectgen.jobs.playing import chunk_size, local_pool
from connectgen.jobs.warming import warm_up
from connectgen.parallel.pool import Pool
from connectgen.players.users_code import code_digest
from connectgen.selfplay.driver import SelfPlay, game_seconds, games_at_once
from connectgen.selfplay.settings import Settings, oldest_engine
from connectgen.storage.folder import (
    HUB_FILES,
    MANIFEST,
    NEXT,
    Folder,
    ForeignPart,
    folder_manifest,
    hub_advice,
    part_name,
)
from connectgen.storage.formats import PARQUET
from connectgen.storage.formats.interface import Damage
from connectgen.storage.manifest import Manifest
from connectgen.storage.writing.encoding import BatchEncoder
from connectgen.storage.writing.folder_writer import (
    LEAST_PART_PLIES,
    FolderWriter,
    largest_part,
    require_same,
    require_same_code,
    write_part,
)
from connectgen.storage.writing.parts import PartLoop

PART_SECONDS = 5.0
MAX_PART_SIZE = 10_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FolderPlan:
    path: Path
    part_size: int | None = None
    force: bool = False
    resume: bool = False
    shard: tuple[int, int] | None = None  # K from 1, and N
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.force and self.joins:
            raise UsageError(
                "--force starts a folder anew, so it cannot go with --resume or --shard"
            )
        if (self.part_size or 0) > MAX_PART_SIZE:
            raise UsageError(f"--part-size must be at most {MAX_PART_SIZE:,}")
        if self.cluster:
            require_extra("distributed", "cluster", "--cluster")

    @property
    def joins(self) -> bool:
        return bool(self.resume or self.shard)

    def begun(self) -> Manifest | None:
        """The manifest of the dataset that this run continues, if there is one."""
        return (
            Folder.open(self.path).manifest if self.joins and folder_manifest(self.path) else None
        )


def default_part_size(settings: Settings) -> int:
    fewest = LEAST_PART_PLIES / settings.rules.max_plies
    by_time = round_size(max(PART_SECONDS / game_seconds(settings), fewest))
    by_time = max(by_time, games_at_once(settings)[1])
    return min(by_time, largest_part(settings.rules.max_plies))


def generate_folder(
    settings: Settings, games: range, plan: FolderPlan, workers: int, progress: Progress = silent
) -> Generated:
    writer = FolderWriter(plan.path, plan.force, plan.joins)
    writer.check()
    begun = plan.begun()
    _agreed_manifest(settings, games, plan)  # refuse before compiling, and again under the lock
    warm_up([settings], BatchEncoder(settings.rules, (PARQUET,)))
    run = Generated(settings, Statistics(settings.rules), {f"{plan.path}/": 0}, 0, 0, 0, 0, 0)
    began = time.perf_counter()
    with writer:
        replaces = writer.holds_dataset and not plan.joins
        with writer.taking_turns():
            folder = Folder(plan.path.absolute(), _agreed_manifest(settings, games, plan))
            if not replaces and folder.manifest != plan.begun():
                writer.remove_orphans()
                writer.write_manifest(folder.manifest)
        if len(folder.parts) + 2 >= HUB_FILES and not begun:
            log.info("%s", hub_advice(len(games), len(folder.parts)))
        shard, shards = plan.shard or (1, 1)
        parts = folder.parts[shard - 1 :: shards]
        total = len(parts) * folder.part_size
        total -= (-len(games) % folder.part_size) * (folder.parts[-1] in parts)
        job = PartJob(settings, folder, parts)

        def count(part: WrittenPart) -> None:
            _count(run, part)
            progress(run.statistics.tally.games, total)

        with _pool(job, plan, total, min(workers, max(len(parts), 1))) as pool:
            progress(0, total)
            place = writer.start_next() if replaces else plan.path
            PartLoop(writer, pool, count, place, folder.manifest).run(parts)
    run.seconds = time.perf_counter() - began
    return run


def _count(run: Generated, part: "WrittenPart") -> None:
    (name,) = run.written
    run.statistics.add(part.summary)
    run.written[name] += part.size
    if part.playing:
        run.played += part.summary.tally.games
        run.playing_seconds += part.playing
        run.disk_seconds += part.waiting


def _pool(job: "PartJob", plan: FolderPlan, games: int, workers: int) -> Pool:
    if not plan.cluster:
        return local_pool(job, [job.settings], games, workers)
    from connectgen.parallel.cluster import Cluster

    return Cluster(job, plan.cluster)


def _agreed_manifest(settings: Settings, games: range, plan: FolderPlan) -> Manifest:
    wanted = replace(Manifest.of(settings, games), code=code_digest(settings.players))
    begun = plan.begun()
    if begun is None:
        return replace(wanted, part_size=plan.part_size or default_part_size(settings))
    if len(begun.runs) != 1 or not begun.intact:
        raise UsageError(f"cannot continue {plan.path}: its games are not those of one run")
    wanted = replace(wanted, part_size=plan.part_size or begun.part_size)
    require_same(plan.path, _terms(begun), _terms(wanted))
    require_same_code(plan.path, begun, wanted)
    run, oldest = begun.runs[0], oldest_engine(settings.rules, map(str, settings.players))
    if not oldest <= run.engine_version <= ENGINE_VERSION:
        raise UsageError(
            f"cannot continue {plan.path}: its engine version, {run.engine_version}, plays other "
            f"games. Finish it with connectgen {run.version}, or start again with --force"
        )
    if wanted.count < (least := Folder(plan.path, begun).least_count()):
        raise UsageError(
            f"cannot continue {plan.path} with -n {wanted.count}: that would lose finished parts, "
            f"so -n must be at least {least}"
        )
    return replace(wanted, runs=(replace(run, count=wanted.count),))


def _terms(manifest: Manifest) -> dict[str, Any]:
    run = manifest.runs[0]
    return {
        "rules": manifest.rules,
        "seed": run.seed,
        "--start": run.start,
        "--player-x": list(run.players_x),
        "--player-o": list(run.players_o),
        "--opening": run.opening,
        "--openings": run.openings[:8] or None,
        "--targets": run.targets,
        "--part-size": manifest.part_size,
        "swapped colours": run.paired,
    }


class WrittenPart(NamedTuple):
    summary: Summary
    size: int
    playing: float  # seconds, and 0 for a part that was there already
    waiting: float  # seconds spent waiting for the disk


@dataclass(frozen=True)
class PartJob:
    settings: Settings
    folder: Folder
    parts: range  # this run's
    engine_version: int = ENGINE_VERSION  # the parent's

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[tuple[int, Path]], WrittenPart]]:
        if self.engine_version != ENGINE_VERSION:
            raise RunError(
                f"a worker on {socket.gethostname()} has engine version {ENGINE_VERSION}, not "
                f"{self.engine_version}: install the same connectgen everywhere"
            )
        with SelfPlay(self.settings, stop) as table:
            yield lambda task: self._provide(table, *task)

    def _provide(self, table: SelfPlay, part: int, place: Path) -> WrittenPart:
        if not (place if place.name == NEXT else place / MANIFEST).exists():
            raise RunError(
                f"a worker on {socket.gethostname()} cannot see {self.folder.path}: "
                "write to storage that all workers share"
            )
        path, summaries = place / part_name(part), list[Summary]()
        playing = waiting = 0.0

        def counted(batch: Batch) -> Batch:
            before = self.parts.index(part) * self.folder.part_size
            summaries.append(summarise(batch, before + sum(each.tally.games for each in summaries)))
            return batch

        def play(games: range) -> Iterator[Batch]:
            nonlocal playing, waiting
            size = chunk_size(self.settings)
            for start in range(0, len(games), size):
                table.stop.check()
                began = time.perf_counter()
                batch = table.play(games[start : start + size])
                playing += time.perf_counter() - began
                began, busy = time.perf_counter(), time.thread_time()
                yield counted(batch)
                waiting += time.perf_counter() - began - (time.thread_time() - busy)

        if not (path.exists() and self._recount(part, counted)):
            summaries.clear()
            manifest = self.folder.manifest_of(part)
            first = manifest.first_id
            written = write_part(path, play(range(first, first + manifest.count)), manifest)
            waiting += written.flushing
        return WrittenPart(Summary.joined(summaries), path.stat().st_size, playing, waiting)

    def _recount(self, part: int, count: Callable[[Batch], Batch]) -> bool:
        """False if the part is damaged or short, and must be written again."""
        foreign = None
        try:
            try:
                source = self.folder.open_part(part)
            except ForeignPart as error:  # or else it only looks so, because it is damaged
                source, foreign = self.folder.read_part(part), error
            for piece in source.pieces():
                count(cast(Batch, piece.decode()))
        except (DataError, Damage):
            return False
        if foreign:
            raise DataError(f"{foreign}; move it away")
        return True
