"""Michel Van den Bergh's generalised sequential test, on pairs of games and in logistic Elo."""

import math
from typing import Any

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError

BOUND = math.log(0.95 / 0.05)  # for an error rate of 5% either way
_SCORES = np.arange(5) / 4  # a pair's mean
_NEVER_SEEN = 0.001  # in place of a count of 0
MAX_ELO = 1000
PATIENCE = 100  # repeated pairs in a row, after which the players have run out of new games


def log_likelihood_ratio(counts: Array, elo0: float, elo1: float) -> Array:
    """For each row of five counts, by the first player's points in a pair."""
    counts = np.where(counts, counts, _NEVER_SEEN)
    shares = counts / counts.sum(axis=-1, keepdims=True)
    ratio: Array = (counts * np.log(_tilt(shares, elo0) / _tilt(shares, elo1))).sum(axis=-1)
    return ratio


def _tilt(shares: Array, elo: float) -> Array:
    """What to divide the shares by, for the likeliest ones that have this Elo's expected score."""
    gaps = _SCORES - 1 / (1 + 10 ** (-elo / 400))
    low, high = (np.full((*shares.shape[:-1], 1), -1 / gap) for gap in (gaps[-1], gaps[0]))
    for _ in range(50):
        middle = (low + high) / 2
        below = (shares * gaps / (1 + middle * gaps)).sum(axis=-1, keepdims=True) > 0
        low = np.where(below, middle, low)
        high = np.where(below, high, middle)
    tilt: Array = 1 + middle * gaps
    return tilt


class Sprt:
    def __init__(self, elo0: float, elo1: float) -> None:
        if not -MAX_ELO <= elo0 < elo1 <= MAX_ELO:
            raise UsageError(f"--sprt takes two Elo differences within {MAX_ELO}, the lower first")
        self.elos = (elo0, elo1)
        self.counts = np.zeros(5, np.int64)
        self.llr = 0.0
        self._unpaired: Array = np.empty((2, 0), np.int64)
        self._seen = Seen()
        self._repeats = 0

    @property
    def verdict(self) -> str | None:
        return "H1" if self.llr >= BOUND else "H0" if self.llr <= -BOUND else None

    @property
    def ran_dry(self) -> bool:
        return bool(self._repeats >= PATIENCE)

    @property
    def is_over(self) -> bool:
        return bool(self.verdict) or self.ran_dry

    def add(self, results: Array, fingerprints: Array) -> int:
        """Take the first player's next games, until the test is over. Returns how many it took.

        A pair of games that has been played before is no new evidence, and is not counted.
        """
        waiting = self._unpaired.shape[1]
        games = np.concatenate([self._unpaired, [results, fingerprints]], axis=1)
        count = games.shape[1] // 2
        first = games[:, : 2 * count : 2]
        second = games[:, 1 : 2 * count : 2]
        self._unpaired = games[:, 2 * count :]
        if not count:
            return len(results)
        points = first[0] + second[0] + 2
        new = self._seen.add(first[1] + 3 * second[1])
        running = self.counts + np.cumsum((points[:, None] == np.arange(5)) & new[:, None], axis=0)
        ratios = log_likelihood_ratio(running, *self.elos)
        places = np.arange(count)
        repeats = places - np.maximum.accumulate(np.where(new, places, -1 - self._repeats))
        stops = np.flatnonzero((abs(ratios) >= BOUND) | (repeats >= PATIENCE))
        last = int(stops[0]) if len(stops) else count - 1
        self.counts = running[last]
        self.llr = float(ratios[last])
        self._repeats = repeats[last]
        return 2 * (last + 1) - waiting if self.is_over else len(results)

    def __str__(self) -> str:
        return f"LLR {self.llr:+.2f} of \u00b1{BOUND:.2f}"

    def to_json(self) -> dict[str, Any]:
        return {"llr": self.llr, "pairs": self.counts.tolist(), "verdict": self.verdict}
