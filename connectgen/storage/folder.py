"""The layout of a dataset folder: `_manifest.json`, `part-00000.parquet`, ... and nothing else."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from connectgen.core.errors import DataError, reporting
from connectgen.storage.formats import Encoding
from connectgen.storage.formats.interface import Input, Source
from connectgen.storage.manifest import Manifest, read_manifest

MANIFEST = "_manifest.json"
PARQUET = Encoding("parquet")
_PART = re.compile(r"part-(\d{5}|[1-9]\d{5,})\.parquet")


class ForeignPart(DataError):
    """A file has a part's name, but is not from this dataset."""


def is_folder_name(name: str) -> bool:
    return name.endswith(("/", os.sep)) or Path(name).is_dir()


def part_name(part: int) -> str:
    return f"part-{part:05}.parquet"


def part_number(name: str) -> int | None:
    match = _PART.fullmatch(name)
    return int(match[1]) if match else None


def visible_names(path: Path) -> list[str]:
    with reporting(DataError, f"read {path}"):
        return sorted(entry.name for entry in path.iterdir() if not entry.name.startswith("."))


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> "Folder":
        if not (path / MANIFEST).exists():
            raise DataError(f"{path} is not a dataset folder: it has no {MANIFEST}")
        manifest = read_manifest(path / MANIFEST)
        if not manifest.part_size:
            raise DataError(f"{path / MANIFEST}: the manifest is damaged: it has no part_size")
        return cls(path, manifest)

    @property
    def part_size(self) -> int:
        return self.manifest.part_size or 1

    @property
    def parts(self) -> range:
        return range(-(-self.manifest.count // self.part_size))

    def manifest_of(self, part: int) -> Manifest:
        first = part * self.part_size
        return self.manifest.section(first, min(self.part_size, self.manifest.count - first))

    def open_part(self, part: int) -> Source:
        """Raises DataError unless the file is the very part that the manifest describes."""
        path, expected = self.path / part_name(part), self.manifest_of(part)
        source: Source = PARQUET.module.read(Input(str(path), path, PARQUET))
        # A part written before the total was known names every run, and not just its own range.
        own = source.manifest and _origin(source.manifest)
        if source.manifest is None or own not in (_origin(expected), self._vague_origin(source)):
            raise ForeignPart(f"{path} is foreign: it is not this part of this dataset")
        if source.manifest.count != expected.count:
            raise DataError(
                f"{path} holds {source.manifest.count:,} games, not {expected.count:,}: "
                "finish the folder with generate --resume"
            )
        return source

    def _vague_origin(self, source: Source) -> object:
        return None if source.manifest and source.manifest.intact else _origin(self.manifest)

    def matches(self, manifest: Manifest) -> bool:
        """Whether a manifest describes these games, however many of them."""
        return _origin(manifest) == _origin(self.manifest)

    def present(self) -> list[int]:
        numbers = map(part_number, visible_names(self.path))
        return sorted(part for part in numbers if part is not None and part in self.parts)

    def strangers(self) -> list[str]:
        ours = {MANIFEST, *map(part_name, self.present())}
        return [name for name in visible_names(self.path) if name not in ours]

    def gaps(self) -> Iterator[str]:
        """The missing parts, with each run of them named once."""
        wanted = 0
        for part in [*self.present(), len(self.parts)]:
            if part > wanted:
                yield part_name(wanted) + f" to {part_name(part - 1)}" * (part - 1 > wanted)
            wanted = part + 1


def _origin(manifest: Manifest) -> object:
    return manifest.rules, [replace(run, version="", count=0) for run in manifest.runs]
