"""Counting results. Workers make a `Tally` of each batch, and `Statistics` adds them up.

A *pairing* is who plays X and who plays O. The *opening* is the plies that no player chose. It is
*level* if neither side leads after it. An imported game's *set-up stones*, such as a handicap, are
stored as its first plies.
"""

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
_RESULTS = (X_WON, O_WON, DRAWN)
_MOST_BINS = 1 << 19  # with larger codes, sorting is quicker than a count of each
_Z = 1.959964  # 95% of a normal distribution


def interval(successes: float, trials: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share. Unlike the usual one, it holds at 0% and 100%."""
    if not trials:
        return 0.0, 1.0
    centre = successes + _Z**2 / 2
    spread = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    low = (centre - spread) / (trials + _Z**2)
    high = (centre + spread) / (trials + _Z**2)
    share = successes / trials  # which rounding must not push out of its own interval
    return min(max(low, 0), share), max(min(high, 1), share)


@dataclass
class Tally:
    """Counts of games, which can be added to those of other games."""

    # The games by X's name, O's name and the result.
    pairings: Counter[tuple[str, str, int]] = field(default_factory=Counter)
    # The games by their first move, as files number it, and the result.
    first_moves: Counter[tuple[int, int]] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # the games by their number of plies
    # For X and for O, whether any of its players was not one of the skills 1 to 5.
    skill_zero: tuple[bool, bool] = (False, False)
    resignations: bool = False  # if any game was given up
    with_opening: int = 0  # games that begin with plies which no player chose, set-up stones apart
    longest_opening: int = 0
    ended_in_opening: int = 0
    balanced: int = 0  # games whose opening was judged. Those read from a file do not count.
    not_level: int = 0  # those of them for which no level opening was found
    alternates: bool = True  # the sides take turns, so O is to move after an odd number of plies

    @classmethod
    def of(cls, batch: Batch) -> "Tally":
        """Count the games of a batch."""
        plies = batch.plies
        tally = cls(
            lengths=Counter(dict(count_codes(plies))),
            skill_zero=(not batch.skill_x.all(), not batch.skill_o.all()),
            resignations=bool(batch.given_up.any()),
        )
        names = [name or "0" for name in batch.players]  # an unknown player is skill 0
        pairs = batch.player_x.astype(np.int64) * len(names) + batch.player_o
        for (pair, result), count in count_by_result(pairs, batch.result).items():
            x, o = divmod(pair, len(names))
            tally.pairings[names[x], names[o], result] += count
        counted = (plies > 0) & (batch.result != NO_RESULT)
        if batch.imported:  # a set-up stone is no first move
            counted &= batch.setup_plies == 0
        rows = slice(len(batch)) if counted.all() else np.flatnonzero(counted)  # a slice is no copy
        first_moves = batch.moves.take(batch.offsets[rows]).astype(int)
        tally.first_moves = count_by_result(first_moves, batch.result[rows])
        if batch.opening is not None:
            unchosen = batch.opening_plies - batch.setup_plies
            tally.with_opening = int(np.count_nonzero(unchosen))
            tally.longest_opening = int(unchosen.max(initial=0))
            ended = (unchosen > 0) & (unchosen == plies) & ~batch.given_up
            tally.ended_in_opening = int(np.count_nonzero(ended))
        if batch.level is not None:
            tally.balanced = len(batch)
            tally.not_level = int((~batch.level).sum())
        return tally

    def add(self, other: "Tally") -> None:
        """Add the counts of other games to these."""
        self.pairings.update(other.pairings)
        self.first_moves.update(other.first_moves)
        self.lengths.update(other.lengths)
        x, o = self.skill_zero
        other_x, other_o = other.skill_zero
        self.skill_zero = (x or other_x, o or other_o)
        self.resignations |= other.resignations
        self.with_opening += other.with_opening
        self.longest_opening = max(self.longest_opening, other.longest_opening)
        self.ended_in_opening += other.ended_in_opening
        self.balanced += other.balanced
        self.not_level += other.not_level

    @property
    def games(self) -> int:
        """The number of games."""
        return self.lengths.total()

    @property
    def moves(self) -> int:
        """The number of plies in all the games."""
        return sum(length * count for length, count in self.lengths.items())

    @property
    def results(self) -> tuple[int, int, int]:
        """The numbers of X's wins, O's wins and draws."""
        by_result: Counter[int] = Counter()
        for (_, _, result), count in self.pairings.items():
            by_result[result] += count
        return by_result[X_WON], by_result[O_WON], by_result[DRAWN]

    def by_pairing(self) -> dict[tuple[str, str], tuple[int, ...]]:
        """Return X's wins, O's wins and the draws, for each pairing."""
        pairs = sorted({(x, o) for x, o, result in self.pairings if result != NO_RESULT})
        return {(x, o): tuple(self.pairings[x, o, result] for result in _RESULTS) for x, o in pairs}

    def by_first_move(self) -> dict[int, tuple[int, float]]:
        """Return the games that began with each move, and X's score in them: a draw is a half."""
        scores = {}
        for move in sorted({move for move, _ in self.first_moves}):
            won, lost, drawn = (self.first_moves[move, result] for result in _RESULTS)
            games = won + lost + drawn
            scores[move] = (games, (won + drawn / 2) / games)
        return scores

    def first_move_grid(self, rules: Rules | None) -> Array:
        """Return X's scores by the first move's row and column, with NaN where nobody began.

        Without rules, the grid is just large enough for the moves that were played.
        """
        grid = np.full((MAX_SIDE, MAX_SIDE), np.nan)
        for move, (_, score) in self.by_first_move().items():
            column, row = divmod(move, 256)  # the two bytes of a move in a file
            if max(column, row) < MAX_SIDE:  # which a pass is not
                grid[row, column] = score
        if rules:
            return grid[: rules.rows, : rules.columns]
        rows, columns = np.argwhere(~np.isnan(grid)).max(axis=0, initial=0) + 1
        return grid[:rows, :columns]


def count_codes(codes: Array) -> list[tuple[int, int]]:
    """Return each value in an array of whole numbers from 0, in order, with its count."""
    if codes.max(initial=0) < _MOST_BINS:
        counts = np.bincount(codes)
        values = np.flatnonzero(counts)
        counts = counts[values]
    else:
        values, counts = np.unique(codes, return_counts=True)
    return list(zip(values.tolist(), counts.tolist(), strict=True))


def count_by_result(keys: Array, results: Array) -> Counter[tuple[int, int]]:
    """Count games by a key, such as their first move, and by their result."""
    codes = 4 * keys + (results + 1)  # a result is one of four numbers, from -1
    return Counter({(code // 4, code % 4 - 1): count for code, count in count_codes(codes)})


class Summary(NamedTuple):
    """All that `Statistics` needs of some games, small enough to send from a worker."""

    tally: Tally
    fingerprints: Array  # one for each game
    sample: Batch | None  # those that are among the dataset's first SAMPLE_GAMES, for `variety`

    @classmethod
    def joined(cls, parts: Sequence["Summary"]) -> "Summary":
        """Return one summary of all these games."""
        tally = Tally()
        for part in parts:
            tally.add(part.tally)
        samples = [part.sample for part in parts if part.sample]
        fingerprints = np.concatenate([part.fingerprints for part in parts])
        return cls(tally, fingerprints, concatenate(samples) if samples else None)


def summarise(batch: Batch, place: int) -> Summary:
    """Return the summary of a batch, which has `place` games before it in its dataset."""
    sample = None
    if place < SAMPLE_GAMES:
        some = batch.section(0, SAMPLE_GAMES - place)
        # Copies, so that the sample does not keep the whole batch in memory.
        bare = Batch.of_moves(some.moves.copy(), some.offsets)
        sample = replace(bare, opening=some.opening_plies.copy())
    return Summary(Tally.of(batch), game_fingerprints(batch), sample)


class Statistics:
    """The statistics of a whole dataset, built from the summaries of its batches."""

    def __init__(self, rules: Rules | None) -> None:
        self.rules = rules
        self.tally = Tally(alternates=not rules or rules.alternates)
        self._distinct = DistinctCount()
        self._samples: list[Batch] = []

    @cached_property
    def variety(self) -> float | None:
        """The share of distinct positions in the first games, or None without rules.

        It is cached, so ask only once all the games are added.
        """
        if not (self.rules and self._samples):
            return None
        return variety(self.rules, concatenate(self._samples))

    def add(self, summary: Summary) -> None:
        """Count the next games."""
        self.tally.add(summary.tally)
        self._distinct.add(summary.fingerprints)
        if summary.sample:
            self._samples.append(summary.sample)

    def to_json(self, details: bool = False) -> dict[str, Any]:
        """Return what `stats --json` prints. `details` adds the lengths and the first moves."""
        tally = self.tally
        decided = sum(tally.results)
        results = dict(zip(("x_wins", "o_wins", "draws"), tally.results, strict=True))
        report: dict[str, Any] = {
            "games": tally.games,
            **results,
            "no_result": tally.games - decided,
            "intervals": {name: interval(count, decided) for name, count in results.items()},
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
        }
        if details:
            report["lengths"] = dict(sorted(tally.lengths.items()))
            report["first_moves"] = {
                move: {"games": games, "x_score": score}
                for move, (games, score) in tally.by_first_move().items()
            }
        return report
