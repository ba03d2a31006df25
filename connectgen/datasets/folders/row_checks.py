"""Checking a folder of training rows against its manifest and its checksums."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from connectgen.core.errors import DataError, Progress, silent
from connectgen.datasets.folders.folder import MANIFEST, is_part, places_of, visible_names
from connectgen.datasets.formats.parquet import files as parquet
from connectgen.datasets.manifest import Manifest, manifest_in
from connectgen.parallel.threads import map_on_threads


class RowPart(NamedTuple):
    """What a sound part of an export holds."""

    manifest: Manifest | None
    columns: list[str]
    rows: int


class FolderCheck(NamedTuple):
    """What a check of a folder found."""

    rows: int  # in the sound parts
    problems: list[str]


def read_part(path: Path) -> RowPart:
    """Read every page of a part, and describe it. Raises DataError if it is damaged."""
    with parquet.opened(path, str(path)) as file:
        groups = range(file.metadata.num_row_groups)
        rows = sum(file.read_row_group(group, use_threads=False).num_rows for group in groups)
        if rows != file.metadata.num_rows:
            raise DataError(f"{path} is damaged: {rows:,} of its rows could be read")
        return RowPart(manifest_in(file.metadata, str(path)), file.schema_arrow.names, rows)


def finished_rows(manifest: Manifest | None) -> dict[str, int] | None:
    """Return the rows in each set of a finished export, or None for any other manifest."""
    counts = manifest.export.get("rows") if manifest and manifest.export else None
    return counts if isinstance(counts, dict) else None


def check_folder(
    folder: Path, manifest: Manifest, workers: int, progress: Progress = silent
) -> FolderCheck:
    """Find the damaged, foreign and missing parts of a folder of rows.

    A part with no rows is never written, so a missing one shows only in its set's count.
    """

    def count_rows(path: Path) -> int | DataError:
        """Return a part's number of rows, or what is wrong with it."""
        try:
            part = read_part(path) if is_part(path.name) else None
        except DataError as error:
            return error
        if not (part and part.manifest and _origin(part.manifest) == _origin(manifest)):
            return DataError(f"{path} is foreign to this dataset")
        return part.rows

    paths = [
        place / name
        for place in places_of(folder)
        for name in visible_names(place)
        if name != MANIFEST
    ]
    problems = []
    found = Counter[str]()
    for done, result in enumerate(map_on_threads(count_rows, paths, workers)):
        if isinstance(result, DataError):
            problems.append(str(result))
        else:
            set_name = paths[done].name.partition("-")[0]
            found[set_name] += result
        progress(done + 1, len(paths))

    expected = finished_rows(manifest)
    if expected is None:
        problems.append(f"{folder} is incomplete: finish it with export --resume")
    else:
        problems += [
            f"{folder / name}-*.parquet holds {found[name]:,} sound rows, not "
            f"{expected.get(name, 0):,}: mend the folder with export --resume"
            for name in sorted({*expected, *found})
            if found[name] != expected.get(name, 0)
        ]
    return FolderCheck(found.total(), problems)


def _origin(manifest: Manifest) -> object:
    """Return what a folder and each of its parts must agree on."""
    options = (manifest.export or {}).get("options")
    return manifest.rules, options, [(run.seed, run.start, run.count) for run in manifest.runs]
