"""The `export` command: training rows from datasets, into files or a folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from connectgen.core.errors import Argument, Progress, UsageError, silent
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.batches import merged_columns, merged_manifest, required_rules
from connectgen.datasets.reading.datasets import Dataset
from connectgen.datasets.writing.outputs import Destination
from connectgen.rows.kinds import KIND_CLASSES
from connectgen.rows.maker import RowMaker
from connectgen.rows.recipe import Recipe
from connectgen.rows.survey import surveyed
from connectgen.rows.to_files import FileSink
from connectgen.rows.to_folder import FolderSink


def plan(to: Destination, **options: Any) -> Recipe:
    """Return the recipe for options as users give them, by the names of its fields.

    A folder that is continued keeps its way to split, unless another is given.
    """
    begun = to.begun() if options.get("shares") else None
    if begun and begun.export and not options.get("split_by"):
        options["split_by"] = begun.export.get("options", {}).get("split-by")
    recipe = Recipe.parse(**options)
    if recipe.split_by == "position" and "next" in recipe.extras and not begun:
        raise UsageError(
            Argument("split_by", "position"),
            " cannot keep boards apart ",
            Argument("extra", "next"),
            ", since one row's next_board is another's board: use ",
            Argument("split_by", "both"),
            " or game",
        )
    return recipe


def export(
    datasets: Sequence[Dataset],
    recipe: Recipe,
    to: Destination,
    workers: int,
    progress: Progress = silent,
) -> dict[str, int]:
    """Make and write the rows. Returns their number by file, or by a folder's pattern of files."""
    rules = required_rules(datasets)
    columns = merged_columns(datasets)
    # These refusals come first, since creating the maker may take a while to compile.
    recipe.check(rules, columns)
    if not to.folder:
        _require_suffix(Path(to.names[0]), recipe.kind)

    maker = RowMaker.create(recipe, rules, columns, workers)
    sink_class = FolderSink if to.folder else FileSink
    sink = sink_class(to, datasets, _manifest(datasets, maker.recipe), progress)
    with sink.claimed(maker):
        written, totals = sink.write(surveyed(maker, datasets, progress))
    totals.report(recipe)
    return written


def _require_suffix(output: Path, kind: str) -> None:
    """Refuse a file whose format cannot hold this kind of rows."""
    suffixes = KIND_CLASSES[kind].suffixes
    if output.suffix.lower()[1:] not in suffixes:
        allowed = " or .".join(suffixes)
        raise UsageError(f"cannot write {output}: {kind} go to .{allowed}, or a folder, NAME/")


def _manifest(datasets: Sequence[Dataset], recipe: Recipe) -> Manifest:
    """Return the manifest of the games, with the options that make rows of them."""
    options = recipe.to_json()
    if datasets[0].skip_invalid:
        options["skip-invalid"] = True
    manifest = merged_manifest(datasets)
    count = max(manifest.count, 0)  # it is -1 if unknown
    return replace(manifest, count=count, export={"options": options})
