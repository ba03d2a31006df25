"""The one writer of folders. What a folder held stays readable until its replacement exists.

New parts are written to a hidden folder inside it, and the new manifest joins them last. From
that rename on, readers take the hidden folder for the dataset, while `_settle` removes the old
files and moves the new ones up. If the run is killed there, the next writer finishes the job.
"""

import json
import os
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import RunError, UsageError, log, reporting
from connectgen.core.numbers import round_size
from connectgen.datasets.folders.folder import (
    CARD,
    MANIFEST,
    NEXT,
    is_part,
    places_of,
    visible_names,
)
from connectgen.datasets.formats import PARQUET
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.parquet.blocks import read_footer
from connectgen.datasets.formats.parquet.files import group_size
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.paths import require_folder
from connectgen.datasets.writing.blocks import BlockFile, encode_block
from connectgen.datasets.writing.staging import Staged, clear_leftovers, uninterrupted, write_whole
from connectgen.parallel.pool import Pool

MAX_PART_GAMES = 200_000
MAX_PART_MOVES = 20_000_000
LEAST_PART_PLIES = 5000  # however slow the players, or a folder would be mostly Parquet's footers
# the hidden files that a live run holds
_JOINING = "joining"
_REPLACING = "replacing"


def largest_part(longest_game: int) -> int:
    return round_size(min(MAX_PART_GAMES, MAX_PART_MOVES / longest_game))


class FolderWriter:
    """A claim on a folder. A run that `joins` adds to its dataset, and others may do so too."""

    def __init__(self, path: Path, force: bool, joins: bool = False) -> None:
        self.path = path
        self.force = force
        self.joins = joins
        self.next = path / NEXT
        self._started_next = False

    def __enter__(self) -> Self:
        self.check()
        with ExitStack() as claimed, reporting(UsageError, f"write {self.path}"):
            if not self.path.exists():
                self.path.mkdir(exist_ok=True)
                claimed.callback(self._remove_if_empty)
            with self.taking_turns():
                rivals = (_REPLACING,) if self.joins else (_REPLACING, _JOINING, "part-")
                if any(live.name[1:].startswith(rivals) for live in clear_leftovers(self.path)):
                    raise UsageError(f"another run is writing {self.path}: choose another name")
                mark = self.path / (_JOINING if self.joins else _REPLACING)
                claimed.enter_context(Staged(mark, True, "ignore" if self.joins else "refuse"))
                self._settle()
                self.check()
            claimed.callback(self._tidy)
            self._claimed = claimed.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._claimed.close()

    def taking_turns(self) -> Staged:
        """Hold this to decide anything from the folder's state, since shards start together."""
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
                "there with --resume, or replace it with --force"
            )
        for name in names:
            if (name == MANIFEST or is_part(name)) and not self._is_ours(name):
                raise UsageError(f"{path / name} is not connectgen's, and is in the way: move it")

    @property
    def holds_dataset(self) -> bool:
        return (places_of(self.path)[0] / MANIFEST).exists()

    def _is_ours(self, name: str) -> bool:
        """Whether connectgen wrote this file. pyarrow would start threads before workers fork."""
        with suppress(OSError, ValueError, TypeError):
            if name == MANIFEST:
                stored = json.loads((self.path / name).read_bytes())
                return {"format_version", "part_size"} <= set(stored)
            with (self.path / name).open("rb") as file:
                ending = read_footer(file)
            if ending and b'{"format_version": ' in ending:
                return True
            return not ending and self._is_ours(MANIFEST)  # damaged: ours if the folder is
        return False

    def start_next(self) -> Path:
        with reporting(RunError, f"write {self.path}"):
            self.next.mkdir()
        self._started_next = True
        return self.next

    def write_manifest(self, manifest: Manifest) -> None:
        write_whole(self.path / MANIFEST, manifest.to_bytes())

    def switch(self, manifest: Manifest) -> None:
        """Replace the old dataset with the parts in `next`."""
        self.check()
        self.remove_orphans()
        with uninterrupted(), reporting(RunError, f"write {self.path}"):
            write_whole(self.next / MANIFEST, manifest.to_bytes())
            self._settle()
        if (self.path / CARD).exists():
            log.warning(
                "%s is older than the data: write it again with stats --card", self.path / CARD
            )

    def _settle(self) -> None:
        if (self.next / MANIFEST).exists():
            if (self.path / MANIFEST).exists():
                self._remove_old_parts()
                (self.path / MANIFEST).unlink()
            for name in [*filter(is_part, visible_names(self.next)), MANIFEST]:
                (self.next / name).replace(self.path / name)
        shutil.rmtree(self.next, ignore_errors=True)

    def _remove_old_parts(self) -> None:
        for name in filter(is_part, visible_names(self.path)):
            with suppress(OSError):
                shutil.copymode(self.path / name, self.next / name)
            (self.path / name).unlink()

    def keep_only(self, parts: set[str]) -> None:
        with reporting(RunError, f"write {self.path}"):
            for name in set(filter(is_part, visible_names(self.path))) - parts:
                (self.path / name).unlink()

    def remove_orphans(self) -> None:
        """Parts that lie there without a manifest are no dataset, and must not join the next."""
        if not self.holds_dataset:
            with reporting(RunError, f"write {self.path}"):
                self._remove_old_parts()

    def _tidy(self) -> None:
        if self._started_next and not (self.next / MANIFEST).exists():
            shutil.rmtree(self.next, ignore_errors=True)
        clear_leftovers(self.path)

    def _remove_if_empty(self) -> None:
        if not self.joins:
            with suppress(OSError):
                self.path.rmdir()


