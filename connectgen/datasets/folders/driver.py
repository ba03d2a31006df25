"""The one driver of folders whose parts workers write: anew, resumed, in shards or on a cluster."""

import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.core.stop import Stop
from connectgen.core.version import ENGINE_VERSION
from connectgen.datasets.folders.folder import MANIFEST, Folder
from connectgen.datasets.folders.writer import FolderWriter, PartLoop
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.writing.outputs import Destination
from connectgen.parallel.pool import Job, Pool
from connectgen.players.spec import oldest_engine

SHARD_MARK = ".connectgen-shard-"  # begins the name of an empty file that says a shard is done


class FolderDriver:
    """It refuses, on creation, a folder that this run may not write or continue.

    `plan` is the manifest that is `wanted`, with whatever a begun folder has settled.
    """

    def __init__(self, to: Destination, wanted: Manifest) -> None:
        assert to.folder
        self.to = to
        self.path = to.folder
        self.writer = FolderWriter(to.folder, to.force, to.joins)
        self._wanted = replace(wanted, part_size=to.part_size or wanted.part_size)
        self.shard, self.shards = to.shard or (1, 1)
        self.writer.check()
        self._agree()

    def _agree(self) -> None:
        self.begun, self.plan = self.to.begun(), self._wanted
        if not (begun := self.begun):
            return
        self.plan = replace(self.plan, part_size=self.to.part_size or begun.part_size)
        try:
            _require_same(begun, self.plan)
            if not self.plan.export:
                self.plan = _continued(Folder(self.path, begun), self.plan)
        except UsageError as error:
            raise UsageError(f"cannot continue {self.path}: {error}") from None

    @contextmanager
    def claimed(self, announces: bool) -> Iterator[None]:
        """If it `announces` the plan, the manifest comes before any part, unless that would cost
        the dataset that is being replaced.
        """
        with self.writer:
            with self.writer.taking_turns():
                self._agree()  # again, since another shard may have begun meanwhile
                is_replacing = self.writer.holds_dataset and not self.to.joins
                # A finished export stays so, while a folder of games may be given more of them.
                is_news = self.plan != self.begun and not (self.begun and self.plan.export)
                if announces and not is_replacing and is_news:
                    self.writer.remove_orphans()
                    self.writer.write_manifest(self.plan)
                self._in_place = bool(self.begun) or (announces and not is_replacing)
            yield

    def fill(
        self, job: Job, tasks: Iterable[Any], local_pool: Callable[[Job], Pool],
        done: Callable[[Any], object], place: Path | None = None,
    ) -> None:  # fmt: skip
        """Give the job `(task, place)` for each part, and `done` its results, in order."""
        job = _OnAnyMachine(job, self.path.absolute())
        if self.to.cluster:
            from connectgen.parallel.cluster import Cluster
        # Before any worker starts, since each looks for a sign that it sees this very folder.
        place = place or (self.path if self._in_place else self.writer.start_next())
        with Cluster(job, self.to.cluster) if self.to.cluster else local_pool(job) as pool:
            PartLoop(self.writer, pool, done, place, self.plan).run(tasks)

    def is_last_shard(self) -> bool:
        """Note that this shard is done. If all the others are too, it is for this one to finish."""
        with self.writer.taking_turns(), reporting(RunError, f"write {self.path}"):
            (self.path / f"{SHARD_MARK}{self.shard}-of-{self.shards}").touch()
            return len([*self.path.glob(f"{SHARD_MARK}*-of-{self.shards}")]) == self.shards


@dataclass(frozen=True)
class _OnAnyMachine:
    """A job that first checks that its worker would write the right parts in the right place."""

    job: Job
    folder: Path
    engine_version: int = ENGINE_VERSION  # the parent's

    def __call__(self, stop: Stop) -> AbstractContextManager[Callable[[Any], Any]]:
        worker = f"a worker on {socket.gethostname()}"
        if self.engine_version != ENGINE_VERSION:
            raise RunError(
                f"{worker} has engine version {ENGINE_VERSION}, not {self.engine_version}: "
                "install the same connectgen everywhere"
            )
        # In this order, because a hidden folder goes only once the manifest has come.
        if not any(self.folder.glob(".connectgen-*")) and not (self.folder / MANIFEST).exists():
            raise RunError(
                f"{worker} cannot see {self.folder}: write to storage that all workers share"
            )
        return self.job(stop)


def _require_same(begun: Manifest, wanted: Manifest) -> None:
    had = _terms(begun)
    wants = _terms(wanted)
    keys = wants if had["content"] == wants["content"] else ["content"]
    if changes := [
        f"{key} {had.get(key)}, not {wants[key]}" for key in keys if had.get(key) != wants[key]
    ]:
        raise UsageError(f"it has {'; '.join(changes)}")
    if begun.code and begun.code != wanted.code:
        raise UsageError(
            "a file that the player's cmd or fn names has changed since it was begun. Put that "
            "file back, or start again with --force"
        )


def _terms(manifest: Manifest) -> dict[str, Any]:
    """All that must be the same for two runs' parts to belong together."""
    terms = {"rules": manifest.rules, "--part-size": manifest.part_size}
    if manifest.export:
        return terms | {
            "content": "training rows",
            "options": manifest.export.get("options"),
            "the runs (seed, start, games)": [(r.seed, r.start, r.count) for r in manifest.runs],
        }
    if len(manifest.runs) != 1 or not manifest.intact:
        return {"content": "games that are not those of one run"}
    run = manifest.runs[0]
    return terms | {
        "content": "games",
        "seed": run.seed,
        "--start": run.start,
        "--player-x": list(run.players_x),
        "--player-o": list(run.players_o),
        "--opening": run.opening,
        "an opening that is": "the default" if run.redrawn else "given with --opening",
        "--openings": run.openings[:8] or None,
        "--balance by": run.balancer or None,
        "--targets": run.targets,
        "swapped colours": run.paired,
    }


def _continued(folder: Folder, wanted: Manifest) -> Manifest:
    """A folder of games keeps the versions that began it, and may change its number of games."""
    (run,) = folder.manifest.runs
    rules = wanted.rules
    assert rules
    if (
        not oldest_engine(rules, run.players_x + run.players_o)
        <= run.engine_version
        <= ENGINE_VERSION
    ):
        raise UsageError(
            f"its engine version, {run.engine_version}, plays other games. Finish it with "
            f"connectgen {run.version}, or start again with --force"
        )
    if wanted.count < (least := folder.least_count()):
        raise UsageError(
            f"-n {wanted.count} would lose finished parts, so -n must be at least {least}"
        )
    return replace(wanted, runs=(replace(run, count=wanted.count),))
