"""What the two sinks of an export are given, and what they must do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from connectgen.core.errors import Progress
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.datasets import Dataset
from connectgen.datasets.writing.outputs import Destination
from connectgen.rows.counts import Totals
from connectgen.rows.maker import RowMaker


@dataclass
class Sink(ABC):
    """Where an export's rows go. It is claimed first, so that a refusal comes before any work."""

    to: Destination
    datasets: Sequence[Dataset]
    manifest: Manifest  # as far as it is known before the rows are made
    progress: Progress

    @abstractmethod
    def claimed(self, maker: RowMaker) -> AbstractContextManager[None]:
        """Lock the outputs. On leaving, throw away whatever is unfinished."""

    @abstractmethod
    def write(self, maker: RowMaker) -> tuple[dict[str, int], Totals]:
        """Make and write all the rows. Returns their number by output, and the run's totals."""


def with_facts(manifest: Manifest, **facts: Any) -> Manifest:
    """Return an export's manifest with more entries beside its options, such as `rows`."""
    assert manifest.export
    return replace(manifest, export=manifest.export | facts)
