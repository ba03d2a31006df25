"""Streaming the games of datasets, decoded side by side and delivered in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import DataError, UsageError
from connectgen.core.progress import Progress, silent
from connectgen.parallel.threads import Threads
from connectgen.storage.datasets import Dataset, total_games
from connectgen.storage.formats.interface import NO_HASH, Damage, Piece, Source

T = TypeVar("T")
Complain = Callable[[DataError], None]

MAX_DECODERS = 8  # one thread finds the pieces, and cannot feed more


@dataclass(frozen=True)
class FileBatch:
    """A batch, and where it lies."""

    batch: Batch
    dataset: Dataset
    source: Source
    first: int  # the number of games before it in its file

    @property
    def resignations(self) -> bool:
        return bool(self.dataset.manifest and self.dataset.manifest.resignations)

    def place(self, row: int) -> str:
        return f"{self.source.name}, game {self.first + row}"

    def sections(self, size: int) -> Iterator["FileBatch"]:
        for start in range(0, len(self.batch), size):
            yield replace(
                self, batch=self.batch.section(start, start + size), first=self.first + start
            )

    def openings(self) -> Array:
        """The random plies of each game. Where that cannot be told, the most that it can be."""
        manifest, count = self.source.manifest, len(self.batch)
        runs = manifest.runs if manifest else ()
        if manifest and manifest.intact and self.first + count <= manifest.count:
            runs = manifest.section(self.first, count).runs
            return np.repeat([run.opening for run in runs], [run.count for run in runs])
        return np.full(count, max((run.opening for run in runs), default=0))


def read_batches(
    datasets: Sequence[Dataset],
    workers: int,
    progress: Progress = silent,
    complain: Complain | None = None,
) -> Iterator[FileBatch]:
    """Damage raises DataError. Given `complain`, it is passed there, and reading goes on."""
    done, total = 0, total_games(datasets)
    for dataset in datasets:
        if missing := dataset.missing_parts():
            (complain or _raise)(missing)
    with Threads(lambda _: nullcontext(_decode), min(workers, MAX_DECODERS)) as pool:
        first, failed = 0, False
        for dataset, source, decoded in pool.map(_pieces(datasets)):
            try:
                if decoded is None and not failed:
                    _check_count(source, first)
                elif not failed:
                    stored = _locate(decoded, dataset, source, first, strict=complain is None)
                    first, done = first + len(decoded), done + len(decoded)
                    if len(decoded):
                        yield stored
                    progress(done, total)
            except DataError as error:
                failed = True
                (complain or _raise)(error)
            if decoded is None:
                first, failed = 0, False


def numbered_batches(
    datasets: Sequence[Dataset], workers: int, progress: Progress = silent
) -> Iterator[FileBatch]:
    """Like `read_batches`, but several inputs are a merge, which renumbers `game_id`."""
    count = 0
    for stored in read_batches(datasets, workers, progress):
        yield (replace(stored, batch=stored.batch.numbered_from(count)) if datasets[1:] else stored)
        count += len(stored.batch)


def map_batches(
    function: Callable[[FileBatch], T], batches: Iterator[FileBatch], workers: int
) -> Iterator[T]:
    with Threads(lambda _: nullcontext(function), workers) as pool:
        yield from pool.map(batches)


def read_game(dataset: Dataset, index: int) -> FileBatch:
    """One game, by its position from 0. Pieces that know their size are passed over."""
    if missing := dataset.missing_parts():
        raise missing
    file, wanted = 0, index
    if dataset.folder:
        _check_index(dataset, index, dataset.folder.manifest.count)
        file, wanted = divmod(index, dataset.folder.part_size)
    source, first, found = dataset.files()[file](), 0, []
    for piece in source.pieces():
        count = piece.games
        if count is None or first <= wanted < first + count:
            stored = _locate(_decode((dataset, source, piece))[2], dataset, source, first, True)
            count, row = len(stored.batch), wanted - first
            if 0 <= row < count:
                found.append(
                    replace(stored, batch=stored.batch.section(row, row + 1), first=wanted)
                )
        first += count
    _check_count(source, first)
    _check_index(dataset, wanted, first)
    return found[0]


def _check_index(dataset: Dataset, index: int, count: int) -> None:
    if index >= count:
        raise UsageError(f"{dataset.name} has no game {index}: --index runs from 0 to {count - 1}")


def _raise(error: DataError) -> None:
    raise error


def _pieces(datasets: Sequence[Dataset]) -> Iterator[tuple[Dataset, Any, Any]]:
    """Each file's pieces, then None. An error travels as a piece, to come out in its turn."""
    for dataset in datasets:
        for open_file in dataset.files():
            source = None
            try:
                source = open_file()
                for piece in source.pieces():
                    yield dataset, source, piece
            except DataError as error:
                yield dataset, source, error
            yield dataset, source, None


def _decode(task: tuple[Dataset, Any, Any]) -> tuple[Dataset, Any, Any]:
    dataset, source, piece = task
    try:
        return dataset, source, piece.decode() if isinstance(piece, Piece) else piece
    except (Damage, DataError) as error:
        return dataset, source, error


def _locate(decoded: Any, dataset: Dataset, source: Source, first: int, strict: bool) -> FileBatch:
    if isinstance(decoded, Batch) and strict and (wild := decoded.moves == NO_HASH).any():
        row = int(np.searchsorted(decoded.offsets, wild.argmax(), side="right")) - 1
        decoded = Damage(row, "a move is not a position hash, a whole number from 0 to 65535")
    if isinstance(decoded, Damage):
        raise DataError(f"{source.name}, game {first + decoded.game}: {decoded.cause}")
    if isinstance(decoded, DataError):
        raise decoded
    if not source.numbered:
        decoded = decoded.numbered_from(
            first + (source.manifest.first_id if source.manifest else 0)
        )
    return FileBatch(decoded, dataset, source, first)


def _check_count(source: Source, count: int) -> None:
    if source.manifest and source.manifest.count != count:
        raise DataError(
            f"{source.name} holds {count:,} games, but its manifest says "
            f"{source.manifest.count:,}: it was cut short or edited"
        )
    if not count:
        raise DataError(f"{source.name} holds no games")
