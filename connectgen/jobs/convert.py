"""Copying games between formats, merging datasets, and adding a played game to one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from connectgen.analysis.distinct import Seen
from connectgen.analysis.symmetry import fingerprints
from connectgen.core.batch import Batch
from connectgen.core.progress import Progress, silent
from connectgen.games.spec import Rules
from connectgen.jobs.verify import require_valid
from connectgen.storage.datasets import Dataset, merged_manifest, open_datasets, required_rules
from connectgen.storage.formats import encoding_of
from connectgen.storage.manifest import Manifest
from connectgen.storage.outputs import Destination, Outputs
from connectgen.storage.reading import FileBatch, map_batches, numbered_batches, read_batches


class Converted(NamedTuple):
    games: int
    dropped: int
    written: dict[str, int]


def convert(
    datasets: Sequence[Dataset],
    destination: Destination,
    workers: int,
    unique: bool = False,
    symmetry: bool = False,
    progress: Progress = silent,
) -> Converted:
    manifest = merged_manifest(datasets)
    symmetric_under = required_rules(datasets) if symmetry else None
    seen, read = Seen() if unique or symmetry else None, 0

    def kept() -> Iterator[FileBatch]:
        nonlocal read
        count = 0
        for stored in numbered_batches(datasets, workers, progress):
            batch, read = stored.batch, read + len(stored.batch)
            if seen:
                new = seen.add(fingerprints(batch, symmetric_under))
                batch = batch.where(new).numbered_from(count)
            count += len(batch)
            yield replace(stored, batch=batch)

    with Outputs(destination, replace(manifest, count=-1) if seen else manifest) as outputs:
        for encoded in map_batches(lambda some: outputs.encoder(some.batch), kept(), workers):
            outputs.add(encoded)
        games = outputs.statistics.tally.games
        return Converted(games, read - games, outputs.finish(replace(manifest, count=games)))


def append(name: str, rules: Rules, game: Batch | None) -> None:
    """Rewrite a file with one more game, so that it is whole at every moment.

    With no game, only check that this would work.
    """
    encoding_of(name, writing=False)
    manifest = Manifest(0, rules)
    with Outputs(Destination([name], force=True, rivals="wait"), manifest) as outputs:
        tally = outputs.statistics.tally
        with open_datasets([name] * Path(name).exists(), rules) as datasets:
            manifest = merged_manifest(datasets) if datasets else manifest
            for stored in read_batches(datasets, workers=1):
                require_valid(stored)
                outputs.add(outputs.encoder(stored.batch.numbered_from(tally.games)))
        if game:
            outputs.add(outputs.encoder(game.numbered_from(tally.games)))
            outputs.finish(replace(manifest, count=tally.games))
