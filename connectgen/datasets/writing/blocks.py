"""A file as blocks laid end to end. Workers count and encode them, and the parent writes."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from connectgen.analysis.distinct import DistinctCount
from connectgen.analysis.statistics import Summary, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.datasets.formats import Encoding
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.text.common import compressed
from connectgen.games.spec import Rules

CACHED_BYTES = 512 << 20  # of a file stay in the system's cache, for whatever reads it next


def encode_block(encoding: Encoding, batch: Batch, rules: Rules | None, first: bool) -> Block:
    block: Block = encoding.module.encode(batch, rules, first)
    return block._replace(data=compressed(encoding, block.data))


class BlockFile:
    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self.file = file
        self.size = 0
        self.indexes: list[tuple[int, Any]] = []

    def append(self, block: Block) -> None:
        with reporting(RunError, f"write {self.name}"):
            self.file.write(block.data)
            _start_flushing(self.file, self.size, len(block.data))
        if block.index is not None:
            self.indexes.append((self.size, block.index))
        self.size += len(block.data)


def _start_flushing(file: BinaryIO, offset: int, size: int) -> None:
    """Send it to the disk now, so that an fsync finds little to do.

    The same call frees the cache of what has reached the disk, from `start` on. Later blocks then
    reuse that memory, which in a virtual machine is several times as fast as filling new memory.
    """
    file.flush()
    start = min(offset, CACHED_BYTES)
    if size and hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # a pipe
            os.posix_fadvise(file.fileno(), start, offset + size - start, os.POSIX_FADV_DONTNEED)


class EncodedBatch(NamedTuple):
    summary: Summary
    blocks: dict[Encoding, Block]
    batch: Batch | None


@dataclass(frozen=True)
class BatchEncoder:
    rules: Rules | None
    encodings: tuple[Encoding, ...] = ()
    keeps_batch: bool = False

    def __call__(self, batch: Batch, place: int) -> EncodedBatch:
        """`place` is the number of games before this batch."""
        encodings = self.encodings if len(batch) else ()
        for each in encodings if batch.imported else ():
            _require_room(each, batch)
        blocks = {each: encode_block(each, batch, self.rules, not place) for each in encodings}
        return EncodedBatch(summarise(batch, place), blocks, batch if self.keeps_batch else None)

    def warm_up(self, batch: Batch) -> None:
        """Load or compile every kernel, with a stand-in for the games that are not played yet."""
        stand_in = Batch.of([([0, 1], 0, 0, 0), ([0], 1, 0, 0)])
        summarise(batch, 0)
        DistinctCount().add(np.zeros(1, np.int64))
        for encoding in self.encodings:
            encoding.module.encode(
                batch if encoding.format.names_moves else stand_in, self.rules, True
            )


def _require_room(encoding: Encoding, batch: Batch) -> None:
    """In CSV and JSON a result must follow from the moves. A line of moves claims none."""
    if not (encoding.format.holds_records or encoding.format.names_moves) and batch.on_record.any():
        raise UsageError(
            f".{encoding} cannot hold game {batch.game_id[batch.on_record][0]}, whose moves stop "
            "before its end: write Parquet (.parquet)"
        )
