"""Counting results. Workers make a `Tally` of each batch, and `Statistics` adds them up."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from connectgen.analysis.distinct import DistinctCount
from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.analysis.variety import SAMPLE_GAMES, variety
from connectgen.core.batch import NO_RESULT, Array, Batch, concatenate
from connectgen.games.spec import MAX_SIDE, Rules

X_WON = 1
O_WON = -1
DRAWN = 0
_Z = 1.959964  # 95% of a normal distribution


def interval(successes: float, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share. Unlike the usual one, it holds at 0% and 100%."""
    if not trials:
        return 0.0, 1.0
    centre = successes + _Z**2 / 2
    spread = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low, high = ((centre + way * spread) / (trials + _Z**2) for way in (-1, 1))
    share = successes / trials  # which rounding must not push out of its own interval
    return min(max(low, 0), share), max(min(high, 1), share)


@dataclass
class Tally:
    pairings: Counter[tuple[str, str, int]] = field(default_factory=Counter)  # X, O, result
    first_moves: Counter[tuple[int, int]] = field(default_factory=Counter)  # hash, result
    lengths: Counter[int] = field(default_factory=Counter)
    skill_zero: tuple[bool, bool] = (False, False)
    resignations: bool = False
    with_opening: int = 0  # games that begin with plies which no player chose, set-up stones apart
    longest_opening: int = 0
    ended_in_opening: int = 0
    balanced: int = 0  # games whose opening was judged. Those read from a file do not count.
    not_level: int = 0  # those of them for which no level opening was found

    @classmethod
    def of(cls, batch: Batch) -> "Tally":
        names = [name or "0" for name in batch.players]
        outcome = batch.result + 1
        plies = batch.plies
        pairings: Counter[tuple[str, str, int]] = Counter()
        pairs = batch.player_x.astype(np.int64) * len(names) + batch.player_o
        for code, count in count_codes(4 * pairs + outcome):
            x, o = divmod(code // 4, len(names))
            pairings[names[x], names[o], code % 4 - 1] += count
        counted = (plies > 0) & (batch.result != NO_RESULT)
        if batch.imported:
            counted &= batch.setup_plies == 0
        rows = slice(len(batch)) if counted.all() else np.flatnonzero(counted)
        first_moves = count_codes(
            4 * batch.moves.take(batch.offsets[rows]).astype(int) + outcome[rows]
        )
        tally = cls(
            pairings,
            Counter({(code // 4, code % 4 - 1): count for code, count in first_moves}),
            Counter(dict(count_codes(plies))),
            (not batch.skill_x.all(), not batch.skill_o.all()),
            bool(batch.given_up.any()),
        )
        if batch.opening is not None:
            tally.count_openings(batch)
        return tally

    def count_openings(self, batch: Batch) -> None:
        """Set the counts that concern openings, from this one batch."""
        unchosen = batch.opening_plies - batch.setup_plies
        self.with_opening = int(np.count_nonzero(unchosen))
        self.longest_opening = int(unchosen.max(initial=0))
        ended = (unchosen > 0) & (unchosen == batch.plies) & ~batch.given_up
        self.ended_in_opening = int(np.count_nonzero(ended))
        if batch.level is not None:
            self.balanced = len(batch)
            self.not_level = int(np.count_nonzero(~batch.level))

    def add(self, other: "Tally") -> None:
        self.pairings.update(other.pairings)
        self.first_moves.update(other.first_moves)
        self.lengths.update(other.lengths)
        (x, o) = self.skill_zero
        (other_x, other_o) = other.skill_zero
        self.skill_zero = (x or other_x, o or other_o)
        self.resignations |= other.resignations
        self.with_opening += other.with_opening
        self.longest_opening = max(self.longest_opening, other.longest_opening)
        self.ended_in_opening += other.ended_in_opening
        self.balanced += other.balanced
        self.not_level += other.not_level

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

    @property
    def without_result(self) -> int:
        return self.games - sum(self.results)

    def by_pairing(self) -> dict[tuple[str, str], tuple[int, ...]]:
        """X wins, O wins and draws."""
        pairs = sorted({(x, o) for x, o, result in self.pairings if result != NO_RESULT})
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


def count_codes(codes: Array) -> list[tuple[int, int]]:
    if codes.max(initial=0) < 1 << 19:
        counts = np.bincount(codes)
        values = np.flatnonzero(counts)
        return list(zip(values.tolist(), counts[values].tolist(), strict=True))
    values, counts = np.unique(codes, return_counts=True)
    return list(zip(values.tolist(), counts.tolist(), strict=True))


class Summary(NamedTuple):
    tally: Tally
    fingerprints: Array
    sample: Batch | None  # its games among the dataset's first, for `variety`

    @classmethod
    def joined(cls, parts: Sequence["Summary"]) -> "Summary":
        tally = Tally()
        for part in parts:
            tally.add(part.tally)
        samples = [part.sample for part in parts if part.sample]
        fingerprints = np.concatenate([part.fingerprints for part in parts])
        return cls(tally, fingerprints, concatenate(samples) if samples else None)


def summarise(batch: Batch, place: int) -> Summary:
    """`place` is the number of games before this batch."""
    sample = None
    if place < SAMPLE_GAMES:
        some = batch.section(0, SAMPLE_GAMES - place)
        bare = Batch.of_moves(some.moves.copy(), some.offsets)
        sample = replace(bare, opening=some.opening_plies.copy())
    return Summary(Tally.of(batch), game_fingerprints(batch), sample)


class Statistics:
    def __init__(self, rules: Rules | None) -> None:
        self.rules = rules
        self.tally = Tally()
        self._distinct = DistinctCount()
        self._samples: list[Batch] = []

    @cached_property
    def variety(self) -> float | None:
        if not (self.rules and self._samples):
            return None
        return variety(self.rules, concatenate(self._samples))

    def add(self, summary: Summary) -> None:
        self.tally.add(summary.tally)
        self._distinct.add(summary.fingerprints)
        if summary.sample:
            self._samples.append(summary.sample)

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
            "no_result": tally.without_result,
            "intervals": {
                name: interval(count, sum(tally.results)) for name, count in results.items()
            },
            "mean_plies": tally.moves / max(tally.games, 1),
            "min_plies": min(tally.lengths, default=0),
            "max_plies": max(tally.lengths, default=0),
            "distinct": min(self._distinct.count, tally.games),
            "distinct_exact": self._distinct.exact,
            "variety": self.variety,
            "pairings": [
                {"player_x": x, "player_o": o, "games": sum(counts)}
                | dict(zip(results, counts, strict=True))
                for (x, o), counts in tally.by_pairing().items()
            ],
            **(more if details else {}),
        }
