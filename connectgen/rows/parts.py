"""Training rows into a folder that can be resumed. Part k holds the rows of the kth run of games.

A shuffled export keeps its parts in a hidden folder until all are there, and only then mixes them.
"""

import hashlib
import json
import secrets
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
from connectgen.core.errors import DataError, Progress, RunError, UsageError, log, reporting
from connectgen.core.numbers import round_size
from connectgen.core.rows import Rows, count_rows, in_batches, row_bytes
from connectgen.core.stop import Stop
from connectgen.datasets.folders import scratch
from connectgen.datasets.folders.driver import SHARD_MARK, FolderDriver
from connectgen.datasets.folders.folder import MANIFEST, part_name
from connectgen.datasets.folders.row_checks import check_folder, finished_rows, read_part
from connectgen.datasets.folders.writer import LEAST_PART_PLIES
from connectgen.datasets.formats.row_files import ParquetRows
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.batches import FileBatch, merged_batches, total_games
from connectgen.datasets.reading.datasets import Dataset
from connectgen.datasets.writing.outputs import Destination
from connectgen.datasets.writing.staging import Staged, write_whole
from connectgen.parallel.threads import map_on_threads
from connectgen.players.python import code_digest
from connectgen.rows.picks import Picks
from connectgen.rows.recipe import SPLIT_NAMES, Recipe
from connectgen.rows.shuffling import from_records, shuffled, to_records
from connectgen.rows.stream import GROUP_BYTES, Made, RowStream, Task, export_manifest, in_groups

PART_BYTES = 256 << 20  # in memory, if every game had the greatest length
PART_SECONDS = 10.0
UNSHUFFLED = ".connectgen-unshuffled"
STORED_TASKS = ".connectgen-tasks-"  # begins the name of a folder that a cluster's workers read


class _PartTask(NamedTuple):
    number: int
    tasks: list[tuple[int, Task]]  # each with its number of games


class _PartResult(NamedTuple):
    number: int
    source: str  # a digest of all that its rows were made from
    files: list[tuple[Path, int]]  # by share of the split, with the number of rows
    made: list[Made]


class _Contents(NamedTuple):
    """What the parts of one run, or of one shard, add up to."""

    counts: dict[str, int]  # the rows, by the name of their set
    files: list[tuple[int, Path]]  # those that have rows, each with its share
    sources: list[str]  # by part


def _joined_digest(sources: Iterable[str]) -> str:
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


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
        finished = finished_rows(driver.begun)
        maker = rows.for_other_machines() if to.cluster else rows
        job = RowParts(maker, driver.plan, was_finished=finished is not None)
        if finished is not None and driver.shards > 1:
            _require_up_to_date(driver, rows, job, datasets)
            log.info("%s is finished already, so this shard has nothing to do.", driver.path)
            counts = finished
        else:
            counts = _write_parts(driver, rows, job, datasets, progress)
    return {str(driver.path / f"{name}-*.parquet"): count for name, count in counts.items()}


def _require_up_to_date(
    driver: FolderDriver, rows: RowStream, job: "RowParts", datasets: Sequence[Dataset]
) -> None:
    """Refuse a finished folder that would have to change, since one shard cannot finish it anew."""
    manifest = driver.begun
    assert manifest and manifest.export
    games = 0
    sources = []
    for part in _part_tasks(rows, datasets, job.part_size, picked=True):
        games += sum(size for size, _ in part.tasks)
        sources.append(job.source_of([rows.picks(task) for _, task in part.tasks]))
    source = _joined_digest(sources)
    stored_source = manifest.export.get("source", source)  # older folders have only their count
    if games != manifest.count or source != stored_source:
        raise UsageError(
            f"{driver.path} is a finished export of other games: choose another name, or bring it "
            "up to date with --resume and no --shard"
        )
    if problems := check_folder(driver.path, manifest, rows.workers).problems:
        raise DataError(f"{problems[0]}. A shard cannot mend a finished folder: leave out --shard")


