"""Opening what the user named: a file, a folder, stdin or a clipboard string."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from connectgen.core.errors import DataError, UsageError, reporting
from connectgen.games.spec import Rules
from connectgen.storage.folder import Folder
from connectgen.storage.formats import Encoding, clipboard, encoding_of, sidecar_name, text
from connectgen.storage.formats.interface import Input, Source
from connectgen.storage.manifest import Manifest, read_manifest

STDIN = "-"


@dataclass(frozen=True)
class Dataset:
    name: str
    manifest: Manifest | None
    rules: Rules | None
    source: Source | None = None  # it has either this or a folder
    folder: Folder | None = None

    def files(self) -> list[Callable[[], Source]]:
        """Each file's opener. A folder may have thousands, so they are opened one by one."""
        if self.folder:
            return [partial(self.folder.open_part, part) for part in self.folder.present()]
        source = self.source
        return [lambda: source] if source else []

    def known_rules(self) -> Rules:
        if self.rules is None:
            raise DataError(
                f"{self.name} does not say its rules: give --game and the game's options, "
                "such as --game connect --board 10x10"
            )
        return self.rules

    def missing_parts(self) -> DataError | None:
        gaps = list(self.folder.gaps()) if self.folder else []
        named = ", ".join(gaps[:10]) + f" and {len(gaps) - 10} more gaps" * (len(gaps) > 10)
        cure = "finish it with generate --resume"
        return DataError(f"{self.name} is incomplete, missing {named}: {cure}") if gaps else None


@contextmanager
def open_datasets(
    names: Sequence[str], rules: Rules | None = None, stated_format: str | None = None
) -> Iterator[list[Dataset]]:
    """`rules` serve the inputs that have none, and must agree with those that do."""
    with ExitStack() as spooled:
        yield [_with_rules(_open(name, rules, stated_format, spooled), rules) for name in names]


def shared_rules(datasets: Sequence[Dataset]) -> Rules | None:
    first = datasets[0]
    for other in datasets:
        if other.rules != first.rules:
            raise DataError(
                f"the inputs have different rules: {first.name} is {first.known_rules()}, "
                f"but {other.name} is {other.known_rules()}"
            )
    return first.rules


def required_rules(datasets: Sequence[Dataset]) -> Rules:
    """Like `shared_rules`, for the jobs that cannot do without them."""
    return shared_rules(datasets) or datasets[0].known_rules()


def total_games(datasets: Sequence[Dataset]) -> int | None:
    counts = [dataset.manifest.count for dataset in datasets if dataset.manifest]
    return sum(counts) if len(counts) == len(datasets) else None


def merged_manifest(datasets: Sequence[Dataset]) -> Manifest:
    """Its count is -1 until the games are counted, unless every input's is known."""
    known = [dataset.manifest for dataset in datasets if dataset.manifest]
    return Manifest(
        total_games(datasets) or -1,
        shared_rules(datasets),
        tuple(run for manifest in known for run in manifest.runs),
        any(manifest.resignations for manifest in known),
    )


def _with_rules(dataset: Dataset, stated: Rules | None) -> Dataset:
    if stated and dataset.rules and stated != dataset.rules:
        raise UsageError(
            f"{dataset.name} holds {dataset.rules}, not {stated}: leave out --game and its options"
        )
    return replace(dataset, rules=dataset.rules or stated)


def _open(name: str, rules: Rules | None, stated: str | None, spooled: ExitStack) -> Dataset:
    path = Path(name)
    if clipboard.is_clipboard_string(name) and not os.path.lexists(name):
        source = clipboard.read_string(name, rules)
        return Dataset(source.name, None, source.rules, source)
    with reporting(DataError, f"read {name}"):
        if name != STDIN and path.is_dir():
            folder = Folder.open(path)
            return Dataset(name, folder.manifest, folder.manifest.rules, folder=folder)
        manifest = None
        if name == STDIN or (path.stat() and not path.is_file()):
            path, name = _spool(name, spooled), "stdin" if name == STDIN else name
            encoding = _recognise(name, path, stated)
        else:
            encoding = encoding_of(name, writing=False, stated=stated)
            beside = Path(sidecar_name(name))
            if encoding.format.sidecar and beside.exists():
                manifest = read_manifest(beside)
    source = encoding.module.read(Input(name, path, encoding, rules, manifest))
    return Dataset(name, source.manifest, source.rules, source)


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
    with text.open_stream(path, compression) as stream:
        head = stream.read(1 << 16)
    return Encoding(next(key for key in _SIGNS if re.search(_SIGNS[key], head)), compression)
