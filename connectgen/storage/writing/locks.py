"""Locks on hidden files, which tell the work of a live run from the leftovers of a dead one."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import portalocker

SUFFIX = ".connectgen-tmp"
STALE_SECONDS = 86_400  # without locks, a file that is untouched this long counts as left over


def lock(file: BinaryIO, wait: bool = False) -> bool | None:
    """Lock a file until it is closed. False if another has it; None if it cannot be locked."""
    try:
        portalocker.lock(file, portalocker.LOCK_EX | (0 if wait else portalocker.LOCK_NB))
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException:
        return None
    return True


def clear_leftovers(folder: Path) -> list[Path]:
    """Remove the hidden files of dead runs. Returns those that a live run is known to hold."""
    held = []
    # A staged manifest goes before its data, or it would pass for that of the file in place.
    for path in sorted(folder.glob(f".*{SUFFIX}"), reverse=True):
        with suppress(OSError), path.open("r+b") as file:
            locked, status = lock(file), os.fstat(file.fileno())
            if locked is False:
                held.append(path)
            elif os.path.samestat(status, path.stat()) and (
                locked or time.time() - status.st_mtime > STALE_SECONDS
            ):
                close_on_windows(file)
                path.unlink()
    return held


def close_on_windows(file: BinaryIO) -> None:
    """It renames and removes no open file. Elsewhere the lock is kept until that is done."""
    if os.name == "nt":
        file.close()
