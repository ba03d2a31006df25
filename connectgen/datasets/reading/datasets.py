"""Opening what the user named: files, folders, stdin, a clipboard string or an Arrow table."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from connectgen.core.errors import DataError, RunError, UsageError, log, reporting
from connectgen.datasets.folders.folder import Folder, folder_manifest
from connectgen.datasets.formats import ARCHIVES, FORMATS, Encoding, encoding_of
from connectgen.datasets.formats.interface import Input, Source
from connectgen.datasets.formats.records.archives import (
    Collection,
    archive_suffix,
    files_under,
    holds_records,
)
from connectgen.datasets.formats.records.move_lists import has_moves_column
from connectgen.datasets.formats.text import clipboard
from connectgen.datasets.formats.text.common import open_stream
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.stated import Stated
from connectgen.datasets.sidecars import read_sidecar
from connectgen.games.spec import Rules

STDIN = "-"
HEAD_BYTES = 1 << 16  # from which a file's kind is told
SIDECARS = [suffix for suffix, kind in FORMATS.items() if kind.sidecar]


@dataclass(frozen=True)
class Dataset:
    name: str
    manifest: Manifest | None
    rules: Rules | None
    source: Source | None = None  # it has either this or a folder
    folder: Folder | None = None
    foreign: set[str] = field(default_factory=set)  # filled as it is read: see `Input`
    skip_invalid: bool = False

    def files(self) -> list[Callable[[], Source]]:
        """Each file's opener. A folder may have thousands, so they are opened one by one."""
        if self.folder:
            return [partial(self.folder.open_part, part) for part in self.folder.present()]
        source = self.source
        return [lambda: source] if source else []

    @property
    def games(self) -> int | None:
        own = self.source.games if self.source else None
        return self.manifest.count if own is None and self.manifest else own

    @property
    def imported(self) -> bool:
        return bool(
            (self.source and self.source.imported) or (self.manifest and self.manifest.imported)
        )

    @cached_property
    def columns(self) -> frozenset[str]:
        """The optional columns of its games, as they are read."""
        columns: frozenset[str] = frozenset()
        for open_file in self.files():
            with suppress(DataError):  # which reading it will report
                columns = open_file().columns
                break
        return columns | ({"opening"} if self.manifest and self.manifest.has_openings else set())

    def known_rules(self) -> Rules:
        if self.rules is None:
            if self.source:  # if it holds no games at all, that is the error to raise
                next(self.source.pieces(), None)
            raise DataError(
                f"{self.name} does not say its rules: give --game and the game's options, "
                "such as --game connect --board 10x10"
            )
        return self.rules

    def missing_parts(self) -> DataError | None:
        if not self.folder or not (gaps := list(self.folder.gaps())):
            return None
        more = f" and {len(gaps) - 10} more gaps" if gaps[10:] else ""
        return DataError(
            f"{self.name} is incomplete, missing {', '.join(gaps[:10])}{more}: finish it with "
            f"generate --resume, which takes any -n from {self.folder.least_count()} up"
        )


@contextmanager
def open_datasets(inputs: Sequence[Any], stated: Stated | None = None) -> Iterator[list[Dataset]]:
    """Stated rules serve the inputs that have none, and must agree with those that do.

    All the records of one kind become one dataset, in the place of the first.
    """
    stated = stated or Stated()
    with ExitStack() as spooled:
        opened = [
            _open(each, stated, spooled)
            if isinstance(each, str)
            else _open_table(
                each, f"table {place} of the list" if inputs[1:] else "the table", stated
            )
            for place, each in enumerate(_expanded(inputs))
        ]
        datasets = [dataset for _, dataset in sorted(_placed(opened, stated), key=itemgetter(0))]
        yield [replace(dataset, skip_invalid=stated.skip_invalid) for dataset in datasets]


def _expanded(inputs: Sequence[Any]) -> Iterator[Any]:
    """With wildcards expanded, which the shells of Windows leave to the program."""
    for each in inputs:
        wild = isinstance(each, str) and re.search(r"[*?]", each) and not os.path.lexists(each)
        yield from (wild and sorted(glob.glob(each))) or [each]  # noqa: PTH207


def _placed(opened: list[Dataset | Collection], stated: Stated) -> Iterator[tuple[int, Dataset]]:
    """Beside records, `--game` only names their game, and the options speak for themselves."""
    collections = {at: each for at, each in enumerate(opened) if isinstance(each, Collection)}
    if collections:
        from connectgen.datasets.reading.records import open_records

        for nth, source in open_records(list(collections.values()), stated):
            yield list(collections)[nth], Dataset(source.name, None, source.rules, source)
    for place, each in enumerate(opened):
        if isinstance(each, Dataset):
            said = replace(stated, game=None) if collections and each.rules else stated
            yield place, _with_rules(each, said)


def _with_rules(dataset: Dataset, stated: Stated) -> Dataset:
    if dataset.rules is None:
        return replace(dataset, rules=stated.rules)
    wanted = stated.applied_to(dataset.rules)
    lenient = dataset.imported or not dataset.columns.isdisjoint(dataset.rules.varying)
    if wanted != dataset.rules and not (lenient and wanted.covering(dataset.rules)):
        raise UsageError(
            f"{dataset.name} holds {dataset.rules}, not {wanted}: leave out --game and its options"
        )
    return dataset