def _write_parts(
    driver: FolderDriver,
    rows: RowStream,
    job: "RowParts",
    datasets: Sequence[Dataset],
    progress: Progress,
) -> dict[str, int]:
    """Write this run's parts, and finish the folder if no shard is left. Returns rows by set."""
    contents = _fill(driver, rows, job, datasets, progress)
    if driver.to.shard and driver.is_last_shard():  # a second pass checks every part
        driver.shard = driver.shards = 1
        rows.games = 0
        rows.left_out = Counter()
        rows.overlap = Overlap()
        contents = _fill(driver, rows, job, datasets, progress)
    if driver.shards == 1:
        rows.require_some(list(contents.counts.values()))
        facts = {"rows": contents.counts, "source": _joined_digest(contents.sources)}
        export = (driver.plan.export or {}) | facts
        _finish(driver, job, replace(driver.plan, count=rows.games, export=export), contents.files)
    else:
        log.info("The shard that ends last finishes the folder, as does a run with --resume.")
    return contents.counts


def _fill(
    driver: FolderDriver,
    rows: RowStream,
    job: "RowParts",
    datasets: Sequence[Dataset],
    progress: Progress,
) -> _Contents:
    """Have the workers write each of this shard's parts, unless a sound one is there."""
    contents = _Contents(dict.fromkeys(job.names, 0), [], [])
    total = (total_games(datasets, roughly=True) or 0) // driver.shards or None
    task_folder = driver.path / f"{STORED_TASKS}{secrets.token_hex(6)}"

    def stored(part: _PartTask) -> scratch.StoredTask:
        tasks = [(size, rows.without_fingerprints(rows.picks(task))) for size, task in part.tasks]
        with reporting(RunError, f"write {driver.path}"):
            task_folder.mkdir(exist_ok=True)
        return scratch.StoredTask.store((part.number, tasks), task_folder / str(part.number))

    def count(result: _PartResult) -> None:
        (task_folder / str(result.number)).unlink(missing_ok=True)
        contents.sources.append(result.source)
        for share, (file, written) in enumerate(result.files):
            contents.counts[job.names[share]] += written
            if written:
                contents.files.append((share, file))
        for each in result.made:
            rows.count(each)
        progress(rows.games, total)

    progress(0, total)
    if unshuffled := driver.path / UNSHUFFLED if rows.recipe.shuffle else None:
        with reporting(RunError, f"write {driver.path}"):
            unshuffled.mkdir(exist_ok=True)
    parts = _part_tasks(rows, datasets, job.part_size, picked=bool(driver.to.cluster))
    own = islice(parts, driver.shard - 1, None, driver.shards)
    tasks = map(stored, own) if driver.to.cluster else own
    try:
        driver.fill(job, tasks, partial(rows.pool, games=total), count, unshuffled)
    finally:
        shutil.rmtree(task_folder, ignore_errors=True)
    return contents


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
    for hidden in (driver.path / UNSHUFFLED, *driver.path.glob(f"{STORED_TASKS}*")):
        shutil.rmtree(hidden, ignore_errors=True)
    for mark in driver.path.glob(f"{SHARD_MARK}*"):
        mark.unlink(missing_ok=True)


def _part_tasks(
    rows: RowStream, datasets: Sequence[Dataset], size: int, picked: bool
) -> Iterator[_PartTask]:
    """Yield a task for each run of `size` games, with its rows `picked` here if that is asked."""
    sections = rows.sections(_within_parts(merged_batches(datasets, rows.workers), size))
    return _parts(rows.tasks(sections, picked=picked), size)


def _within_parts(batches: Iterable[FileBatch], size: int) -> Iterator[FileBatch]:
    """The same games, cut wherever a part ends."""
    done = 0
    for stored in batches:
        if head := min(-done % size, len(stored.batch)):
            yield stored.section(0, head)
        yield from stored.section(head, len(stored.batch)).sections(size)
        done += len(stored.batch)


