"""Playing the *parts* of a folder, which are its Parquet files. Any worker writes the same part."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from connectgen.analysis.statistics import Summary, summarise
from connectgen.core.batch import Batch
from connectgen.core.errors import DataError
from connectgen.core.numbers import round_size
from connectgen.core.stop import Stop
from connectgen.datasets.folders.folder import Folder, ForeignPart, part_name
from connectgen.datasets.folders.game_parts import LEAST_PART_PLIES, largest_part, write_part
from connectgen.datasets.formats.interface import Damage
from connectgen.selfplay.chunks import chunk_size
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import Settings

PART_SECONDS = 5.0  # of work in a part, which is about what each worker loses if the run is killed


def default_part_size(settings: Settings) -> int:
    """Return the number of games in a part. It follows from the settings, so all shards agree."""
    max_plies = settings.rules.max_plies
    by_time = round_size(max(PART_SECONDS / settings.game_seconds, LEAST_PART_PLIES / max_plies))
    _, in_flight = settings.games_at_once
    return min(max(by_time, in_flight), largest_part(max_plies))


@dataclass
class WrittenPart:
    """A part's statistics, and what it cost."""

    first: int  # the number of this run's games before it
    summaries: list[Summary]  # one for each batch, which are joined into one at the end
    size: int = 0  # in bytes
    playing: float = 0  # seconds, and 0 for a part that was there already
    waiting: float = 0  # seconds spent waiting for the disk

    def count(self, batch: Batch) -> None:
        """Add the statistics of the part's next batch."""
        place = self.first + sum(each.tally.games for each in self.summaries)
        self.summaries.append(summarise(batch, place))


@dataclass(frozen=True)
class PartJob:
    """The job that provides a folder's parts. A task is a part's number and where to put it."""

    settings: Settings
    folder: Folder
    parts: range  # the numbers of this run's parts

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[tuple[int, Path]], WrittenPart]]:
        with SelfPlay(self.settings, stop) as self_play:
            yield lambda task: self._provide(self_play, *task)

    def _provide(self, self_play: SelfPlay, number: int, place: Path) -> WrittenPart:
        """Return a part's statistics, first playing and writing it unless a sound file exists."""
        path = place / part_name(number)
        part = WrittenPart(self.parts.index(number) * self.folder.part_size, [])
        if not (path.exists() and self._count_stored(number, part)):
            part.summaries.clear()
            manifest = self.folder.manifest_of(number)
            games = range(manifest.first_id, manifest.first_id + manifest.count)
            written = write_part(path, self._play(self_play, games, part), manifest)
            part.waiting += written.flushing
        part.size = path.stat().st_size
        part.summaries = [Summary.joined(part.summaries)]  # smaller, for the way to the parent
        return part

    def _play(self, self_play: SelfPlay, games: range, part: WrittenPart) -> Iterator[Batch]:
        """Yield the games a chunk at a time, and add their statistics and times to `part`."""
        size = chunk_size(self.settings)
        for start in range(0, len(games), size):
            self_play.stop.check()
            began = time.perf_counter()
            batch = self_play.play(games[start : start + size])
            played = time.perf_counter()
            part.playing += played - began

            # The caller writes the batch meanwhile. Time in which this thread idles is the disk's.
            busy = time.thread_time()
            part.count(batch)
            yield batch
            part.waiting += time.perf_counter() - played - (time.thread_time() - busy)

    def _count_stored(self, number: int, part: WrittenPart) -> bool:
        """Count the games in a part's file, and return whether it is sound and whole.

        A sound file of another dataset is refused, since writing over it would lose its games.
        """
        foreign = None
        try:
            try:
                source = self.folder.open_part(number)
            except ForeignPart as error:  # damage can make a part look foreign, so read it
                source = self.folder.read_part(number)
                foreign = error
            for piece in source.pieces():
                part.count(cast(Batch, piece.decode()))
        except (DataError, Damage):
            return False
        if foreign:
            raise DataError(f"{foreign}; move it away")
        return True
