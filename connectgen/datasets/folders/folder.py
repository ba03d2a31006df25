"""A dataset folder as readers see it: `_manifest.json`, `part-00000.parquet`, and so on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from connectgen.core.errors import DataError, reporting
from connectgen.datasets.formats import PARQUET
from connectgen.datasets.formats.interface import Input, Source
from connectgen.datasets.manifest import Manifest, read_manifest

MANIFEST = "_manifest.json"
CARD = "README.md"
NEXT = ".connectgen-next"  # where a replacement is written: see `folder_writer`
HUB_FILES = 10_000  # a folder on the Hugging Face Hub must have fewer
_PART = re.compile(r"(part|train|valid|test)-(\d{5}|[1-9]\d{5,})\.parquet")


class ForeignPart(DataError):
    """A file has a part's name, but is not from this dataset."""


def part_name(part: int, stem: str = "part") -> str:
    return f"{stem}-{part:05}.parquet"


def is_part(name: str) -> bool:
    """Of games, or of an export."""
    return _PART.fullmatch(name) is not None


def hub_advice(games: int, parts: int) -> str:
    least = -(-games // (HUB_FILES - 10))  # which leaves room for the manifest and the card
    return (
        f"The Hugging Face Hub takes under {HUB_FILES:,} files in a folder, and this dataset has "
        f"{parts:,}. A --part-size of {least} or more fits it there."
    )


def visible_names(path: Path) -> list[str]:
    """Without the hidden files and the card."""
    with reporting(DataError, f"read {path}"):
        names = (entry.name for entry in path.iterdir())
        return sorted(name for name in names if not name.startswith(".") and name != CARD)


def places_of(path: Path) -> list[Path]:
    """Where a folder's files lie, which a kill in the middle of a replacement can change."""
    if not (path / NEXT / MANIFEST).exists():
        return [path]
    return [path / NEXT] if (path / MANIFEST).exists() else [path / NEXT, path]


def folder_manifest(path: Path) -> Manifest | None:
    file = places_of(path)[0] / MANIFEST
    return read_manifest(file) if file.exists() else None


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> "Folder":
        manifest = folder_manifest(path)
        if manifest is None:
            raise DataError(
                f"{path} is not a dataset folder: it has no {MANIFEST}, SGF or other records"
            )
        if manifest.export:
            raise DataError(f"{path} holds training rows from export, and not games")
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

    def read_part(self, part: int) -> Source:
        paths = [place / part_name(part) for place in places_of(self.path)]
        path = next(filter(Path.exists, paths), paths[0])
        source: Source = PARQUET.module.read(Input(str(path), path, PARQUET))
        return source

    def open_part(self, part: int) -> Source:
        """Raises DataError unless the file is the very part that the manifest describes."""
        source = self.read_part(part)
        expected = self.manifest_of(part)
        # A part's manifest names the rules, and the seeds and players of just its own games.
        in_order = replace(self.manifest, reordered=False)
        fitting = [_origin(in_order.section(part * self.part_size, expected.count))]
        # If games were filtered or moved, nobody knows which are whose, so it names all the runs.
        if not (self.manifest.intact and source.manifest and source.manifest.intact):
            fitting.append(_origin(self.manifest))
        if not source.manifest or _origin(source.manifest) not in fitting:
            raise ForeignPart(f"{source.name} is foreign: it is not this part of this dataset")
        if source.games != expected.count:
            raise DataError(
                f"{source.name} holds {source.games:,} games, not {expected.count:,}: "
                "finish the folder with generate --resume"
            )
        return source._replace(manifest=self.manifest)

    def present(self) -> list[int]:
        return [part for part in self.part_numbers() if part in self.parts]

    def part_numbers(self) -> list[int]:
        names = {name for place in places_of(self.path) for name in visible_names(place)}
        found = filter(None, map(_PART.fullmatch, names))
        return sorted(int(each[2]) for each in found if each[1] == "part")

    def strangers(self) -> list[str]:
        ours = {MANIFEST, *map(part_name, self.present())}
        return [name for name in visible_names(places_of(self.path)[0]) if name not in ours]

    def least_count(self) -> int:
        """The fewest games that the folder can be finished with, and lose none of its parts."""
        last = max(self.present(), default=-1)
        return max(min((last + 1) * self.part_size, self.manifest.count), 1)

    def gaps(self) -> Iterator[str]:
        """The missing parts, with each run of them named once."""
        wanted = 0
        for part in [*self.present(), len(self.parts)]:
            if part > wanted:
                yield " to ".join(map(part_name, sorted({wanted, part - 1})))
            wanted = part + 1


def _origin(manifest: Manifest) -> object:
    return manifest.rules, [replace(run, version="", count=0) for run in manifest.runs]
