"""Counting the games of datasets."""

from collections.abc import Sequence

from connectgen.analysis.statistics import Statistics, summarise
from connectgen.core.progress import Progress, silent
from connectgen.storage.datasets import Dataset
from connectgen.storage.reading import map_batches, read_batches


def count(datasets: Sequence[Dataset], workers: int, progress: Progress = silent) -> Statistics:
    statistics = Statistics()
    batches = read_batches(datasets, workers, progress)
    for summary in map_batches(lambda stored: summarise(stored.batch), batches, workers):
        statistics.add(summary)
    return statistics
