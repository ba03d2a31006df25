"""Reading several datasets as one stream of batches, and saying beforehand what it will hold.

A file is read in pieces, which `decoding.py` turns into batches. Here each batch gets its game
numbers and its place in its file, and whatever was wrong with it is raised, passed on or counted.
Moves are not checked for legality unless invalid games are to be skipped: see `FileBatch`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from connectgen.analysis.faults import Fault, describe_faults, invalid_games
from connectgen.core.batch import Array, Batch
from connectgen.core.errors import Argument, DataError, Progress, UsageError, log, silent
from connectgen.datasets.formats.interface import Damage, Source
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.datasets import Dataset
from connectgen.datasets.reading.decoding import MAX_DECODERS, decode, decoded_pieces
from connectgen.datasets.reading.stated import GAME
from connectgen.games.spec import Rules
from connectgen.parallel.threads import map_on_threads

Datasets = Sequence[Dataset]
Complain = Callable[[DataError], None]  # takes an error in place of its being raised


def shared_rules(datasets: Datasets) -> Rules | None:
    """Return the rules that cover all the datasets, or None if none of them says any.

    They may differ in an option that varies by game, such as komi. Where some games are imported,
    they may also differ in strictness, as simple ko does from superko.
    """
    imported = any(dataset.imported for dataset in datasets)
    first = min(datasets, key=lambda dataset: dataset.imported)  # our own games set the rules
    rules = first.rules
    for other in datasets:
        if other.rules != rules:
            ours = rules or first.known_rules()
            theirs = other.known_rules()
            rules = ours.covering(theirs)
            if not rules or not (imported or rules == ours == theirs.with_options_of(ours)):
                raise DataError(
                    f"the inputs have different rules: {first.name} is {first.rules}, "
                    f"but {other.name} is {theirs}"
                )
    return rules


def required_rules(datasets: Datasets) -> Rules:
    """Return the shared rules, or raise the error that asks the user for them."""
    return shared_rules(datasets) or datasets[0].known_rules()


def merged_columns(datasets: Datasets) -> frozenset[str]:
    """Return the optional columns of a merge: each dataset's, and the options that differ."""
    return frozenset(_differing_options(datasets)).union(*(each.columns for each in datasets))


def _differing_options(datasets: Datasets) -> set[str]:
    """Return the names of the options, such as komi, that the datasets give different values."""
    values = [dataset.rules.varying for dataset in datasets if dataset.rules]
    return {name for own in values for name in own if own[name] != values[0].get(name)}


def total_games(datasets: Datasets, roughly: bool = False) -> int | None:
    """Return the number of games, or None if it is unknown. `roughly` accepts an upper bound."""
    total = 0
    for dataset in datasets:
        if roughly and dataset.source and dataset.source.at_most:
            total += dataset.source.at_most
        elif dataset.games is None:
            return None
        else:
            total += dataset.games
    return total


def merged_manifest(datasets: Datasets) -> Manifest:
    """Return the manifest of a merge. Its count is -1 where only reading the games can tell."""
    known = [dataset.manifest for dataset in datasets if dataset.manifest]
    sources = [dataset.source for dataset in datasets if dataset.source]
    flagged = "".join(each.ai_sides for each in known + sources)
    count = None if any(dataset.skip_invalid for dataset in datasets) else total_games(datasets)
    imported = any(dataset.imported for dataset in datasets)
    mixed = bool(_differing_options(datasets)) or any(manifest.mixed for manifest in known)
    return Manifest(
        count=count or -1,
        rules=shared_rules(datasets),
        runs=tuple(run for manifest in known for run in manifest.runs),
        resignations=any(manifest.resignations for manifest in known),
        imported=imported,
        mixed=mixed and not imported,
        reordered=any(manifest.reordered for manifest in known),
        ai_sides="".join(side for side in "xo" if side in flagged),
    )


class InvalidRecord(DataError):
    """A record that is no playable game. The rest of its file is sound."""


