"""Writing dataset folders: claiming one, clearing one, and writing its parts."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from connectgen.analysis.statistics import Tally
from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import DataError, RunError, UsageError, reporting
from connectgen.core.numbers import round_size
from connectgen.storage.folder import MANIFEST, PARQUET, part_name, part_number, visible_names
from connectgen.storage.formats.interface import Input, Totals
from connectgen.storage.manifest import Manifest
from connectgen.storage.staging import (
    SUFFIX,
    Staged,
    clear_leftovers,
    free_name,
    lock,
    require_folder,
)

MAX_PART_GAMES = 200_000
MAX_PART_MOVES = 20_000_000


def largest_part(longest_game: int) -> int:
    return round_size(min(MAX_PART_GAMES, MAX_PART_MOVES / longest_game))


def write_part(path: Path, batches: Iterable[Batch], manifest: Manifest) -> None:
    """Shards and retries may write one part at the same time: their bytes are the same."""
    with Staged(path, force=True, rivals="ignore") as staged, staged.writing():
        writer = PARQUET.module.Writer(staged.file, PARQUET, manifest.rules)
        try:
            for batch in batches:
                writer.write(batch)
            writer.finish(manifest, Tally())
        finally:
            writer.abandon()
        staged.commit()


def check_replaceable(path: Path, force: bool, cure: str = "replace it with --force") -> None:
    require_folder(path)
    if path.exists() and not path.is_dir():
        raise UsageError(f"cannot make the folder {path}: a file has that name")
    names = visible_names(path) if path.exists() else []
    if names and not force:
        raise UsageError(f"the folder {path} is not empty: choose another name, or {cure}")
    for name in names:
        if (name == MANIFEST or part_number(name) is not None) and not _is_ours(path / name):
            raise UsageError(f"{path / name} is not connectgen's, and is in the way: move it")


def _is_ours(path: Path) -> bool:
    if path.name == MANIFEST:
        with suppress(OSError, ValueError, TypeError):
            return {"format_version", "part_size"} <= set(json.loads(path.read_bytes()))
        return False
    try:
        return PARQUET.module.read(Input(str(path), path, PARQUET)).manifest is not None
    except DataError:  # unreadable: ours if it lies in our folder
        return _is_ours(path.with_name(MANIFEST))


def clear_dataset(path: Path) -> None:
    """Remove a dataset that `check_replaceable` has passed, and nothing else in its folder."""
    with reporting(RunError, f"clear {path}"):
        with suppress(FileNotFoundError), (path / MANIFEST).open("r+b") as manifest:
            if not lock(manifest):
                raise UsageError(f"another run is writing {path}: choose another name")
        for name in visible_names(path):
            if part_number(name) is not None:
                (path / name).unlink()
        (path / MANIFEST).unlink(missing_ok=True)
        clear_leftovers(path)


class FolderSink:
    """A folder that one process writes from batches in order, under a hidden name until whole."""

    encoding = PARQUET

    def __init__(
        self, path: Path, plan: Manifest, part_size: int | None, force: bool, claimed: ExitStack
    ) -> None:
        check_replaceable(path, force)
        self.path, self.plan, self.force, self.parts = path, plan, force, 0
        self.groups = Regrouper(
            part_size or largest_part(plan.rules.max_plies if plan.rules else 100)
        )
        with reporting(UsageError, f"write {path}"):
            beside = path.resolve().parent
            self.hidden = Path(tempfile.mkdtemp(SUFFIX, f".{path.name}.", beside))
        claimed.callback(shutil.rmtree, self.hidden, ignore_errors=True)

    def write(self, batch: Batch) -> None:
        self._write_parts(self.groups.add(batch))

    def _write_parts(self, groups: Iterable[Batch]) -> None:
        for group in groups:
            manifest = self.plan.section(self.parts * self.groups.size, len(group))
            write_part(self.hidden / part_name(self.parts), [group], manifest)
            self.parts += 1

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        self._write_parts(self.groups.drain())
        with Staged(self.hidden / MANIFEST, force=True) as staged:
            staged.write(replace(manifest, part_size=self.groups.size).to_bytes())
            staged.commit()

    def commit(self, partial: bool) -> tuple[str, int]:
        path = free_name(self.path, "partial") if partial else self.path
        check_replaceable(path, self.force)
        with reporting(RunError, f"write {path}"):
            path.mkdir(exist_ok=True)
            clear_dataset(path)
            files = sorted(self.hidden.iterdir())
            return f"{path}/", sum(file.replace(path / file.name).stat().st_size for file in files)
