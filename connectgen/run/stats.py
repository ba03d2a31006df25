"""Counting the games of datasets."""

from collections.abc import Sequence

from connectgen.analysis.statistics import Statistics, summarise
from connectgen.run import Progress, silent
from connectgen.run.datasets import Dataset
from connectgen.run.reading import map_batches, read_batches


def count(datasets: Sequence[Dataset], workers: int, progress: Progress = silent) -> Statistics:
    statistics = Statistics()
    batches = read_batches(datasets, workers, progress)
    for summary in map_batches(lambda located: summarise(located.batch), batches, workers):
        statistics.add(summary)
    return statistics
