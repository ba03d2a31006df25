"""The sink that writes training rows to one file, or to one for each share of a split."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from connectgen.core.errors import Argument, RunError, UsageError, log, reporting
from connectgen.core.rows import Rows, count_rows, row_bytes
from connectgen.datasets.formats.row_files import ROW_FILES, RowFile, RowForm, stored_manifest
from connectgen.datasets.paths import require_apart, tagged
from connectgen.datasets.reading.batches import merged_batches, total_games
from connectgen.datasets.sidecars import StagedFile, sidecar_of
from connectgen.datasets.writing.staging import uninterrupted
from connectgen.parallel.limits import memory_limit
from connectgen.parallel.threads import map_on_threads
from connectgen.rows import pipeline
from connectgen.rows.counts import Totals
from connectgen.rows.maker import USUAL_LENGTH, RowMaker
from connectgen.rows.recipe import SPLIT_NAMES
from connectgen.rows.shuffling import shuffled
from connectgen.rows.sink import Sink, with_facts
from connectgen.rows.survey import require_rows

TELLING_GAMES = 1000  # the rows of this many games are enough to estimate the size of all


class FileSink(Sink):
    """Writes `rows.npz` or, for a split, `rows.train.npz` and so on. All appear at the end."""

    @contextmanager
    def claimed(self, maker: RowMaker) -> Iterator[None]:
        """Stage each file, and find the files of an earlier split that this one would leave."""
        output = Path(self.to.names[0])
        self.suffix = output.suffix.lower()[1:]
        self.paths = [output]
        self.stale = []
        if maker.recipe.is_split:
            self.paths = [tagged(output, name) for name in maker.recipe.share_names]
            self.stale = list(_stale_files(output, maker.recipe.share_names))
        for path in self.paths:
            require_apart(path, [dataset.name for dataset in self.datasets])
        if self.stale and not self.to.force:
            raise UsageError(
                f"{self.stale[0]} is from an earlier split, and would leak: ",
                Argument("force", True),
                " removes it",
            )
        has_sidecar = self.suffix in ("csv", "jsonl")
        with ExitStack() as claimed:
            self.staged = [
                StagedFile(path, has_sidecar, self.to.force, "refuse", claimed)
                for path in self.paths
            ]
            self.scratch = self.staged[0].data.target.parent
            yield

    def write(self, maker: RowMaker) -> tuple[dict[str, int], Totals]:
        """Write each share's blocks to its file, and then give the files their names."""
        file_class = ROW_FILES[self.suffix]
        files = [
            file_class(str(each.data.path), each.data.file, maker.like, maker.form, self.scratch)
            for each in self.staged
        ]
        counts = [0] * len(files)
        totals = Totals(self.progress, total_games(self.datasets, roughly=True))
        for share, (count, block) in self._blocks(maker, file_class, totals):
            if count:
                files[share].write(block)
                counts[share] += count
                if self.suffix == "npz":
                    _require_npz_fits(maker, sum(counts), totals)
        require_rows(maker, counts, totals)

        for share, name in enumerate(maker.recipe.share_names):
            manifest = with_facts(replace(self.manifest, count=totals.games), rows=counts[share])
            if maker.recipe.is_split:
                manifest = with_facts(manifest, split=name)
            files[share].finish(manifest)
            self.staged[share].prepare(manifest)
        self._commit()
        return dict(zip(map(str, self.paths), counts, strict=True)), totals

    def _blocks(
        self, maker: RowMaker, file_class: type[RowFile], totals: Totals
    ) -> Iterator[tuple[int, tuple[int, Any]]]:
        """Yield, in order, each block's share and what `_encode` returns for it."""
        recipe = maker.recipe
        encode = partial(_encode, file_class, maker.form)
        # Games are quicker to decode than to turn into rows, and each decoder holds 30 MB.
        batches = merged_batches(self.datasets, maker.workers, decoders=(maker.workers + 1) // 2)
        # Whether a task may give only a few rows, too few for a row group of their own.
        is_thinned = recipe.label or recipe.unique or recipe.min_ply or recipe.max_ply is not None

        if recipe.shuffle or (is_thinned and file_class.has_row_groups):
            # A block needs the rows of several tasks, so they are gathered here, and then encoded.
            tasks = pipeline.stream_rows(maker, batches, totals)
            pieces = (piece for by_share in tasks for piece in enumerate(by_share))
            ordered = shuffled(pieces, recipe, self.scratch) if recipe.shuffle else pieces
            groups = pipeline.in_groups(ordered, maker.row_bytes)
            encoders = maker.workers if file_class.encodes else 1
            yield from map_on_threads(lambda group: (group[0], encode(group[1])), groups, encoders)
            return

        # Each task's rows are a block. If encoding shrinks them, tasks can be larger, and can go
        # to processes.
        size = maker.section_size
        games_for_processes: int | None = 0
        if file_class.encodes and not is_thinned:
            games_for_processes = totals.expected
            if not maker.has_huge_games:
                size *= 2
        sections = pipeline.prepared(maker, pipeline.cut(batches, size))
        job = pipeline.in_memory(maker, encode)
        with pipeline.local_pool(job, maker, games_for_processes) as pool:
            for by_share in pipeline.run(pool, pipeline.small_tasks(maker, sections), totals):
                yield from enumerate(by_share)

    def _commit(self) -> None:
        """Give the files their names. All old ones go first, so that no kill leaves some of each.

        The training file is removed first and renamed last, so if it exists, so do the others.
        """
        with uninterrupted():
            if self.to.force and len(self.staged) > 1:
                for each in self.staged:
                    each.remove_old()
            for path in self.stale:
                with reporting(RunError, f"remove {path}"):
                    path.unlink()
                    sidecar_of(path).unlink(missing_ok=True)
                log.info("Removed %s, which an earlier split wrote.", path)
            for each in reversed(self.staged):
                each.commit()


def _stale_files(output: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield the files that an earlier split wrote under this name, for shares not in `names`."""
    for name in SPLIT_NAMES[3]:
        path = tagged(output, name)
        manifest = None if name in names else stored_manifest(path)
        if manifest and manifest.export and manifest.export.get("split") == name:
            yield path


def _encode(file_class: type[RowFile], form: RowForm, rows: Rows) -> tuple[int, Any]:
    """Return the number of rows and, if there are any, their block."""
    count = count_rows(rows)
    return count, file_class.encode(rows, form) if count else None


def _require_npz_fits(maker: RowMaker, count: int, totals: Totals) -> None:
    """Refuse an `.npz` file that would be too large to load, as soon as `count` rows show that."""
    recipe = maker.recipe
    size: float = count * row_bytes(maker.like)
    # Unique rows get rarer as the games go on, so the first games say little about them.
    if (
        totals.expected
        and not recipe.unique
        and totals.games >= min(totals.expected, TELLING_GAMES)
    ):
        size *= totals.expected / totals.games
    if recipe.kind == "tokens" and not recipe.vocab:
        size /= USUAL_LENGTH  # the file cuts them to its longest game
    limit = memory_limit() // 2
    if size > limit:
        raise UsageError(
            f"an .npz is loaded whole, and this one needs over {limit / 2**30:.1f} GB, half of all "
            "the memory: write .parquet, which streams, or take fewer rows with ",
            Argument("sample"),
        )
