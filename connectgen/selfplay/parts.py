"""The parts of a folder of self-play. Part k is the same whoever writes it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

from connectgen.analysis.statistics import Summary, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import DataError
from connectgen.core.numbers import round_size
from connectgen.core.stop import Stop
from connectgen.datasets.folders.folder import Folder, ForeignPart, part_name
from connectgen.datasets.folders.writer import LEAST_PART_PLIES, largest_part, write_part
from connectgen.datasets.formats.interface import Damage
from connectgen.datasets.manifest import Manifest
from connectgen.players.python import code_digest
from connectgen.selfplay.chunks import chunk_size
from connectgen.selfplay.driver import SelfPlay, game_seconds, games_at_once
from connectgen.selfplay.settings import Settings

PART_SECONDS = 5.0


def folder_plan(settings: Settings, games: range) -> Manifest:
    fewest = LEAST_PART_PLIES / settings.rules.max_plies
    by_time = round_size(max(PART_SECONDS / game_seconds(settings), fewest))
    by_time = max(by_time, games_at_once(settings)[1])
    size = min(by_time, largest_part(settings.rules.max_plies))
    return replace(settings.manifest(games), part_size=size, code=code_digest(settings.players))


class WrittenPart(NamedTuple):
    summary: Summary
    size: int
    playing: float  # seconds, and 0 for a part that was there already
    waiting: float  # seconds spent waiting for the disk


@dataclass(frozen=True)
class PartJob:
    settings: Settings
    folder: Folder
    parts: range  # this run's

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[tuple[int, Path]], WrittenPart]]:
        with SelfPlay(self.settings, stop) as table:
            yield lambda task: self._provide(table, *task)

    def _provide(self, table: SelfPlay, part: int, place: Path) -> WrittenPart:
        path = place / part_name(part)
        summaries = list[Summary]()
        playing = waiting = 0.0

        def counted(batch: Batch) -> Batch:
            before = self.parts.index(part) * self.folder.part_size
            summaries.append(summarise(batch, before + sum(each.tally.games for each in summaries)))
            return batch

        def play(games: range) -> Iterator[Batch]:
            nonlocal playing, waiting
            size = chunk_size(self.settings)
            for start in range(0, len(games), size):
                table.stop.check()
                began = time.perf_counter()
                batch = table.play(games[start : start + size])
                playing += time.perf_counter() - began
                began = time.perf_counter()
                busy = time.thread_time()
                yield counted(batch)
                waiting += time.perf_counter() - began - (time.thread_time() - busy)

        if not (path.exists() and self._recount(part, counted)):
            summaries.clear()
            manifest = self.folder.manifest_of(part)
            first = manifest.first_id
            written = write_part(path, play(range(first, first + manifest.count)), manifest)
            waiting += written.flushing
        return WrittenPart(Summary.joined(summaries), path.stat().st_size, playing, waiting)

    def _recount(self, part: int, count: Callable[[Batch], Batch]) -> bool:
        """False if the part is damaged or short, and must be written again."""
        foreign = None
        try:
            try:
                source = self.folder.open_part(part)
            except ForeignPart as error:  # or else it only looks so, because it is damaged
                source = self.folder.read_part(part)
                foreign = error
            for piece in source.pieces():
                count(cast(Batch, piece.decode()))
        except (DataError, Damage):
            return False
        if foreign:
            raise DataError(f"{foreign}; move it away")
        return True
