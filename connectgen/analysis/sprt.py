"""Michel Van den Bergh's generalised sequential test, on pairs of games and in logistic Elo."""

import math
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError

BOUND = math.log(0.95 / 0.05)  # for an error rate of 5% either way
_SCORES = np.arange(5) / 4  # a pair's mean
_NEVER_SEEN = 0.001  # in place of a count of 0
MAX_ELO = 1000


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
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    tilt: Array = 1 + middle * gaps
    return tilt


class Sprt:
    def __init__(self, elo0: float, elo1: float) -> None:
        if not -MAX_ELO <= elo0 < elo1 <= MAX_ELO:
            raise UsageError(f"--sprt takes two Elo differences within {MAX_ELO}, the lower first")
        self.elos, self.counts, self.llr = (elo0, elo1), np.zeros(5, np.int64), 0.0
        self._unpaired: Array = np.empty(0, np.int64)

    @property
    def verdict(self) -> str | None:
        return "H1" if self.llr >= BOUND else "H0" if self.llr <= -BOUND else None

    def add(self, results: Array) -> int:
        """Take the first player's next results, up to a verdict. Returns how many it took."""
        games, waiting = np.r_[self._unpaired, results], len(self._unpaired)
        pairs = games[: len(games) // 2 * 2].reshape(-1, 2).sum(axis=1) + 2
        self._unpaired = games[2 * len(pairs) :]
        if not len(pairs):
            return len(results)
        running = self.counts + np.cumsum(pairs[:, None] == np.arange(5), axis=0)
        ratios = log_likelihood_ratio(running, *self.elos)
        last = int(np.append(np.flatnonzero(abs(ratios) >= BOUND), len(pairs) - 1)[0])
        self.counts, self.llr = running[last], float(ratios[last])
        return 2 * (last + 1) - waiting if self.verdict else len(results)

    def to_json(self) -> dict[str, Any]:
        return {"llr": self.llr, "pairs": self.counts.tolist(), "verdict": self.verdict}
