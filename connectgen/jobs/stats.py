"""Counting the games of datasets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from connectgen.analysis.statistics import (
    DRAWN,
    O_WON,
    X_WON,
    Statistics,
    count_codes,
    interval,
    summarise,
)
from connectgen.core.batch import NO_RESULT, Array, Batch
from connectgen.core.errors import DataError, Progress, UsageError, log, silent
from connectgen.datasets.reading.batches import merged_manifest, read_batches, shared_rules
from connectgen.datasets.reading.datasets import Dataset
from connectgen.games.playing.lines import Lines
from connectgen.games.spec import Rules
from connectgen.parallel.threads import map_on_threads


@dataclass
class Explorer:
    """`stats --after`: the games that begin with some moves, and how each next move fared."""

    rules: Rules
    start: Array  # hashes
    counts: Counter[tuple[int, int]] = field(default_factory=Counter)  # by next hash and result

    @classmethod
    def after(cls, rules: Rules, line: str) -> "Explorer":
        if not (read := Lines.of(rules, [line])).valid[0]:
            raise UsageError(f"--after: {read.fault(0)}")
        return cls(rules, read.games.moves)

    def matching(self, batch: Batch) -> Batch:
        rows = np.flatnonzero(batch.plies >= len(self.start))
        for ply, move in enumerate(self.start):
            rows = rows[batch.moves.take(batch.offsets.take(rows) + ply) == move]
        return batch.take(rows)

    def add(self, matching: Batch) -> None:
        rows = np.flatnonzero(matching.plies > len(self.start))
        moves = matching.moves.take(matching.offsets.take(rows) + len(self.start)).astype(int)
        for code, count in count_codes(4 * moves + matching.result.take(rows) + 1):
            self.counts[code // 4, code % 4 - 1] += count

    def next_moves(self) -> list[dict[str, Any]]:
        """The most played first. A score is the mover's, over the games that have a result."""
        found = []
        for move in sorted({move for move, _ in self.counts}):
            x, o, drawn, other = (
                self.counts[move, each] for each in (X_WON, O_WON, DRAWN, NO_RESULT)
            )
            points = (o if len(self.start) & 1 else x) + drawn / 2
            decided = x + o + drawn
            cell = self.rules.cell_of(move)
            found.append(
                {
                    "move": str(move) if cell is None else self.rules.move_name(cell),
                    "games": decided + other,
                    "x_wins": x,
                    "o_wins": o,
                    "draws": drawn,
                    "score": points / decided if decided else None,
                    "interval": interval(points, decided),
                }
            )
        return sorted(found, key=lambda each: -each["games"])


def common_rules(datasets: Sequence[Dataset]) -> Rules | None:
    known = [dataset for dataset in datasets if dataset.rules]
    with suppress(DataError):
        if not known or not merged_manifest(known).mixed:
            return shared_rules(known) if known else None
    log.warning("the inputs have different rules, and are counted together")
    return None


def count(
    datasets: Sequence[Dataset],
    rules: Rules | None,
    workers: int,
    progress: Progress = silent,
    explorer: Explorer | None = None,
) -> Statistics:
    """With an `explorer`, only the games that it matches, which it counts too."""

    def placed() -> Iterator[tuple[Batch, int]]:
        place = 0
        for stored in read_batches(datasets, workers, progress):
            batch = stored.batch
            if explorer:
                explorer.add(batch := explorer.matching(batch))
            if len(batch):
                yield batch, place
            place += len(batch)

    statistics = Statistics(rules if all(dataset.rules for dataset in datasets) else None)
    for summary in map_on_threads(lambda task: summarise(*task), placed(), workers):
        statistics.add(summary)
    if not (statistics.tally.games or explorer):
        raise DataError("none of the games is left to count")
    return statistics
