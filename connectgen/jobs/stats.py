"""Counting the games of datasets."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress

from connectgen.analysis.explorer import Explorer
from connectgen.analysis.statistics import Statistics, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import DataError
from connectgen.core.progress import Progress, silent
from connectgen.games.spec import Rules
from connectgen.parallel.threads import map_on_threads
from connectgen.storage.reading.batches import read_batches
from connectgen.storage.reading.datasets import Dataset
from connectgen.storage.reading.merging import merged_manifest, shared_rules

log = logging.getLogger(__name__)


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
