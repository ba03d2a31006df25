"""Checking datasets: games are replayed, and folders of rows are read whole."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from connectgen.analysis.faults import Fault, original_hint
from connectgen.core.errors import DataError, Progress, reporting, silent
from connectgen.datasets.folders.folder import folder_manifest
from connectgen.datasets.folders.row_checks import check_folder
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.batches import InvalidRecord, read_batches
from connectgen.datasets.reading.datasets import Dataset
from connectgen.parallel.threads import map_on_threads

FAULTS_NAMED = 10
RECORDS_NAMED = 100


@dataclass
class Verification:
    games: int = 0
    invalid: int = 0
    faults: list[Fault] = field(default_factory=list)  # of the first few invalid games
    problems: list[str] = field(default_factory=list)  # with whole files and SGF records
    hint: str | None = None
    bad_records: int = 0
    rows: int | None = None  # the sound ones, if any input is a folder of rows

    def add_row_folder(
        self, path: Path, manifest: Manifest, workers: int, progress: Progress = silent
    ) -> None:
        checked = check_folder(path, manifest, workers, progress)
        self.rows = (self.rows or 0) + checked.rows
        self.problems += checked.problems

    def complain(self, error: DataError) -> None:
        if isinstance(error, InvalidRecord):
            self.games, self.invalid = self.games + 1, self.invalid + 1
            self.bad_records += 1
            if self.bad_records > RECORDS_NAMED:
                return
        self.problems.append(str(error))

    @property
    def is_whole(self) -> bool:
        return len(self.problems) == min(self.bad_records, RECORDS_NAMED)

    def to_json(self) -> dict[str, Any]:
        faults = [fault._asdict() for fault in self.faults]
        found = {"games": self.games, "invalid": self.invalid, "faults": faults}
        if self.rows is not None:
            found["rows"] = self.rows
        return found | {"problems": self.problems} | ({"hint": self.hint} if self.hint else {})


def row_folders(inputs: Sequence[str]) -> dict[str, Manifest]:
    """Return the inputs that are folders of training rows, with their manifests."""
    found = {}
    for name in filter(os.path.isdir, inputs):
        with reporting(DataError, f"read {name}"):
            manifest = folder_manifest(Path(name))
        if manifest and manifest.export:
            found[name] = manifest
    return found


def verify(datasets: Sequence[Dataset], workers: int, progress: Progress = silent) -> Verification:
    found = Verification()
    for dataset in datasets:
        dataset.known_rules()
        for name in dataset.folder.strangers() if dataset.folder else ():
            found.problems.append(f"{dataset.name}: {name} is foreign to this dataset")
    batches = read_batches(datasets, workers, progress, found.complain)
    for stored, rows in map_on_threads(lambda some: (some, some.invalid_rows()), batches, workers):
        if len(rows) and not found.faults and not stored.dataset.manifest:
            found.hint = original_hint(stored.dataset.known_rules(), stored.batch)
        found.games += len(stored.batch)
        found.invalid += len(rows)
        found.faults += stored.describe(rows[: FAULTS_NAMED - len(found.faults)])
    return found
