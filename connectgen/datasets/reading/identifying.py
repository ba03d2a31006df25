"""Telling what kind of input a name is: a file by its suffix, and a pipe by its first bytes."""

import re
import shutil
import stat
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.datasets.folders.folder import Folder, folder_manifest
from connectgen.datasets.formats import ARCHIVES, FORMATS, Encoding, encoding_of
from connectgen.datasets.formats.interface import Input
from connectgen.datasets.formats.records.archives import (
    HEAD_BYTES,
    Collection,
    archive_suffix,
    files_under,
    holds_records,
)
from connectgen.datasets.formats.records.move_lists import has_moves_column
from connectgen.datasets.formats.text import clipboard
from connectgen.datasets.formats.text.common import open_stream
from connectgen.datasets.sidecars import read_sidecar

_MAGIC_NUMBERS = {b"\x1f\x8b": "gz", b"\x28\xb5": "zst"}
# A `.txt` file has a game on each line: its moves by name, or else a clipboard string, which gives
# the board and the winner before the moves' hashes, as in `X0303035O;512,257`.
_CLIPBOARD_HEAD = rb"\d{7}[XODxod]\s*;"
# A `.csv` file is a table with a column headed "moves" or "transcript", or else our compact CSV,
# whose games begin with two digits and a colon or an exclamation mark, as in `53:257,256;`.
_NO_SIGN_OF_CSV = rb"\A(?!(?is:.*(?:moves|transcript|\d\d\s*[:!])))"
# What the start of each format looks like. The first that matches wins.
_SIGNATURES = {
    "parquet": rb"\APAR1",
    "zip": rb"\APK\x03\x04",
    "tar": rb"(?s)\A.{257}ustar|\ABZh",
    "sgf": rb"\A\W{0,20}?\(\s*;",
    "pgn": rb'\A\W{0,20}?\[\w+ "',
    "psq": rb"\A\W{0,20}?Piskvorky",
    "json": rb'"games"\s*:|\A\W{0,20}?\[',
    "jsonl": rb'"h"\s*:',
    "txt": _CLIPBOARD_HEAD + b"|" + _NO_SIGN_OF_CSV,
    "csv": rb"",  # whatever is left
}


def identify(
    name: str, stated_format: str | None, cleanup: ExitStack
) -> Folder | Collection | Input:
    """Return a dataset folder, a collection of other people's records, or a file in our formats.

    The name `-` is stdin. A pipe is copied to a file, which `cleanup` removes.
    """
    path = Path(name)
    if name == "-":
        file = _from_pipe("stdin", sys.stdin.buffer, stated_format, cleanup)
    elif path.is_dir():
        if folder_manifest(path) is None and holds_records(files := files_under(path)):
            return Collection(name, files, may_hold_others=True)
        return Folder.open(path)
    elif stat.S_ISREG(path.stat().st_mode):
        file = _from_file(name, path, stated_format)
    else:
        with path.open("rb") as pipe:
            file = _from_pipe(name, pipe, stated_format, cleanup)
    suffix = file.encoding.suffix
    # SGF is in FORMATS because we write it. It has no manifest, so it is read as anyone's records.
    if suffix in FORMATS and suffix != "sgf":
        return file
    return Collection(file.name, [file], may_hold_others=suffix in ARCHIVES)


def _from_file(name: str, path: Path, stated_format: str | None) -> Input:
    """Describe a regular file, with the manifest that lies beside it if it has one."""
    if not stated_format and (suffix := archive_suffix(name)):
        return Input(name, path, Encoding(suffix))
    if path.suffix.lower() == ".npz":
        raise UsageError(
            f"{name} holds training rows or a model, and not games: open it with "
            "numpy.load, or give the games that it was made from"
        )
    encoding = encoding_of(name, writing=False, stated=stated_format)
    has_sidecar = encoding.suffix in FORMATS and encoding.format.sidecar
    return Input(name, path, encoding, manifest=read_sidecar(path) if has_sidecar else None)


def _from_pipe(name: str, pipe: BinaryIO, stated_format: str | None, cleanup: ExitStack) -> Input:
    """Copy a pipe to a temporary file, and describe that.

    A copy is needed because Parquet and the JSON report keep their manifests at the end.
    """
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "input")
    with reporting(RunError, f"copy the piped input to {path}"), path.open("w+b") as file:
        shutil.copyfileobj(pipe, file)
        file.seek(0)
        compression = _MAGIC_NUMBERS.get(file.read(2), "")
    if stated_format:
        suffix = encoding_of(name, writing=False, stated=stated_format).suffix
    else:
        head = _head(path, compression)
        suffix = next(suffix for suffix, sign in _SIGNATURES.items() if re.search(sign, head))
    return Input(name, path, Encoding(suffix, compression))


def holds_lines(file: Input) -> bool:
    """Tell whether a file names its moves in the game's notation, as in `f5 d6 c3`.

    The same two suffixes serve formats that give the moves as hashes: `.txt` for clipboard strings,
    and `.csv` for our compact CSV.
    """
    suffix, compression = file.encoding
    if suffix == "txt":
        head = _head(file.path, compression)
        return bool(head.strip()) and not clipboard.holds_clipboard_strings(head)
    return suffix == "csv" and not file.manifest and has_moves_column(_head(file.path, compression))


def _head(path: Path, compression: str) -> bytes:
    """Return the first bytes of a file, decompressed."""
    with open_stream(path, compression) as stream:
        return bytes(stream.read(HEAD_BYTES))
