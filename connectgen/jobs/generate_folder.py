"""Self-play to a dataset folder. Part k is the same whoever writes it, so nobody coordinates."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectgen.analysis.statistics import Statistics, Summary, Tally, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import DataError, RunError, UsageError, reporting, require_extra
from connectgen.core.numbers import round_size
from connectgen.core.progress import Progress, silent
from connectgen.core.stop import Stop
from connectgen.core.version import ENGINE_VERSION
from connectgen.jobs.generate import Generated
from connectgen.jobs.playing import chunks, local_pool, warm_up
from connectgen.parallel import Pool
from connectgen.selfplay.driver import SelfPlay, game_seconds
from connectgen.selfplay.settings import Settings
from connectgen.storage.folder import MANIFEST, Folder, ForeignPart, part_name
from connectgen.storage.folder_writer import (
    check_replaceable,
    clear_dataset,
    largest_part,
    write_part,
)
from connectgen.storage.formats.interface import Damage
from connectgen.storage.manifest import Manifest
from connectgen.storage.outputs import BatchEncoder
from connectgen.storage.staging import Staged, clear_leftovers, lock, require_folder

PART_SECONDS = 5.0
MAX_PART_SIZE = 10_000_000


@dataclass(frozen=True)
class FolderPlan:
    path: Path
    part_size: int | None = None
    force: bool = False
    resume: bool = False
    shard: tuple[int, int] | None = None  # K from 1, and N
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.force and (self.resume or self.shard):
            raise UsageError(
                "--force starts a folder anew, so it cannot go with --resume or --shard"
            )
        if (self.part_size or 0) > MAX_PART_SIZE:
            raise UsageError(f"--part-size must be at most {MAX_PART_SIZE:,}")
        if self.cluster:
            require_extra("distributed", "cluster", "--cluster")

    def begun(self) -> Manifest | None:
        """The manifest of the dataset that this run continues, if there is one."""
        continues = (self.resume or self.shard) and (self.path / MANIFEST).exists()
        return Folder.open(self.path).manifest if continues else None


def default_part_size(settings: Settings) -> int:
    by_time = round_size(PART_SECONDS / game_seconds(settings))
    return min(by_time, largest_part(settings.rules.max_plies))


def generate_folder(
    settings: Settings, games: range, plan: FolderPlan, workers: int, progress: Progress = silent
) -> Generated:
    _agreed_manifest(settings, games, plan)  # refuse before compiling, and again under the lock
    warm_up(BatchEncoder(settings.rules), [settings])
    statistics, began = Statistics(), time.perf_counter()
    size, playing, played = 0, 0.0, 0
    with _claimed(settings, games, plan) as folder:
        shard, shards = plan.shard or (1, 1)
        parts = folder.parts[shard - 1 :: shards]
        total = len(parts) * folder.part_size
        total -= (-len(games) % folder.part_size) * (folder.parts[-1] in parts)
        job = PartJob(settings, replace(folder, path=folder.path.absolute()))
        try:
            with _pool(job, plan, total, min(workers, max(len(parts), 1))) as pool:
                progress(0, total)
                for part in pool.map(parts):
                    statistics.add(part.summary)
                    size, playing = size + part.size, playing + part.seconds
                    played += part.summary[0].games * bool(part.seconds)
                    progress(statistics.tally.games, total)
        except (KeyboardInterrupt, RunError) as error:
            error.add_note(f"The finished parts stay in {plan.path}: run again with --resume.")
            raise
        finally:
            clear_leftovers(plan.path)
    seconds = time.perf_counter() - began
    return Generated(settings, statistics, {f"{plan.path}/": size}, seconds, playing, played)


def _pool(job: "PartJob", plan: FolderPlan, games: int, workers: int) -> Pool:
    if not plan.cluster:
        return local_pool(job, [job.settings], games, workers)
    from connectgen.parallel.cluster import Cluster

    return Cluster(job, plan.cluster)


@contextmanager
def _claimed(settings: Settings, games: range, plan: FolderPlan) -> Iterator[Folder]:
    with reporting(UsageError, f"write {plan.path}"):
        plan.path.mkdir(exist_ok=True)
    # Holding the staged manifest makes shards that start together take turns.
    with Staged(plan.path / MANIFEST, force=True, rivals="wait") as staged, staged.writing():
        manifest = _agreed_manifest(settings, games, plan)
        if plan.force:
            clear_dataset(plan.path)
        if manifest != plan.begun():
            staged.write(manifest.to_bytes())
            staged.commit()
    clear_leftovers(plan.path)
    with (plan.path / MANIFEST).open("rb") as in_use:
        lock(in_use, shared=True)  # keeps another run's --force away
        yield Folder(plan.path, manifest)


def _agreed_manifest(settings: Settings, games: range, plan: FolderPlan) -> Manifest:
    require_folder(plan.path)
    wanted, begun = settings.manifest(games), plan.begun()
    if begun is None:
        try:
            check_replaceable(
                plan.path, plan.force, "finish it with --resume or replace it with --force"
            )
        except UsageError:
            if plan.begun():  # another shard has just got there
                return _agreed_manifest(settings, games, plan)
            raise
        return replace(wanted, part_size=plan.part_size or default_part_size(settings))
    if len(begun.runs) != 1 or not begun.intact:
        raise UsageError(f"cannot continue {plan.path}: its games are not those of one run")
    wanted = replace(wanted, part_size=plan.part_size or begun.part_size)
    theirs, ours = _terms(begun), _terms(wanted)
    if differences := [
        f"{key} {theirs[key]}, not {ours[key]}" for key in ours if theirs[key] != ours[key]
    ]:
        raise UsageError(f"cannot continue {plan.path}: it has {'; '.join(differences)}")
    if begun.count > wanted.count:
        raise UsageError(
            f"cannot continue {plan.path}: it has {begun.count:,} games, and -n can only grow"
        )
    return replace(wanted, runs=(replace(begun.runs[0], count=wanted.count),))


def _terms(manifest: Manifest) -> dict[str, Any]:
    run = manifest.runs[0]
    return {
        "engine version": run.engine_version,
        "rules": manifest.rules,
        "seed": run.seed,
        "--start": run.start,
        "--player-x": list(run.players_x),
        "--player-o": list(run.players_o),
        "--opening": run.opening,
        "--part-size": manifest.part_size,
        "swapped colours": run.paired,
    }


class Part(NamedTuple):
    summary: Summary
    size: int
    seconds: float  # of playing, and 0 for a part that was there already


@dataclass(frozen=True)
class PartJob:
    settings: Settings
    folder: Folder

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[int], Part]]:
        self._check_worker()
        with SelfPlay(self.settings, stop) as table:
            yield partial(self._provide, table)

    def _check_worker(self) -> None:
        worker, path = f"a worker on {socket.gethostname()}", self.folder.path
        needed = self.folder.manifest.runs[0].engine_version
        if needed != ENGINE_VERSION:
            raise RunError(
                f"{worker} has engine version {ENGINE_VERSION}, not {needed}: "
                "install the same connectgen everywhere"
            )
        if not (path / MANIFEST).is_file() or not self.folder.matches(Folder.open(path).manifest):
            raise RunError(f"{worker} cannot see {path}: write to storage that all workers share")

    def _provide(self, table: SelfPlay, part: int) -> Part:
        path, seconds = self.folder.path / part_name(part), 0.0
        summaries = self._recount(part) if path.exists() else []

        def play(games: range) -> Iterator[Batch]:
            nonlocal seconds
            for chunk in chunks(self.settings, games):
                table.stop.check()
                began = time.perf_counter()
                batch = table.play(chunk.games)
                seconds += time.perf_counter() - began
                summaries.append(summarise(batch))
                yield batch

        if not summaries:
            manifest = self.folder.manifest_of(part)
            first = manifest.first_id
            write_part(path, play(range(first, first + manifest.count)), manifest)
        tally = Tally()
        for some, _ in summaries:
            tally.add(some)
        prints = np.concatenate([prints for _, prints in summaries])
        return Part((tally, prints), path.stat().st_size, seconds)

    def _recount(self, part: int) -> list[Summary]:
        """Nothing, if the part is damaged or short and must be written again."""
        try:
            return [summarise(piece.decode()) for piece in self.folder.open_part(part).pieces()]
        except ForeignPart as error:
            raise DataError(f"{error}; move it away") from None
        except (DataError, Damage):
            return []
