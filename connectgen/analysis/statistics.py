"""Counting results. Workers make a `Tally` of each batch, and `Statistics` adds them up."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from connectgen.analysis.distinct import DistinctCount
from connectgen.analysis.symmetry import fingerprints
from connectgen.core.batch import RESIGNED, Array, Batch
from connectgen.games.spec import MAX_SIDE, Rules

X_WON, O_WON, DRAWN = 1, -1, 0
_Z = 1.959964  # 95% of a normal distribution


def interval(successes: float, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share. Unlike the usual one, it holds at 0% and 100%."""
    if not trials:
        return 0.0, 1.0
    centre = successes + _Z**2 / 2
    spread = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    return max((centre - spread) / (trials + _Z**2), 0), min(
        (centre + spread) / (trials + _Z**2), 1
    )


@dataclass
class Tally:
    pairings: Counter[tuple[str, str, int]] = field(default_factory=Counter)  # X, O, result
    first_moves: Counter[tuple[int, int]] = field(default_factory=Counter)  # hash, result
    lengths: Counter[int] = field(default_factory=Counter)
    skill_zero: tuple[bool, bool] = (False, False)
    resignations: bool = False

    @classmethod
    def of(cls, batch: Batch) -> "Tally":
        names = [name or "0" for name in batch.players]
        outcome, plies = batch.result + 1, batch.plies
        pairings: Counter[tuple[str, str, int]] = Counter()
        pairs = batch.player_x.astype(np.int64) * len(names) + batch.player_o
        for code, count in _counts(3 * pairs + outcome):
            x, o = divmod(code // 3, len(names))
            pairings[names[x], names[o], code % 3 - 1] += count
        firsts = batch.moves[batch.offsets[:-1][plies > 0]].astype(np.int32)
        openings = _counts(3 * firsts + outcome[plies > 0])
        return cls(
            pairings,
            Counter({(code // 3, code % 3 - 1): count for code, count in openings}),
            Counter(dict(_counts(plies))),
            (not batch.skill_x.all(), not batch.skill_o.all()),
            bool((batch.end == RESIGNED).any()),
        )

    def add(self, other: "Tally") -> None:
        self.pairings.update(other.pairings)
        self.first_moves.update(other.first_moves)
        self.lengths.update(other.lengths)
        (x, o), (other_x, other_o) = self.skill_zero, other.skill_zero
        self.skill_zero = (x or other_x, o or other_o)
        self.resignations |= other.resignations

    @property
    def games(self) -> int:
        return self.lengths.total()

    @property
    def moves(self) -> int:
        return sum(length * count for length, count in self.lengths.items())

    @property
    def results(self) -> tuple[int, int, int]:
        by_result: Counter[int] = Counter()
        for (_, _, result), count in self.pairings.items():
            by_result[result] += count
        return by_result[X_WON], by_result[O_WON], by_result[DRAWN]

    def by_pairing(self) -> dict[tuple[str, str], tuple[int, ...]]:
        """X wins, O wins and draws."""
        pairs = sorted({(x, o) for x, o, _ in self.pairings})
        return {
            (x, o): tuple(self.pairings[x, o, result] for result in (X_WON, O_WON, DRAWN))
            for x, o in pairs
        }

    def by_first_move(self) -> dict[int, tuple[int, float]]:
        """The games that began with each hash, and X's score in them, a draw counting half."""
        scores = {}
        for move in sorted({move for move, _ in self.first_moves}):
            won, lost, drawn = (self.first_moves[move, result] for result in (X_WON, O_WON, DRAWN))
            scores[move] = (games := won + lost + drawn, (won + drawn / 2) / games)
        return scores

    def first_move_grid(self, rules: Rules | None) -> Array:
        """X's scores by row and column, NaN where nobody began. Without rules, just big enough."""
        grid = np.full((MAX_SIDE, MAX_SIDE), np.nan)
        for move, (_, score) in self.by_first_move().items():
            if max(divmod(move, 256)) < MAX_SIDE:
                grid[move & 0xFF, move >> 8] = score
        seen = np.argwhere(~np.isnan(grid)).max(axis=0, initial=0) + 1
        rows, columns = (rules.rows, rules.columns) if rules else seen
        return grid[:rows, :columns]


def _counts(codes: Array) -> list[tuple[int, int]]:
    values, counts = np.unique(codes, return_counts=True)
    return list(zip(values.tolist(), counts.tolist(), strict=True))


Summary = tuple[Tally, Array]  # with the games' fingerprints


def summarise(batch: Batch) -> Summary:
    return Tally.of(batch), fingerprints(batch)


class Statistics:
    def __init__(self) -> None:
        self.tally = Tally()
        self._distinct = DistinctCount()

    def add(self, summary: Summary) -> None:
        self.tally.add(summary[0])
        self._distinct.add(summary[1])

    def to_json(self, details: bool = False) -> dict[str, Any]:
        tally = self.tally
        results = dict(zip(("x_wins", "o_wins", "draws"), tally.results, strict=True))
        first_moves = {
            move: {"games": games, "x_score": score}
            for move, (games, score) in tally.by_first_move().items()
        }
        more = {"lengths": dict(sorted(tally.lengths.items())), "first_moves": first_moves}
        return {
            "games": tally.games,
            **results,
            "intervals": {name: interval(count, tally.games) for name, count in results.items()},
            "mean_plies": tally.moves / max(tally.games, 1),
            "min_plies": min(tally.lengths, default=0),
            "max_plies": max(tally.lengths, default=0),
            "distinct": min(self._distinct.count, tally.games),
            "distinct_exact": self._distinct.exact,
            "pairings": [
                {"player_x": x, "player_o": o, "games": sum(counts)}
                | dict(zip(results, counts, strict=True))
                for (x, o), counts in tally.by_pairing().items()
            ],
            **(more if details else {}),
        }
