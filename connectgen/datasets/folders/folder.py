"""A dataset folder as readers see it: `_manifest.json`, `part-00000.parquet`, and so on.

The manifest says how many games the finished folder has, and how many go in a part. So it tells
which games each part must hold, and which parts are missing.
"""

import math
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
NEXT = ".connectgen-next"  # the staging folder, where a replacement is written: see `claim`
HUB_FILES = 10_000  # a folder on the Hugging Face Hub must have fewer
_SPARE_FILES = 10  # of those, for the manifest, the card and the like
# The stem, and then a number that is padded with zeros to five digits, and no further.
_PART = re.compile(r"(?P<stem>part|train|valid|test)-(?P<number>\d{5}|[1-9]\d{5,})\.parquet")


class ForeignPart(DataError):
    """A file has a part's name, but is not from this dataset."""


def part_name(part: int, stem: str = "part") -> str:
    """Return a part's file name. In a split export, the stem is the name of its set."""
    return f"{stem}-{part:05}.parquet"


def is_part(name: str) -> bool:
    """Return whether this is the name of a part, of games or of training rows."""
    return _PART.fullmatch(name) is not None


def hub_advice(games: int, parts: int) -> str:
    """Return the advice for a dataset that has too many parts for the Hugging Face Hub."""
    least = math.ceil(games / (HUB_FILES - _SPARE_FILES))
    return (
        f"The Hugging Face Hub takes under {HUB_FILES:,} files in a folder, and this dataset has "
        f"{parts:,}. A --part-size of {least} or more fits it there."
    )


def visible_names(path: Path) -> list[str]:
    """Return the sorted names in a folder, without the hidden files and the card."""
    with reporting(DataError, f"read {path}"):
        names = (entry.name for entry in path.iterdir())
        return sorted(name for name in names if not name.startswith(".") and name != CARD)


def part_names(path: Path) -> list[str]:
    """Return the names of the parts that lie in a folder."""
    return list(filter(is_part, visible_names(path)))


def places_of(path: Path) -> list[Path]:
    """Return the folders in which a dataset's files lie, the one with its manifest first.

    That is just `path`, unless a run was killed while it moved a replacement up from the staging
    folder. If the old manifest is gone by then, some of the new parts may have been moved.
    """
    if not (path / NEXT / MANIFEST).exists():
        return [path]
    return [path / NEXT] if (path / MANIFEST).exists() else [path / NEXT, path]


def folder_manifest(path: Path) -> Manifest | None:
    """Return a folder's manifest, or None if it has none."""
    file = places_of(path)[0] / MANIFEST
    return read_manifest(file) if file.exists() else None


@dataclass(frozen=True)
class Folder:
    """A folder of games, finished or not."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> "Folder":
        """Read a folder's manifest. Raises DataError unless it is that of a folder of games."""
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
        """The number of games in each part but the last."""
        return self.manifest.part_size or 1

    @property
    def parts(self) -> range:
        """The numbers of the parts that the finished folder has."""
        return range((self.manifest.count + self.part_size - 1) // self.part_size)

    def manifest_of(self, part: int) -> Manifest:
        """Return the manifest that a part must have."""
        first = part * self.part_size
        return self.manifest.section(first, min(self.part_size, self.manifest.count - first))

    def read_part(self, part: int) -> Source:
        """Open a part's file, without checking that it belongs here."""
        paths = [place / part_name(part) for place in places_of(self.path)]
        path = next(filter(Path.exists, paths), paths[0])
        source: Source = PARQUET.module.read(Input(str(path), path, PARQUET))
        return source

    def open_part(self, part: int) -> Source:
        """Open a part. Raises DataError unless it is the very one that the manifest describes."""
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
        """Return the numbers of the parts whose files are there, in order."""
        names = {name for place in places_of(self.path) for name in visible_names(place)}
        found = filter(None, map(_PART.fullmatch, names))
        numbers = [int(each["number"]) for each in found if each["stem"] == "part"]
        return sorted(number for number in numbers if number in self.parts)

    def strangers(self) -> list[str]:
        """Return the names of the files that are no part of this dataset."""
        ours = {MANIFEST, *map(part_name, self.present())}
        return [name for name in visible_names(places_of(self.path)[0]) if name not in ours]

    def least_count(self) -> int:
        """Return the fewest games that the folder can be finished with, and lose no part."""
        last = max(self.present(), default=-1)
        return max(min((last + 1) * self.part_size, self.manifest.count), 1)

    def gaps(self) -> Iterator[str]:
        """Yield the names of the missing parts. A run of them is named by its first and last."""
        wanted = 0
        for part in [*self.present(), len(self.parts)]:
            if part > wanted:
                yield " to ".join(map(part_name, sorted({wanted, part - 1})))
            wanted = part + 1


def _origin(manifest: Manifest) -> object:
    """Return what tells where games came from: the rules, and each run's seed and players."""
    return manifest.rules, [replace(run, version="", count=0) for run in manifest.runs]
