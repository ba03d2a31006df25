"""Self-play on many workers. A *chunk* is the games that one worker plays as one task.

A *run* is the games of one set of settings: `generate` has one, and a match has one for each pair.
Chunks come back in order, so the output is the same for any number of workers.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from connectgen.analysis.variety import SAMPLE_GAMES
from connectgen.core.batch import Batch, concatenate
from connectgen.core.numbers import LARGEST_NUMBER, round_size
from connectgen.core.stop import Stop
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.datasets.writing.outputs import Outputs
from connectgen.parallel.pool import Job, Pool, open_pool
from connectgen.players.registry import require_memory
from connectgen.selfplay.advice import check_first_games
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import Settings
from connectgen.selfplay.warming import warm_up

# A chunk is as large as these three limits allow.
CHUNK_SECONDS = 0.05
CHUNK_MOVES = 2_500_000  # if every game had the greatest length
CHUNK_GAMES = 50_000

ROW_GROUP_MOVES = 150_000  # a chunk with room for fewer is too small for a Parquet row group
SMALL_JOB_SECONDS = 0.3  # below this, starting processes costs more than it gains


class Chunk(NamedTuple):
    """One task: some games of one run."""

    run: int  # an index into the job's runs
    games: range
    first_id: int  # the number that its first game has in the output
    place: int  # how many games come before it in the output


class Played(NamedTuple):
    """What a worker returns for a chunk."""

    games: Any  # a batch, or what the job's encoder made of it
    seconds: float  # spent playing, without the encoding
    thinking: Counter[str]  # nanoseconds, by player
    turns: Counter[str]  # moves, by player


def chunk_size(settings: Settings, share: int = CHUNK_GAMES) -> int:
    """Return the number of games in a chunk.

    Parquet's row groups and compressed frames end where chunks do. So the size follows from the
    settings alone, or a file's bytes would depend on the host. The exception is `share`, the number
    of games for each worker, which matters only to players that batch their positions.
    """
    by_memory = CHUNK_MOVES / settings.rules.max_plies
    size = round_size(min(CHUNK_SECONDS / settings.game_seconds, by_memory, CHUNK_GAMES))
    fewest, most = settings.games_at_once
    return max(size, fewest, min(share, most))


def makes_row_groups(settings: Settings) -> bool:
    """Return whether each chunk can be a row group: it is large, and of one size on any host."""
    is_large = chunk_size(settings) * settings.rules.max_plies >= ROW_GROUP_MOVES
    return is_large and settings.games_at_once == (1, 1)


def chunks(settings: Settings, games: range, workers: int = 1, run: int = 0) -> Iterator[Chunk]:
    """Cut a run's games into chunks, at the multiples of the chunk size.

    In a match, each run's games are numbered on from those of the run before.
    """
    size = chunk_size(settings, math.ceil(len(games) / workers))
    for boundary in range(games.start - games.start % size, games.stop, size):
        some = range(max(boundary, games.start), min(boundary + size, games.stop))
        first_id = some.start + run * len(games)
        yield Chunk(run, some, first_id, first_id - games.start)


@dataclass(frozen=True)
class PlayJob:
    """The job of a worker that plays chunks, and encodes them if it has an encoder."""

    runs: Sequence[Settings]
    encode: Callable[[Batch, int], Any] | None = None  # takes a batch and its place

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[Chunk], Played]]:
        driver: SelfPlay | None = None

        def play(chunk: Chunk) -> Played:
            """Play a chunk, first changing the players if it belongs to another run."""
            nonlocal driver
            settings = self.runs[chunk.run]
            if driver is None or driver.settings is not settings:
                seated.close()
                driver = seated.enter_context(SelfPlay(settings, stop))
            thinking = driver.loop.thinking = Counter()
            turns = driver.loop.turns = Counter()
            began = time.perf_counter()
            batch = driver.play(chunk.games).numbered_from(chunk.first_id)
            seconds = time.perf_counter() - began
            games = self.encode(batch, chunk.place) if self.encode else batch
            return Played(games, seconds, thinking, turns)

        with ExitStack() as seated:
            yield play


def local_pool(
    job: Job, runs: Sequence[Settings], games: int, workers: int, isolated: bool = False
) -> Pool:
    """Open a pool on this machine that suits so many games of each run.

    It asks for processes if they pay for their start, if an outside engine may have to be killed
    with its worker, or if `isolated` is set.
    """
    most_chunks = sum(games // chunk_size(settings, 1) + 1 for settings in runs)
    workers = min(workers, most_chunks)
    for settings in runs:
        require_memory(settings.players, settings.rules, workers)
    players = [spec for settings in runs for spec in settings.thinkers]
    is_large = games * sum(settings.game_seconds for settings in runs) > SMALL_JOB_SECONDS
    has_engine = any(spec.is_outside for spec in players)
    may_have_threads = any(spec.runs_users_code or spec.has_network for spec in players)
    return open_pool(
        job,
        workers,
        wants_processes=isolated or has_engine or (is_large and workers > 1),
        on_threads=min(thread_count(settings, workers) for settings in runs),
        may_fork=not may_have_threads,
    )


def thread_count(settings: Settings, workers: int) -> int:
    """Return how many of the workers may be threads: a user's own code need not be thread-safe."""
    return 1 if any(spec.runs_users_code for spec in settings.players) else workers


@contextmanager
def playing_into(
    outputs: Outputs,
    encoder: BatchEncoder,
    runs: Sequence[Settings],
    games: range,
    workers: int,
    isolated: bool = False,
) -> Iterator[Iterator[Played]]:
    """Start the workers, and give an iterator over the runs' encoded chunks, in order.

    All that is needed is compiled first. The caller adds each chunk to the outputs. `isolated` asks
    for worker processes even where threads would do.
    """
    if runs[0].targets:
        outputs.require_room_for_targets()
    warm_up(runs, encoder)
    # A compressed frame ends with its chunk, so then the workers may not affect the chunks' size.
    sharers = 1 if any(each.compression for each in encoder.encodings) else workers
    tasks = (chunks(settings, games, sharers, run) for run, settings in enumerate(runs))
    with local_pool(PlayJob(runs, encoder), runs, len(games), workers, isolated) as pool:
        yield pool.map(chain.from_iterable(tasks))


def play_batches(
    settings: Settings, games: range, workers: int, shard: tuple[int, int] = (1, 1)
) -> Iterator[Batch]:
    """Play the games as batches, for the Python API, and warn if the first have little variety.

    `shard` is (k, n), for the kth of n callers that share the games, counted from 1. Each gets one
    stretch of the games or, if they are endless, every nth chunk.
    """
    nth, shards = shard
    if len(games) == LARGEST_NUMBER:  # which stands for games without end
        tasks: Iterable[Chunk] = islice(chunks(settings, games), nth - 1, None, shards)
    else:
        games = games[len(games) * (nth - 1) // shards : len(games) * nth // shards]
        tasks = chunks(settings, games, thread_count(settings, workers)) if games else ()
    with local_pool(PlayJob([settings]), [settings], len(games), workers) as pool:
        sample = []
        missing = min(len(games), SAMPLE_GAMES)
        for played in pool.map(tasks):
            if missing:
                sample.append(played.games.section(0, missing))
                missing -= len(sample[-1])
                if not missing:
                    check_first_games(settings, concatenate(sample))
                    sample.clear()
            yield played.games
