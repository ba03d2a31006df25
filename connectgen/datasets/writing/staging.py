"""Files that appear under their names only when whole.

Each is written under a hidden name beside its target, and locked while it is. One rename then
replaces what was there, so a kill at any moment leaves the old file or the new. The lock tells the
work of a live run from the leftovers of a dead one.
"""

import os
import secrets
import shutil
import signal
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, Self

from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.datasets.paths import free_name, real_path, require_folder, require_free
from connectgen.parallel.limits import TERMINATING

SUFFIX = ".connectgen-tmp"
STALE_SECONDS = 86_400  # without locks, a file that is untouched this long counts as left over

# What to do about a *rival*, another run that is writing the same target. To ignore it is to write
# under a hidden name of one's own, so that whichever commits last wins.
Rivals = Literal["refuse", "wait", "ignore"]


def hidden_name(target: Path, tag: str = "") -> Path:
    """Return the name under which a file is written. A `tag` sets it apart from other runs'."""
    return target.with_name(f".{target.name}{tag}{SUFFIX}")


class Staged:
    """A file that is being written under its hidden name.

    Write to `file`, and then `commit`. Leaving the `with` before that throws the file away. An
    existing file is replaced only with `force`.
    """

    def __init__(self, path: Path, force: bool, rivals: Rivals = "refuse") -> None:
        self.path = path
        self.force = force
        self.committed = False
        with reporting(UsageError, f"write {path}"):
            self.target = real_path(path)
            require_folder(path)
            if os.path.lexists(self.target) and not stat.S_ISREG(self.target.stat().st_mode):
                raise UsageError(f"cannot write {path}: it is not a plain file")
            require_free(path, force)
            tag = f".{secrets.token_hex(6)}" if rivals == "ignore" else ""
            self.temporary = hidden_name(self.target, tag)
            self.file = self._open(wait=rivals != "refuse")
            with suppress(OSError):  # what replaces a private file is private from the start
                self.temporary.chmod(stat.S_IMODE(self.target.stat().st_mode) | 0o600)
        if self.target.exists() and not force:  # a rival finished while this run waited for it
            self.discard()
            require_free(path, force)

    def _open(self, wait: bool) -> BinaryIO:
        """Open and lock the hidden file, and empty it. If another run has it, wait or refuse."""
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
        while True:
            file = os.fdopen(os.open(self.temporary, flags, 0o666), "wb")
            if lock(file, wait) is False:
                file.close()
                raise UsageError(f"another run is writing {self.path}: choose another name")
            with suppress(FileNotFoundError):  # its last holder may have renamed or removed it
                if os.path.samestat(os.fstat(file.fileno()), self.temporary.stat()):
                    file.truncate(0)
                    return file
            file.close()

    def writing(self) -> AbstractContextManager[None]:
        """Return a context that reports any OSError as a failure to write this file."""
        return reporting(RunError, f"write {self.path}")

    def write(self, data: bytes) -> None:
        """Append some bytes."""
        with self.writing():
            self.file.write(data)

    def save(self, content: bytes) -> None:
        """Write the whole content, and commit it."""
        self.write(content)
        self.commit()

    def flush(self) -> int:
        """Put all that was written on the disk, and return the file's size."""
        with self.writing():
            self.file.flush()
            os.fsync(self.file.fileno())
            return os.fstat(self.file.fileno()).st_size

    def commit(self, instead: Path | None = None) -> int:
        """Give the file its name, or else the free name `instead`, and return its size.

        If another file has taken the name meanwhile, and there is no `force`, both are kept.
        """
        size = self.flush()
        with self.writing():
            if instead is None and not self.force and self.target.exists():
                spare = free_name(self.path, "new")
                self.commit(spare)
                raise RunError(f"{self.path} appeared during the run, so the output is in {spare}")
            with suppress(OSError):
                shutil.copymode(self.target, self.temporary)
            close_on_windows(self.file)
            self.temporary.replace(instead or self.target)
            self.committed = True
            self.file.close()
        return size

    def discard(self) -> None:
        """Remove the hidden file, unless it has been committed."""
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
    """Replace a file with this content in one step. Any number of runs may do so at once."""
    with Staged(path, force=True, rivals="ignore") as staged:
        staged.save(content)


def lock(file: BinaryIO, wait: bool = False) -> bool | None:
    """Lock a file until it is closed, and return True.

    Return False if another process has the lock, and None if the file system has no locks.
    """
    import portalocker  # slow to import

    try:
        portalocker.lock(file, portalocker.LOCK_EX | (0 if wait else portalocker.LOCK_NB))
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException:
        return None
    return True


def clear_leftovers(folder: Path) -> list[Path]:
    """Remove the hidden files of dead runs. Return those that a live run is known to hold."""
    held = []
    # A staged manifest goes before its data, or it would pass for that of the file in place.
    for path in sorted(folder.glob(f".*{SUFFIX}"), reverse=True):
        with suppress(OSError), path.open("r+b") as file:
            locked = lock(file)
            status = os.fstat(file.fileno())
            if locked is False:
                held.append(path)
                continue
            is_dead = locked or time.time() - status.st_mtime > STALE_SECONDS
            if is_dead and os.path.samestat(status, path.stat()):  # and not yet another's file
                close_on_windows(file)
                path.unlink()
    return held


def close_on_windows(file: BinaryIO) -> None:
    """Close a file on Windows, which cannot rename or remove an open one.

    Elsewhere it stays open, so that its lock is kept until that is done.
    """
    if os.name == "nt":
        file.close()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and other signals to stop until the block ends.

    Only the main thread handles signals, so on any other this does nothing.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    usual_handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, *TERMINATING)
    }
    try:
        yield
    finally:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
