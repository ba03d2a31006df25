"""Checking and deriving the names of outputs."""

import os
from collections.abc import Iterable
from pathlib import Path

from connectgen.core.errors import UsageError


def require_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")


def require_free(path: Path, force: bool) -> None:
    if not force and os.path.exists(path):  # noqa: PTH110 (it never raises)
        raise UsageError(f"{path} exists: choose another name, or replace it with --force")


def real_path(path: Path | str) -> Path:
    """With links followed. Unlike `Path.resolve`, it leaves a loop for the open to report."""
    return Path(os.path.realpath(path))


def require_apart(output: Path, inputs: Iterable[str]) -> None:
    """Refuse to write over an input, into one, or around one."""
    target = real_path(output)
    for name in inputs:
        source = real_path(name)
        same = all(map(os.path.exists, (source, target))) and target.samefile(source)
        if same or target in source.parents or source in target.parents:
            raise UsageError(f"the output {output} would overwrite or mix with the input {name}")


def is_folder_name(name: str) -> bool:
    return name.endswith(("/", os.sep)) or os.path.isdir(name)  # noqa: PTH112 (it never raises)


def tagged(path: Path, tag: str) -> Path:
    """`games.csv.gz` with a tag is `games.TAG.csv.gz`."""
    suffix = "".join(path.suffixes[-2 if path.suffix.lower() in (".gz", ".zst") else -1 :])
    return path.with_name(f"{path.name.removesuffix(suffix)}.{tag}{suffix}")


def free_name(path: Path, tag: str) -> Path:
    candidate = tagged(path, tag)
    number = 1
    while candidate.exists():
        number += 1
        candidate = tagged(path, f"{tag}-{number}")
    return candidate
