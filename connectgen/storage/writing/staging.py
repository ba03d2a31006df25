"""Files that appear under their names only when whole.

Each is written under a hidden name beside its target, and locked while it is. One rename then
replaces what was there, so a kill at any moment leaves the old file or the new.
"""

import os
import secrets
import shutil
import stat
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, Self

from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.storage.paths import free_name, real_path, require_folder, require_free
from connectgen.storage.writing.locks import SUFFIX, close_on_windows, lock

# What to do about another run that is writing the same target.
Rivals = Literal["refuse", "wait", "ignore"]
SYNC_BYTES = 8 << 20


def hidden_name(target: Path, tag: str = "") -> Path:
    return target.with_name(f".{target.name}{tag}{SUFFIX}")


class Staged:
    """Write to `file`, then `commit`. Leaving the `with` before that throws it away."""

    def __init__(self, path: Path, force: bool, rivals: Rivals = "refuse") -> None:
        self.path, self.force, self.committed = path, force, False
        self._syncer, self._synced = ThreadPoolExecutor(1), 0
        self._syncing: Future[None] | None = None
        with reporting(UsageError, f"write {path}"):
            self.target = real_path(path)
            require_folder(path)
            if os.path.lexists(self.target) and not stat.S_ISREG(self.target.stat().st_mode):
                raise UsageError(f"cannot write {path}: it is not a plain file")
            require_free(path, force)
            own = f".{secrets.token_hex(6)}" if rivals == "ignore" else ""
            self.temporary = hidden_name(self.target, own)
            self.file = self._open(wait=rivals != "refuse")
            with suppress(OSError):  # what replaces a private file is private from the start
                self.temporary.chmod(stat.S_IMODE(self.target.stat().st_mode) | 0o600)
        if self.target.exists() and not force:  # a rival finished while this run waited for it
            self.discard()
            require_free(path, force)

    def _open(self, wait: bool) -> BinaryIO:
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
        while True:
            file = os.fdopen(os.open(self.temporary, flags, 0o666), "wb")
            locked = lock(file, wait)
            if locked is False:
                file.close()
                raise UsageError(f"another run is writing {self.path}: choose another name")
            with suppress(FileNotFoundError):  # its last holder may have renamed or removed it
                if os.path.samestat(os.fstat(file.fileno()), self.temporary.stat()):
                    file.truncate(0)
                    return file
            file.close()

    def takes_other_writers(self) -> bool:
        """False where a lock shuts out other descriptors, as on Windows and on SMB mounts.

        It tries one out, so the file must still be empty.
        """
        try:
            with self.temporary.open("r+b", buffering=0) as other:
                other.write(b"\0")
        except OSError:
            return False
        with self.writing():
            self.file.truncate(0)
        return True

    def writing(self) -> AbstractContextManager[None]:
        return reporting(RunError, f"write {self.path}")

    def write(self, data: bytes) -> None:
        with self.writing():
            self.file.write(data)

    def sync_ahead(self, size: int) -> None:
        """Start an fsync in the background now and then, so that the last one has little to do."""
        idle = self._syncing is None or self._syncing.done()
        if idle and size >= self._synced + SYNC_BYTES:
            self._await_sync()
            self._synced, self._syncing = size, self._syncer.submit(os.fsync, self.file.fileno())

    def _await_sync(self) -> None:
        if self._syncing:
            with self.writing():  # no later fsync would report the same failure
                self._syncing.result()

    def flush(self) -> int:
        """Put it on the disk, and return its size."""
        self._await_sync()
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
            with suppress(OSError):
                shutil.copymode(self.target, self.temporary)
            close_on_windows(self.file)
            self.temporary.replace(instead or self.target)
            self.committed = True
            self.file.close()
        return size

    def discard(self) -> None:
        self._syncer.shutdown()
        if not self.committed:
            with suppress(OSError):
                close_on_windows(self.file)
                self.temporary.unlink()
            with suppress(OSError):
                self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()


def write_whole(path: Path, content: bytes) -> None:
    """Any number of runs may do this at once."""
    with Staged(path, force=True, rivals="ignore") as staged:
        staged.write(content)
        staged.commit()