def _open_table(table: Any, name: str, stated: Stated) -> Dataset:
    import pyarrow as pa

    from connectgen.datasets.formats.arrow import read_table
    from connectgen.datasets.reading.records import open_column

    table = table if isinstance(table, pa.Table) else pa.table(table)
    return _dataset(open_column(name, table, stated) or read_table(table, name))


def _open(name: str, stated: Stated, spooled: ExitStack) -> Dataset | Collection:
    path = Path(name)
    if clipboard.is_clipboard_string(name) and not os.path.lexists(name):
        return _dataset(clipboard.read_string(name, stated.rules))
    with reporting(DataError, f"read {name}"):
        if name != STDIN and path.is_dir():
            if folder_manifest(path) is None and holds_records(files := files_under(path)):
                return Collection(name, files, is_mixed=True)
            folder = Folder.open(path)
            return Dataset(name, folder.manifest, folder.manifest.rules, folder=folder)
        manifest = None
        if name == STDIN or (path.stat() and not path.is_file()):
            path = _spool(name, spooled)
            name = "stdin" if name == STDIN else name
            encoding = _recognise(name, path, stated.format)
        elif suffix := not stated.format and archive_suffix(name):
            encoding = Encoding(suffix)
        else:
            if path.suffix.lower() == ".npz":
                raise UsageError(
                    f"{name} holds training rows or a model, and not games: open it with "
                    "numpy.load, or give the games that it was made from"
                )
            encoding = encoding_of(name, writing=False, stated=stated.format)
            manifest = read_sidecar(path) if encoding.suffix in SIDECARS else None
        if encoding.suffix not in FORMATS or encoding.suffix == "sgf":
            return Collection(name, [Input(name, path, encoding)], encoding.suffix in ARCHIVES)
        if _holds_lines(path, encoding, manifest):
            from connectgen.datasets.reading.records import open_lines

            source = open_lines(Input(name, path, encoding, None, manifest), stated)
            return replace(_dataset(source), foreign={"its lines of moves"})
    lacks_rules = encoding.format.text and not (manifest and manifest.rules)
    rules = None
    with suppress(UsageError):  # options alone may be meant for the file's own game
        rules = stated.rules if lacks_rules else None
    file = Input(name, path, encoding, rules, manifest)
    reader = clipboard if encoding.suffix == "txt" else encoding.module
    return replace(_dataset(reader.read(file)), foreign=file.foreign)


def _holds_lines(path: Path, encoding: Encoding, manifest: Manifest | None) -> bool:
    """A `.txt` file may hold clipboard strings instead, and a `.csv` file the compact kind."""
    if encoding.suffix not in ("txt", "csv") or (manifest and encoding.suffix == "csv"):
        return False
    with open_stream(path, encoding.compression) as stream:
        head = stream.read(HEAD_BYTES)
    if encoding.suffix == "csv":
        return has_moves_column(head)
    return bool(head.strip()) and not clipboard.holds_clipboard_strings(head)


def _dataset(source: Source) -> Dataset:
    if source.manifest and source.games not in (None, source.manifest.count):
        log.warning(
            "%s holds %s games, and was made with %s: another tool has filtered or joined it",
            source.name,
            f"{source.games:,}",
            f"{source.manifest.count:,}",
        )
    return Dataset(source.name, source.manifest, source.rules, source)


def _spool(name: str, spooled: ExitStack) -> Path:
    """Copy a pipe to a file: Parquet and the JSON report keep their manifests at the end."""
    path = Path(spooled.enter_context(tempfile.TemporaryDirectory())) / "input"
    pipe = sys.stdin.buffer if name == STDIN else spooled.enter_context(Path(name).open("rb"))  # noqa: SIM115
    with reporting(RunError, f"copy the piped input to {path}"), path.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return path


_MAGIC = {b"\x1f\x8b": "gz", b"\x28\xb5": "zst"}
_SIGNS = {
    "parquet": rb"\APAR1",
    "zip": rb"\APK\x03\x04",
    "tar": rb"(?s)\A.{257}ustar|\ABZh",
    "sgf": rb"\A\W{0,20}?\(\s*;",
    "pgn": rb'\A\W{0,20}?\[\w+ "',
    "psq": rb"\A\W{0,20}?Piskvorky",
    "json": rb'"games"\s*:|\A\W{0,20}?\[',
    "jsonl": rb'"h"\s*:',
    "txt": rb"\d{7}[XODxod]\s*;|\A(?!(?is:.*(?:moves|transcript|\d\d\s*[:!])))",
    "csv": rb"",
}


def _recognise(name: str, path: Path, stated: str | None) -> Encoding:
    """A pipe has no suffix, so its first bytes speak for it."""
    with path.open("rb") as file:
        compression = _MAGIC.get(file.read(2), "")
    if stated:
        return Encoding(encoding_of(name, writing=False, stated=stated).suffix, compression)
    with open_stream(path, compression) as stream:
        head = stream.read(HEAD_BYTES)
    return Encoding(next(key for key in _SIGNS if re.search(_SIGNS[key], head)), compression)
