"""The files of records in folders and archives, opened one after another.

Nothing is unpacked to disk. Limits on an archive's members stop one that would unpack without end.
"""

import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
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
HEAD_BYTES = 1 << 16  # what a file holds is judged from so much of its start

# The name of a file of records, with groups for its suffix and for any compression.
_RECORD_NAME = re.compile(rf".+\.({'|'.join(RECORD_SUFFIXES)})(?:\.({'|'.join(CODECS)}))?")
_DAMAGE = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, LZMAError)

Opener = Callable[[], Any]  # returns a stream of bytes
Listing = Iterator[
    tuple[str, int, Opener | None]
]  # each member's name, size and, if a file, opener


class Collection(NamedTuple):
    """An input that is a file of records, or a folder or an archive of them."""

    name: str
    files: list[Input]
    may_hold_others: bool = False  # as a folder or an archive may: notes, or other games


class RecordFile(NamedTuple):
    """A file on disk or in an archive. A member can be opened only until the next is asked for."""

    name: str
    suffix: str
    size: int
    opener: Opener

    @contextmanager
    def stream(self) -> Iterator[Any]:
        """Open the file, decompressed. Any damage that reading it meets is raised as Unreadable."""
        try:
            with self.opener() as stream:
                yield stream
        except (*_DAMAGE, RuntimeError) as error:  # zipfile's, for a password or an odd compression
            cause = str(getattr(error, "strerror", None) or error)
            is_cut = isinstance(error, EOFError) or "truncated" in cause.lower()
            raise Unreadable("it is cut short" if is_cut else f"cannot read it: {cause}") from None


Files = Callable[[], Iterator[RecordFile]]  # makes one pass over some files


def archive_suffix(name: str) -> str | None:
    """Return an archive's suffix, such as `tar.gz`, or None if the name is not an archive's."""
    return next((suffix for suffix in ARCHIVES if name.lower().endswith(f".{suffix}")), None)


def _encoding(name: str) -> Encoding:
    """Return a file's suffix and compression. One that holds no records gets only a suffix."""
    if found := _RECORD_NAME.fullmatch(name.lower()):
        return Encoding(*found.groups(default=""))
    return Encoding(archive_suffix(name) or PurePosixPath(name).suffix.lower()[1:])


def files_under(folder: Path) -> list[Input]:
    """List a folder's visible files, to any depth. Links are followed, to each file once."""
    files = []
    visited = {real_path(folder)}

    def is_new(path: Path) -> bool:
        """Tell whether a path is visible and has not been met before, and remember it."""
        if path.name.startswith(".") or path.name == "__MACOSX" or real_path(path) in visited:
            return False
        visited.add(real_path(path))
        return True

    def refuse(error: OSError) -> None:
        """Stop at a folder that cannot be listed, which `os.walk` would skip in silence."""
        raise DataError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in sorted(folders) if is_new(Path(parent, name))]
        paths = filter(is_new, (Path(parent, name) for name in sorted(names)))
        files += [Input(str(path), path, _encoding(path.name)) for path in paths]
    return files


def holds_records(files: Iterable[Input]) -> bool:
    """Tell whether any of the files is named as records or as an archive."""
    return any(each.encoding.suffix in (*RECORD_SUFFIXES, *ARCHIVES) for each in files)


def record_files(
    inputs: Iterable[Input], suffixes: Container[str] = (), left_out: Container[str] = ()
) -> Iterator[RecordFile]:
    """Yield the files among the inputs, with each archive replaced by its members.

    Given `suffixes`, only files with one of them count. `left_out` has the names of files to skip.
    """
    for each in inputs:
        for file in _files_of(each):
            if (not suffixes or file.suffix in suffixes) and file.name not in left_out:
                yield file


def _files_of(file: Input) -> Iterable[RecordFile]:
    """Return the members of an archive, or any other file by itself."""
    suffix, compression = file.encoding
    if suffix in ARCHIVES:
        return _members(file)
    size = file.path.stat().st_size if file.path.exists() else 0
    return [RecordFile(file.name, suffix, size, partial(open_stream, file.path, compression))]


def _members(archive: Input) -> Iterator[RecordFile]:
    """Yield the visible files in an archive, checking the limits on the way."""
    listing = _zip_listing if archive.encoding.suffix == "zip" else _tar_listing
    total = 0
    try:
        for count, (name, size, opener) in enumerate(listing(archive), 1):
            total += size
            _require_within_limits(archive, count, size, total)
            path = PurePosixPath(name)
            is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
            if opener and not is_hidden:
                suffix, compression = _encoding(path.name)
                opened = partial(_open_member, opener, compression)
                yield RecordFile(f"{archive.name}: {name}", suffix, size, opened)
    except (*_DAMAGE, ValueError, NotImplementedError) as error:
        raise DataError(
            f"{archive.name} is damaged, or no {archive.encoding} archive: {error}"
        ) from None


def _open_member(opener: Opener, compression: str) -> Any:
    """Open a member, which may itself be compressed, as `games.sgf.gz` is."""
    return decompressing(opener(), compression)


def _zip_listing(archive: Input) -> Listing:
    """List a zip archive in the order in which its folder would be read."""
    with zipfile.ZipFile(archive.path) as file:
        members = file.infolist()
        sizes = [member.file_size for member in members]
        _require_within_limits(archive, len(sizes), max(sizes, default=0), sum(sizes))
        for member in sorted(members, key=lambda each: _folder_order(each.filename)):
            opener = None if member.is_dir() else partial(file.open, member)
            yield member.filename, member.file_size, opener


def _folder_order(name: str) -> tuple[list[str], str]:
    """Return a sort key that puts a folder's own files before those of its subfolders."""
    *folders, last = name.split("/")
    return folders, last


def _tar_listing(archive: Input) -> Listing:
    """List a tar archive in its own order, since going back means unpacking it again."""
    with tarfile.open(archive.path) as file:
        while member := file.next():
            file.members.clear()  # type: ignore[attr-defined]  # or it keeps them all
            opener = partial(file.extractfile, member) if member.isfile() else None
            yield member.name, member.size, opener
        # tarfile takes a cut between members for the end, but a whole archive has padding there.
        # Reading on also makes the decompressor check its checksum.
        if not file.fileobj.read(1 << 20):
            raise EOFError("it is cut short")


def _require_within_limits(archive: Input, members: int, largest: int, total: int) -> None:
    """Refuse an archive with too many members, or too many bytes in one or in all."""
    if members > MAX_MEMBERS:
        limit = f"{MAX_MEMBERS:,} members"
    elif largest > MAX_MEMBER_BYTES:
        limit = f"{MAX_MEMBER_BYTES >> 20} MB for one member"
    elif total > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GB, unpacked"
    else:
        return
    raise DataError(f"{archive.name} is over the limit of {limit}: unpack it first")