@dataclass(frozen=True)
class FileBatch:
    """A batch, with the file and the place that it came from. Its moves may still be illegal."""

    batch: Batch
    dataset: Dataset
    source: Source
    first: int  # the number of games before it in its file

    def section(self, start: int, stop: int) -> "FileBatch":
        """Return the games from row `start` up to row `stop`."""
        return replace(self, batch=self.batch.section(start, stop), first=self.first + start)

    def sections(self, size: int) -> Iterator["FileBatch"]:
        """Yield the games `size` at a time."""
        return (self.section(start, start + size) for start in range(0, len(self.batch), size))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only what another process needs to check the games, and to name a fault."""
        dataset = Dataset(self.dataset.name, self.dataset.manifest, self.dataset.rules)
        source = Source(self.source.name, None, None, pieces=partial(iter, ()))
        return FileBatch, (self.batch, dataset, source, self.first)

    def invalid_rows(self) -> Array:
        """Replay the games, and return the rows of those with an illegal move or a false claim."""
        resignations = bool(self.dataset.manifest and self.dataset.manifest.resignations)
        return invalid_games(self.dataset.known_rules(), self.batch, resignations)

    def describe(self, rows: Array) -> list[Fault]:
        """Say what is wrong with each of these invalid games, and where it is in its file."""
        described = describe_faults(self.dataset.known_rules(), self.batch, rows)
        return [Fault(self.source.name, self.first + row, *rest) for row, *rest in described]  # type: ignore[arg-type]

    def require_valid(self) -> None:
        """Raise DataError for the first invalid game.

        Kernels check no moves, so games from a file must pass this before they reach one.
        """
        if faults := self.describe(self.invalid_rows()[:1]):
            raise DataError(str(faults[0]))


def read_batches(
    datasets: Datasets,
    workers: int,
    progress: Progress = silent,
    complain: Complain | None = None,
    decoders: int = MAX_DECODERS,
) -> Iterator[FileBatch]:
    """Yield the games of the datasets in order, decoded on at most `decoders` threads.

    Damage raises DataError. Given `complain`, the error is passed there, and reading goes on.
    """
    for dataset in datasets:
        if missing := dataset.missing_parts():
            _report(missing, complain)
    done = 0
    total = total_games(datasets, roughly=True)
    for dataset in datasets:
        for stored in _Reader(dataset, complain).batches(workers, decoders):
            yield stored
            done += len(stored.batch)
            progress(done, total)


def merged_batches(
    datasets: Datasets, workers: int, progress: Progress = silent, decoders: int = MAX_DECODERS
) -> Iterator[FileBatch]:
    """Yield what `read_batches` does, with the same columns in all. A merge renumbers `game_id`."""
    count = 0
    columns = merged_columns(datasets)
    for stored in read_batches(datasets, workers, progress, decoders=decoders):
        rules = stored.dataset.rules
        batch = stored.batch.with_columns(columns, rules.varying if rules else {})
        if len(datasets) > 1:
            batch = batch.numbered_from(count)
        yield replace(stored, batch=batch)
        count += len(batch)


def read_game(dataset: Dataset, index: int) -> FileBatch:
    """Return one game, by its position from 0. Other pieces are decoded only to be counted."""
    if missing := dataset.missing_parts():
        raise missing
    file = 0
    if dataset.folder:
        _check_index(dataset, index, dataset.folder.manifest.count)
        file, index = divmod(index, dataset.folder.part_size)
    source = dataset.files()[file]()
    reader = _Reader(dataset, None)
    first = 0
    for piece in source.pieces():
        count = piece.games
        row = index - first
        if count is None or 0 <= row < count:
            stored = reader.accept(decode(piece), source, first)
            count = len(stored.batch)
            if 0 <= row < count:
                found = stored.section(row, row + 1)
                if source.at_most:  # SGF, which states no count to be checked by reading on
                    return found
        first += count
    _check_count(source, first)
    _check_index(dataset, index, first)
    return found


class _Reader:
    """Reads one dataset, and keeps count of what it skipped and of what was odd."""

    def __init__(self, dataset: Dataset, complain: Complain | None) -> None:
        self.dataset = dataset
        self.complain = complain
        self.skipped = 0
        self.first_skipped = ""  # the place and the fault of that game
        self.remarks: Counter[str] = Counter()
        self.first_remarked: dict[str, str] = {}  # by remark, the place of its first record

    def batches(self, workers: int, decoders: int) -> Iterator[FileBatch]:
        """Yield every batch that has games, and then log the counts."""
        batches = self._accepted(workers, decoders)
        if self.dataset.skip_invalid:
            batches = self._without_invalid(batches, workers)
        yield from (stored for stored in batches if len(stored.batch))
        if self.skipped:
            log.warning(
                f"{self.dataset.name}: left out {self.skipped:,} invalid games, "
                f"such as {self.first_skipped}"
            )
        for remark, times in self.remarks.items():
            records = "1 record" if times == 1 else f"{times:,} records"
            log.warning("in %s, such as %s, %s", records, self.first_remarked[remark], remark)

    def _accepted(self, workers: int, decoders: int) -> Iterator[FileBatch]:
        """Yield each piece's batch. After an error, the rest of its file is passed over."""
        first = 0
        has_failed = False
        for source, decoded in decoded_pieces(self.dataset, workers, decoders):
            is_end_of_file = decoded is None
            if not has_failed:
                try:
                    if not is_end_of_file:
                        stored = self.accept(decoded, source, first)
                        first += len(stored.batch)
                        yield stored
                    elif self.skipped and not first:
                        raise DataError(f"{source.name} holds no games: {self.first_skipped}")
                    else:
                        _check_count(source, first)
                except DataError as error:
                    has_failed = True
                    _report(error, self.complain)
            if is_end_of_file:
                first = 0
                has_failed = False

    def _without_invalid(self, batches: Iterator[FileBatch], workers: int) -> Iterator[FileBatch]:
        """Replay the games on threads, and leave out the invalid ones."""
        checked = map_on_threads(lambda stored: (stored, stored.invalid_rows()), batches, workers)
        for stored, rows in checked:
            if rows.size and not self.skipped:
                self.first_skipped = str(stored.describe(rows[:1])[0])
            self.skipped += len(rows)
            keep = np.ones(len(stored.batch), np.bool_)
            keep[rows] = False
            yield replace(stored, batch=stored.batch.where(keep))

    def accept(self, decoded: Any, source: Source, first: int) -> FileBatch:
        """Deal with the faults in what `decode` returned, and return its games.

        `first` is the number of games before the piece in its file.
        """
        if isinstance(decoded, Damage):
            raise DataError(f"{source.name}, game {first + decoded.game}: {decoded.cause}")
        if isinstance(decoded, DataError):
            raise decoded
        batch, faults, remarks = decoded.sifted
        for remark, place in remarks:
            self.remarks[remark] += 1
            self.first_remarked.setdefault(remark, place)
        if self.dataset.skip_invalid:
            if faults and not self.skipped:
                self.first_skipped = faults[0]
            self.skipped += len(faults)
        elif self.complain:
            for fault in faults:
                self.complain(InvalidRecord(fault))
        elif faults:
            raise InvalidRecord(
                f"{faults[0]} (", Argument("skip_invalid", True), " leaves such records out)"
            )
        elif decoded.bad_hash_row is not None:
            raise DataError(
                f"{source.name}, game {first + decoded.bad_hash_row}: "
                "a move is not a position hash, a whole number from 0 to 65535"
            )
        return FileBatch(_completed(batch, source, first), self.dataset, source, first)


