"""A run's lock on a folder, and the replacement of the dataset that the folder holds.

What a folder held stays readable until its replacement exists. New parts are written to a hidden
folder inside it, the staging folder, and the new manifest joins them last. From that rename on,
readers take the staging folder for the dataset, while the old files are removed and the new ones
are moved up. If the run is killed there, the next one to claim the folder completes the move.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from connectgen.core.errors import Argument, RunError, UsageError, log, reporting
from connectgen.datasets.folders.folder import (
    CARD,
    MANIFEST,
    NEXT,
    is_part,
    part_names,
    places_of,
    visible_names,
)
from connectgen.datasets.formats.parquet.blocks import read_footer
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.paths import require_folder
from connectgen.datasets.writing.staging import Staged, clear_leftovers, uninterrupted, write_whole

# A live run holds a lock on a hidden file that is named after one of these.
_JOINING = "joining"
_REPLACING = "replacing"


class Claim:
    """The right to write a folder.

    A run that `joins` adds to the folder's dataset, and others may do so at the same time. Any
    other run has the folder to itself, and needs `force` if the folder is not empty.
    """

    def __init__(self, path: Path, force: bool, joins: bool) -> None:
        self.path = path
        self.force = force
        self.joins = joins
        self.staging = path / NEXT
        self.is_staging = False  # whether this run has parts waiting in the staging folder

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder if need be and lock it. On leaving, remove what was left unfinished."""
        self.check()
        with ExitStack() as undo:
            with reporting(UsageError, f"write {self.path}"):
                if not self.path.exists():
                    self.path.mkdir(exist_ok=True)
                    undo.callback(self._remove_if_empty)
                with self.taking_turns():
                    undo.enter_context(self._lock())
                    self._complete_move()
                    self.check()
            undo.callback(self._tidy)
            yield

    def _lock(self) -> Staged:
        """Return the locked file that shows this run to others. Refuse if a live run conflicts."""
        rivals = (_REPLACING,) if self.joins else (_REPLACING, _JOINING, "part-")
        if any(live.name[1:].startswith(rivals) for live in clear_leftovers(self.path)):
            raise UsageError(f"another run is writing {self.path}: choose another name")
        if self.joins:
            return Staged(self.path / _JOINING, force=True, rivals="ignore")
        return Staged(self.path / _REPLACING, force=True)

    def taking_turns(self) -> Staged:
        """Return a lock to hold while acting on the folder's state, as shards start together."""
        return Staged(self.path / MANIFEST, force=True, rivals="wait")

    def check(self) -> None:
        """Refuse a folder that holds what this run may not touch."""
        path = self.path
        require_folder(path)
        if os.path.lexists(path) and not os.path.isdir(path):  # noqa: PTH112 (it never raises)
            raise UsageError(f"cannot make the folder {path}: a file has that name")
        names = visible_names(path) if path.exists() else []
        if self.joins and self.holds_dataset:  # asked last, as another shard may just have begun
            return
        if (names or self.holds_dataset) and not self.force:
            raise UsageError(
                f"the folder {path} is not empty: choose another name, finish what was begun "
                "there with ",
                Argument("resume", True),
                ", or replace it with ",
                Argument("force", True),
            )
        for name in names:
            if (name == MANIFEST or is_part(name)) and not self._is_ours(name):
                raise UsageError(f"{path / name} is not connectgen's, and is in the way: move it")

    @property
    def holds_dataset(self) -> bool:
        """Whether the folder has a manifest. Parts without one are no dataset."""
        return (places_of(self.path)[0] / MANIFEST).exists()

    def _is_ours(self, name: str) -> bool:
        """Return whether connectgen wrote this manifest or part.

        It does without pyarrow, which would start threads before the workers are forked.
        """
        with suppress(OSError, ValueError, TypeError):
            if name == MANIFEST:
                stored = json.loads((self.path / name).read_bytes())
                return {"format_version", "part_size"} <= set(stored)
            with (self.path / name).open("rb") as file:
                footer = read_footer(file)
            if footer:
                return b'{"format_version": ' in footer
            return self._is_ours(MANIFEST)  # a damaged part is ours if the folder is
        return False

    def start_staging(self) -> Path:
        """Make the staging folder, and return it."""
        with reporting(RunError, f"write {self.path}"):
            self.staging.mkdir()
        self.is_staging = True
        return self.staging

    def commit(self, manifest: Manifest) -> None:
        """Replace the folder's dataset with this manifest and the parts in the staging folder."""
        self.check()
        self.remove_orphans()
        with uninterrupted(), reporting(RunError, f"write {self.path}"):
            write_whole(self.staging / MANIFEST, manifest.to_bytes())
            self._complete_move()
            self.is_staging = False
        if (self.path / CARD).exists():
            log.warning(
                "%s is older than the data: write it again with stats --card", self.path / CARD
            )

    def _complete_move(self) -> None:
        """Move a committed dataset up from the staging folder, or discard an uncommitted one."""
        if (self.staging / MANIFEST).exists():
            if (self.path / MANIFEST).exists():
                self.remove_parts()
                (self.path / MANIFEST).unlink()
            for name in [*part_names(self.staging), MANIFEST]:
                (self.staging / name).replace(self.path / name)
        shutil.rmtree(self.staging, ignore_errors=True)

    def remove_parts(self, keep: Collection[str] = ()) -> None:
        """Remove the parts not in `keep`. A staged part of the same name gets their permissions."""
        for name in part_names(self.path):
            if name not in keep:
                with suppress(OSError):
                    shutil.copymode(self.path / name, self.staging / name)
                (self.path / name).unlink()

    def remove_orphans(self) -> None:
        """Remove any parts that have no manifest, so that they do not join the next dataset."""
        if not self.holds_dataset:
            with reporting(RunError, f"write {self.path}"):
                self.remove_parts()

    def _tidy(self) -> None:
        """Remove this run's uncommitted parts, and the hidden files of dead runs."""
        if self.is_staging and not (self.staging / MANIFEST).exists():
            shutil.rmtree(self.staging, ignore_errors=True)
        clear_leftovers(self.path)

    def _remove_if_empty(self) -> None:
        """Remove a folder that this run made in vain, unless another shard may want it."""
        if not self.joins:
            with suppress(OSError):
                self.path.rmdir()
