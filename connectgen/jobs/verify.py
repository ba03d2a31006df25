"""Checking datasets: games are replayed, and folders of rows are read whole."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from connectgen.analysis.faults import Fault, original_hint
from connectgen.core.errors import DataError, Progress, reporting, silent
from connectgen.datasets.folders.folder import folder_manifest
from connectgen.datasets.folders.row_checks import check_folder
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.batches import InvalidRecord, read_batches
from connectgen.datasets.reading.datasets import Dataset, open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.jobs import Report
from connectgen.parallel.threads import map_on_threads

FAULTS_NAMED = 10  # the most invalid games that are described
RECORDS_NAMED = 100  # and the most unplayable records

# Gives an error's text, with options spelled for the command line or for Python.
Spell = Callable[[DataError], str]


@dataclass
class Verification:
    """What `verify` found.

    A *fault* is where a game breaks the rules. A *problem* is a damaged, missing or foreign file,
    or a record, such as one in SGF, that is no playable game.
    """

    spell: Spell
    games: int = 0
    invalid: int = 0  # the games with a fault, and the unplayable records
    faults: list[Fault] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    hint: str | None = None  # a likely cause of the faults
    bad_records: int = 0
    rows: int | None = None  # the sound ones, if any input is a folder of rows
    has_games: bool = True  # whether any input is not such a folder

    def complain(self, error: DataError) -> None:
        """Note a problem that the reader met. An unplayable record counts as an invalid game."""
        if isinstance(error, InvalidRecord):
            self.games += 1
            self.invalid += 1
            self.bad_records += 1
            if self.bad_records > RECORDS_NAMED:
                return
        self.problems.append(self.spell(error))

    @property
    def is_whole(self) -> bool:
        """Whether the files are sound, which is so if every problem is only a bad record."""
        return len(self.problems) == min(self.bad_records, RECORDS_NAMED)

    def to_json(self) -> Report:
        """Return what `verify --json` prints."""
        faults = [fault._asdict() for fault in self.faults]
        report: Report = {"games": self.games, "invalid": self.invalid, "faults": faults}
        if self.rows is not None:
            report["rows"] = self.rows
        report["problems"] = self.problems
        if self.hint:
            report["hint"] = self.hint
        return report


def verify_inputs(
    inputs: Sequence[Any], stated: Stated, workers: int, progress: Progress, spell: Spell = str
) -> Verification:
    """Check the inputs that hold games, and then any that are folders of training rows.

    `stated` is what the user said of how to read them, such as their game.
    """
    row_folders = _row_folders(inputs)
    with_games = [each for each in inputs if not (isinstance(each, str) and each in row_folders)]
    with open_datasets(with_games, stated) as datasets:
        found = verify(datasets, workers, progress, spell)
    for name, manifest in row_folders.items():
        checked = check_folder(Path(name), manifest, workers, progress)
        found.rows = (found.rows or 0) + checked.rows
        found.problems += checked.problems
    return found


def _row_folders(inputs: Sequence[Any]) -> dict[str, Manifest]:
    """Return the inputs that are folders of training rows, with their manifests."""
    found = {}
    names = [each for each in inputs if isinstance(each, str)]  # the others are tables
    for name in filter(os.path.isdir, names):
        with reporting(DataError, f"read {name}"):
            manifest = folder_manifest(Path(name))
        if manifest and manifest.export:
            found[name] = manifest
    return found


def verify(
    datasets: Sequence[Dataset], workers: int, progress: Progress = silent, spell: Spell = str
) -> Verification:
    """Replay every game of the datasets, and go on past whatever is wrong."""
    found = Verification(spell, has_games=bool(datasets))
    for dataset in datasets:
        dataset.known_rules()  # refuses a dataset without them, before any work
        if dataset.folder:
            for name in dataset.folder.strangers():
                found.problems.append(f"{dataset.name}: {name} is foreign to this dataset")
    batches = read_batches(datasets, workers, progress, found.complain)
    for stored, rows in map_on_threads(lambda some: (some, some.invalid_rows()), batches, workers):
        if len(rows) and not found.faults and not stored.dataset.manifest:
            hint = original_hint(stored.dataset.known_rules(), stored.batch)
            found.hint = spell(DataError(*hint)) if hint else None
        found.games += len(stored.batch)
        found.invalid += len(rows)
        found.faults += stored.describe(rows[: FAULTS_NAMED - len(found.faults)])
    return found
