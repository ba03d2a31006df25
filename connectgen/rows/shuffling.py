"""Rows in seeded random order: all of them, through the disk if need be, or a buffer at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError, reporting
from connectgen.core.rows import Rows, count_rows, in_batches
from connectgen.jit import rng
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import load_word, prefetch, store_word
from connectgen.rows.recipe import Recipe

IN_MEMORY_BYTES = 8 << 20
_BUCKET_BITS = 6
_KEY = "shuffle key"


def to_records(rows: Rows) -> Array:
    kind = [(name, column.dtype, column.shape[1:]) for name, column in rows.items()]
    records = np.empty(count_rows(rows), kind)
    for name, column in rows.items():
        records[name] = column
    return records


def from_records(records: Array) -> Rows:
    names = records.dtype.names or ()
    return {name: np.ascontiguousarray(records[name]) for name in names if name != _KEY}


def buffered_shuffle(pieces: Iterable[Rows], size: int, seed: int) -> Iterator[Rows]:
    stream = rng.streams_for(seed, rng.SHUFFLING, np.arange(1))
    for rows in in_batches(pieces, size):
        order = np.arange(count_rows(rows))
        _permute(stream, order)
        yield {name: _taken(column, order) for name, column in rows.items()}


@kernel
def _permute(stream: Array, order: Array) -> None:
    rng.shuffle(stream[0], order, len(order))


def _taken(column: Array, order: Array) -> Array:
    """`column[order]`. Wide rows go through a kernel that prefetches, which numpy does not."""
    if column[0].nbytes <= 8:
        return column.take(order, axis=0)
    taken = np.empty(column.shape, column.dtype)
    source, target = (each.reshape(-1).view(np.uint8) for each in (column, taken))
    _take_wide(source, order, column[0].nbytes, target)
    return taken


@kernel
def _take_wide(source: Array, order: Array, width: int, target: Array) -> None:
    for row in range(len(order)):
        soon = order[min(row + 16, len(order) - 1)] * width
        start = order[row] * width
        prefetch(source, soon)
        prefetch(source, soon + width - 1)
        for at in range(0, width - 8, 8):
            store_word(target, row * width + at, load_word(source, start + at))
        store_word(target, (row + 1) * width - 8, load_word(source, start + width - 8))


class Shuffler:
    """Gives each row a random key, and sorts by that. So the order does not depend on the memory.

    Past IN_MEMORY_BYTES, rows are dealt into nameless files by the first bits of their keys. Each
    file is then sorted in the same way, by the next bits.
    """

    def __init__(self, seed: int, folder: Path, bits_used: int = 0) -> None:
        self.seed = seed
        self.folder = folder
        self.bits_used = bits_used
        self.count = 0
        self.held: list[Array] = []
        self.buckets: list[IO[bytes]] = []

    def add(self, rows: Rows) -> None:
        numbers = np.arange(self.count, self.count + count_rows(rows))
        self.count += len(numbers)
        keys = rng.streams_for(self.seed, rng.SHUFFLING, numbers)["state"].view(np.uint64)
        self._add_records(to_records(rows | {_KEY: keys}))

    def _add_records(self, records: Array) -> None:
        self.held.append(records)
        self.kind = records.dtype
        if sum(each.nbytes for each in self.held) > max(IN_MEMORY_BYTES, 2 * records.itemsize):
            self._deal()

    def _sorted(self) -> Array:
        plain = np.concatenate([each.view(f"V{each.itemsize}") for each in self.held])
        self.held = []
        records: Array = plain.take(np.argsort(plain.view(self.kind)[_KEY])).view(self.kind)
        return records

    def _deal(self) -> None:
        records = self._sorted()
        buckets = records[_KEY] << np.uint64(self.bits_used) >> np.uint64(64 - _BUCKET_BITS)
        ends = np.searchsorted(buckets, np.arange(1, 1 << _BUCKET_BITS, dtype=np.uint64))
        with reporting(RunError, f"write the shuffled rows in {self.folder}"):
            self.buckets = self.buckets or [
                tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
                for _ in range(1 << _BUCKET_BITS)
            ]
            for file, some in zip(self.buckets, np.split(records, ends), strict=True):
                file.write(some.view(np.uint8).data)

    def drain(self) -> Iterator[Rows]:
        if self.held and not self.buckets:
            yield from_records(self._sorted())
        elif self.held:
            self._deal()
        for file in self.buckets:
            inner = Shuffler(self.seed, self.folder, self.bits_used + _BUCKET_BITS)
            with file:
                file.seek(0)
                step = max(IN_MEMORY_BYTES // 4 // self.kind.itemsize, 1) * self.kind.itemsize
                while content := file.read(step):
                    inner._add_records(np.frombuffer(content, self.kind))
            yield from inner.drain()


def shuffled(
    pieces: Iterable[tuple[int, Rows]], recipe: Recipe, scratch: Path
) -> Iterator[tuple[int, Rows]]:
    shufflers = [Shuffler(recipe.seed, scratch) for _ in recipe.shares]
    for part, rows in pieces:
        shufflers[part].add(rows)
    for part, shuffler in enumerate(shufflers):
        yield from ((part, rows) for rows in shuffler.drain())
