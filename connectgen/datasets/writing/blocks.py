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

CACHED_BYTES = 512 << 20  # this much of a file stays in the system's cache, for its next reader


def encode_block(encoding: Encoding, batch: Batch, rules: Rules | None, first: bool) -> Block:
    """Encode a batch, and compress it if the encoding asks. The `first` block begins a file."""
    block: Block = encoding.module.encode(batch, rules, first)
    return block._replace(data=compressed(encoding, block.data))


class BlockFile:
    """An open file to which blocks are appended. `name` is what errors call it."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self.file = file
        self.size = 0
        self.indexes: list[tuple[int, Any]] = []  # each block's offset and index, for the ending

    def append(self, block: Block) -> None:
        """Write a block, and remember where it lies if it has an index."""
        with reporting(RunError, f"write {self.name}"):
            self.file.write(block.data)
            _start_flushing(self.file, self.size, len(block.data))
        if block.index is not None:
            self.indexes.append((self.size, block.index))
        self.size += len(block.data)


def _start_flushing(file: BinaryIO, offset: int, size: int) -> None:
    """Start sending a new block to the disk, so that the last fsync finds little to do.

    The same call frees the cache of all that has reached the disk, past CACHED_BYTES. Later blocks
    reuse that memory, which in a virtual machine is several times as fast as filling new memory.
    """
    file.flush()
    start = min(offset, CACHED_BYTES)
    if size and hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # a pipe
            os.posix_fadvise(file.fileno(), start, offset + size - start, os.POSIX_FADV_DONTNEED)


class EncodedBatch(NamedTuple):
    """What a worker sends back for a batch: its statistics, and a block for each encoding."""

    summary: Summary
    blocks: dict[Encoding, Block]
    batch: Batch | None  # the games themselves, if they were asked for


@dataclass(frozen=True)
class BatchEncoder:
    """The work that is done on each batch before it is written. It can be sent to workers."""

    rules: Rules | None
    encodings: tuple[Encoding, ...] = ()
    keeps_batch: bool = False  # whether the games are returned with their blocks

    def __call__(self, batch: Batch, place: int) -> EncodedBatch:
        """Summarise and encode a batch. `place` is the number of games before it."""
        blocks = {}
        if len(batch):
            for encoding in self.encodings:
                _require_room(encoding, batch)
                blocks[encoding] = encode_block(encoding, batch, self.rules, first=place == 0)
        return EncodedBatch(summarise(batch, place), blocks, batch if self.keeps_batch else None)

    def warm_up(self, batch: Batch) -> None:
        """Load or compile every kernel that encoding needs, before any games are played.

        Made-up games will do, except in formats that name moves, which get the legal `batch`.
        """
        stand_in = Batch.of([([0, 1], 0, 0, 0), ([0], 1, 0, 0)])
        summarise(batch, 0)
        DistinctCount().add(np.zeros(1, np.int64))
        for encoding in self.encodings:
            games = batch if encoding.format.names_moves else stand_in
            encoding.module.encode(games, self.rules, True)


def _require_room(encoding: Encoding, batch: Batch) -> None:
    """Refuse an imported game that stops before its end, if the format cannot say so.

    In CSV and JSON a result must follow from the moves. A list of named moves claims no result.
    """
    if encoding.format.holds_records or encoding.format.names_moves:
        return
    if batch.imported and batch.on_record.any():
        raise UsageError(
            f".{encoding} cannot hold game {batch.game_id[batch.on_record][0]}, whose moves stop "
            "before its end: write Parquet (.parquet)"
        )
