"""Checking and deriving the names of outputs."""

import os
from collections.abc import Iterable
from pathlib import Path

from connectgen.core.errors import Argument, UsageError


def require_folder(path: Path) -> None:
    """Refuse an output whose folder does not exist."""
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")


def require_free(path: Path, force: bool) -> None:
    """Refuse an output that exists already, unless the user forces its replacement."""
    if not force and os.path.exists(path):  # noqa: PTH110 (it never raises)
        raise UsageError(
            f"{path} exists: choose another name, or replace it with ", Argument("force", True)
        )


def real_path(path: Path | str) -> Path:
    """Return the path with links followed. A loop of links is left for the open to report."""
    return Path(os.path.realpath(path))


def require_apart(output: Path, inputs: Iterable[str]) -> None:
    """Refuse to write over an input, into one, or around one."""
    target = real_path(output)
    for name in inputs:
        source = real_path(name)
        is_same = all(map(os.path.exists, (source, target))) and target.samefile(source)
        if is_same or target in source.parents or source in target.parents:
            raise UsageError(f"the output {output} would overwrite or mix with the input {name}")


def is_folder_name(name: str) -> bool:
    """Tell whether a name means a folder: it ends with a slash, or is one already."""
    return name.endswith(("/", os.sep)) or os.path.isdir(name)  # noqa: PTH112 (it never raises)


def tagged(path: Path, tag: str) -> Path:
    """Put a tag before the suffix, so that `games.csv.gz` becomes `games.TAG.csv.gz`."""
    suffix = path.suffix
    if suffix.lower() in (".gz", ".zst"):
        suffix = "".join(path.suffixes[-2:])
    return path.with_name(f"{path.name.removesuffix(suffix)}.{tag}{suffix}")


def free_name(path: Path, tag: str) -> Path:
    """Return a tagged name that no file has, with the tag TAG, or else TAG-2, TAG-3 and so on."""
    candidate = tagged(path, tag)
    number = 1
    while candidate.exists():
        number += 1
        candidate = tagged(path, f"{tag}-{number}")
    return candidate
