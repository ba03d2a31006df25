"""Telling repeated games from new ones, by their fingerprints."""

import mmap

import numpy as np

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import high_product, prefetch, unsigned

EXACT_LIMIT = 2_000_000


class Seen:
    """A set of fingerprints, which grows as needed."""

    def __init__(self) -> None:
        self.table = np.zeros(1 << 10, np.int64)
        self.count = 0

    def add(self, fingerprints: Array) -> Array:
        """Returns which of them were new."""
        while self.count + len(fingerprints) > 0.8 * len(self.table):
            # Straight from the system, since malloc would keep each outgrown table's memory.
            memory = mmap.mmap(-1, 2 * self.table.nbytes, access=mmap.ACCESS_COPY)
            old = self.table
            self.table = np.frombuffer(memory, np.int64)
            for slots in np.split(old, 16):  # in pieces, so that no third table is held meanwhile
                _insert(self.table, slots[slots != 0], np.empty(len(slots), np.bool_))
        new = np.empty(len(fingerprints), np.bool_)
        self.count += _insert(self.table, fingerprints, new)
        return new

    @property
    def members(self) -> Array:
        members: Array = self.table[self.table != 0]
        return members

    def has(self, fingerprints: Array) -> Array:
        found = np.empty(len(fingerprints), np.bool_)
        _find(self.table, fingerprints, found)
        return found


class DistinctCount:
    """Exact up to EXACT_LIMIT. Past it, counts one fingerprint in 16, then in 256, and so on.

    The sample never holds fewer than about 125,000, so the standard error is under 0.3%. It is
    sorted now and then to drop its repeats, which takes a fifth of the time that `Seen` would.
    """

    def __init__(self) -> None:
        self._sample = np.empty(EXACT_LIMIT * 5 // 4, np.int64)
        self._used = self._sorted = 0
        self._one_in = 1

    def add(self, fingerprints: Array) -> None:
        while len(fingerprints):
            some, fingerprints = np.split(fingerprints, [len(self._sample) - self._used])
            self._used += _sift(some, self._one_in, self._sample[self._used :])
            if self._used == len(self._sample):
                self._settle()

    def _settle(self) -> None:
        if self._sorted < self._used:
            self._sample[: self._used].sort()
            self._used = _sift(self._sample[: self._used], self._one_in, self._sample)
        while self._used > EXACT_LIMIT:
            self._one_in *= 16
            self._used = _sift(self._sample[: self._used], self._one_in, self._sample)
        self._sorted = self._used

    @property
    def exact(self) -> bool:
        self._settle()
        return self._one_in == 1

    @property
    def count(self) -> int:
        self._settle()
        return self._used * self._one_in


@kernel
def _sift(values: Array, factor: int, kept: Array) -> int:
    """Keep the multiples of a power of two, but not the same one twice in a row."""
    count = 0
    last = ~values[0] if len(values) else 0
    for value in values:
        kept[unsigned(count)] = value
        count = count + ((value & factor - 1 == 0) & (value != last))
        last = value
    return count


@inlined
def _home(table: Array, value: int) -> int:
    return high_product(value, len(table))


@inlined
def _slot(table: Array, fingerprints: Array, row: int) -> int:
    """Where a fingerprint is, or else belongs: open addressing, in which 0 marks an empty slot."""
    prefetch(table, _home(table, fingerprints[min(row + 16, len(fingerprints) - 1)]))
    value = fingerprints[row] or 1
    slot = _home(table, value)
    while table[unsigned(slot)] != 0 and table[unsigned(slot)] != value:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel
def _find(table: Array, fingerprints: Array, found: Array) -> None:
    for row in range(len(fingerprints)):
        found[row] = table[unsigned(_slot(table, fingerprints, row))] != 0


@kernel
def _insert(table: Array, fingerprints: Array, new: Array) -> int:
    added = 0
    for row in range(len(fingerprints)):
        slot = _slot(table, fingerprints, row)
        new[row] = table[unsigned(slot)] == 0
        table[unsigned(slot)] = fingerprints[row] or 1
        added += new[row]
    return added


class Overlap:
    """The share of test rows whose position is in training too, from the first test rows."""

    PROBES = 100_000
    HELD = 2_000_000  # the most training rows that are held while the probes arrive
    _SIEVE = (1 << 22) - 1

    def __init__(self) -> None:
        self.training: list[Array] = []
        self.testing: list[Array] = []
        self.probes: Array | None = None

    def add(self, training: Array, testing: Array) -> None:
        if self.probes is not None:
            self._look_up(self.probes, training)
            return
        self.training.append(training)
        self.testing.append(testing)
        if sum(map(len, self.testing)) > self.PROBES or sum(map(len, self.training)) > self.HELD:
            self._close()

    def _close(self) -> None:
        self.probes, self.counts = np.unique(np.concatenate(self.testing), return_counts=True)
        self.found = np.zeros(len(self.probes), np.bool_)
        self.sieve = np.zeros(self._SIEVE + 1, np.bool_)
        self.sieve[self.probes & self._SIEVE] = True
        while self.training:
            self._look_up(self.probes, self.training.pop())

    def _look_up(self, probes: Array, boards: Array) -> None:
        likely = boards[self.sieve[boards & self._SIEVE]]
        places = np.searchsorted(probes, likely) % max(len(probes), 1)
        self.found[places[probes[places] == likely]] = True

    def share(self) -> float | None:
        if self.probes is None and self.testing:
            self._close()
        if self.probes is None or not len(self.probes):
            return None
        return float(self.counts[self.found].sum() / self.counts.sum())
