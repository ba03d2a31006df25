"""File formats. A new one is a module and a row in FORMATS.

A module that can be read has `read(input) -> Source`. One that can be written has
`encode(batch, rules, first) -> Block`, which workers call, and `ending(manifest, totals, indexes)`.
A file is its blocks in order, and then its ending.
"""

from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import NamedTuple

from connectgen.core.errors import UsageError
from connectgen.games.registry import PRESETS

CODECS = {"gz": "gzip", "zst": "zstd", "bz2": "bz2"}


class Format(NamedTuple):
    module_name: str
    text: bool = True
    sidecar: bool = False  # the manifest lies beside the file
    holds_records: bool = False  # imported games, with their set-up stones, komi and own results
    names_moves: bool = False  # so it is written only from games that are known to be legal


FORMATS = {
    "csv": Format("text.compact_csv", sidecar=True),
    "json": Format("text.report"),
    "jsonl": Format("text.json_games", sidecar=True),
    "parquet": Format("parquet.files", text=False, holds_records=True),
    "sgf": Format("records.sgf_writing", holds_records=True, names_moves=True),
    "txt": Format("records.move_lists", sidecar=True, names_moves=True),
}
# Other people's records, which `reading.records` opens. KataGo's `.sgfs` has an SGF record a line.
_GAMES_OWN = (suffix for rules in PRESETS.values() for suffix in rules.record_readers)
SGF = ("sgf", "sgfs", "hsgf")
RECORD_SUFFIXES = (*dict.fromkeys((*SGF, *_GAMES_OWN)), "txt", "csv")
ARCHIVES = ("zip", "tar", "tar.gz", "tgz", "tar.bz2", "tar.xz")


class Encoding(NamedTuple):
    """A format with its compression, as in the suffix `.csv.gz`."""

    suffix: str
    compression: str = ""

    @property
    def format(self) -> Format:
        return FORMATS[self.suffix]

    @property
    def module(self) -> ModuleType:
        """Imported on demand, so that a run loads only the libraries that it needs."""
        return import_module(f"{__name__}.{self.format.module_name}")

    def __str__(self) -> str:
        return ".".join(filter(None, self))


PARQUET = Encoding("parquet")


def encoding_of(name: str, *, writing: bool, stated: str | None = None) -> Encoding:
    """The encoding that `stated` names or, failing that, the suffix of the file's name."""
    words = (f".{stated}" if stated else PurePath(name).name).lower().split(".")[1:]
    compression = words.pop() if words and words[-1] in CODECS else ""
    usable = [*dict.fromkeys([*FORMATS, *(() if writing else RECORD_SUFFIXES)])]
    if words[-1:] in (["7z"], ["rar"]) and not writing:
        raise UsageError(f"cannot read a .{words[-1]} archive: unpack {name}, and give its folder")
    if not words or words[-1] not in usable:
        subject = f"--format {stated}" if stated else f"{name}, going by its suffix"
        raise UsageError(
            f"cannot {'write' if writing else 'read'} {subject}: the formats are "
            f"{', '.join(usable)} (text ones also with .gz or .zst), "
            f"{'' if writing else 'zip, tar, '}or a folder, NAME/"
        )
    if writing and compression == "bz2":
        raise UsageError(f"cannot write {name}: compress with .gz or .zst")
    if compression and words[-1] == PARQUET.suffix:
        raise UsageError(f"{name}: Parquet is compressed already, so drop the .{compression}")
    return Encoding(words[-1], compression)
