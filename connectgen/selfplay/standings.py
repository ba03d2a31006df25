"""The results of a round robin: each pair's score, and Elo ratings that fit them all.

A game that repeats another is no new evidence, so intervals and ratings count distinct games.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.analysis.sprt import Sprt
from connectgen.analysis.statistics import Tally, interval
from connectgen.core.batch import FORFEIT, Array, Batch
from connectgen.core.errors import Argument, Message, warn
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.advice import TOO_LITTLE, ways_to_vary
from connectgen.selfplay.default_opening import lengthened
from connectgen.selfplay.settings import Settings

MOST_NEWTON_STEPS = 500


@dataclass
class Pair:
    """Two players, by their places in the list, and the results of the first."""

    first: int
    second: int
    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeits: int = 0  # by either player
    margins: float = 0.0  # the sum of the first's leads, in games that end with a count of points
    scored: int = 0  # the games that have a margin
    seen: Seen = field(default_factory=Seen)  # the games so far

    @property
    def games(self) -> int:
        """The number of games so far."""
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        """The first player's points, with a draw counting half."""
        return self.wins + self.draws / 2

    @property
    def score(self) -> float:
        """The first player's share of the points."""
        return self.points / self.games

    @property
    def mean_margin(self) -> float | None:
        """The first player's mean lead, or None if no game ended with a count of points."""
        return self.margins / self.scored if self.scored else None

    @property
    def distinct(self) -> int:
        """The number of distinct games."""
        return self.seen.count

    def signs(self, games: int) -> Array:
        """Return, for each of the next games, +1 if the first player is X, and -1 if it is O."""
        return np.where((self.games + np.arange(games)) % 2, -1, 1)

    def add(self, batch: Batch) -> None:
        """Count the next games. The same moves with the colours swapped are another game."""
        sign = self.signs(len(batch))  # turns a result for X into one for the first player
        self.seen.add(game_fingerprints(batch) * sign)
        losses, draws, wins = np.bincount(batch.result * sign + 1, minlength=3).tolist()
        self.forfeits += int((batch.end == FORFEIT).sum())
        self.wins += wins
        self.draws += draws
        self.losses += losses
        self.margins += float(np.nansum(batch.margin * sign))
        self.scored += int(np.isfinite(batch.margin).sum())


@dataclass
class Standings:
    """A match as far as it has gone."""

    players: Sequence[PlayerSpec]
    common: Settings  # what all the pairs share: every setting but the players
    pairs: list[Pair]
    sprt: Sprt | None = None  # the sequential test, which may end the match early
    thinking: Counter[str] = field(default_factory=Counter)  # nanoseconds, by player
    turns: Counter[str] = field(default_factory=Counter)  # moves, by player
    written: dict[str, int] = field(default_factory=dict)  # bytes, by output
    tally: Tally = field(default_factory=Tally)  # of all the pairs' games

    @property
    def played(self) -> list[Pair]:
        """The pairs that have played a game."""
        return [pair for pair in self.pairs if pair.games]

    @property
    def names(self) -> list[str]:
        """The players' names. One that is entered twice is told apart by `#2`."""
        labels = [player.label for player in self.players]
        names = []
        for place, label in enumerate(labels, 1):
            nth = labels[:place].count(label)
            names.append(f"{label} #{nth}" if nth > 1 else label)
        return names

    @property
    def ratings(self) -> list[float]:
        """The players' Elo ratings, whose mean is 0."""
        points = np.zeros((len(self.players), len(self.players)))
        for pair in self.played:  # a score weighs as much as its distinct games
            points[pair.first, pair.second] = pair.score * pair.distinct
            points[pair.second, pair.first] = (1 - pair.score) * pair.distinct
        return list(map(float, elo_ratings(points)))

    @property
    def ms_per_move(self) -> list[float]:
        """Each player's mean time for a move. That of `shuffle` is over all of its skills."""
        means = []
        for player in self.players:
            seats = set(map(str, player.seats()))
            nanoseconds = sum(self.thinking[seat] for seat in seats)
            moves = sum(self.turns[seat] for seat in seats)
            means.append(nanoseconds / max(moves, 1) / 1e6)
        return means

    def warn_of_repeats(self) -> None:
        """Warn of the pair whose games repeat most, if that weakens the result."""
        pair = min(self.played, key=lambda pair: pair.distinct / pair.games)
        if self.sprt and self.sprt.ran_dry and not self.sprt.verdict:
            warn(
                "the sequential test stopped with no verdict, because the players only repeat "
                f"their {pair.distinct:,} distinct games. ",
                *self._advice(),
            )
        elif pair.distinct < TOO_LITTLE * pair.games:
            warn(
                f"only {pair.distinct:,} of the {pair.games:,} games of {self.names[pair.first]} "
                f"against {self.names[pair.second]} are distinct, so the interval is as wide "
                "as for that many. ",
                *self._advice(),
            )

    def _advice(self) -> Message:
        """Say what would vary these players' games."""
        opening = self.common.opening
        longer = lengthened(self.common.rules, opening, 4)
        first_way: Message = ("use more ", Argument("openings"))
        if longer > opening:
            first_way = ("use ", Argument("opening", longer), " or more ", Argument("openings"))
        return ways_to_vary(first_way, {player.name for player in self.players})

    def to_json(self) -> dict[str, Any]:
        """Return what `match --json` prints."""
        names = self.names
        pairs = [
            {
                "first": names[pair.first],
                "second": names[pair.second],
                "wins": pair.wins,
                "draws": pair.draws,
                "losses": pair.losses,
                "score": pair.score,
                "distinct": pair.distinct,
                "forfeits": pair.forfeits,
                "interval": list(interval(pair.score * pair.distinct, pair.distinct)),
                "mean_margin": pair.mean_margin,
            }
            for pair in self.played
        ]
        report = {
            "pairs": pairs,
            "ratings": dict(zip(names, self.ratings, strict=True)),
            "ms_per_move": dict(zip(names, self.ms_per_move, strict=True)),
            "seed": self.common.seed,
            "opening": self.common.longest_opening,
            "balanced": bool(self.common.balancer),
            "ended_in_opening": self.tally.ended_in_opening,
            "not_level": self.tally.not_level,
            "forfeits": sum(pair.forfeits for pair in self.pairs),
        }
        if self.sprt:
            report["sprt"] = self.sprt.to_json()
        return report


def elo_ratings(points: Array) -> Array:
    """Return Bradley-Terry ratings with mean 0, where `points[i, j]` is what i scored against j.

    Each pair is credited with one extra draw, which keeps a clean sweep finite.
    """
    points = points + 0.5 * (1 - np.eye(len(points)))
    games = points + points.T
    strength = np.zeros(len(points))  # in natural log-odds
    for _ in range(MOST_NEWTON_STEPS):  # Newton's method on the log-likelihood
        expected = 1 / (1 + np.exp(strength - strength[:, None]))
        weights = games * expected * (1 - expected)
        curvature = np.diag(weights.sum(axis=1)) - weights + 1  # the 1 pins the mean
        step = np.linalg.solve(curvature, (points - games * expected).sum(axis=1))
        strength += step / max(abs(step).max(), 1)  # a step of more than 1 could overshoot
        if abs(step).max() < 1e-9:
            break
    # On Elo's scale, a lead of 400 means odds of ten to one.
    ratings: Array = (strength - strength.mean()) * 400 / np.log(10)
    return ratings
