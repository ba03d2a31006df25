"""A file as blocks laid end to end, which whoever encoded them may write at their offsets."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from connectgen.core.batch import Batch
from connectgen.core.errors import RunError, reporting
from connectgen.games.spec import Rules
from connectgen.storage.formats import Encoding
from connectgen.storage.formats.interface import Block
from connectgen.storage.formats.text.common import compressed


def encode_block(encoding: Encoding, batch: Batch, rules: Rules | None, first: bool) -> Block:
    block: Block = encoding.module.encode(batch, rules, first)
    return block._replace(data=compressed(encoding, block.data))


class BlockFile:
    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name, self.file = name, file
        self.size = 0  # of the blocks that are known to be written
        self.indexes: list[tuple[int, Any]] = []

    def append(self, block: Block) -> None:
        with reporting(RunError, f"write {self.name}"):
            self.file.write(block.data)
            _start_flushing(self.file, self.size, len(block.data))
        self.note(len(block.data), block.index)

    def note(self, size: int, index: Any) -> None:
        """Count the next block, which has been written."""
        if index is not None:
            self.indexes.append((self.size, index))
        self.size += size

    def cut_back(self) -> None:
        """Drop whatever workers wrote past the blocks that were counted."""
        with reporting(RunError, f"write {self.name}"):
            self.file.truncate(self.file.seek(self.size))

    def end(self, ending: bytes) -> None:
        self.append(Block(ending))


class SlotError(RunError):
    """A worker could not write its block. It gives this error for its later tasks too."""


class Slot(NamedTuple):
    """Where a block belongs."""

    name: str
    path: Path
    offset: int

    def fill(self, data: Any) -> None:
        with reporting(SlotError, f"write {self.name}"), self.path.open("r+b") as file:
            file.seek(self.offset)
            file.write(data)
            _start_flushing(file, self.offset, len(data))


def _start_flushing(file: BinaryIO, offset: int, size: int) -> None:
    """Send it to the disk now, from the writer's own core, so that an fsync finds little to do."""
    file.flush()
    if size and hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # a pipe
            os.posix_fadvise(file.fileno(), offset, size, os.POSIX_FADV_DONTNEED)
