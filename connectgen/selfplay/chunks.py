"""Self-play in chunks: what a worker does with one, and which pool the chunks go to."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from connectgen.analysis.variety import SAMPLE_GAMES, cure, variety, warn_if_low
from connectgen.core.batch import Batch, concatenate
from connectgen.core.errors import log
from connectgen.core.numbers import LARGEST_NUMBER, round_size
from connectgen.core.stop import Stop
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.datasets.writing.outputs import Outputs
from connectgen.parallel.pool import Job, Pool, open_pool
from connectgen.players.registry import require_memory
from connectgen.selfplay.driver import SelfPlay, game_seconds, games_at_once
from connectgen.selfplay.settings import Settings
from connectgen.selfplay.warming import warm_up

CHUNK_SECONDS = 0.05
CHUNK_MOVES = 2_500_000  # if every game had the greatest length
CHUNK_GAMES = 50_000
ROW_GROUP_MOVES = 150_000  # a chunk with room for fewer is too small for a row group of its own
SMALL_JOB_SECONDS = 0.3  # below this, starting processes costs more than it gains


class Chunk(NamedTuple):
    run: int  # which of the job's settings
    games: range
    first_id: int
    place: int  # the number of games before it in the output


class Played(NamedTuple):
    games: Any  # a batch, or what the job's encoder made of it
    seconds: float  # of playing alone
    thinking: Counter[str]  # nanoseconds, by player
    turns: Counter[str]  # moves, by player


def chunk_size(settings: Settings, share: int = CHUNK_GAMES) -> int:
    """The games in a task. Row groups and compressed frames end where tasks do, so for a file's
    bytes not to depend on the host, this follows from the settings alone.

    `share`, the games for each worker, matters only to players that batch their positions.
    """
    by_memory = CHUNK_MOVES / settings.rules.max_plies
    size = round_size(min(CHUNK_SECONDS / game_seconds(settings), by_memory, CHUNK_GAMES))
    fewest, most = games_at_once(settings)
    return max(size, fewest, min(share, most))


def makes_row_groups(settings: Settings) -> bool:
    large = chunk_size(settings) * settings.rules.max_plies >= ROW_GROUP_MOVES
    return large and games_at_once(settings) == (1, 1)


def chunks(settings: Settings, games: range, workers: int = 1, run: int = 0) -> Iterator[Chunk]:
    """In a match, each run's games are numbered on from those of the run before."""
    size = chunk_size(settings, -(-len(games) // workers))
    for boundary in range(games.start - games.start % size, games.stop, size):
        some = range(max(boundary, games.start), min(boundary + size, games.stop))
        first_id = some.start + run * len(games)
        yield Chunk(run, some, first_id, first_id - games.start)


@dataclass(frozen=True)
class PlayJob:
    runs: Sequence[Settings]
    encode: Callable[[Batch, int], Any] | None = None  # takes a batch and its place

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[Chunk], Played]]:
        table: SelfPlay | None = None

        def play(chunk: Chunk) -> Played:
            nonlocal table
            if table is None or table.settings is not self.runs[chunk.run]:
                seated.close()
                table = seated.enter_context(SelfPlay(self.runs[chunk.run], stop))
            table.thinking = Counter()
            table.turns = Counter()
            began = time.perf_counter()
            batch = table.play(chunk.games).numbered_from(chunk.first_id)
            seconds = time.perf_counter() - began
            games = self.encode(batch, chunk.place) if self.encode else batch
            return Played(games, seconds, table.thinking, table.turns)

        with ExitStack() as seated:
            yield play


def local_pool(
    job: Job, runs: Sequence[Settings], games: int, workers: int, isolated: bool = False
) -> Pool:
    """The pool for so many games of each run. `isolated` asks for processes, even for few games."""
    players = [spec for settings in runs for spec in settings.thinkers]
    own_code = any(spec.runs_users_code for spec in players)
    workers = min(workers, sum(games // chunk_size(settings, 1) + 1 for settings in runs))
    for settings in runs:
        require_memory(settings.players, settings.rules, workers)
    large = games * sum(map(game_seconds, runs)) > SMALL_JOB_SECONDS
    return open_pool(
        job,
        workers,
        wants_processes=isolated or (large and workers > 1) or any(p.is_outside for p in players),
        on_threads=1 if own_code else workers,
        may_fork=not own_code
        and not any(spec.has_network for spec in players),  # they may have threads
    )


@contextmanager
def playing_into(
    outputs: Outputs, encoder: BatchEncoder, runs: Sequence[Settings], games: range, workers: int,
    isolated: bool = False,
) -> Iterator[Iterator[Played]]:  # fmt: skip
    """Compile, and give the runs' encoded chunks in order, for the caller to add to the outputs."""
    if runs[0].targets:
        outputs.require_room_for_targets()
    warm_up(runs, encoder)
    spread = 1 if any(each.compression for each in encoder.encodings) else workers
    tasks = (chunks(settings, games, spread, run) for run, settings in enumerate(runs))
    with local_pool(PlayJob(runs, encoder), runs, len(games), workers, isolated) as pool:
        yield pool.map(chain.from_iterable(tasks))


def play_batches(
    settings: Settings, games: range, workers: int, shard: tuple[int, int] = (1, 1)
) -> Iterator[Batch]:
    """For the Python API. Warns if the first games have little variety.

    Shards split the games or, if they are endless, take turns.
    """
    nth, shards = shard
    if len(games) == LARGEST_NUMBER:
        tasks: Iterable[Chunk] = islice(chunks(settings, games), nth - 1, None, shards)
    else:
        games = games[len(games) * (nth - 1) // shards : len(games) * nth // shards]
        tasks = chunks(settings, games, thread_count(settings, workers)) if games else ()
    with local_pool(PlayJob([settings]), [settings], len(games), workers) as pool:
        sample: list[Batch] = []
        wanted = min(len(games), SAMPLE_GAMES)
        for batch, *_ in pool.map(tasks):
            if wanted:
                sample.append(batch.section(0, wanted))
                if not (wanted := wanted - len(sample[-1])):
                    _check_sample(settings, concatenate(sample))
                    sample.clear()
            yield batch


def _check_sample(settings: Settings, sample: Batch) -> None:
    """Warn if the first games have little variety, or openings that balancing left uneven."""
    if sample.level is not None and not sample.level.all():
        not_level = np.count_nonzero(~sample.level)
        log.warning(
            "the opening was not level in %s of the first %s games",
            f"{not_level:,}",
            f"{len(sample):,}",
        )
    rules = settings.rules
    mean_plies = len(sample.moves) / len(sample)
    advice = cure(rules, map(str, settings.players), settings.opening, mean_plies)
    warn_if_low(variety(rules, sample), advice)


def thread_count(settings: Settings, workers: int) -> int:
    return 1 if any(spec.runs_users_code for spec in settings.players) else workers
