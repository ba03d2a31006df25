"""Training rows from datasets into files or a folder, with an optional split and shuffle."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from connectgen.core.errors import Progress, RunError, UsageError, log, reporting, silent
from connectgen.core.rows import Rows, count_rows, row_bytes
from connectgen.datasets.formats.row_files import ROW_FILES, RowFile, RowForm, stored_manifest
from connectgen.datasets.paths import require_apart, tagged
from connectgen.datasets.reading.batches import (
    merged_batches,
    merged_columns,
    required_rules,
    total_games,
)
from connectgen.datasets.reading.datasets import Dataset
from connectgen.datasets.sidecars import StagedFile, sidecar_of
from connectgen.datasets.writing.outputs import Destination
from connectgen.datasets.writing.staging import uninterrupted
from connectgen.parallel.limits import memory_limit
from connectgen.parallel.threads import map_on_threads
from connectgen.rows.parts import write_folder
from connectgen.rows.recipe import SPLIT_NAMES, Recipe
from connectgen.rows.shuffling import shuffled
from connectgen.rows.stream import RowStream, export_manifest, in_groups

SUFFIXES = {
    "positions": ("npz", "parquet"),
    "tokens": ("npz", "parquet"),
    "features": ("csv", "parquet"),
    "text": ("jsonl", "parquet"),
    "chat": ("jsonl", "parquet"),
}


def plan(to: Destination, **options: Any) -> Recipe:
    """A folder that is continued keeps its way to split, unless another is given."""
    begun = to.begun() if options["shares"] else None
    if begun and begun.export:
        options["split_by"] = options["split_by"] or begun.export.get("options", {}).get("split-by")
    recipe = Recipe.parse(**options)
    if recipe.split_by == "position" and "next" in recipe.extras and not begun:
        raise UsageError(
            "--split-by position cannot keep boards apart --with next, since one row's next_board "
            "is another's board: use --split-by both or game"
        )
    return recipe


def export(
    datasets: Sequence[Dataset],
    recipe: Recipe,
    to: Destination,
    workers: int,
    progress: Progress = silent,
) -> dict[str, int]:
    """Returns the number of rows, by file, or by the pattern of a folder's files."""
    output = Path(to.names[0])
    rules = required_rules(datasets)
    columns = merged_columns(datasets)
    recipe.check(rules, columns)
    if not to.folder and output.suffix.lower()[1:] not in SUFFIXES[recipe.kind]:
        allowed = " or .".join(SUFFIXES[recipe.kind])
        raise UsageError(
            f"cannot write {output}: {recipe.kind} go to .{allowed}, or a folder, NAME/"
        )
    rows = RowStream(recipe, rules, columns, workers)
    if to.folder:
        require_apart(to.folder, [dataset.name for dataset in datasets])
        written = write_folder(rows, datasets, to, progress)
    else:
        written = _to_files(rows, datasets, output, to.force, progress)
    rows.report()
    return written


def _to_files(
    rows: RowStream, datasets: Sequence[Dataset], output: Path, force: bool, progress: Progress
) -> dict[str, int]:
    recipe = rows.recipe
    suffix = output.suffix.lower()[1:]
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
        scratch = staged[0].data.target.parent
        rows.survey(datasets, progress)
        files = [
            ROW_FILES[suffix](str(each.data.path), each.data.file, rows.like, rows.form, scratch)
            for each in staged
        ]
        counts = [0] * len(files)
        for part, count, encoded in _encoded(
            rows, datasets, ROW_FILES[suffix], scratch, progress, total
        ):
            files[part].write(encoded)
            counts[part] += count
            if suffix == "npz":
                _check_fits(rows, sum(counts), total)
        rows.require_some(counts)
        for name, count, file, each in zip(names, counts, files, staged, strict=True):
            split = {"split": name} if names[1:] else {}
            manifest = replace(
                export_manifest(datasets, recipe, rows=count, **split), count=rows.games
            )
            file.finish(manifest)
            each.prepare(manifest)
        _replace_parts(staged, stale, force)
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
