"""The sink that writes training rows to a folder, which can be resumed or written in shards.

Part k holds the rows of the kth run of games. Workers write the parts, as `row_parts` says. A
shuffled export keeps them in a hidden folder until all are there, and only then mixes them.

A *shard* (k, n) is one of n commands that share the work: it writes every nth part, from the kth.
A part's *source* is a digest of the plies and options that its rows are made from.
"""

import hashlib
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.errors import Argument, DataError, RunError, UsageError, inform, log, reporting
from connectgen.core.numbers import round_size
from connectgen.core.rows import Rows, in_batches
from connectgen.datasets.folders import scratch
from connectgen.datasets.folders.folder import part_name
from connectgen.datasets.folders.game_parts import LEAST_PART_PLIES
from connectgen.datasets.folders.row_checks import check_folder, finished_rows
from connectgen.datasets.folders.writer import FolderWriter
from connectgen.datasets.paths import require_apart
from connectgen.datasets.reading.batches import FileBatch, merged_batches, total_games
from connectgen.parallel.threads import map_on_threads
from connectgen.players.python import code_digest
from connectgen.rows import pipeline
from connectgen.rows.counts import Counts, Totals
from connectgen.rows.maker import RowMaker
from connectgen.rows.picks import NO_FINGERPRINTS, Picks
from connectgen.rows.pipeline import EVERY_SHARD, RowJob, Task
from connectgen.rows.row_parts import DIGEST_DIGITS, Part, PartFile, PartStore
from connectgen.rows.shuffling import from_records, shuffled, to_records
from connectgen.rows.sink import Sink, with_facts
from connectgen.rows.survey import require_rows

PART_BYTES = 256 << 20  # in memory, if every game had the greatest length
PART_SECONDS = 10.0
SHUFFLED_PART_BYTES = 16 << 20  # in memory
READS_A_PART = 4  # the rows to shuffle are read back in pieces, so many to the size of a part


class FolderSink(Sink):
    """Writes `part-00000.parquet` and so on or, for a split, `train-00000.parquet` and so on."""

    def claimed(self, maker: RowMaker) -> AbstractContextManager[None]:
        """Lock the folder. Shards write the manifest first, so that each can check the others'."""
        assert self.to.folder
        require_apart(self.to.folder, [dataset.name for dataset in self.datasets])
        by_time = max(PART_SECONDS / maker.game_seconds, LEAST_PART_PLIES / maker.kind.rows_a_game)
        size = round_size(min(PART_BYTES / maker.game_bytes, by_time))
        code = code_digest(filter(None, [maker.recipe.label]))
        wanted = replace(self.manifest, part_size=size, code=code)
        self.writer = FolderWriter(self.to.target(self.to.folder), wanted)
        return self.writer.claimed(manifest_first=bool(self.to.shard))

    def write(self, maker: RowMaker) -> tuple[dict[str, int], Totals]:
        """Write this shard's parts, and finish the folder if no other shard is left."""
        writer = self.writer
        shard = self.to.shard or EVERY_SHARD
        finished = finished_rows(writer.begun)
        # The leaks are too large to send, so for a cluster the parent picks the rows.
        for_workers = replace(maker, leaks=None) if self.to.cluster else maker
        store = PartStore(for_workers, writer.plan, was_finished=finished is not None)
        if finished is not None and shard != EVERY_SHARD:
            self._require_up_to_date(maker, store)
            log.info("%s is finished already, so this shard has nothing to do.", writer.path)
            return self._by_pattern(finished), Totals()

        parts, totals = self._provide_parts(maker, store, shard)
        is_last = bool(self.to.shard and writer.is_last_shard(shard))
        if is_last:  # a second pass checks and counts the parts of every shard
            parts, totals = self._provide_parts(maker, store, EVERY_SHARD)
        files = [file for part in parts for file in part.files if file.rows]
        counts = {
            name: sum(file.rows for file in files if file.share == share)
            for share, name in enumerate(maker.recipe.share_names)
        }
        if is_last or shard == EVERY_SHARD:
            require_rows(maker, list(counts.values()), totals)
            if maker.recipe.shuffle:
                _write_shuffled(store, files, writer.claim.start_staging())
            source = _joined_digest(part.source for part in parts)
            manifest = with_facts(writer.plan, rows=counts, source=source)
            writer.finish(replace(manifest, count=totals.games), {file.path.name for file in files})
        else:
            resume = Argument("resume", True)
            inform("The shard that ends last finishes the folder, as does a run with ", resume, ".")
        return self._by_pattern(counts), totals

    def _by_pattern(self, counts: dict[str, int]) -> dict[str, int]:
        """Return the rows of each share by the pattern of its files, in place of its name."""
        return {str(self.writer.path / f"{name}-*.parquet"): rows for name, rows in counts.items()}

    def _provide_parts(
        self, maker: RowMaker, store: PartStore, shard: tuple[int, int]
    ) -> tuple[list[Part], Totals]:
        """Have the workers write each of a shard's parts, unless a sound one is there."""
        path = self.writer.path
        number, shards = shard
        games = total_games(self.datasets, roughly=True) or 0
        totals = Totals(self.progress, games // shards or None)
        place = None
        if maker.recipe.shuffle:
            place = path / scratch.UNSHUFFLED
            with reporting(RunError, f"write {path}"):
                place.mkdir(exist_ok=True)

        every_task = self._tasks(maker, picked=bool(self.to.cluster))
        tasks: Iterable[Any] = islice(every_task, number - 1, None, shards)
        task_folder = path / f"{scratch.STORED_TASKS}{secrets.token_hex(6)}"
        if self.to.cluster:
            tasks = (_stored(maker, task, task_folder, totals) for task in tasks)
        local = partial(pipeline.local_pool, maker=maker, games=totals.expected)
        parts = []
        try:
            with self.writer.pool(RowJob(store.maker, store), local, place) as pool:
                for part in pipeline.run(pool, tasks, totals):
                    (task_folder / str(part.number)).unlink(missing_ok=True)
                    parts.append(part)
        finally:
            shutil.rmtree(task_folder, ignore_errors=True)
        return parts, totals

    def _tasks(self, maker: RowMaker, picked: bool) -> Iterator[Task]:
        """Yield a task for each part. With `picked`, its rows are chosen here, not on a worker."""
        size = self.writer.plan.part_size
        assert size
        batches = _within_parts(merged_batches(self.datasets, maker.workers), size)
        sections = pipeline.cut(batches, maker.section_size)
        prepare = pipeline.picked_here if picked else pipeline.prepared
        task = Task([])
        games = 0
        for section in prepare(maker, sections):
            task.sections.append(section)
            games += section.counts.games if isinstance(section, Picks) else len(section.batch)
            if games % size == 0:
                yield task
                task = Task([], task.part + 1)
        if task.sections:
            yield task

    def _require_up_to_date(self, maker: RowMaker, store: PartStore) -> None:
        """Refuse a finished folder that would have to change, as one shard cannot redo it."""
        path = self.writer.path
        manifest = self.writer.begun
        assert manifest and manifest.export
        games = 0
        sources = []
        for task in self._tasks(maker, picked=True):
            sections = list(map(maker.picks, task.sections))
            games += sum(picks.counts.games for picks in sections)
            sources.append(store.source_of(sections))
        source = _joined_digest(sources)
        stored_source = manifest.export.get("source", source)  # older folders have only their count
        shard = Argument("shard")
        if games != manifest.count or source != stored_source:
            raise UsageError(
                f"{path} is a finished export of other games: choose another name, or bring it "
                "up to date with ",
                Argument("resume", True),
                " and no ",
                shard,
            )
        if problems := check_folder(path, manifest, maker.workers).problems:
            raise DataError(
                f"{problems[0]}. A shard cannot mend a finished folder: leave out ", shard
            )


def _joined_digest(sources: Iterable[str]) -> str:
    """Return the source of a whole folder, from those of its parts."""
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:DIGEST_DIGITS]


