"""Telling repeated games from new ones, by their fingerprints."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.machine import high_product, index, prefetch

EXACT_LIMIT = 2_000_000
_SLOTS = 2_600_000
_STEP = 50_000  # added at a time, so that the table never fills


class Seen:
    """A set of fingerprints, which grows as needed."""

    def __init__(self, slots: int = 1 << 16) -> None:
        self.table = np.zeros(slots, np.int64)
        self.count = 0

    def add(self, fingerprints: Array) -> Array:
        """Returns which of them were new."""
        while self.count + len(fingerprints) > 0.8 * len(self.table):
            members, self.table = self.table, np.zeros(2 * len(self.table), np.int64)
            self._refill(members[members != 0])
        new = np.empty(len(fingerprints), np.bool_)
        self.count += _insert(self.table, fingerprints, new)
        return new

    def keep_multiples(self, factor: int) -> None:
        parts = np.array_split(self.table, 64)  # small temporaries keep the peak memory flat
        kept = np.concatenate([part[(part != 0) & (part & factor - 1 == 0)] for part in parts])
        self.table[:] = 0
        self._refill(kept)

    def _refill(self, members: Array) -> None:
        self.count = _insert(self.table, members, np.empty(len(members), np.bool_))


class DistinctCount:
    """Exact up to EXACT_LIMIT. Past it, counts one fingerprint in 16, then in 256, and so on.

    The sample never holds fewer than about 125,000, so the standard error is under 0.3%.
    """

    def __init__(self) -> None:
        self.sample = Seen(_SLOTS)
        self.one_in = 1

    def add(self, fingerprints: Array) -> None:
        for start in range(0, len(fingerprints), _STEP):
            some = fingerprints[start : start + _STEP]
            self.sample.add(some if self.exact else some[some & self.one_in - 1 == 0])
            if self.sample.count > EXACT_LIMIT:
                self.one_in *= 16
                self.sample.keep_multiples(self.one_in)

    @property
    def exact(self) -> bool:
        return self.one_in == 1

    @property
    def count(self) -> int:
        return self.sample.count * self.one_in


@inlined
def _home(table: Array, value: int) -> int:
    return high_product(value, len(table))


@kernel
def _insert(table: Array, fingerprints: Array, new: Array) -> int:
    """Open addressing, where 0 is an empty slot."""
    added = 0
    for row in range(len(fingerprints)):
        prefetch(table, _home(table, fingerprints[min(row + 16, len(fingerprints) - 1)]))
        value = fingerprints[row] or 1
        slot = _home(table, value)
        while table[index(slot)] != 0 and table[index(slot)] != value:
            slot = slot + 1 if slot + 1 < len(table) else 0
        new[row] = table[index(slot)] == 0
        table[index(slot)] = value
        added += new[row]
    return added
