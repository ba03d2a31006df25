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
_BUCKET_BITS = 6  # of a key, which choose one of the temporary files
_READS_TO_FILL = 4  # a temporary file is read back in pieces of IN_MEMORY_BYTES over this
_WORD = 8  # bytes
_ROWS_AHEAD = 16  # that are prefetched
_KEY = "shuffle key"


def to_records(rows: Rows) -> Array:
    """Return the rows as one structured array, in which each row's bytes lie together."""
    kind = [(name, column.dtype, column.shape[1:]) for name, column in rows.items()]
    records = np.empty(count_rows(rows), kind)
    for name, column in rows.items():
        records[name] = column
    return records


def from_records(records: Array) -> Rows:
    """Return a structured array's fields as columns, without the shuffle's key."""
    names = records.dtype.names or ()
    return {name: np.ascontiguousarray(records[name]) for name in names if name != _KEY}


def buffered_shuffle(pieces: Iterable[Rows], size: int, seed: int) -> Iterator[Rows]:
    """Yield the rows `size` at a time, with each such buffer in random order."""
    stream = rng.streams_for(seed, rng.SHUFFLING, np.arange(1))
    for rows in in_batches(pieces, size):
        order = np.arange(count_rows(rows))
        _permute(stream, order)
        yield {name: _taken(column, order) for name, column in rows.items()}


@kernel
def _permute(stream: Array, order: Array) -> None:
    """Shuffle `order` in place."""
    rng.shuffle(stream[0], order, len(order))


def _taken(column: Array, order: Array) -> Array:
    """Return `column[order]`. Wide rows go through a kernel that prefetches, unlike numpy."""
    if column[0].nbytes <= _WORD:
        return column.take(order, axis=0)
    taken = np.empty(column.shape, column.dtype)
    _take_wide(
        column.reshape(-1).view(np.uint8), order, column[0].nbytes, taken.reshape(-1).view(np.uint8)
    )
    return taken


@kernel
def _take_wide(source: Array, order: Array, width: int, target: Array) -> None:
    """Copy rows of `width` bytes from `source` to `target` in this order, a word at a time."""
    for row in range(len(order)):
        soon = order[min(row + _ROWS_AHEAD, len(order) - 1)] * width
        start = order[row] * width
        prefetch(source, soon)
        prefetch(source, soon + width - 1)
        for at in range(0, width - _WORD, _WORD):
            store_word(target, row * width + at, load_word(source, start + at))
        # The last word may overlap the one before it.
        store_word(target, (row + 1) * width - _WORD, load_word(source, start + width - _WORD))


class Shuffler:
    """Shuffles any number of rows, by giving each a random key and sorting by that.

    Past IN_MEMORY_BYTES, rows are dealt into nameless files by the first bits of their keys. Each
    file is then sorted in the same way, by the next bits. So the order does not depend on memory.
    The files go in `folder`. `bits_used` counts the leading bits that an outer shuffler dealt by.
    """

    def __init__(self, seed: int, folder: Path, bits_used: int = 0) -> None:
        self.seed = seed
        self.folder = folder
        self.bits_used = bits_used
        self.count = 0
        self.held: list[Array] = []
        self.buckets: list[IO[bytes]] = []

    def add(self, rows: Rows) -> None:
        """Take more rows. A row's key follows from the seed and the number of rows before it."""
        numbers = np.arange(self.count, self.count + count_rows(rows))
        self.count += len(numbers)
        keys = rng.streams_for(self.seed, rng.SHUFFLING, numbers)["state"].view(np.uint64)
        self._add_records(to_records(rows | {_KEY: keys}))

    def _add_records(self, records: Array) -> None:
        """Hold rows that have their keys, and deal them to the files once memory is full."""
        self.held.append(records)
        self.kind = records.dtype
        if sum(each.nbytes for each in self.held) > max(IN_MEMORY_BYTES, 2 * records.itemsize):
            self._deal()

    def _sorted(self) -> Array:
        """Return the rows that are held, in the order of their keys, and hold them no more."""
        # As plain bytes, records are joined and moved far faster than field by field.
        plain = np.concatenate([each.view(f"V{each.itemsize}") for each in self.held])
        self.held = []
        order = np.argsort(plain.view(self.kind)[_KEY])
        return plain.take(order).view(self.kind)

    def _deal(self) -> None:
        """Append each row that is held to the file that the next bits of its key choose."""
        records = self._sorted()
        buckets = (records[_KEY] << np.uint64(self.bits_used)) >> np.uint64(64 - _BUCKET_BITS)
        ends = np.searchsorted(buckets, np.arange(1, 1 << _BUCKET_BITS, dtype=np.uint64))
        with reporting(RunError, f"write the shuffled rows in {self.folder}"):
            if not self.buckets:
                self.buckets = [
                    tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
                    for _ in range(1 << _BUCKET_BITS)
                ]
            for file, some in zip(self.buckets, np.split(records, ends), strict=True):
                file.write(some.view(np.uint8).data)

    def drain(self) -> Iterator[Rows]:
        """Yield all the rows, in the order of their keys."""
        if self.held and not self.buckets:
            yield from_records(self._sorted())
        elif self.held:
            self._deal()
        for file in self.buckets:
            inner = Shuffler(self.seed, self.folder, self.bits_used + _BUCKET_BITS)
            with file:
                file.seek(0)
                step = (
                    max(IN_MEMORY_BYTES // _READS_TO_FILL // self.kind.itemsize, 1)
                    * self.kind.itemsize
                )
                while content := file.read(step):
                    inner._add_records(np.frombuffer(content, self.kind))
            yield from inner.drain()


def shuffled(
    pieces: Iterable[tuple[int, Rows]], recipe: Recipe, scratch: Path
) -> Iterator[tuple[int, Rows]]:
    """Yield each share's rows in random order, share by share. A piece is a share and rows."""
    shufflers = [Shuffler(recipe.seed, scratch) for _ in recipe.shares]
    for share, rows in pieces:
        shufflers[share].add(rows)
    for share, shuffler in enumerate(shufflers):
        for rows in shuffler.drain():
            yield share, rows
