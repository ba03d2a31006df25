"""Streaming the games of datasets, decoded side by side and delivered in order."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from connectgen.analysis.faults import Fault, describe_faults, invalid_games
from connectgen.core.batch import NO_HASH, Array, Batch
from connectgen.core.errors import DataError, Progress, UsageError, log, silent
from connectgen.datasets.formats.interface import Damage, Piece, Sifted, Source
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.datasets import Dataset
from connectgen.games.playing.replay import replay
from connectgen.games.spec import Rules
from connectgen.parallel.pool import Apply, Pool, open_pool
from connectgen.parallel.threads import Inline, map_on_threads, pool_for

Complain = Callable[[DataError], None]

MAX_DECODERS = 8  # one thread finds the pieces, and cannot feed more
MANY_RECORDS = 500  # of SGF, which pay for starting processes


def shared_rules(datasets: Sequence[Dataset]) -> Rules | None:
    """They may differ in the options that vary by game, and beside imported games in strictness."""
    imported = any(dataset.imported for dataset in datasets)
    first = min(datasets, key=lambda dataset: dataset.imported)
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


def required_rules(datasets: Sequence[Dataset]) -> Rules:
    """Like `shared_rules`, for the jobs that cannot do without them."""
    return shared_rules(datasets) or datasets[0].known_rules()


def merged_columns(datasets: Sequence[Dataset]) -> frozenset[str]:
    """An option gets a column where the datasets' rules give it different values."""
    return frozenset().union(*(dataset.columns for dataset in datasets), _differing(datasets))


def _differing(datasets: Sequence[Dataset]) -> set[str]:
    pairs = {
        pair for dataset in datasets if dataset.rules for pair in dataset.rules.varying.items()
    }
    return {name for name, count in Counter(name for name, _ in pairs).items() if count > 1}


def total_games(datasets: Sequence[Dataset], roughly: bool = False) -> int | None:
    counts = [
        (dataset.source.at_most if roughly and dataset.source else None) or dataset.games
        for dataset in datasets
    ]
    return None if None in counts else sum(filter(None, counts))


def merged_manifest(datasets: Sequence[Dataset]) -> Manifest:
    """Its count is -1 until the games are counted, unless every input's is known."""
    known = [dataset.manifest for dataset in datasets if dataset.manifest]
    flagged = "".join(manifest.ai_sides for manifest in known)
    flagged += "".join(dataset.source.ai_sides for dataset in datasets if dataset.source)
    count = None if any(dataset.skip_invalid for dataset in datasets) else total_games(datasets)
    imported = any(dataset.imported for dataset in datasets)
    mixed = bool(_differing(datasets)) or any(manifest.mixed for manifest in known)
    return Manifest(
        count or -1,
        shared_rules(datasets),
        tuple(run for manifest in known for run in manifest.runs),
        any(manifest.resignations for manifest in known),
        imported=imported,
        mixed=mixed and not imported,
        reordered=any(manifest.reordered for manifest in known),
        ai_sides="".join(side for side in "xo" if side in flagged),
    )


class InvalidRecord(DataError):
    """A record that is no playable game. The rest of its file is sound."""


@dataclass(frozen=True)
class FileBatch:
    """A batch, with the file and the place that it came from."""

    batch: Batch
    dataset: Dataset
    source: Source
    first: int  # the number of games before it in its file

    def section(self, start: int, stop: int) -> "FileBatch":
        return replace(self, batch=self.batch.section(start, stop), first=self.first + start)

    def __reduce__(self) -> tuple[Any, ...]:
        """To another process goes only what is needed to check the games, and to name a fault."""
        dataset = Dataset(self.dataset.name, self.dataset.manifest, self.dataset.rules)
        source = Source(self.source.name, None, None, partial(iter, ()))
        return FileBatch, (self.batch, dataset, source, self.first)

    def sections(self, size: int) -> Iterator["FileBatch"]:
        return (self.section(start, start + size) for start in range(0, len(self.batch), size))

    def invalid_rows(self) -> Array:
        resignations = bool(self.dataset.manifest and self.dataset.manifest.resignations)
        return invalid_games(self.dataset.known_rules(), self.batch, resignations)

    def describe(self, rows: Array) -> list[Fault]:
        described = describe_faults(self.dataset.known_rules(), self.batch, rows)
        return [Fault(self.source.name, self.first + row, *rest) for row, *rest in described]  # type: ignore[arg-type]

    def require_valid(self) -> None:
        """Kernels check no moves, so games from a file must pass this before they reach one."""
        for fault in self.describe(self.invalid_rows()[:1]):
            raise DataError(str(fault))


