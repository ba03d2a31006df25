"""The files of records in folders and archives, opened one after another. Nothing is unpacked."""

import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from connectgen.core.errors import DataError
from connectgen.datasets.formats import ARCHIVES, CODECS, RECORD_SUFFIXES, Encoding
from connectgen.datasets.formats.interface import Input
from connectgen.datasets.formats.text.common import decompressing, open_stream
from connectgen.datasets.paths import real_path
from connectgen.games.transcripts import Unreadable

MAX_MEMBERS = 500_000
MAX_MEMBER_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 4 << 30

_NAME = re.compile(rf".+\.({'|'.join(RECORD_SUFFIXES)})(?:\.({'|'.join(CODECS)}))?")
_DAMAGE = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, LZMAError)


class Collection(NamedTuple):
    """An input that is a file of records, or a folder or an archive of them."""

    name: str
    files: list[Input]
    is_mixed: bool = False  # a folder or an archive, which may hold notes and other games too


class RecordFile(NamedTuple):
    """A member of an archive can be opened only until the next is asked for."""

    name: str
    suffix: str
    size: int
    opener: Callable[[], Any]

    @contextmanager
    def stream(self) -> Iterator[Any]:
        try:
            with self.opener() as stream:
                yield stream
        except (*_DAMAGE, RuntimeError) as error:  # zipfile's, for a password or an odd compression
            cause = str(getattr(error, "strerror", None) or error)
            is_cut = isinstance(error, EOFError) or "truncated" in cause.lower()
            raise Unreadable("it is cut short" if is_cut else f"cannot read it: {cause}") from None


def archive_suffix(name: str) -> str | None:
    return next((suffix for suffix in ARCHIVES if name.lower().endswith(f".{suffix}")), None)


def _encoding(name: str) -> Encoding:
    """For a file that holds no records, just its suffix, so that it can be counted."""
    found = _NAME.fullmatch(name.lower())
    other = archive_suffix(name) or PurePosixPath(name).suffix.lower()[1:]
    return Encoding(found[1], found[2] or "") if found else Encoding(other)


def files_under(folder: Path) -> list[Input]:
    """All but the hidden ones, to any depth. Links are followed, and lead to each file once."""
    files = []
    visited = set[Path]()

    def is_new(path: Path) -> bool:
        if path.name.startswith(".") or path.name == "__MACOSX" or real_path(path) in visited:
            return False
        visited.add(real_path(path))
        return True

    def refuse(error: OSError) -> None:
        raise DataError(f"cannot read {error.filename}: {error.strerror}")

    visited.add(real_path(folder))
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in sorted(folders) if is_new(Path(parent, name))]
        paths = filter(is_new, (Path(parent, name) for name in sorted(names)))
        files += [Input(str(path), path, _encoding(path.name)) for path in paths]
    return files


def holds_records(files: Iterable[Input]) -> bool:
    return any(each.encoding.suffix in (*RECORD_SUFFIXES, *ARCHIVES) for each in files)


def record_files(
    inputs: Iterable[Input], wanted: Callable[[RecordFile], bool]
) -> Iterator[RecordFile]:
    for each in inputs:
        suffix, compression = each.encoding
        if suffix in ARCHIVES:
            yield from filter(wanted, _members(each))
        else:
            size = each.path.stat().st_size if each.path.exists() else 0
            opener = partial(open_stream, each.path, compression)
            yield from filter(wanted, [RecordFile(each.name, suffix, size, opener)])


def _members(archive: Input) -> Iterator[RecordFile]:
    listing = _zip_listing if archive.encoding.suffix == "zip" else _tar_listing
    total = 0
    try:
        for count, (name, size, opener) in enumerate(listing(archive), 1):
            _require_within_limits(archive, count, size, total := total + size)
            path = PurePosixPath(name)
            is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
            if opener and not is_hidden:
                encoding = _encoding(path.name)
                opened = partial(_opened, opener, encoding.compression)
                yield RecordFile(f"{archive.name}: {name}", encoding.suffix, size, opened)
    except (*_DAMAGE, ValueError, NotImplementedError) as error:
        raise DataError(
            f"{archive.name} is damaged, or no {archive.encoding} archive: {error}"
        ) from None


def _opened(opener: Callable[[], Any], compression: str) -> Any:
    return decompressing(opener(), compression)


Listing = Iterator[tuple[str, int, Callable[[], Any] | None]]


def _zip_listing(archive: Input) -> Listing:
    """In the order of a folder."""
    with zipfile.ZipFile(archive.path) as file:
        members = file.infolist()
        sizes = [member.file_size for member in members]
        _require_within_limits(archive, len(sizes), max(sizes, default=0), sum(sizes))
        for member in sorted(members, key=lambda each: _folder_order(each.filename)):
            opener = None if member.is_dir() else partial(file.open, member)
            yield member.filename, member.file_size, opener


def _folder_order(name: str) -> tuple[list[str], str]:
    *folders, last = name.split("/")
    return folders, last


def _tar_listing(archive: Input) -> Listing:
    """In the archive's own order, since going back means unpacking it again."""
    with tarfile.open(archive.path) as file:
        while member := file.next():
            file.members.clear()  # type: ignore[attr-defined]  # or it keeps them all
            opener = partial(file.extractfile, member) if member.isfile() else None
            yield member.name, member.size, opener
        # tarfile takes a cut between members for the end, and leaves a checksum unread.
        if not file.fileobj.read(1 << 20):
            raise EOFError("it is cut short")


def _require_within_limits(archive: Input, members: int, largest: int, total: int) -> None:
    for is_over, limit in (
        (members > MAX_MEMBERS, f"{MAX_MEMBERS:,} members"),
        (largest > MAX_MEMBER_BYTES, f"{MAX_MEMBER_BYTES >> 20} MB for one member"),
        (total > MAX_UNPACKED_BYTES, f"{MAX_UNPACKED_BYTES >> 30} GB, unpacked"),
    ):
        if is_over:
            raise DataError(f"{archive.name} is over the limit of {limit}: unpack it first")