def _completed(batch: Batch, source: Source, first: int) -> Batch:
    """Add the game numbers and the lengths of the openings, where the file does not store them."""
    manifest = source.manifest
    if not source.numbered:
        batch = batch.numbered_from(first + (manifest.first_id if manifest else 0))
    if batch.opening is None and manifest and manifest.has_openings:
        if source.games is not None and not source.numbered:  # a table, whose rows may have moved
            manifest = replace(manifest, reordered=True)
        opening = np.minimum(manifest.openings_of(batch.game_id), batch.plies)
        batch = replace(batch, opening=opening.astype(np.int16))
    return batch


def _report(error: DataError, complain: Complain | None) -> None:
    """Pass an error to `complain`, or raise it if there is none."""
    if not complain:
        raise error
    complain(error)


def _check_index(dataset: Dataset, index: int, count: int) -> None:
    """Refuse an index beyond the last of `count` games."""
    if index >= count:
        raise UsageError(
            f"{dataset.name} has no game {index}: ",
            Argument("index"),
            f" runs from 0 to {count - 1}",
        )


def _check_count(source: Source, count: int) -> None:
    """Refuse a file that gave `count` games, if that is none, or not what it claims to hold."""
    if source.games not in (None, count):
        raise DataError(f"{source.name} is damaged: {count:,} of its games could be read")
    if source.games is None and source.manifest and source.manifest.count != count:
        raise DataError(
            f"{source.name} holds {count:,} games, but its manifest says "
            f"{source.manifest.count:,}: it was cut short or edited; if you meant that, "
            "remove the manifest and give ",
            GAME,
        )
    if not count:
        raise DataError(f"{source.name} holds no games")
