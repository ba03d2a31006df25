"""Copying games between formats, merging datasets, and adding a played game to one."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.core.batch import Array, Batch, Regrouper
from connectgen.core.errors import Argument, DataError, Progress, UsageError, silent
from connectgen.datasets.formats import encoding_of
from connectgen.datasets.formats.parquet.files import group_size
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.paths import require_apart
from connectgen.datasets.reading.batches import (
    FileBatch,
    merged_batches,
    merged_columns,
    merged_manifest,
    read_batches,
    required_rules,
)
from connectgen.datasets.reading.datasets import Dataset, open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.datasets.writing.outputs import STDOUT, Destination, Outputs
from connectgen.games.spec import Rules
from connectgen.parallel.pool import Apply
from connectgen.parallel.threads import Threads, map_on_threads


class Converted(NamedTuple):
    """What a conversion wrote."""

    games: int
    dropped: int  # the repeats
    written: dict[str, int]  # each output's size in bytes


def convert(
    datasets: Sequence[Dataset],
    destination: Destination,
    workers: int,
    unique: bool = False,
    symmetry: bool = False,
    progress: Progress = silent,
) -> Converted:
    """Copy the games of all the datasets, in order, to every output.

    `unique` drops repeated games, and `symmetry` their rotations and mirror images too.
    """
    for name in set(destination.names) - {STDOUT}:
        require_apart(Path(name), [dataset.name for dataset in datasets])
    manifest = merged_manifest(datasets)
    symmetric_under = required_rules(datasets) if symmetry else None
    seen = Seen() if unique or symmetry else None
    plan = replace(manifest, count=-1) if seen else manifest  # -1: the count is not yet known
    games_read = 0
    # Text formats have no column for the length of a game's opening. They lose nothing as long as
    # it follows from the manifest and the game's place.
    openings_follow = True

    def prepare(stored: FileBatch) -> tuple[Batch, Array | None]:
        """Return a batch with any fingerprints, checked if an output must name its moves."""
        if any(encoding.format.names_moves for encoding in encoder.encodings):
            stored.require_valid()
        return stored.batch, game_fingerprints(stored.batch, symmetric_under) if seen else None

    def kept() -> Iterator[Batch]:
        """Yield the games to write, which are numbered afresh if repeats are dropped."""
        nonlocal games_read, openings_follow
        count = 0
        batches = merged_batches(datasets, workers, progress)
        for batch, fingerprints in map_on_threads(prepare, batches, workers):
            games_read += len(batch)
            if seen and fingerprints is not None:
                batch = batch.where(seen.add(fingerprints)).numbered_from(count)
            if batch.opening is not None:
                implied = plan.openings_of(np.arange(count, count + len(batch)))
                openings_follow &= np.array_equal(np.minimum(implied, batch.plies), batch.opening)
            count += len(batch)
            yield batch

    with Outputs(destination, plan, merged_columns(datasets)) as outputs:
        encoder = outputs.encoder()
        size = group_size(manifest.rules)
        # Each task is a Parquet row group's worth of games, with the number of its first.
        groups = zip(Regrouper(size).regroup(kept()), itertools.count(0, size), strict=False)
        with Threads(Apply(lambda group: encoder(*group)), workers) as pool:
            for encoded in pool.map(groups):
                outputs.add(encoded)
        games = outputs.statistics.tally.games
        if not games:
            raise DataError("none of the games is left to write")
        if not openings_follow:
            outputs.warn_of_loss("the opening column")
        reordered = manifest.reordered or (not openings_follow and len(manifest.runs) > 1)
        written = outputs.finish(replace(manifest, count=games, reordered=reordered))
        return Converted(games, games_read - games, written)


def append(name: str, rules: Rules, game: Batch | None) -> None:
    """Rewrite a file with one more game, so that it is whole at every moment.

    With no game, only check that this would work, and lose nothing.
    """
    if encoding_of(name, writing=True).format.names_moves:
        raise UsageError(
            Argument("record"), f" would drop any comments in {name}: record to Parquet"
        )
    manifest = Manifest(0, rules)
    destination = Destination([name], force=True, rivals="wait")
    with (
        Outputs(destination, manifest) as outputs,
        open_datasets([name] if Path(name).exists() else [], Stated.of(rules)) as datasets,
    ):
        encoder = outputs.encoder(row_groups=False)
        tally = outputs.statistics.tally
        columns = merged_columns(datasets)

        def add(batch: Batch) -> None:
            """Write games after those so far, with all the columns that the file has."""
            filled = batch.with_columns(columns, rules.varying).numbered_from(tally.games)
            outputs.add(encoder(filled, tally.games))

        for stored in read_batches(datasets, workers=1):
            stored.require_valid()
            add(stored.batch)

        # Columns that another program added are known only once the file has been read.
        if foreign := sorted(each for dataset in datasets for each in dataset.foreign):
            raise UsageError(
                f"adding games to {name} would drop {', '.join(foreign[:5])}: "
                "record to another file, and join the two with convert"
            )
        if game:
            add(game)
            manifest = merged_manifest(datasets) if datasets else manifest
            outputs.finish(replace(manifest, count=tally.games))
