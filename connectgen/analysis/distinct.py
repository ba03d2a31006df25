"""Telling repeated games from new ones, by their fingerprints, which are uniform 64-bit hashes.

`Seen` is an exact set. `DistinctCount` only counts, in fixed memory. `Overlap` takes the
fingerprints of positions, and estimates how much of a test set is in the training set too.
"""

import mmap

import numpy as np

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import high_product, prefetch, unsigned

EXACT_LIMIT = 2_000_000  # distinct fingerprints, past which their count is an estimate
THINNING = 16  # each time that the sample is too large, it keeps one in this many
MOST_LOAD = 0.8  # the share of a hash table's slots that may be filled
PREFETCH_ROWS = 16  # how far ahead a slot is fetched into the cache


class Seen:
    """A set of fingerprints: a hash table with linear probing, which grows as needed.

    An empty slot holds 0, so the fingerprint 0 is stored as 1.
    """

    def __init__(self) -> None:
        self.table = np.zeros(1 << 10, np.int64)
        self.count = 0

    def add(self, fingerprints: Array) -> Array:
        """Add these fingerprints, and return which of them were new."""
        while self.count + len(fingerprints) > MOST_LOAD * len(self.table):
            # Straight from the system, since malloc would keep each outgrown table's memory.
            memory = mmap.mmap(-1, 2 * self.table.nbytes, access=mmap.ACCESS_COPY)
            old = self.table
            self.table = np.frombuffer(memory, np.int64)
            for slots in np.split(old, 16):  # in pieces, or the filled slots' copy would be large
                _insert(self.table, slots[slots != 0], np.empty(len(slots), np.bool_))
        new = np.empty(len(fingerprints), np.bool_)
        self.count += _insert(self.table, fingerprints, new)
        return new

    def has(self, fingerprints: Array) -> Array:
        """Return which of these fingerprints are in the set."""
        found = np.empty(len(fingerprints), np.bool_)
        _find(self.table, fingerprints, found)
        return found


class DistinctCount:
    """Counts distinct fingerprints: exactly up to EXACT_LIMIT, and past it from a sample.

    The sample is the fingerprints that are multiples of 16, then of 256, and so on. Once thinned,
    it holds about 125,000 or more, so the standard error is under 0.3%. It is sorted now and then
    to drop its repeats, which takes a fifth of the time that `Seen` would.
    """

    def __init__(self) -> None:
        self._sample = np.empty(EXACT_LIMIT * 5 // 4, np.int64)  # with room to fill between sorts
        self._used = 0  # how much of the sample's array is filled
        self._sorted = 0  # how much of that is in order, and free of repeats
        self._one_in = 1  # the sample holds the multiples of this

    def add(self, fingerprints: Array) -> None:
        """Count these fingerprints too."""
        while len(fingerprints):
            some, fingerprints = np.split(fingerprints, [len(self._sample) - self._used])
            self._used += _sift(some, self._one_in, self._sample[self._used :])
            if self._used == len(self._sample):
                self._settle()

    def _settle(self) -> None:
        """Drop the repeats from the sample, and thin it until it is within the limit."""
        if self._sorted < self._used:
            self._sample[: self._used].sort()
            self._sift_sample()
        while self._used > EXACT_LIMIT:
            self._one_in *= THINNING
            self._sift_sample()
        self._sorted = self._used

    def _sift_sample(self) -> None:
        """Drop from the sorted sample its repeats, and all that is no multiple of `_one_in`."""
        self._used = _sift(self._sample[: self._used], self._one_in, self._sample)

    @property
    def exact(self) -> bool:
        """Whether `count` is exact."""
        self._settle()
        return self._one_in == 1

    @property
    def count(self) -> int:
        """The number of distinct fingerprints, or an estimate of it."""
        self._settle()
        return self._used * self._one_in


@kernel
def _sift(values: Array, factor: int, kept: Array) -> int:
    """Copy the multiples of `factor`, a power of two, to `kept`, and return how many there are.

    A value that equals the one before it is left out.
    """
    count = 0
    last = ~values[0] if len(values) else 0  # anything but the first value
    for value in values:
        # Always write, and count only what is wanted: a branch here would often be mispredicted.
        kept[unsigned(count)] = value
        count += (value & (factor - 1) == 0) & (value != last)
        last = value
    return count


@inlined
def _home(table: Array, value: int) -> int:
    """Return the slot at which the search for a value starts."""
    return high_product(value, len(table))  # which scales 64 bits down to the table's length


@inlined
def _slot(table: Array, fingerprints: Array, row: int) -> int:
    """Return the slot that holds this row's fingerprint, or else the empty one where it belongs."""
    prefetch(table, _home(table, fingerprints[min(row + PREFETCH_ROWS, len(fingerprints) - 1)]))
    value = fingerprints[row] or 1  # since 0 marks an empty slot
    slot = _home(table, value)
    while table[unsigned(slot)] != 0 and table[unsigned(slot)] != value:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel
def _find(table: Array, fingerprints: Array, found: Array) -> None:
    """Mark in `found` which of the fingerprints are in the table."""
    for row in range(len(fingerprints)):
        found[row] = table[unsigned(_slot(table, fingerprints, row))] != 0


@kernel
def _insert(table: Array, fingerprints: Array, new: Array) -> int:
    """Put the fingerprints in the table. Mark in `new` those that it lacked, and count them."""
    added = 0
    for row in range(len(fingerprints)):
        slot = _slot(table, fingerprints, row)
        new[row] = table[unsigned(slot)] == 0
        table[unsigned(slot)] = fingerprints[row] or 1
        added += new[row]
    return added


class Overlap:
    """Estimates the share of test rows whose position is in training too.

    The first test rows are the *probes*. Training rows are held until the probes are fixed, and
    from then on each is looked up among them and dropped.
    """

    PROBES = 100_000  # once there are more test rows than this, the probes are fixed
    HELD = 2_000_000  # the most training rows that are held while the probes arrive
    _SIEVE = (1 << 22) - 1  # the low bits by which most rows are ruled out before any search

    def __init__(self) -> None:
        self.training: list[Array] = []  # the fingerprints that came before the probes were fixed
        self.testing: list[Array] = []
        self.has_probes = False

    def add(self, training: Array, testing: Array) -> None:
        """Take the fingerprints of some more training rows and test rows."""
        if self.has_probes:
            self._look_up(training)
            return
        self.training.append(training)
        self.testing.append(testing)
        if sum(map(len, self.testing)) > self.PROBES or sum(map(len, self.training)) > self.HELD:
            self._fix_probes()

    def _fix_probes(self) -> None:
        """Make the test rows so far the probes, and look up the training rows that were held."""
        self.probes, self.counts = np.unique(np.concatenate(self.testing), return_counts=True)
        self.has_probes = True
        self.found = np.zeros(len(self.probes), np.bool_)
        self.sieve = np.zeros(self._SIEVE + 1, np.bool_)
        self.sieve[self.probes & self._SIEVE] = True
        while self.training:
            self._look_up(self.training.pop())

    def _look_up(self, training: Array) -> None:
        """Mark the probes that are among these fingerprints of training rows."""
        likely = training[self.sieve[training & self._SIEVE]]
        # The last probe is left out of the search, so that no place lies beyond it.
        places = np.searchsorted(self.probes[:-1], likely)
        self.found[places[self.probes[places] == likely]] = True

    def share(self) -> float | None:
        """Return the share, or None if there were no test rows."""
        if not any(map(len, self.testing)):
            return None
        if not self.has_probes:
            self._fix_probes()
        return float(self.counts[self.found].sum() / self.counts.sum())
