"""Training rows into a folder that can be resumed. Part k holds the rows of the kth run of games.

A shuffled export keeps its parts in a hidden folder until all are there, and only then mixes them.
"""

import hashlib
import json
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, RunError, UsageError, reporting
from connectgen.core.numbers import round_size
from connectgen.core.progress import Progress, silent
from connectgen.core.rows import Rows, count_rows, in_batches, row_bytes
from connectgen.core.stop import Stop
from connectgen.jobs.export import (
    GROUP_BYTES,
    export_manifest,
    in_groups,
    open_stream_of_rows,
    require_rows,
    shuffled,
)
from connectgen.jobs.row_stream import Made, RowStream, Task
from connectgen.parallel.threads import map_on_threads
from connectgen.players.interface import Player
from connectgen.players.users_code import code_digest
from connectgen.storage.folder import MANIFEST, folder_manifest, part_name
from connectgen.storage.formats.parquet import files as parquet
from connectgen.storage.formats.row_files import ParquetRows
from connectgen.storage.manifest import Manifest
from connectgen.storage.paths import require_apart
from connectgen.storage.reading.batches import FileBatch, merged_batches
from connectgen.storage.reading.datasets import Dataset
from connectgen.storage.reading.merging import total_games
from connectgen.storage.writing.folder_writer import (
    LEAST_PART_PLIES,
    FolderWriter,
    require_same,
    require_same_code,
)
from connectgen.storage.writing.parts import PartLoop
from connectgen.storage.writing.staging import Staged, write_whole
from connectgen.training.picks import Picks
from connectgen.training.recipe import SPLIT_NAMES, Recipe
from connectgen.training.shuffling import from_records, to_records

PART_BYTES = 256 << 20  # in memory, if every game had the greatest length
PART_SECONDS = 10.0
UNSHUFFLED = ".connectgen-unshuffled"


class _PartTask(NamedTuple):
    number: int
    tasks: list[tuple[int, Task]]  # each with its number of games


def export_folder(
    datasets: Sequence[Dataset],
    recipe: Recipe,
    path: Path,
    force: bool,
    resume: bool,
    part_size: int | None,
    workers: int,
    progress: Progress = silent,
) -> dict[str, int]:
    """Returns the number of rows, by the pattern of their files."""
    if force and resume:
        raise UsageError("--force starts a folder anew, so it cannot go with --resume")
    require_apart(path, [dataset.name for dataset in datasets])
    rows = open_stream_of_rows(datasets, recipe, workers)
    by_time = max(PART_SECONDS / rows.game_seconds, LEAST_PART_PLIES / rows.rows_a_game)
    size = part_size or round_size(min(PART_BYTES / rows.game_bytes, by_time))
    code = code_digest(filter(None, [recipe.label]))
    plan = replace(export_manifest(datasets, recipe), part_size=size, code=code)
    with FolderWriter(path, force, resume) as writer:
        if resume and (begun := folder_manifest(path)):
            plan = replace(plan, part_size=part_size or begun.part_size)
            require_same(path, _terms(begun), _terms(plan))
            require_same_code(path, begun, plan)
        job = _FolderJob(rows, plan)
        rows.survey(partial(merged_batches, datasets, workers, progress, decoders=1))
        total = total_games(datasets, roughly=True)
        counts = job.run(writer, merged_batches(datasets, workers), progress, total)
    rows.report()
    return {str(path / f"{name}-*.parquet"): count for name, count in counts.items()}


def _terms(manifest: Manifest) -> dict[str, Any]:
    if not manifest.export:
        return {"content": "games"}
    runs = [(run.seed, run.start, run.count) for run in manifest.runs]
    options = {"options": manifest.export.get("options"), "rules": manifest.rules}
    options["--part-size"] = manifest.part_size
    return {"content": "training rows", **options, "the runs (seed, start, games)": runs}


def _sources_of_rows(recipe: Recipe, picks: Picks) -> Iterator[Array]:
    """All that rows are made from. Whatever they do not use is left out, so old parts still fit."""
    batch = picks.batch
    yield from (batch.moves, batch.result, batch.game_id, picks.games, picks.plies)
    yield from batch.options.values()
    if batch.imported:
        yield from (batch.offsets, batch.setup_plies, batch.margin)
    if recipe.recorded and batch.targets:
        yield from batch.targets


