"""Replaying datasets to check them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from connectgen.analysis.faults import describe_faults, invalid_games
from connectgen.core.batch import Array
from connectgen.core.errors import DataError
from connectgen.core.progress import Progress, silent
from connectgen.storage.datasets import Dataset
from connectgen.storage.reading import FileBatch, map_batches, read_batches

FAULTS_NAMED = 10


class Fault(NamedTuple):
    file: str
    game: int
    ply: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, game {self.game}, ply {self.ply}: {self.cause}"


@dataclass
class Verification:
    games: int = 0
    invalid: int = 0
    faults: list[Fault] = field(default_factory=list)  # of the first few invalid games
    problems: list[str] = field(default_factory=list)  # with whole files

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"faults": [fault._asdict() for fault in self.faults]}


def verify(datasets: Sequence[Dataset], workers: int, progress: Progress = silent) -> Verification:
    found = Verification()
    for dataset in datasets:
        dataset.known_rules()
        for name in dataset.folder.strangers() if dataset.folder else ():
            found.problems.append(f"{dataset.name}: {name} is foreign to this dataset")
    batches = read_batches(
        datasets, workers, progress, lambda error: found.problems.append(str(error))
    )
    for stored, rows in map_batches(lambda some: (some, _invalid(some)), batches, workers):
        found.games += len(stored.batch)
        found.invalid += len(rows)
        found.faults += _describe(stored, rows[: FAULTS_NAMED - len(found.faults)])
    return found


def require_valid(stored: FileBatch) -> None:
    """The gate between files and the kernels that trust their moves."""
    for fault in _describe(stored, _invalid(stored)[:1]):
        raise DataError(str(fault))


def _invalid(stored: FileBatch) -> Array:
    return invalid_games(stored.dataset.known_rules(), stored.batch, stored.resignations)


def _describe(stored: FileBatch, rows: Array) -> list[Fault]:
    described = describe_faults(stored.dataset.known_rules(), stored.batch, rows)
    name, first = stored.source.name, stored.first
    return [Fault(name, first + row, ply, cause) for row, ply, cause in described]
