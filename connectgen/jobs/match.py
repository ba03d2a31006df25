"""A round robin: every pair plays the same openings, each with both colours."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from connectgen.analysis.ratings import elo_ratings
from connectgen.analysis.statistics import interval
from connectgen.core.batch import Batch
from connectgen.core.errors import UsageError
from connectgen.core.progress import Progress, silent
from connectgen.games.spec import Rules
from connectgen.jobs.playing import PlayJob, chunks, local_pool, warm_up
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.settings import Settings
from connectgen.storage.manifest import Manifest
from connectgen.storage.outputs import BatchEncoder, Destination, Outputs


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

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    @property
    def mean_margin(self) -> float | None:
        return self.margins / self.scored if self.scored else None

    def add(self, batch: Batch) -> None:
        """Batches come in order, and the first player is X in every other game."""
        sign = 1 - 2 * (self.games + np.arange(len(batch)) & 1)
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
    thinking: Counter[str] = field(default_factory=Counter)
    turns: Counter[str] = field(default_factory=Counter)
    written: dict[str, int] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        """A player that is entered twice is told apart by `#2`."""
        plain = [str(player) for player in self.players]
        times = [plain[: place + 1].count(name) for place, name in enumerate(plain)]
        return [name + f" #{nth}" * (nth > 1) for name, nth in zip(plain, times, strict=True)]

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
                "interval": interval(pair.points, pair.games),
                "mean_margin": pair.mean_margin,
            }
            for pair in self.pairs
        ]
        return {
            "pairs": pairs,
            "ratings": dict(zip(names, self.ratings, strict=True)),
            "ms_per_move": dict(zip(names, self.ms_per_move, strict=True)),
            "seed": self.seed,
        }


def match(
    rules: Rules,
    players: Sequence[PlayerSpec],
    games: int,
    opening: int,
    seed: int,
    destination: Destination,
    workers: int,
    progress: Progress = silent,
) -> Standings:
    if len(players) < 2:
        raise UsageError("a match needs two players or more: -p SPEC -p SPEC")
    pairs = [Pair(*places) for places in combinations(range(len(players)), 2)]
    every = [
        Settings(rules, (players[pair.first],), (players[pair.second],), opening, seed, paired=True)
        for pair in pairs
    ]
    runs = tuple(settings.manifest(range(games)).runs[0] for settings in every)
    manifest, standings = Manifest(games * len(pairs), rules, runs), Standings(players, seed, pairs)
    tasks = (
        chunk
        for place, settings in enumerate(every)
        for chunk in chunks(settings, range(games), first_id=place * games)
    )
    with Outputs(destination, manifest) as outputs:
        encoder, tally = BatchEncoder(rules, outputs.encoder.texts, True), outputs.statistics.tally
        warm_up(encoder, every)
        with (
            outputs.keeping_partial(manifest),
            local_pool(PlayJob(encoder), every, games, workers) as pool,
        ):
            progress(0, manifest.count)
            for played in pool.map(tasks):
                pairs[tally.games // games].add(played.encoded.batch)
                standings.thinking += played.thinking
                standings.turns += played.turns
                outputs.add(played.encoded)
                progress(tally.games, manifest.count)
        standings.written = outputs.finish(manifest)
    return standings
