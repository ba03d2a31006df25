"""The games of `--from`, for the learners that need each game's result."""

from collections.abc import Iterator, Sequence

from connectgen.core.batch import NO_RESULT, Batch
from connectgen.core.errors import log
from connectgen.datasets.reading.batches import merged_batches
from connectgen.datasets.reading.datasets import Dataset


class RecordedGames:
    """The games that have a result, in batches.

    All the datasets are checked and counted here first, so that bad input costs no training.
    """

    def __init__(self, datasets: Sequence[Dataset], workers: int = 1) -> None:
        self.datasets = datasets
        self.count = 0
        self.chosen_moves = 0  # those that a player made, after the opening
        without_result = 0
        for stored in merged_batches(datasets, workers):
            stored.require_valid()
            games = _with_result(stored.batch)
            self.count += len(games)
            self.chosen_moves += int((games.plies - games.opening_plies).sum())
            without_result += len(stored.batch) - len(games)
        if without_result:
            log.warning(
                f"left out {without_result:,} of the {without_result + self.count:,} recorded "
                "games, which have no result"
            )

    def __iter__(self) -> Iterator[Batch]:
        for stored in merged_batches(self.datasets, 1):
            stored.require_valid()  # again, since kernels trust it and a file may have changed
            if games := _with_result(stored.batch):
                yield games


def _with_result(batch: Batch) -> Batch:
    """Return the games that have a result."""
    return batch.where(batch.result != NO_RESULT)
