"""How much of a test set leaks into training, in flat memory."""

import numpy as np

from connectgen.core.batch import Array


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
