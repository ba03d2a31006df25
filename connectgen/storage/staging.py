"""Files that appear under their names only when whole.

Each is written under a hidden name beside its target, and locked while it is. The lock keeps a
second run away, and tells the leftovers of a dead run from the work of a live one.
"""

import os
import secrets
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, Self

import portalocker

from connectgen.core.errors import RunError, UsageError, reporting

SUFFIX = ".connectgen-tmp"

# What to do about another run that is writing the same target.
Rivals = Literal["refuse", "wait", "ignore"]


class Staged:
    """Write to `file`, then `commit`. Leaving the `with` before that throws it away."""

    def __init__(self, path: Path, force: bool, rivals: Rivals = "refuse") -> None:
        self.path, self.force, self.committed = path, force, False
        with reporting(UsageError, f"write {path}"):
            self.target = Path(os.path.realpath(path))
            require_folder(path)
            if self.target.exists() and not self.target.is_file():
                raise UsageError(f"cannot write {path}: it is not a plain file")
            own = f".{secrets.token_hex(6)}" * (rivals == "ignore")
            self.temporary = self.target.with_name(f".{self.target.name}{own}{SUFFIX}")
            self.file = self._open(wait=rivals != "refuse")
        if self.target.exists() and not force:
            self.discard()
            raise UsageError(f"{path} exists: choose another name, or replace it with --force")

    def _open(self, wait: bool) -> BinaryIO:
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
        while True:
            file = os.fdopen(os.open(self.temporary, flags, 0o666), "wb")
            if not lock(file, wait=wait):
                file.close()
                raise UsageError(f"another run is writing {self.path}: choose another name")
            with suppress(FileNotFoundError):  # its last holder may have renamed or removed it
                if os.path.samestat(os.fstat(file.fileno()), self.temporary.stat()):
                    file.truncate(0)
                    return file
            file.close()

    def writing(self) -> AbstractContextManager[None]:
        return reporting(RunError, f"write {self.path}")

    def write(self, data: bytes) -> None:
        with self.writing():
            self.file.write(data)

    def flush(self) -> int:
        """Put it on the disk, and return its size."""
        with self.writing():
            self.file.flush()
            os.fsync(self.file.fileno())
            return os.fstat(self.file.fileno()).st_size

    def commit(self, instead: Path | None = None) -> int:
        """Give it its name, or else the free name `instead`. Returns its size."""
        size = self.flush()
        with self.writing():
            if instead is None and not self.force and self.target.exists():
                self.commit(spare := free_name(self.path, "new"))
                raise RunError(f"{self.path} appeared during the run, so the output is in {spare}")
            if os.name == "nt":  # which renames no open file
                self.file.close()
            self.temporary.replace(instead or self.target)
            self.committed = True
            self.file.close()
        return size

    def discard(self) -> None:
        if not self.committed:
            with suppress(OSError):
                if os.name == "nt":
                    self.file.close()
                self.temporary.unlink()
            with suppress(OSError):
                self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()


def lock(file: BinaryIO, *, wait: bool = False, shared: bool = False) -> bool:
    """Lock a file until it is closed. False if another process has it."""
    flags = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
    try:
        portalocker.lock(file, flags if wait else flags | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException:
        pass  # a file system without locks can still take our files
    return True


def clear_leftovers(folder: Path) -> None:
    for path in folder.glob(f".*{SUFFIX}"):
        with suppress(OSError), path.open("r+b") as file:
            if lock(file) and os.path.samestat(os.fstat(file.fileno()), path.stat()):
                path.unlink()


def require_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")


def require_apart(output: Path, inputs: Iterable[str]) -> None:
    """Refuse to write over an input, into one, or around one."""
    target = output.resolve()
    for name in inputs:
        source = Path(name).resolve()
        same = all(map(os.path.exists, (source, target))) and target.samefile(source)
        if same or target in source.parents or source in target.parents:
            raise UsageError(f"the output {output} would overwrite or mix with the input {name}")


def tagged(path: Path, tag: str) -> Path:
    """`games.csv.gz` with a tag is `games.TAG.csv.gz`."""
    suffix = "".join(path.suffixes[-2 if path.suffix.lower() in (".gz", ".zst") else -1 :])
    return path.with_name(f"{path.name.removesuffix(suffix)}.{tag}{suffix}")


def free_name(path: Path, tag: str) -> Path:
    candidate, number = tagged(path, tag), 1
    while candidate.exists():
        number += 1
        candidate = tagged(path, f"{tag}-{number}")
    return candidate
