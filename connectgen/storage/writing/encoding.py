"""What a worker does with a batch: count it, encode it for every output, and write the blocks.

A worker cannot know a block's offset before all the earlier blocks are encoded. So it reports the
sizes and holds the bytes, and writes them when the parent sends it the offsets.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from connectgen.analysis.distinct import DistinctCount
from connectgen.analysis.statistics import Summary, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.parallel.pool import Job
from connectgen.storage.formats import Encoding
from connectgen.storage.formats.interface import Block
from connectgen.storage.writing.blocks import Slot, encode_block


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


class PlacedTask(NamedTuple):
    """A task whose games come after `place` others."""

    place: int
    task: Any


class Delivery(NamedTuple):
    """A second task, to write the blocks that the first one held. It returns the seconds taken."""

    placed: PlacedTask
    slots: list[tuple[Encoding, Slot]]


class Done(NamedTuple):
    placed: PlacedTask | None  # set, like the next two, only if the worker is holding its blocks
    sizes: dict[Encoding, int]
    process: int
    encoded: EncodedBatch
    report: Any


@dataclass(frozen=True)
class EncodingJob:
    """Wraps a job whose tasks each give a batch and a report on it."""

    job: Job
    encoder: BatchEncoder
    holds: bool = False  # whether workers keep their blocks, and write them on a `Delivery`
    _held: dict[int, dict[Encoding, Block]] = field(default_factory=dict)

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[PlacedTask | Delivery], Done | float]]:
        with self.job(stop) as produce:

            def encode(placed: PlacedTask) -> tuple[EncodedBatch, Any]:
                batch, report = produce(placed.task)
                return self.encoder(batch, placed.place), report

            def work(task: PlacedTask | Delivery) -> Done | float:
                if isinstance(task, PlacedTask):
                    return self._done(task, *encode(task))
                blocks = self._held.pop(task.placed.place, None) or encode(task.placed)[0].blocks
                began = time.perf_counter()
                for encoding, slot in task.slots:
                    slot.fill(blocks[encoding].data)
                return time.perf_counter() - began

            yield work

    def _done(self, placed: PlacedTask, encoded: EncodedBatch, report: Any) -> Done:
        if not (self.holds and encoded.blocks):
            return Done(None, {}, 0, encoded, report)
        blocks = self._held[placed.place] = encoded.blocks
        sizes = {encoding: len(block.data) for encoding, block in blocks.items()}
        indexes = {encoding: block._replace(data=b"") for encoding, block in blocks.items()}
        return Done(placed, sizes, os.getpid(), encoded._replace(blocks=indexes), report)