def read_batches(
    datasets: Sequence[Dataset],
    workers: int,
    progress: Progress = silent,
    complain: Complain | None = None,
    decoders: int = MAX_DECODERS,
) -> Iterator[FileBatch]:
    """Damage raises DataError. Given `complain`, it is passed there, and reading goes on."""
    for dataset in datasets:
        if missing := dataset.missing_parts():
            (complain or _raise)(missing)
    done = 0
    total = total_games(datasets, roughly=True)
    for dataset in datasets:
        reader = _Reader(dataset, workers, complain, decoders)
        for stored in reader.batches():
            yield stored
            progress(done := done + len(stored.batch), total)


def merged_batches(
    datasets: Sequence[Dataset],
    workers: int,
    progress: Progress = silent,
    decoders: int = MAX_DECODERS,
) -> Iterator[FileBatch]:
    """Like `read_batches`, with the same columns in all. A merge renumbers `game_id`."""
    count = 0
    columns = merged_columns(datasets)
    for stored in read_batches(datasets, workers, progress, decoders=decoders):
        rules = stored.dataset.rules
        batch = stored.batch.with_columns(columns, rules.varying if rules else {})
        yield replace(stored, batch=batch.numbered_from(count) if datasets[1:] else batch)
        count += len(batch)


def read_game(dataset: Dataset, index: int) -> FileBatch:
    """One game, by its position from 0. Pieces that know their size are passed over."""
    if missing := dataset.missing_parts():
        raise missing
    file = 0
    wanted = index
    reader = _Reader(dataset, 1, None, 1)
    if dataset.folder:
        _check_index(dataset, index, dataset.folder.manifest.count)
        file, wanted = divmod(index, dataset.folder.part_size)
    source = dataset.files()[file]()
    first = 0
    found = []
    for piece in source.pieces():
        count = piece.games
        if count is None or first <= wanted < first + count:
            stored = reader.locate(_decode(piece), source, first)
            count = len(stored.batch)
            row = wanted - first
            if 0 <= row < count:
                found.append(stored.section(row, row + 1))
                if source.holds_gil:
                    return found[0]
        first += count
    _check_count(source, first)
    _check_index(dataset, wanted, first)
    return found[0]