def _within_parts(batches: Iterable[FileBatch], size: int) -> Iterator[FileBatch]:
    """Yield the same games, cut wherever a part of `size` games ends."""
    done = 0
    for stored in batches:
        games = len(stored.batch)
        room = -done % size  # the games that the unfinished part still lacks
        head = min(room, games)
        if head:
            yield stored.section(0, head)
        yield from stored.section(head, games).sections(size)
        done += games


def _stored(maker: RowMaker, task: Task, folder: Path, totals: Totals) -> scratch.StoredTask:
    """Write a task's picks where a cluster can read them, less the hashes, which are used here."""
    light = Task([], task.part)
    for picks in map(maker.picks, task.sections):
        totals.add(Counts(boards=pipeline.boards_to_compare(maker.recipe, picks)))
        none = NO_FINGERPRINTS
        light.sections.append(picks._replace(identities=none, boards=none, next_boards=none))
    with reporting(RunError, f"write {folder.parent}"):
        folder.mkdir(exist_ok=True)
    return scratch.StoredTask.store(light, folder / str(task.part))


def _write_shuffled(store: PartStore, files: list[PartFile], place: Path) -> None:
    """Shuffle the rows of the temporary files, and write them as parts in the folder `place`."""
    maker = store.maker
    record = to_records(maker.like).dtype
    size = max(SHUFFLED_PART_BYTES // maker.row_bytes, 1)
    step = max(size // READS_A_PART, 1) * record.itemsize

    def parts() -> Iterator[tuple[Path, list[Rows]]]:
        """Yield each new part's path and rows."""
        unshuffled = (
            (file.share, from_records(np.frombuffer(content, record)))
            for file in files
            for content in scratch.read_content(file.path, step)
        )
        for share, pieces in groupby(shuffled(unshuffled, maker.recipe, place), itemgetter(0)):
            for number, rows in enumerate(in_batches((rows for _, rows in pieces), size)):
                yield place / part_name(number, maker.recipe.share_names[share]), [rows]

    list(map_on_threads(lambda part: store.write(*part), parts(), maker.workers))
