"""Opening what the user named: files, folders, stdin, a clipboard string or an Arrow table."""

import glob
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from connectgen.core.errors import DataError, UsageError, reporting
from connectgen.games.registry import make_rules, optional_rules
from connectgen.games.spec import Rules
from connectgen.storage.folder import Folder, folder_manifest
from connectgen.storage.formats import Encoding, encoding_of
from connectgen.storage.formats.interface import Input, Source
from connectgen.storage.formats.text import clipboard
from connectgen.storage.formats.text.common import open_stream
from connectgen.storage.manifest import Manifest
from connectgen.storage.sidecars import read_sidecar

STDIN = "-"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stated:
    """What the user said about the inputs."""

    game: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    format: str | None = None
    skip_invalid: bool = False
    preferred: Rules | None = None  # for inputs with no rules, and the board to pick from SGF
    charset: str | None = None  # of records that do not name theirs

    @classmethod
    def of(cls, rules: Rules | None) -> "Stated":
        if rules is None:
            return cls()
        values = rules.to_json() | {"board": (rules.columns, rules.rows)}
        return cls(rules.game, {option.name: values[option.name] for option in rules.options})

    @property
    def rules(self) -> Rules | None:
        return optional_rules(self.game, **self.options) or self.preferred

    def applied_to(self, own: Rules) -> Rules:
        """Without a game's name, the options speak only of what they name."""
        if self.game:
            return make_rules(self.game, **self.options)
        given = {name: value for name, value in self.options.items() if value is not None}
        return make_rules(own.game, **Stated.of(own).options | given)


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

    All the SGF among the inputs becomes one dataset, in the place of the first.
    """
    stated = stated or Stated()
    with ExitStack() as spooled:
        opened = [
            _open(each, stated, spooled)
            if isinstance(each, str)
            else _open_table(each, f"table {place} of the list" if inputs[1:] else "the table")
            for place, each in enumerate(_expanded(inputs))
        ]
        records = [file for each in opened if isinstance(each, list) for file in each]
        if records:
            stated = _for_records(stated)
        datasets = [_with_rules(each, stated) for each in opened if isinstance(each, Dataset)]
        if records:
            place = next(place for place, each in enumerate(opened) if isinstance(each, list))
            name = str(inputs[0]) if len(inputs) == 1 else "the SGF input"
            datasets.insert(place, _open_records(name, records, stated))
        yield [replace(dataset, skip_invalid=stated.skip_invalid) for dataset in datasets]


def _expanded(inputs: Sequence[Any]) -> Iterator[Any]:
    """With wildcards expanded, which the shells of Windows leave to the program."""
    for each in inputs:
        wild = isinstance(each, str) and re.search(r"[*?]", each) and not os.path.lexists(each)
        yield from (wild and sorted(glob.glob(each))) or [each]  # noqa: PTH207


def _for_records(stated: Stated) -> Stated:
    if stated.game and not make_rules(stated.game).has_sgf:
        raise UsageError(f"SGF holds go, not {stated.game}: leave out --game")
    return replace(stated, game=None)


def _open_records(name: str, files: list[Any], stated: Stated) -> Dataset:
    from connectgen.storage.formats.records.sgf_files import read_files

    board = {"board": (rules.columns, rules.rows)} if (rules := stated.preferred) else {}
    source = read_files(name, files, stated.options | board, stated.charset)
    return Dataset(name, None, source.rules, source)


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


def _open_table(table: Any, name: str) -> Dataset:
    from connectgen.storage.formats.arrow import read_table

    return _dataset(read_table(table, name))


def _open(name: str, stated: Stated, spooled: ExitStack) -> Dataset | list[Any]:
    """A dataset, or else a list of SGF files."""
    path = Path(name)
    if clipboard.is_clipboard_string(name) and not os.path.lexists(name):
        return _dataset(clipboard.read_string(name, stated.rules))
    with reporting(DataError, f"read {name}"):
        if name != STDIN and path.is_dir():
            if folder_manifest(path) is None and (records := _records_under(path)):
                return records
            folder = Folder.open(path)
            return Dataset(name, folder.manifest, folder.manifest.rules, folder=folder)
        manifest = None
        if name == STDIN or (path.stat() and not path.is_file()):
            path, name = _spool(name, spooled), "stdin" if name == STDIN else name
            encoding = _recognise(name, path, stated.format)
        else:
            encoding = encoding_of(name, writing=False, stated=stated.format)
            manifest = read_sidecar(path) if encoding.format.sidecar else None
    if encoding.suffix in ("sgf", "sgfs"):
        return [Input(name, path, encoding)]
    lacks_rules = encoding.format.text and not (manifest and manifest.rules)
    rules = None
    with suppress(UsageError):  # options alone may be meant for the file's own game
        rules = stated.rules if lacks_rules else None
    file = Input(name, path, encoding, rules, manifest)
    return replace(_dataset(encoding.module.read(file)), foreign=file.foreign)


def _dataset(source: Source) -> Dataset:
    if source.manifest and source.games not in (None, source.manifest.count):
        log.warning(
            "%s holds %s games, and was made with %s: another tool has filtered or joined it",
            source.name,
            f"{source.games:,}",
            f"{source.manifest.count:,}",
        )
    return Dataset(source.name, source.manifest, source.rules, source)


def _records_under(folder: Path) -> list[Input]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if suffix := re.fullmatch(r"[^.].*\.(sgfs?)(?:\.(gz|zst))?", name.lower()):
                path = Path(parent, name)
                found.append(Input(str(path), path, Encoding(suffix[1], suffix[2] or "")))
    return found


def _spool(name: str, spooled: ExitStack) -> Path:
    """Copy a pipe to a file: Parquet and the JSON report keep their manifests at the end."""
    path = Path(spooled.enter_context(tempfile.TemporaryDirectory())) / "input"
    pipe = sys.stdin.buffer if name == STDIN else spooled.enter_context(Path(name).open("rb"))  # noqa: SIM115
    with path.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return path


_MAGIC = {b"\x1f\x8b": "gz", b"\x28\xb5": "zst"}
_SIGNS = {
    "parquet": rb"\APAR1",
    "sgf": rb"\A\W{0,20}?\(\s*;",
    "json": rb'"games"\s*:|\A\W{0,20}?\[',
    "jsonl": rb'"h"\s*:',
    "txt": rb"\d{7}[XODxod]\s*;",
    "csv": rb"",
}


def _recognise(name: str, path: Path, stated: str | None) -> Encoding:
    """A pipe has no suffix, so its first bytes speak for it."""
    with path.open("rb") as file:
        compression = _MAGIC.get(file.read(2), "")
    if stated:
        return Encoding(encoding_of(name, writing=False, stated=stated).suffix, compression)
    with open_stream(path, compression) as stream:
        head = stream.read(1 << 16)
    return Encoding(next(key for key in _SIGNS if re.search(_SIGNS[key], head)), compression)
