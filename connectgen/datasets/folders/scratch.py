"""The temporary files of an export to a folder: a shuffle's rows, and a cluster's tasks."""

import hashlib
import pickle
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

from connectgen.core.errors import RunError, reporting
from connectgen.datasets.writing.staging import Staged

UNSHUFFLED = ".connectgen-unshuffled"  # the folder of the rows that wait to be shuffled
ROWS_SUFFIX = ".rows"  # of each file in it
STORED_TASKS = ".connectgen-tasks-"  # begins the name of a folder that a cluster's workers read

_CRC_BYTES = 4
_CRC_START = 1  # not 0, which a file of no rows would share with a zeroed one
_READ_BYTES = 4 << 20


def write_checked(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a file that ends with a checksum of its content."""
    crc = _CRC_START
    with Staged(path, force=True, rivals="ignore") as staged:
        for piece in pieces:
            staged.write(piece)
            crc = zlib.crc32(piece, crc)
        staged.save(crc.to_bytes(_CRC_BYTES))


def content_size(path: Path) -> int:
    """Return the size of a checked file without its checksum."""
    return path.stat().st_size - _CRC_BYTES


def read_content(path: Path, step: int) -> Iterator[bytes]:
    """Yield a checked file's content, `step` bytes at a time, without checking it."""
    with reporting(RunError, f"read {path}"), path.open("rb") as file:
        size = content_size(path)
        for start in range(0, size, step):
            yield file.read(min(step, size - start))


def is_sound(path: Path) -> bool:
    """Return whether a checked file exists and matches its checksum."""
    if not path.exists() or content_size(path) < 0:
        return False
    crc = _CRC_START
    for piece in read_content(path, _READ_BYTES):
        crc = zlib.crc32(piece, crc)
    with path.open("rb") as file:
        file.seek(content_size(path))
        return file.read() == crc.to_bytes(_CRC_BYTES)


class StoredTask(NamedTuple):
    """A handle to a large task on shared storage. Only the handle passes through a scheduler."""

    path: Path
    digest: bytes

    @classmethod
    def store(cls, task: Any, path: Path) -> "StoredTask":
        """Write a task to a file, and return what is needed to load it."""
        pickled = pickle.dumps(task, protocol=5)
        content = zstandard.compress(pickled, level=1)
        with reporting(RunError, f"write {path}"):
            path.write_bytes(content)
        return cls(path.absolute(), hashlib.sha256(content).digest())

    def load(self) -> Any:
        """Return the task. The digest ensures that only what `store` wrote is ever unpickled."""
        with reporting(RunError, f"read {self.path}"):
            content = self.path.read_bytes()
        if hashlib.sha256(content).digest() != self.digest:
            raise RunError(f"{self.path} has changed since this run wrote it")
        return pickle.loads(zstandard.decompress(content))