def _parts(every: Iterable[tuple[int, Task]], size: int) -> Iterator[_PartTask]:
    tasks = list[tuple[int, Task]]()
    number = 0
    games = 0
    for task in every:
        tasks.append(task)
        if (games := games + task[0]) == size:
            yield _PartTask(number, tasks)
            tasks = []
            number = number + 1
            games = 0
    if tasks:
        yield _PartTask(number, tasks)


class RowParts:
    """The job that writes parts."""

    def __init__(self, rows: RowStream, plan: Manifest, was_finished: bool) -> None:
        self.rows = rows
        self.plan = plan
        self.was_finished = was_finished  # the folder's manifest said so when this run began
        self.recipe = rows.recipe
        self.names = SPLIT_NAMES[len(rows.recipe.shares)]
        self.part_size = plan.part_size or 1

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[Any], Any]]:
        def work(part: _PartTask | scratch.StoredTask, place: Path) -> _PartResult:
            number, tasks = part.load() if isinstance(part, scratch.StoredTask) else part
            picked = [self.rows.picks(task) for _, task in tasks]
            source = self.source_of(picked)
            files = [
                self._provide(place / part_name(number, name), source, pieces(picked, share))
                for share, name in enumerate(self.names)
            ]
            made = [
                self.rows.made(games, picks)
                for (games, _), picks in zip(tasks, picked, strict=True)
            ]
            return _PartResult(number, source, files, made)

        def pieces(picked: list[Picks], share: int) -> Iterator[Rows]:
            for picks in (some for each in picked for some in self.rows.slices(each)):
                stop.check()
                yield self.rows.rows(picks, share, labeller)

        with self.rows.labeller(stop) as labeller:
            yield lambda task: work(*task)

    def source_of(self, picked: list[Picks]) -> str:
        """Return a digest of the plies and options that a part's rows are made from."""
        digest = hashlib.sha256(json.dumps([self.recipe.to_json(), str(self.plan.rules)]).encode())
        digest.update(self.rows.form.tasks.template.encode() if self.rows.form.tasks else b"")
        for picks in picked:
            for column in _sources_of_rows(self.recipe, picks):
                digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()[:16]

    def _provide(self, path: Path, source: str, pieces: Iterable[Rows]) -> tuple[Path, int]:
        """Keep a sound file from the same source, or else write it. Returns it and its rows."""
        if self.recipe.shuffle:
            return self._provide_unshuffled(path.with_suffix(f".{source}.rows"), pieces)
        with suppress(DataError):
            part = read_part(path)
            export = part.manifest.export if part.manifest else None
            same_source = export and export.get("source") == source
            if same_source and part.columns == self.rows.form.columns(self.rows.like):
                return path, part.rows
        if self.was_finished or path.exists():  # with old parts and new, it is not complete
            write_whole(path.parent / MANIFEST, self.plan.to_bytes())
        return path, self._write(path, pieces, source=source)

    def _provide_unshuffled(self, path: Path, pieces: Iterable[Rows]) -> tuple[Path, int]:
        if not scratch.is_sound(path):
            scratch.write_checked(path, (to_records(rows).tobytes() for rows in pieces))
        return path, scratch.content_size(path) // row_bytes(self.rows.like)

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
                for content in scratch.read_content(path, max(size // 4, 1) * kind.itemsize):
                    yield share, from_records(np.frombuffer(content, kind))

        def parts() -> Iterator[tuple[Path, list[Rows]]]:
            for share, pieces in groupby(
                shuffled(unshuffled(), self.recipe, place), lambda p: p[0]
            ):
                for number, rows in enumerate(in_batches((rows for _, rows in pieces), size)):
                    yield place / part_name(number, self.names[share]), [rows]

        deque(map_on_threads(lambda part: self._write(*part), parts(), self.rows.workers), maxlen=0)