class Written(NamedTuple):
    size: int
    flushing: float  # seconds


def write_part(path: Path, batches: Iterable[Batch], manifest: Manifest) -> Written:
    """Shards and retries may write one part at the same time: their bytes are the same."""
    with Staged(path, force=True, rivals="ignore") as staged:
        file = BlockFile(str(path), staged.file)
        for group in Regrouper(group_size(manifest.rules)).regroup(batches):
            file.append(encode_block(PARQUET, group, manifest.rules, first=not file.size))
        file.append(Block(PARQUET.module.ending(manifest, None, file.indexes)))
        began = time.perf_counter()
        return Written(staged.commit(), time.perf_counter() - began)


class PartLoop:
    """Gives the pool `(task, place)` for each part, and passes the results to `done` in order.

    The pool's job writes the part into `place`, or keeps a sound one that is there. If `place` is
    the writer's hidden folder and there is a `plan`, the old dataset is given up as soon as the
    first part is whole. The rest then go straight into the folder, so that a run can be resumed.
    """

    def __init__(
        self,
        writer: FolderWriter,
        pool: Pool,
        done: Callable[[Any], object],
        place: Path,
        plan: Manifest | None = None,
    ) -> None:
        self.writer = writer
        self.pool = pool
        self.done = done
        self.place = place
        self.plan = plan
        self.waiting: deque[Callable[[], Any]] = deque()

    def add(self, task: Any) -> None:
        self.waiting.append(self.pool.submit((task, self.place.absolute())))
        if self.plan and self.place.name == NEXT:
            self.wait()
            self.writer.switch(self.plan)
            self.place = self.writer.path
        self.wait(self.pool.window - 1)

    def wait(self, in_flight: int = 0) -> None:
        while len(self.waiting) > in_flight:
            self.done(self.waiting.popleft()())

    def run(self, tasks: Iterable[Any]) -> None:
        """All the parts. If that is cut short, a note on the error says what the folder holds."""
        try:
            for task in tasks:
                self.add(task)
            self.wait()
        except (KeyboardInterrupt, RunError) as error:
            path = self.writer.path
            if self.place.name == NEXT:
                if self.writer.holds_dataset:
                    error.add_note(f"What it held is unchanged in {path}.")
            elif any(is_part(name) or name.endswith(".rows") for name in visible_names(self.place)):
                error.add_note(f"The finished parts stay in {path}: run again with --resume.")
            raise
