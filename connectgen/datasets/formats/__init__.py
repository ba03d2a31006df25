"""File formats. A new format of games is a module, and a row in FORMATS.

A module that can be read has `read(input) -> Source`. One that can be written has
`encode(batch, rules, first) -> Block`, which workers call, and `ending(manifest, totals, indexes)`.
A file is its blocks in order, and then its ending. `interface` defines those types.

- `parquet/` and `text/` have our own formats of games, and `records/` has other people's.
- `arrow` converts between batches of games and Arrow tables.
- `row_files` writes files of training rows, and `feature_table` reads one kind of them back.
"""

from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import NamedTuple

from connectgen.core.errors import Argument, UsageError
from connectgen.games.registry import PRESETS

CODECS = {"gz": "gzip", "zst": "zstd", "bz2": "bz2"}  # by suffix, as pyarrow names them


class Format(NamedTuple):
    """Where the code of a format is, and what the format can hold."""

    module_name: str  # within this package
    text: bool = True  # so it may be compressed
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
        """The format's row in FORMATS."""
        return FORMATS[self.suffix]

    @property
    def module(self) -> ModuleType:
        """The format's module. It is imported on demand, so a run loads only what it needs."""
        return import_module(f"{__name__}.{self.format.module_name}")

    def __str__(self) -> str:
        return ".".join(filter(None, self))


PARQUET = Encoding("parquet")


def encoding_of(name: str, *, writing: bool, stated: str | None = None) -> Encoding:
    """Return the encoding that a file's suffix names, or else raise UsageError.

    `stated` is the user's `--format`, such as "csv.gz". If given, it takes the suffix's place.
    """
    file_name = f".{stated}" if stated else PurePath(name).name
    _, *suffixes = file_name.lower().split(".")
    compression = suffixes.pop() if suffixes and suffixes[-1] in CODECS else ""
    suffix = suffixes[-1] if suffixes else ""

    if suffix in ("7z", "rar") and not writing:
        raise UsageError(f"cannot read a .{suffix} archive: unpack {name}, and give its folder")
    usable = FORMATS if writing else dict.fromkeys([*FORMATS, *RECORD_SUFFIXES])
    if suffix not in usable:
        raise UsageError(
            "cannot write " if writing else "cannot read ",
            Argument("format", stated) if stated else f"{name}, going by its suffix",
            f": the formats are {', '.join(usable)} (text ones also with .gz or .zst), ",
            "or a folder, NAME/" if writing else "zip, tar, or a folder, NAME/",
        )
    if writing and compression == "bz2":
        raise UsageError(f"cannot write {name}: compress with .gz or .zst")
    if compression and suffix == PARQUET.suffix:
        raise UsageError(f"{name}: Parquet is compressed already, so drop the .{compression}")
    return Encoding(suffix, compression)
