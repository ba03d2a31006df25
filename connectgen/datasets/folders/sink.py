"""A folder as an output of games that reach the parent as one stream, as those of `convert` do."""

import shutil
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import RunError, reporting
from connectgen.datasets.folders.folder import MANIFEST, part_name
from connectgen.datasets.folders.game_parts import largest_part, write_part
from connectgen.datasets.folders.writer import FolderTarget, FolderWriter
from connectgen.datasets.formats.interface import Totals
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.paths import free_name, real_path
from connectgen.datasets.writing.blocks import EncodedBatch
from connectgen.datasets.writing.staging import write_whole
from connectgen.parallel.pool import Apply
from connectgen.parallel.threads import Threads

PART_WRITERS = 2  # threads, and also the most parts that wait in memory for them
USUAL_PLIES = 100  # stands for the longest game where the rules are unknown


class FolderSink:
    """Cuts the stream into parts for a `FolderWriter`.

    A stream cannot be resumed, so the parts stay in the staging folder until all are there.
    `claimed` releases the folder when it is closed.
    """

    def __init__(self, target: FolderTarget, plan: Manifest, claimed: ExitStack) -> None:
        size = target.part_size or largest_part(plan.rules.max_plies if plan.rules else USUAL_PLIES)
        self.plan = plan
        self.groups = Regrouper(size)
        self.parts = 0  # that have been started
        self.size = 0  # in bytes, of those that are whole
        self.waiting = deque[Callable[[], int]]()
        self.writer = FolderWriter(target, plan)
        claimed.enter_context(self.writer.claimed())
        staging = self.writer.claim.start_staging()
        threads = partial(Threads, workers=PART_WRITERS)
        self.pool = self.writer.pool(Apply(self._write_part), threads, staging)
        claimed.enter_context(self.pool)

    def write(self, encoded: EncodedBatch) -> None:
        """Take a batch, and start each part that it completes."""
        if encoded.batch:
            for games in self.groups.add(encoded.batch):
                self._start_part(games)

    def _start_part(self, games: Batch) -> None:
        """Hand the next part to a thread, and wait if the threads are behind."""
        self.waiting.append(self.pool.submit((self.parts, games)))
        self.parts += 1
        if len(self.waiting) > PART_WRITERS:
            self.size += self.waiting.popleft()()

    def _write_part(self, task: tuple[tuple[int, Batch], Path]) -> int:
        """Write one part, on a thread, and return its size."""
        (part, games), place = task
        manifest = self.plan.section(part * self.groups.size, len(games))
        return write_part(place / part_name(part), [games], manifest).size

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        """Write the last part, and wait until all are whole."""
        with self.pool:
            for games in self.groups.drain():
                self._start_part(games)
            self.size += sum(wait() for wait in self.waiting)
        self.manifest = replace(manifest, part_size=self.groups.size)

    def commit(self, partial: bool) -> tuple[str, int]:
        """Put the dataset in place, or beside it if it is `partial`. Returns its name and size."""
        path = self.writer.path
        if partial:
            path = free_name(real_path(path), "partial")
            with reporting(RunError, f"write {path}"):
                shutil.move(self.pool.place, path)
            write_whole(path / MANIFEST, self.manifest.to_bytes())
        else:
            self.writer.finish(self.manifest)
        return f"{path}/", self.size
