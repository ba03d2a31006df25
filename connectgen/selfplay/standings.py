"""The results of a round robin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.analysis.sprt import Sprt
from connectgen.analysis.statistics import Tally, interval
from connectgen.analysis.variety import TOO_LITTLE, match_cure
from connectgen.core.batch import FORFEIT, Array, Batch
from connectgen.core.errors import log
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.settings import Settings


@dataclass
class Pair:
    """Two players, by their places in the list, and the results of the first."""

    first: int
    second: int
    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeits: int = 0  # by either player
    margins: float = 0.0
    scored: int = 0  # the games that have a margin
    seen: Seen = field(default_factory=Seen)

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    @property
    def score(self) -> float:
        return self.points / self.games

    @property
    def mean_margin(self) -> float | None:
        return self.margins / self.scored if self.scored else None

    @property
    def distinct(self) -> int:
        return self.seen.count

    def signs(self, games: int) -> Array:
        """+1 for those of the next games in which the first player is X: every other one."""
        return 1 - 2 * (self.games + np.arange(games) & 1)

    def add(self, batch: Batch) -> None:
        """The same moves with the colours swapped are another game."""
        sign = self.signs(len(batch))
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
    players: Sequence[PlayerSpec]
    common: Settings  # all but the players
    pairs: list[Pair]
    sprt: Sprt | None = None
    thinking: Counter[str] = field(default_factory=Counter)
    turns: Counter[str] = field(default_factory=Counter)
    written: dict[str, int] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)  # of all the pairs' games

    @property
    def played(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.games]

    @property
    def names(self) -> list[str]:
        """A player that is entered twice is told apart by `#2`."""
        plain = [player.label for player in self.players]
        times = [plain[: place + 1].count(name) for place, name in enumerate(plain)]
        return [
            f"{name} #{nth}" if nth > 1 else name for name, nth in zip(plain, times, strict=True)
        ]

    @property
    def ratings(self) -> list[float]:
        points = np.zeros((len(self.players),) * 2)
        for pair in self.played:  # a score weighs as much as its distinct games
            points[pair.first, pair.second] = pair.score * pair.distinct
            points[pair.second, pair.first] = (1 - pair.score) * pair.distinct
        return [float(rating) for rating in elo_ratings(points)]

    @property
    def ms_per_move(self) -> list[float]:
        seats = [{str(seat) for seat in player.seats()} for player in self.players]
        return [
            sum(self.thinking[seat] for seat in some)
            / max(sum(self.turns[s] for s in some), 1)
            / 1e6
            for some in seats
        ]

    def warn_of_repeats(self) -> None:
        pair = min(self.played, key=lambda pair: pair.distinct / pair.games)
        advice = match_cure([player.name for player in self.players], self.common.opening)
        if self.sprt and self.sprt.ran_dry and not self.sprt.verdict:
            log.warning(
                "the sequential test stopped with no verdict, because the players only repeat "
                "their %s distinct games. %s",
                *(f"{pair.distinct:,}", advice),
            )
        elif pair.distinct < TOO_LITTLE * pair.games:
            log.warning(
                "only %s of the %s games of %s against %s are distinct, so the interval is as wide "
                "as for that many. %s",
                *(f"{pair.distinct:,}", f"{pair.games:,}"),
                *(self.names[pair.first], self.names[pair.second], advice),
            )

    def to_json(self) -> dict[str, Any]:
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
        return {
            "pairs": pairs,
            "ratings": dict(zip(names, self.ratings, strict=True)),
            "ms_per_move": dict(zip(names, self.ms_per_move, strict=True)),
            "seed": self.common.seed,
            "opening": self.common.longest_opening,
            "balanced": bool(self.common.balancer),
            "ended_in_opening": self.tally.ended_in_opening,
            "not_level": self.tally.not_level,
            "forfeits": sum(pair.forfeits for pair in self.pairs),
            **({"sprt": self.sprt.to_json()} if self.sprt else {}),
        }


def elo_ratings(points: Array) -> Array:
    """Bradley-Terry ratings with mean 0, where `points[i, j]` is what i scored against j.

    Each pair is credited with one extra draw, which keeps a clean sweep finite.
    """
    points = points + 0.5 * (1 - np.eye(len(points)))
    games = points + points.T
    strength = np.zeros(len(points))
    for _ in range(500):  # Newton's method on the log-likelihood, in steps of at most 1
        expected = 1 / (1 + np.exp(strength - strength[:, None]))
        weights = games * expected * (1 - expected)
        curvature = np.diag(weights.sum(axis=1)) - weights + 1  # the 1 pins the mean
        step = np.linalg.solve(curvature, (points - games * expected).sum(axis=1))
        strength += step / max(abs(step).max(), 1)
        if abs(step).max() < 1e-9:
            break
    ratings: Array = (strength - strength.mean()) * 400 / np.log(10)
    return ratings