class _FolderJob:
    def __init__(self, rows: RowStream, plan: Manifest) -> None:
        self.rows, self.plan, self.recipe = rows, plan, rows.recipe
        self.names = SPLIT_NAMES[len(self.recipe.shares)]

    def run(
        self,
        writer: FolderWriter,
        batches: Iterable[FileBatch],
        progress: Progress,
        total: int | None,
    ) -> dict[str, int]:
        counts, shuffle = dict.fromkeys(self.names, 0), self.recipe.shuffle
        files = list[tuple[int, Path]]()

        def count(result: tuple[list[tuple[Path, int]], list[Made]]) -> None:
            for share, (file, rows) in enumerate(result[0]):
                counts[self.names[share]] += rows
                if rows:
                    files.append((share, file))
            for each in result[1]:
                self.rows.count(each)
            progress(self.rows.games, total)

        progress(0, total)
        place = writer.path
        if shuffle:
            with reporting(RunError, f"write {writer.path}"):
                (place := place / UNSHUFFLED).mkdir(exist_ok=True)
        elif not (writer.joins and writer.holds_dataset):
            place = writer.start_next()
        with self.rows.pool(self._job, total) as pool:
            PartLoop(writer, pool, count, place, self.plan).run(self._parts(batches))
        require_rows(self.rows, list(counts.values()))
        export = {**(self.plan.export or {}), "rows": counts}
        finished = replace(self.plan, count=self.rows.games, export=export)
        if shuffle:
            self._write_shuffled(files, writer.start_next())
            writer.switch(finished)
        else:
            writer.keep_only({file.name for _, file in files})
            writer.write_manifest(finished)
        shutil.rmtree(writer.path / UNSHUFFLED, ignore_errors=True)
        return counts

    def _parts(self, batches: Iterable[FileBatch]) -> Iterator[_PartTask]:
        size = self.plan.part_size or 1

        def within_parts() -> Iterator[FileBatch]:
            done = 0
            for stored in batches:
                head = min(-done % size, len(stored.batch))
                if head:
                    yield stored.section(0, head)
                yield from stored.section(head, len(stored.batch)).sections(size)
                done += len(stored.batch)

        tasks, number, games = list[tuple[int, Task]](), 0, 0
        for task in self.rows.tasks(self.rows.sections(within_parts())):
            tasks.append(task)
            if (games := games + task[0]) == size:
                yield _PartTask(number, tasks)
                tasks, number, games = [], number + 1, 0
        if tasks:
            yield _PartTask(number, tasks)

    @contextmanager
    def _job(self, stop: Stop) -> Iterator[Callable[[Any], Any]]:
        def work(part: _PartTask, place: Path) -> tuple[list[tuple[Path, int]], list[Made]]:
            picked = [self.rows.picks(task) for _, task in part.tasks]
            written = [
                self._provide(place / part_name(part.number, name), picked, share, labeller, stop)
                for share, name in enumerate(self.names)
            ]
            return written, [
                self.rows.made(games, p) for (games, _), p in zip(part.tasks, picked, strict=True)
            ]

        with self.rows.labeller(stop) as labeller:
            yield lambda task: work(*task)

    def _provide(
        self, path: Path, picked: list[Picks], share: int, labeller: Player | None, stop: Stop
    ) -> tuple[Path, int]:
        """A file is kept if its digest shows that it was made from these very plies and options."""
        digest = hashlib.sha256(json.dumps([self.recipe.to_json(), str(self.plan.rules)]).encode())
        for picks in picked:
            for column in _sources_of_rows(self.recipe, picks):
                digest.update(np.ascontiguousarray(column).data)
        source = digest.hexdigest()[:16]

        def pieces() -> Iterator[Rows]:
            for picks in (some for each in picked for some in self.rows.slices(each)):
                stop.check()
                yield self.rows.rows(picks, share, labeller)

        if self.recipe.shuffle:
            return self._provide_unshuffled(path.with_suffix(f".{source}.rows"), pieces())
        with suppress(DataError), parquet.opened(path, str(path)) as file:
            manifest = parquet.manifest_in(file.metadata, str(path))
            same_source = manifest and manifest.export and manifest.export.get("source") == source
            if same_source and file.schema_arrow.names == self.rows.form.columns(self.rows.like):
                return path, file.metadata.num_rows
        if path.exists():  # the folder is about to hold old parts and new, so it is not complete
            write_whole(path.parent / MANIFEST, self.plan.to_bytes())
        return path, self._write(path, pieces(), source=source)

    def _provide_unshuffled(self, path: Path, pieces: Iterable[Rows]) -> tuple[Path, int]:
        if not path.exists():
            with Staged(path, force=True, rivals="ignore") as staged:
                for rows in pieces:
                    staged.write(to_records(rows).tobytes())
                staged.commit()
        return path, path.stat().st_size // row_bytes(self.rows.like)

    def _write(self, path: Path, pieces: Iterable[Rows], **facts: Any) -> int:
        """A part with no rows is not written, since `datasets` cannot load one."""
        count = 0
        with Staged(path, force=True, rivals="ignore") as staged:
            file = ParquetRows(str(path), staged.file, self.rows.like, self.rows.form, path.parent)
            for _, rows in in_groups(((0, rows) for rows in pieces), self.rows.row_bytes):
                file.write(file.encode(rows, self.rows.form))
                count += count_rows(rows)
            if count:
                export = {**(self.plan.export or {}), "rows": count, **facts}
                file.finish(replace(self.plan, part_size=None, code="", export=export))
                staged.commit()
        return count

    def _write_shuffled(self, files: list[tuple[int, Path]], place: Path) -> None:
        kind = to_records(self.rows.like).dtype
        size = max(2 * GROUP_BYTES // self.rows.row_bytes, 1)

        def unshuffled() -> Iterator[tuple[int, Rows]]:
            for share, path in files:
                with path.open("rb") as file:
                    while content := file.read(max(size // 4, 1) * kind.itemsize):
                        yield share, from_records(np.frombuffer(content, kind))

        def parts() -> Iterator[tuple[Path, list[Rows]]]:
            for share, pieces in groupby(
                shuffled(unshuffled(), self.recipe, place), lambda p: p[0]
            ):
                for number, rows in enumerate(in_batches((rows for _, rows in pieces), size)):
                    yield place / part_name(number, self.names[share]), [rows]

        deque(map_on_threads(lambda part: self._write(*part), parts(), self.rows.workers), maxlen=0)
