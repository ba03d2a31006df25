"""The one way to write a folder: anew, resumed, in shards or on a cluster.

    writer = FolderWriter(target, manifest)
    with writer.claimed():
        with writer.pool(job, local_pool) as pool:
            for result in pool.map(tasks):
                ...
        writer.finish(manifest)

The job gets `(task, place)` for each part, and puts that part into the folder `place`. If it finds
a sound one there, it keeps that instead, and so a resumed run writes only what is missing. A part's
bytes are the same whoever writes it, so retries need not know of each other. Nor need *shards*,
which are separate commands that each write some of the parts.
"""

import shutil
import socket
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.core.stop import Stop
from connectgen.core.version import ENGINE_VERSION
from connectgen.datasets.folders.claim import Claim
from connectgen.datasets.folders.continuing import continued
from connectgen.datasets.folders.folder import (
    MANIFEST,
    Folder,
    folder_manifest,
    is_part,
    visible_names,
)
from connectgen.datasets.folders.scratch import ROWS_SUFFIX, STORED_TASKS, UNSHUFFLED
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.writing.staging import write_whole
from connectgen.parallel.pool import Job, Pool

SHARD_MARK = ".connectgen-shard-"  # begins the name of an empty file that says a shard is done


class FolderTarget(NamedTuple):
    """A folder to write, and how."""

    path: Path
    force: bool = False  # it may replace the dataset that is there
    joins: bool = False  # it continues the dataset that is there
    part_size: int | None = None  # in games, if the user chose it
    shard: tuple[int, int] | None = None  # K from 1, and N: it writes every Nth part from the Kth
    cluster: str | None = None  # the address of a Dask scheduler


class FolderWriter:
    """Writes one folder. On creation it refuses one that the run may not write or continue.

    `begun` is the manifest of the dataset that the run continues, if there is one. `plan` is the
    manifest that is `wanted`, with what that dataset has already fixed, such as the size of a part.
    """

    def __init__(self, target: FolderTarget, wanted: Manifest) -> None:
        self.target = target
        self.path = target.path
        self.claim = Claim(target.path, target.force, target.joins)
        self._wanted = wanted
        self.claim.check()
        self._agree()

    def _agree(self) -> None:
        """Set `begun` and `plan` from what the folder holds."""
        self.begun = folder_manifest(self.path) if self.target.joins else None
        part_size = self.target.part_size or (self.begun or self._wanted).part_size
        self.plan = replace(self._wanted, part_size=part_size)
        if self.begun:
            try:
                self.plan = continued(Folder(self.path, self.begun), self.plan)
            except UsageError as error:
                raise UsageError(f"cannot continue {self.path}: ", *error.args) from None

    @contextmanager
    def claimed(self, manifest_first: bool = False) -> Iterator[None]:
        """Lock the folder.

        With `manifest_first`, write the plan at once, unless an older dataset is being replaced.
        """
        with self.claim.held():
            with self.claim.taking_turns():
                self._agree()  # again, since another shard may have begun meanwhile
                if self.begun:
                    # A finished export stays so, while a folder of games may be given more.
                    writes_plan = self.plan != self.begun and not self.plan.export
                else:
                    writes_plan = not self.claim.holds_dataset
                self._has_manifest = bool(self.begun)
                if manifest_first and writes_plan:
                    self.claim.remove_orphans()
                    write_whole(self.path / MANIFEST, self.plan.to_bytes())
                    self._has_manifest = True
            yield

    def pool(
        self, job: Job, local_pool: Callable[[Job], Pool], place: Path | None = None
    ) -> "PartPool":
        """Start the workers that put parts into the folder, on the cluster if there is one.

        Parts that are no dataset until all are there can be sent to another `place`.
        """
        first_commits = None
        if not place and not self._has_manifest:
            # Before any worker starts, since each looks for a sign that it sees this very folder.
            place = self.claim.start_staging()
            first_commits = self.plan
        if self.target.cluster:
            from connectgen.parallel.cluster import Cluster

            workers: Pool = Cluster(_OnAnyMachine(job, self.path.absolute()), self.target.cluster)
        else:
            workers = local_pool(job)
        return PartPool(workers, self.claim, place or self.path, first_commits)

    def is_last_shard(self, shard: tuple[int, int]) -> bool:
        """Note that this shard is done, and return whether all the others are too."""
        number, shards = shard
        with self.claim.taking_turns(), reporting(RunError, f"write {self.path}"):
            (self.path / f"{SHARD_MARK}{number}-of-{shards}").touch()
            return len([*self.path.glob(f"{SHARD_MARK}*-of-{shards}")]) == shards

    def finish(self, manifest: Manifest, parts: Collection[str] = ()) -> None:
        """Give the folder its final manifest, and remove the temporary files.

        Its parts are then those in the staging folder or, if none are staged, those in `parts`.
        """
        if self.claim.is_staging:
            self.claim.commit(manifest)
        else:
            with reporting(RunError, f"write {self.path}"):
                self.claim.remove_parts(keep=parts)
            write_whole(self.path / MANIFEST, manifest.to_bytes())
        for hidden in (self.path / UNSHUFFLED, *self.path.glob(f"{STORED_TASKS}*")):
            shutil.rmtree(hidden, ignore_errors=True)
        for mark in self.path.glob(f"{SHARD_MARK}*"):
            mark.unlink(missing_ok=True)


@dataclass
class PartPool(Pool):
    """A pool that tells its workers where to put their parts.

    `place` is the folder that gets the next part. `first_commits` is the manifest to write once the
    first part is whole, or None. Until then `place` is a hidden folder, so that any old dataset is
    safe. Later parts go straight into the real folder, so that the run can be resumed.
    """

    workers: Pool
    claim: Claim
    place: Path
    first_commits: Manifest | None

    def __post_init__(self) -> None:
        self.window = self.workers.window

    def submit(self, task: Any) -> Callable[[], Any]:
        """Start a part. Returns the function that waits for its result."""
        wait = self.workers.submit((task, self.place.absolute()))
        if not self.first_commits:
            return wait
        result = wait()
        self.claim.commit(self.first_commits)
        self.first_commits = None
        self.place = self.claim.path
        return lambda: result

    def close(self) -> None:
        """Abandon the parts that are still being written."""
        self.workers.close()

    def __exit__(self, *raised: object) -> None:
        """Close the pool. If the run was cut short, note on the error what the folder holds."""
        self.close()
        error = raised[1]
        if not isinstance(error, KeyboardInterrupt | RunError):
            return
        path = self.claim.path
        if self.place == self.claim.staging:
            if self.claim.holds_dataset:
                error.add_note(f"What it held is unchanged in {path}.")
        elif any(is_part(name) or name.endswith(ROWS_SUFFIX) for name in visible_names(self.place)):
            # A note can only be text, so it gives both spellings.
            advice = "run again with --resume (resume=True in Python)"
            error.add_note(f"The finished parts stay in {path}: {advice}.")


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
