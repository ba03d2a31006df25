"""The one loop that fills a folder with parts, whether of games or of training rows."""

from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from connectgen.core.errors import RunError
from connectgen.parallel.pool import Pool
from connectgen.storage.folder import NEXT, is_part, visible_names
from connectgen.storage.manifest import Manifest
from connectgen.storage.writing.folder_writer import FolderWriter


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
        self.writer, self.pool, self.done, self.place, self.plan = writer, pool, done, place, plan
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