class _Reader:
    def __init__(
        self, dataset: Dataset, workers: int, complain: Complain | None, decoders: int
    ) -> None:
        self.dataset = dataset
        self.workers = workers
        self.complain = complain
        self.decoders = min(workers, decoders, MAX_DECODERS)
        self.sources: deque[Source | None] = deque()  # of the pieces in flight
        self.skipped: list[str] = []  # the faults of the first games that were left out
        self.skipped_count = 0
        self.remarks: Counter[str] = Counter()
        self.first_remarked: dict[str, str] = {}

    def batches(self) -> Iterator[FileBatch]:
        batches = self._decoded()
        if self.dataset.skip_invalid:
            batches = self._valid(batches)
        yield from (stored for stored in batches if len(stored.batch))
        if self.skipped_count:
            count = f"{self.skipped_count:,}"
            name = self.dataset.name
            log.warning("%s: left out %s invalid games, such as %s", name, count, self.skipped[0])
        for remark, times in self.remarks.items():
            records = "1 record" if times == 1 else f"{times:,} records"
            log.warning("in %s, such as %s, %s", records, self.first_remarked[remark], remark)

    def _decoded(self) -> Iterator[FileBatch]:
        first = 0
        failed = False
        with self._pool() as pool:
            for decoded in pool.map(self._pieces()):
                source: Any = self.sources.popleft()
                try:
                    if decoded is None and not failed:
                        if self.skipped and not first:
                            raise DataError(f"{source.name} holds no games: {self.skipped[0]}")
                        _check_count(source, first)
                    elif not failed:
                        stored = self.locate(decoded, source, first)
                        first += len(stored.batch)
                        yield stored
                except DataError as error:
                    failed = True
                    (self.complain or _raise)(error)
                if decoded is None:
                    first = 0
                    failed = False

    def _valid(self, batches: Iterator[FileBatch]) -> Iterator[FileBatch]:
        for stored, rows in map_on_threads(lambda b: (b, b.invalid_rows()), batches, self.workers):
            self.skipped = self.skipped or [str(fault) for fault in stored.describe(rows[:1])]
            self.skipped_count += len(rows)
            keep = np.ones(len(stored.batch), np.bool_)
            keep[rows] = False
            yield replace(stored, batch=stored.batch.where(keep))

    def _pool(self) -> Pool:
        source = self.dataset.source
        if not (source and source.holds_gil):
            pool = pool_for(_decode, self.decoders)
            pool.window = min(pool.window, self.decoders + 1)  # decoded pieces are large
            return pool
        if self.workers == 1 or (source.at_most or 0) <= MANY_RECORDS:
            return Inline(_decode)
        replay(self.dataset.known_rules(), Batch.of([]))  # compile here, and not in each worker
        return open_pool(Apply(_decode), self.workers, wants_processes=True, on_threads=1)

    def _pieces(self) -> Iterator[Piece | DataError | None]:
        """Each file's pieces, then None. Errors are yielded too, so that they surface in order."""
        for open_file in self.dataset.files():
            source = None
            try:
                source = open_file()
                for piece in source.pieces():
                    self.sources.append(source)
                    yield piece
            except DataError as error:
                self.sources.append(source)
                yield error
            self.sources.append(source)
            yield None

    def locate(self, decoded: Any, source: Source, first: int) -> FileBatch:
        if isinstance(decoded, Damage):
            raise DataError(f"{source.name}, game {first + decoded.game}: {decoded.cause}")
        if isinstance(decoded, DataError):
            raise decoded
        (batch, faults, remarks), wild = decoded
        for remark, place in remarks:
            self.remarks[remark] += 1
            self.first_remarked.setdefault(remark, place)
        if self.dataset.skip_invalid:
            self.skipped = self.skipped or faults
            self.skipped_count = self.skipped_count + len(faults)
        elif self.complain:
            for fault in faults:
                self.complain(InvalidRecord(fault))
        elif faults:
            raise InvalidRecord(f"{faults[0]} (--skip-invalid leaves such records out)")
        elif wild is not None:
            cause = "a move is not a position hash, a whole number from 0 to 65535"
            raise DataError(f"{source.name}, game {first + wild}: {cause}")
        manifest = source.manifest
        if not source.numbered:
            batch = batch.numbered_from(first + (manifest.first_id if manifest else 0))
        if batch.opening is None and manifest and manifest.has_openings:
            unplaced = source.games is not None and not source.numbered  # rows may have been moved
            openings = replace(manifest, reordered=manifest.reordered or unplaced).openings_of
            opening = np.minimum(openings(batch.game_id), batch.plies).astype(np.int16)
            batch = replace(batch, opening=opening)
        return FileBatch(batch, self.dataset, source, first)


def _decode(piece: Piece | DataError | None) -> Any:
    """The piece as `Sifted`, and the row of its first game with a move that is no hash."""
    if not isinstance(piece, Piece):
        return piece
    try:
        decoded = piece.decode()
    except (Damage, DataError) as error:
        return error
    sifted = decoded if isinstance(decoded, Sifted) else Sifted(decoded, [])
    wild = np.flatnonzero(sifted.batch.moves == NO_HASH)[:1]
    rows = sifted.batch.offsets.searchsorted(wild, "right") - 1
    return sifted, int(rows[0]) if len(rows) else None


def _check_index(dataset: Dataset, index: int, count: int) -> None:
    if index >= count:
        raise UsageError(f"{dataset.name} has no game {index}: --index runs from 0 to {count - 1}")


def _raise(error: DataError) -> None:
    raise error


def _check_count(source: Source, count: int) -> None:
    if source.games not in (None, count):
        raise DataError(f"{source.name} is damaged: {count:,} of its games could be read")
    if source.games is None and source.manifest and source.manifest.count != count:
        raise DataError(
            f"{source.name} holds {count:,} games, but its manifest says "
            f"{source.manifest.count:,}: it was cut short or edited; if you meant that, "
            "remove the manifest and give --game"
        )
    if not count:
        raise DataError(f"{source.name} holds no games")
