"""Training rows into a folder that can be resumed. Part k holds the rows of the kth run of games.

A shuffled export keeps its parts in a hidden folder until all are there, and only then mixes them.
"""

import hashlib
import json
import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectgen.analysis.distinct import Overlap
from connectgen.core.batch import Array
from connectgen.core.errors import DataError, Progress, RunError, log, reporting
from connectgen.core.numbers import round_size
from connectgen.core.rows import Rows, count_rows, in_batches, row_bytes
from connectgen.core.stop import Stop
from connectgen.datasets.driver import SHARD_MARK, FolderDriver
from connectgen.parallel.threads import map_on_threads
from connectgen.players.judge import Judge
from connectgen.players.python import code_digest
from connectgen.rows.picks import Picks
from connectgen.rows.recipe import SPLIT_NAMES, Recipe
from connectgen.rows.shuffling import from_records, shuffled, to_records
from connectgen.rows.stream import GROUP_BYTES, Made, RowStream, Task, export_manifest, in_groups
from connectgen.storage.folder import MANIFEST, part_name
from connectgen.storage.formats.parquet import files as parquet
from connectgen.storage.formats.row_files import ParquetRows
from connectgen.storage.manifest import Manifest, manifest_in
from connectgen.storage.reading.batches import FileBatch, merged_batches, total_games
from connectgen.storage.reading.datasets import Dataset
from connectgen.storage.writing.folder_writer import LEAST_PART_PLIES
from connectgen.storage.writing.outputs import Destination
from connectgen.storage.writing.staging import Staged, write_whole

PART_BYTES = 256 << 20  # in memory, if every game had the greatest length
PART_SECONDS = 10.0
UNSHUFFLED = ".connectgen-unshuffled"


class _PartTask(NamedTuple):
    number: int
    tasks: list[tuple[int, Task]]  # each with its number of games


def _sources_of_rows(recipe: Recipe, picks: Picks) -> Iterator[Array]:
    """All that rows are made from. Whatever they do not use is left out, so old parts still fit."""
    batch = picks.batch
    yield from (batch.moves, batch.result, batch.game_id, picks.games, picks.plies)
    yield from batch.options.values()
    if batch.imported:
        yield from (batch.offsets, batch.setup_plies, batch.margin)
    if recipe.recorded and batch.targets:
        yield from batch.targets


def write_folder(
    rows: RowStream, datasets: Sequence[Dataset], to: Destination, progress: Progress
) -> dict[str, int]:
    """Returns the number of rows, by the pattern of their files."""
    by_time = max(PART_SECONDS / rows.game_seconds, LEAST_PART_PLIES / rows.rows_a_game)
    size = round_size(min(PART_BYTES / rows.game_bytes, by_time))
    code = code_digest(filter(None, [rows.recipe.label]))
    driver = FolderDriver(
        to, replace(export_manifest(datasets, rows.recipe), part_size=size, code=code)
    )
    with driver.claimed(announces=bool(to.shard)):
        rows.survey(datasets, progress)
        job = RowParts(rows.for_other_machines() if to.cluster else rows, driver.plan)
        counts, files = _fill(driver, rows, job, datasets, progress)
        if to.shard and driver.is_last_shard():  # a second pass finds every part there
            driver.shard = driver.shards = 1
            rows.games, rows.left_out, rows.overlap = 0, Counter(), Overlap()
            counts, files = _fill(driver, rows, job, datasets, progress)
        if driver.shards == 1:
            rows.require_some(list(counts.values()))
            export = {**(driver.plan.export or {}), "rows": counts}
            _finish(driver, job, replace(driver.plan, count=rows.games, export=export), files)
        else:
            log.info("The shard that ends last finishes the folder, as does a run with --resume.")
    return {str(driver.path / f"{name}-*.parquet"): count for name, count in counts.items()}


def _fill(
    driver: FolderDriver,
    rows: RowStream,
    job: "RowParts",
    datasets: Sequence[Dataset],
    progress: Progress,
) -> tuple[dict[str, int], list[tuple[int, Path]]]:
    """Returns the number of rows in each share of the split, and each file with its share."""
    counts, files = dict.fromkeys(job.names, 0), list[tuple[int, Path]]()
    total = (total_games(datasets, roughly=True) or 0) // driver.shards or None

    def count(result: tuple[list[tuple[Path, int]], list[Made]]) -> None:
        for share, (file, written) in enumerate(result[0]):
            counts[job.names[share]] += written
            files.extend([(share, file)] * bool(written))
        for each in result[1]:
            rows.count(each)
        progress(rows.games, total)

    progress(0, total)
    if unshuffled := driver.path / UNSHUFFLED if rows.recipe.shuffle else None:
        with reporting(RunError, f"write {driver.path}"):
            unshuffled.mkdir(exist_ok=True)
    sections = rows.sections(_within_parts(merged_batches(datasets, rows.workers), job.part_size))
    parts = _parts(rows.tasks(sections, picked=bool(driver.to.cluster)), job.part_size)
    own = islice(parts, driver.shard - 1, None, driver.shards)
    driver.fill(job, own, partial(rows.pool, games=total), count, unshuffled)
    return counts, files


def _finish(
    driver: FolderDriver, job: "RowParts", finished: Manifest, files: list[tuple[int, Path]]
) -> None:
    writer = driver.writer
    if job.recipe.shuffle:
        job.write_shuffled(files, writer.start_next())
        writer.switch(finished)
    else:
        writer.keep_only({file.name for _, file in files})
        writer.write_manifest(finished)
    shutil.rmtree(driver.path / UNSHUFFLED, ignore_errors=True)
    for mark in driver.path.glob(f"{SHARD_MARK}*"):
        mark.unlink(missing_ok=True)


def _within_parts(batches: Iterable[FileBatch], size: int) -> Iterator[FileBatch]:
    """The same games, cut wherever a part ends."""
    done = 0
    for stored in batches:
        if head := min(-done % size, len(stored.batch)):
            yield stored.section(0, head)
        yield from stored.section(head, len(stored.batch)).sections(size)
        done += len(stored.batch)


def _parts(every: Iterable[tuple[int, Task]], size: int) -> Iterator[_PartTask]:
    tasks, number, games = list[tuple[int, Task]](), 0, 0
    for task in every:
        tasks.append(task)
        if (games := games + task[0]) == size:
            yield _PartTask(number, tasks)
            tasks, number, games = [], number + 1, 0
    if tasks:
        yield _PartTask(number, tasks)


class RowParts:
    """The job that writes parts."""

    def __init__(self, rows: RowStream, plan: Manifest) -> None:
        self.rows, self.plan, self.recipe = rows, plan, rows.recipe
        self.names, self.part_size = SPLIT_NAMES[len(rows.recipe.shares)], plan.part_size or 1

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[Any], Any]]:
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
        self, path: Path, picked: list[Picks], share: int, labeller: Judge | None, stop: Stop
    ) -> tuple[Path, int]:
        """A file is kept if its digest shows that it was made from these very plies and options."""
        digest = hashlib.sha256(json.dumps([self.recipe.to_json(), str(self.plan.rules)]).encode())
        digest.update(self.rows.form.tasks.template.encode() if self.rows.form.tasks else b"")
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
            manifest = manifest_in(file.metadata, str(path))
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

    def write_shuffled(self, files: list[tuple[int, Path]], place: Path) -> None:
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
