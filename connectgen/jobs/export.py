"""Training rows from datasets: as a stream, or into files with an optional split."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from connectgen.core.batch import Batch, Rows
from connectgen.core.errors import UsageError
from connectgen.core.progress import Progress, silent
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.jobs.verify import require_valid
from connectgen.parallel.interrupts import uninterrupted
from connectgen.parallel.threads import Threads
from connectgen.players.interface import Player
from connectgen.players.registry import make_player, move_seconds
from connectgen.storage.datasets import Dataset, merged_manifest, required_rules, total_games
from connectgen.storage.formats import sidecar_name
from connectgen.storage.reading import FileBatch, numbered_batches, read_batches
from connectgen.storage.staging import Staged, require_apart, tagged
from connectgen.training.rows import Recipe, make_rows, split_parts

SPLIT_NAMES = {2: ("train", "test"), 3: ("train", "valid", "test")}
SUFFIXES = {
    "positions": ("npz", "parquet"),
    "tokens": ("npz", "parquet"),
    "features": ("csv", "parquet"),
}
WHOLE = (1.0,)
TASK_BYTES = 8 << 20
TASK_SECONDS = 0.2


@dataclass(frozen=True)
class RowJob:
    """Turns a stored batch into its number of games and its rows for each share."""

    recipe: Recipe
    rules: Rules
    shares: tuple[float, ...] = WHOLE

    def __post_init__(self) -> None:
        self.recipe.check(self.rules)

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[FileBatch], tuple[int, list[Rows]]]]:
        labeller = self._labeller(stop)

        def work(stored: FileBatch) -> tuple[int, list[Rows]]:
            require_valid(stored)
            batch, openings = stored.batch, stored.openings()
            some = [(batch, openings)]
            if len(self.shares) > 1:
                parts = split_parts(self.rules, batch, self.shares)
                some = [
                    (batch.where(parts == k), openings[parts == k]) for k in range(len(self.shares))
                ]
            return len(batch), [
                make_rows(self.recipe, self.rules, *each, labeller) for each in some
            ]

        yield work

    def _labeller(self, stop: Stop) -> Player | None:
        return make_player(self.recipe.label, self.rules, stop) if self.recipe.label else None

    def like(self) -> Rows:
        """The columns, with no rows."""
        labeller = self._labeller(Stop())
        return make_rows(self.recipe, self.rules, Batch.of([]), np.arange(0), labeller)

    def stream(
        self, batches: Iterable[FileBatch], workers: int
    ) -> Iterator[tuple[int, list[Rows]]]:
        recipe, rules = self.recipe, self.rules
        rows = min(rules.max_plies, recipe.sample or rules.max_plies)
        row_bytes = 2 if recipe.kind == "tokens" else rules.cells * (6 if recipe.label else 2) + 16
        size = TASK_BYTES / (rows * row_bytes * recipe.copies(rules))
        if recipe.label:
            size = min(size, TASK_SECONDS / (rows * move_seconds(recipe.label, rules)))
        own_code = recipe.label and recipe.label.name == "python"  # need not be thread-safe
        with Threads(self, 1 if own_code else workers) as pool:
            yield from pool.map(
                some for each in batches for some in each.sections(max(int(size), 1))
            )


def parse_shares(text: str | None) -> tuple[float, ...]:
    if text is None:
        return WHOLE
    try:
        shares = tuple(float(share.strip().removesuffix("%")) for share in text.split(","))
    except ValueError:
        shares = ()
    if len(shares) not in SPLIT_NAMES or not all(share >= 0 for share in shares):
        raise UsageError(f"--split takes two or three percentages, such as 80,10,10, not {text!r}")
    if abs(sum(shares) - 100) > 1e-6:
        raise UsageError(f"the shares of --split add up to {sum(shares):g}, and must add up to 100")
    return shares


def export(
    datasets: Sequence[Dataset],
    recipe: Recipe,
    output: Path,
    shares: tuple[float, ...],
    force: bool,
    workers: int,
    progress: Progress = silent,
) -> dict[str, int]:
    """Returns the number of rows, by file."""
    from connectgen.storage.formats import tables

    manifest = merged_manifest(datasets)
    job, suffix = RowJob(recipe, required_rules(datasets), shares), output.suffix.lower()[1:]
    if suffix not in SUFFIXES[recipe.kind]:
        allowed = " or .".join(SUFFIXES[recipe.kind])
        raise UsageError(f"cannot write {output}: {recipe.kind} go to .{allowed}")
    paths = [tagged(output, name) for name in SPLIT_NAMES.get(len(shares), ())] or [output]
    for path in paths:
        require_apart(path, [dataset.name for dataset in datasets])
    with ExitStack() as claimed:
        files = [claimed.enter_context(Staged(path, force)) for path in paths]
        beside = [Path(sidecar_name(str(path))) for path in paths if suffix == "csv"]
        sidecars = [claimed.enter_context(Staged(path, force)) for path in beside]
        like = job.like()
        counts, longest = _measure(job, like, datasets, workers) if suffix == "npz" else ([], 0)

        def open_writer(place: int, file: BinaryIO) -> tables.TableWriter:
            if suffix == "npz":
                return tables.NpzWriter(file, like, counts[place], longest)
            return (tables.CsvWriter if suffix == "csv" else tables.ParquetWriter)(file, like)

        writers = [open_writer(place, staged.file) for place, staged in enumerate(files)]
        for writer in writers:
            claimed.callback(writer.abandon)
        done, rows = 0, dict.fromkeys(map(str, paths), 0)
        for games, parts in job.stream(numbered_batches(datasets, workers), workers):
            for staged, writer, part in zip(files, writers, parts, strict=True):
                with staged.writing():
                    writer.write(part)
                rows[str(staged.path)] += len(next(iter(part.values())))
            progress(done := done + games, total_games(datasets))
        manifest = replace(manifest, count=done)
        for staged, writer in zip(files, writers, strict=True):
            with staged.writing():
                writer.finish(manifest)
            staged.flush()
        with uninterrupted():
            for staged in sidecars:
                staged.write(manifest.to_bytes())
            for staged in (*sidecars, *files):
                staged.commit()
    return rows


def _measure(
    job: RowJob, like: Rows, datasets: Sequence[Dataset], workers: int
) -> tuple[list[int], int]:
    """The rows of each share and the longest game, unless that would not fit in memory."""
    counts, longest, limit = np.zeros(len(job.shares)), 0, _memory() // 2
    fixed = sum(column.itemsize * np.prod(column.shape[1:]) for column in like.values())
    for stored in read_batches(datasets, workers):
        batch = stored.batch
        rows = job.recipe.rows_by_game(job.rules, batch.plies, stored.openings())
        counts += np.bincount(split_parts(job.rules, batch, job.shares), rows, len(counts))
        longest = max(longest, int(batch.plies.max()))
        if counts.sum() * (fixed + 2 * longest * ("tokens" in like)) > limit:
            raise UsageError(
                f"an .npz is built in memory, and this one needs over {limit / 2**30:.1f} GB, half "
                "of all there is: write .parquet, which streams, or take fewer rows with --sample"
            )
    return [int(count) for count in counts], longest


def _memory() -> int:
    if not hasattr(os, "sysconf"):
        return 8 << 30
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    container = Path("/sys/fs/cgroup/memory.max")
    quota = container.read_text().strip() if container.exists() else ""
    return min(installed, int(quota)) if quota.isdigit() else installed
