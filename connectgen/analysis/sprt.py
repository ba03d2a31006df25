"""The sequential probability ratio test, which ends a match as soon as its result is clear.

It weighs two hypotheses about the first player's lead in logistic Elo: H0, that it is `elo0`, and
H1, that it is `elo1`. It stops when their log-likelihood ratio (LLR) passes a bound. The unit is a
pair of games from one opening, which has five outcomes: 0, 0.5, 1, 1.5 or 2 points. This is Michel
Van den Bergh's generalised test.
"""

import math
from typing import Any

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError

BOUND = math.log(0.95 / 0.05)  # for an error rate of 5% either way
_OUTCOMES = np.arange(5)  # of a pair, in half points
_SCORES = _OUTCOMES / 4  # the same, as shares of the points
_BISECTIONS = 50  # about the bits of a float64
_NEVER_SEEN = 0.001  # in place of a count of 0, so that every outcome stays possible
MAX_ELO = 1000
PATIENCE = 100  # repeated pairs in a row, after which the players have run out of new games


def log_likelihood_ratio(counts: Array, elo0: float, elo1: float) -> Array:
    """Return the LLR of H1 over H0, for each row of counts of the five outcomes."""
    counts = np.where(counts, counts, _NEVER_SEEN)
    shares = counts / counts.sum(axis=-1, keepdims=True)
    ratio: Array = (counts * np.log(_tilt(shares, elo0) / _tilt(shares, elo1))).sum(axis=-1)
    return ratio


def _tilt(shares: Array, elo: float) -> Array:
    """Return what to divide the shares by, to get the likeliest ones with this Elo's mean score.

    The divisors are `1 + multiplier * gaps`. The Lagrange multiplier is found by bisection, between
    the two values at which a divisor would be 0.
    """
    # How far each outcome's score is from the mean that this lead in Elo predicts.
    gaps = _SCORES - 1 / (1 + 10 ** (-elo / 400))
    low = -1 / gaps[-1]
    high = -1 / gaps[0]
    for _ in range(_BISECTIONS):
        multiplier = (low + high) / 2
        is_too_low = (shares * gaps / (1 + multiplier * gaps)).sum(axis=-1, keepdims=True) > 0
        low = np.where(is_too_low, multiplier, low)
        high = np.where(is_too_low, high, multiplier)
    tilt: Array = 1 + multiplier * gaps
    return tilt


class Sprt:
    """A test in progress, which takes a match's games in order."""

    def __init__(self, elo0: float, elo1: float) -> None:
        if not -MAX_ELO <= elo0 < elo1 <= MAX_ELO:
            raise UsageError(
                Argument("sprt"), f" takes two Elo differences within {MAX_ELO}, the lower first"
            )
        self.elos = (elo0, elo1)
        self.counts = np.zeros_like(_OUTCOMES)  # of distinct pairs, by outcome
        self.llr = 0.0
        # The result and the fingerprint, as a column, of any game that awaits its pair.
        self._unpaired: Array = np.empty((2, 0), np.int64)
        self._seen = Seen()
        self._repeats = 0  # repeated pairs since the last new one

    @property
    def verdict(self) -> str | None:
        """The hypothesis that is accepted, or None while neither is."""
        if abs(self.llr) < BOUND:
            return None
        return "H1" if self.llr > 0 else "H0"

    @property
    def ran_dry(self) -> bool:
        """Whether the players only repeat their games, so that no verdict will come."""
        return bool(self._repeats >= PATIENCE)

    @property
    def is_over(self) -> bool:
        """Whether the match should stop."""
        return bool(self.verdict) or self.ran_dry

    def add(self, results: Array, fingerprints: Array) -> int:
        """Take the match's next games, until the test is over. Returns how many it took.

        `results` are +1, 0 or -1 for the first player, and `fingerprints` are the games' hashes.
        A pair of games that has been played before is no new evidence, and is not counted.
        """
        waiting = self._unpaired.shape[1]
        games = np.concatenate([self._unpaired, [results, fingerprints]], axis=1)
        count = games.shape[1] // 2  # of whole pairs
        first_results, first_prints = games[:, : 2 * count : 2]
        second_results, second_prints = games[:, 1::2]
        self._unpaired = games[:, 2 * count :]
        if not count:
            return len(results)
        outcomes = first_results + second_results + 2  # in half points, from 0 to 4
        new = self._seen.add(first_prints + 3 * second_prints)  # the 3 makes their order count
        # Find the state of the test after each pair, and then the first pair that ends it.
        running = self.counts + np.cumsum((outcomes[:, None] == _OUTCOMES) & new[:, None], axis=0)
        ratios = log_likelihood_ratio(running, *self.elos)
        places = np.arange(count)
        # The last new pair before this call has a negative place, which carries its repeats over.
        latest_new = np.maximum.accumulate(np.where(new, places, -1 - self._repeats))
        repeats = places - latest_new
        stops = np.flatnonzero((abs(ratios) >= BOUND) | (repeats >= PATIENCE))
        last = int(stops[0]) if len(stops) else count - 1
        self.counts = running[last]
        self.llr = float(ratios[last])
        self._repeats = repeats[last]
        return 2 * (last + 1) - waiting if self.is_over else len(results)

    def __str__(self) -> str:
        return f"LLR {self.llr:+.2f} of \u00b1{BOUND:.2f}"

    def to_json(self) -> dict[str, Any]:
        """Return what `match --json` says of the test."""
        return {"llr": self.llr, "pairs": self.counts.tolist(), "verdict": self.verdict}
