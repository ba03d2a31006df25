"""Training rows from datasets into files, with an optional split and shuffle."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from connectgen.core.errors import DataError, RunError, UsageError, reporting
from connectgen.core.progress import Progress, silent
from connectgen.core.rows import Rows, count_rows, join_rows, row_bytes
from connectgen.jobs.row_stream import SEEN_EARLIER, RowStream
from connectgen.parallel.interrupts import uninterrupted
from connectgen.parallel.limits import memory_limit
from connectgen.parallel.threads import map_on_threads
from connectgen.storage.formats.row_files import ROW_FILES, RowFile, RowForm, stored_manifest
from connectgen.storage.manifest import Manifest
from connectgen.storage.paths import require_apart, tagged
from connectgen.storage.reading.batches import merged_batches
from connectgen.storage.reading.datasets import Dataset
from connectgen.storage.reading.merging import (
    merged_columns,
    merged_manifest,
    required_rules,
    total_games,
)
from connectgen.storage.sidecars import StagedFile, sidecar_of
from connectgen.training.recipe import SPLIT_NAMES, Recipe
from connectgen.training.shuffling import Shuffler

SUFFIXES = {
    "positions": ("npz", "parquet"),
    "tokens": ("npz", "parquet"),
    "features": ("csv", "parquet"),
    "text": ("jsonl", "parquet"),
    "chat": ("jsonl", "parquet"),
}
GROUP_BYTES = 8 << 20

log = logging.getLogger(__name__)


def open_stream_of_rows(datasets: Sequence[Dataset], recipe: Recipe, workers: int) -> RowStream:
    return RowStream(recipe, required_rules(datasets), merged_columns(datasets), workers)


def export_manifest(datasets: Sequence[Dataset], recipe: Recipe, **more: Any) -> Manifest:
    options = recipe.to_json() | ({"skip-invalid": True} if datasets[0].skip_invalid else {})
    manifest = merged_manifest(datasets)
    return replace(manifest, count=max(manifest.count, 0), export={"options": options, **more})


def export(
    datasets: Sequence[Dataset],
    recipe: Recipe,
    output: Path,
    force: bool,
    workers: int,
    progress: Progress = silent,
) -> dict[str, int]:
    """Returns the number of rows, by file."""
    recipe.check(required_rules(datasets), merged_columns(datasets))
    suffix = output.suffix.lower()[1:]
    if suffix not in SUFFIXES[recipe.kind]:
        allowed = " or .".join(SUFFIXES[recipe.kind])
        raise UsageError(
            f"cannot write {output}: {recipe.kind} go to .{allowed}, or a folder, NAME/"
        )
    names = SPLIT_NAMES[len(recipe.shares)]
    paths = [tagged(output, name) for name in names] if names[1:] else [output]
    for path in paths:
        require_apart(path, [dataset.name for dataset in datasets])
    stale = _earlier_parts(output, names) if names[1:] else []
    for path in () if force else stale:
        raise UsageError(f"{path} is from an earlier split, and would leak: --force removes it")
    total = total_games(datasets, roughly=True)
    with ExitStack() as claimed:
        beside = suffix in ("csv", "jsonl")
        staged = [StagedFile(path, beside, force, "refuse", claimed) for path in paths]
        rows, scratch = open_stream_of_rows(datasets, recipe, workers), staged[0].data.target.parent
        rows.survey(partial(merged_batches, datasets, workers, progress, decoders=1))
        files = [
            ROW_FILES[suffix](str(each.data.path), each.data.file, rows.like, rows.form, scratch)
            for each in staged
        ]
        counts = [0] * len(files)
        for part, count, encoded in _encoded(
            rows, datasets, ROW_FILES[suffix], scratch, progress, total
        ):
            files[part].write(encoded)
            staged[part].data.sync_ahead(files[part].blocks.size)
            counts[part] += count
            if suffix == "npz":
                _check_fits(rows, sum(counts), total)
        require_rows(rows, counts)
        for name, count, file, each in zip(names, counts, files, staged, strict=True):
            split = {"split": name} if names[1:] else {}
            manifest = replace(
                export_manifest(datasets, recipe, rows=count, **split), count=rows.games
            )
            file.finish(manifest)
            each.prepare(manifest)
        _replace_parts(staged, stale, force)
    rows.report()
    return dict(zip(map(str, paths), counts, strict=True))


def _earlier_parts(output: Path, names: Sequence[str]) -> list[Path]:
    """The parts that an earlier split of this name wrote, and that this one does not."""
    others = {name: tagged(output, name) for name in SPLIT_NAMES[3] if name not in names}
    return [
        path
        for name, path in others.items()
        if (manifest := stored_manifest(path)) and (manifest.export or {}).get("split") == name
    ]


def _replace_parts(staged: list[StagedFile], stale: list[Path], force: bool) -> None:
    """The old parts all go before a new one comes, so no kill leaves some of each.

    The training part goes first and comes last: where it is there, so are the others.
    """
    with uninterrupted():
        if force and staged[1:]:
            for each in staged:
                each.remove_old()
        for path in stale:
            with reporting(RunError, f"remove {path}"):
                path.unlink()
                sidecar_of(path).unlink(missing_ok=True)
            log.info("Removed %s, which an earlier split wrote.", path)
        for each in reversed(staged):
            each.commit()


def _encoded(
    rows: RowStream,
    datasets: Sequence[Dataset],
    kind: type[RowFile],
    scratch: Path,
    progress: Progress,
    total: int | None,
) -> Iterator[tuple[int, int, Any]]:
    """Each block's share of the split, its number of rows, and itself."""
    recipe = rows.recipe

    def stream(finish: Callable[[Rows], Any], games: int | None) -> Iterator[tuple[int, Any]]:
        progress(0, total)
        # Games are quicker to decode than to turn into rows, and each decoder holds 30 MB.
        batches = merged_batches(datasets, rows.workers, decoders=(rows.workers + 1) // 2)
        for finished in rows.stream(batches, finish, games):
            yield from enumerate(finished)
            progress(rows.games, total)

    counted = partial(_counted, kind, rows.form)
    thinned = recipe.label or recipe.unique or recipe.min_ply or recipe.max_ply is not None
    # A filter leaves each task few rows, so rows from several tasks are gathered into a row group.
    if recipe.shuffle or (thinned and kind.has_row_groups):
        pieces = stream(dict, 0)
        if recipe.shuffle:
            pieces = shuffled(pieces, recipe, scratch)
        encoders = rows.workers if kind.encodes else 1
        groups = in_groups(pieces, rows.row_bytes)
        blocks = map_on_threads(lambda group: (group[0], counted(group[1])), groups, encoders)
    else:
        blocks = stream(counted, total if kind.encodes and not thinned else 0)
    return ((part, count, encoded) for part, (count, encoded) in blocks if count)


def _counted(kind: type[RowFile], form: RowForm, rows: Rows) -> tuple[int, Any]:
    return count_rows(rows), kind.encode(rows, form) if count_rows(rows) else None


def shuffled(
    pieces: Iterable[tuple[int, Rows]], recipe: Recipe, scratch: Path
) -> Iterator[tuple[int, Rows]]:
    shufflers = [Shuffler(recipe.seed, scratch) for _ in recipe.shares]
    for part, rows in pieces:
        shufflers[part].add(rows)
    for part, shuffler in enumerate(shufflers):
        yield from ((part, rows) for rows in shuffler.drain())


def in_groups(pieces: Iterable[tuple[int, Rows]], bytes_a_row: int) -> Iterator[tuple[int, Rows]]:
    """Each share's rows, gathered until they are worth a row group."""
    waiting: dict[int, list[Rows]] = defaultdict(list)
    sizes: Counter[int] = Counter()
    for part, rows in pieces:
        if count_rows(rows):
            waiting[part].append(rows)
            sizes[part] += count_rows(rows) * bytes_a_row
        if sizes[part] >= GROUP_BYTES // 2:
            del sizes[part]
            yield part, join_rows(waiting.pop(part))
    yield from ((part, join_rows(rest)) for part, rest in waiting.items())


def require_rows(rows: RowStream, counts: Sequence[int]) -> None:
    """`counts` are by share of the split."""
    for share, count in enumerate(counts):
        if any(counts) and not count and rows.recipe.shares[share]:
            raise rows.empty_share(share, bool(share and rows.left_out[SEEN_EARLIER]))
    if not any(counts) and rows.left_out:
        causes = " and ".join(f"{n:,} {what}" for what, n in rows.left_out.items())
        raise DataError(f"no rows are left to export, after leaving out {causes}")


def _check_fits(rows: RowStream, count: int, total: int | None) -> None:
    """Judged by the games so far, so that the refusal comes early."""
    steady = total and not rows.recipe.unique and rows.games >= min(total, 1000)
    size = count * row_bytes(rows.like) * (total / rows.games if steady and total else 1)
    if rows.recipe.kind == "tokens" and not rows.recipe.vocab:
        size /= 3  # they are cut to the longest game
    if size > (limit := memory_limit() // 2):
        raise UsageError(
            f"an .npz is loaded whole, and this one needs over {limit / 2**30:.1f} GB, half of all "
            "the memory: write .parquet, which streams, or take fewer rows with --sample"
        )
