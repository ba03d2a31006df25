"""Replaying datasets to check them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from connectgen.analysis.faults import describe_faults, invalid_games
from connectgen.model.batch import Array
from connectgen.model.errors import DataError
from connectgen.run import Progress, silent
from connectgen.run.datasets import Dataset
from connectgen.run.reading import Located, map_batches, read_batches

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
    for located, rows in map_batches(lambda some: (some, _invalid(some)), batches, workers):
        found.games += len(located.batch)
        found.invalid += len(rows)
        found.faults += _describe(located, rows[: FAULTS_NAMED - len(found.faults)])
    return found


def require_valid(located: Located) -> None:
    """The gate between files and the kernels that trust their moves."""
    for fault in _describe(located, _invalid(located)[:1]):
        raise DataError(str(fault))


def _invalid(located: Located) -> Array:
    return invalid_games(located.dataset.known_rules(), located.batch, located.resignations)


def _describe(located: Located, rows: Array) -> list[Fault]:
    described = describe_faults(located.dataset.known_rules(), located.batch, rows)
    name, first = located.source.name, located.first
    return [Fault(name, first + row, ply, cause) for row, ply, cause in described]
