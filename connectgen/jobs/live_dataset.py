"""Self-play that passes for a dataset, so that rows can be made of games that are never stored."""

from collections.abc import Iterable, Iterator
from itertools import islice

from connectgen.core.numbers import LARGEST_NUMBER
from connectgen.jobs.playing import Chunk, chunks, play_batches, thread_count
from connectgen.selfplay.settings import Settings
from connectgen.storage.formats.interface import Source
from connectgen.storage.manifest import Manifest
from connectgen.storage.reading.batches import FileBatch
from connectgen.storage.reading.datasets import Dataset


def play_as_dataset(
    settings: Settings, games: range, shard: tuple[int, int], workers: int
) -> Iterator[FileBatch]:
    """Shards split the games, or take turns if endless."""
    manifest, (nth, shards) = Manifest.of(settings, games), shard
    source = Source("self-play", manifest, settings.rules, lambda: iter(()))
    dataset = Dataset(source.name, manifest, settings.rules, source)
    if len(games) == LARGEST_NUMBER:
        tasks: Iterable[Chunk] = islice(chunks(settings, games), nth - 1, None, shards)
    else:
        games = games[len(games) * (nth - 1) // shards : len(games) * nth // shards]
        tasks = chunks(settings, games, thread_count(settings, workers)) if games else ()
    for batch in play_batches(settings, tasks, len(games), workers):
        yield FileBatch(batch, dataset, source, int(batch.game_id[0]))
