"""The results of a round robin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.analysis.ratings import elo_ratings
from connectgen.analysis.sprt import Sprt
from connectgen.analysis.statistics import interval
from connectgen.core.batch import Array, Batch
from connectgen.players.spec import PlayerSpec


@dataclass
class Pair:
    """Two players, by their places in the list, and the results of the first."""

    first: int
    second: int
    wins: int = 0
    draws: int = 0
    losses: int = 0
    margins: float = 0.0
    scored: int = 0  # the games that have a margin
    seen: Seen = field(default_factory=Seen)
    distinct_points: float = 0.0

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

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
        new = self.seen.add(game_fingerprints(batch) * sign)
        self.distinct_points += float((batch.result * sign + 1)[new].sum() / 2)
        losses, draws, wins = np.bincount(batch.result * sign + 1, minlength=3).tolist()
        self.wins += wins
        self.draws += draws
        self.losses += losses
        self.margins += float(np.nansum(batch.margin * sign))
        self.scored += int(np.isfinite(batch.margin).sum())


@dataclass
class Standings:
    players: Sequence[PlayerSpec]
    seed: int
    pairs: list[Pair]
    sprt: Sprt | None = None
    thinking: Counter[str] = field(default_factory=Counter)
    turns: Counter[str] = field(default_factory=Counter)
    written: dict[str, int] = field(default_factory=dict)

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
        for pair in self.pairs:
            points[pair.first, pair.second] = pair.points
            points[pair.second, pair.first] = pair.games - pair.points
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

    def to_json(self) -> dict[str, Any]:
        names = self.names
        pairs = [
            {
                "first": names[pair.first],
                "second": names[pair.second],
                "wins": pair.wins,
                "draws": pair.draws,
                "losses": pair.losses,
                "score": pair.points / pair.games,
                "distinct": pair.distinct,
                "interval": list(interval(pair.distinct_points, pair.distinct)),
                "mean_margin": pair.mean_margin,
            }
            for pair in self.played
        ]
        return {
            "pairs": pairs,
            "ratings": dict(zip(names, self.ratings, strict=True)),
            "ms_per_move": dict(zip(names, self.ms_per_move, strict=True)),
            "seed": self.seed,
            **({"sprt": self.sprt.to_json()} if self.sprt else {}),
        }
