"""Self-play in chunks: what a worker does with one, and which pool the chunks go to."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from connectgen.core.numbers import round_size
from connectgen.core.stop import Stop
from connectgen.parallel import Job, Pool
from connectgen.parallel.threads import Threads
from connectgen.selfplay.driver import SelfPlay, game_seconds
from connectgen.selfplay.settings import Settings
from connectgen.storage.outputs import BatchEncoder, EncodedBatch

CHUNK_SECONDS = 0.1
CHUNK_MOVES = 1_000_000
CHUNK_GAMES = 20_000
SMALL_JOB_SECONDS = 0.3  # below this, starting processes costs more than it gains


class Chunk(NamedTuple):
    settings: Settings
    games: range
    first_id: int


class Played(NamedTuple):
    encoded: EncodedBatch
    seconds: float  # of playing alone
    thinking: Counter[str]  # nanoseconds and moves by player: see `SelfPlay`
    turns: Counter[str]


def chunk_size(settings: Settings) -> int:
    """From the settings alone: compressed frames break where chunks do."""
    by_memory = CHUNK_MOVES / settings.rules.max_plies
    return round_size(min(CHUNK_SECONDS / game_seconds(settings), by_memory, CHUNK_GAMES))


def chunks(settings: Settings, games: range, first_id: int | None = None) -> Iterator[Chunk]:
    size, shift = chunk_size(settings), 0 if first_id is None else first_id - games.start
    for boundary in range(games.start - games.start % size, games.stop, size):
        some = range(max(boundary, games.start), min(boundary + size, games.stop))
        yield Chunk(settings, some, some.start + shift)


@dataclass(frozen=True)
class PlayJob:
    encoder: BatchEncoder

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[Chunk], Played]]:
        table: SelfPlay | None = None

        def play(chunk: Chunk) -> Played:
            nonlocal table
            if table is None or table.settings != chunk.settings:
                seated.close()
                table = seated.enter_context(SelfPlay(chunk.settings, stop))
            table.thinking, table.turns = Counter(), Counter()
            began = time.perf_counter()
            batch = table.play(chunk.games)
            seconds = time.perf_counter() - began
            encoded = self.encoder(batch.numbered_from(chunk.first_id))
            return Played(encoded, seconds, table.thinking, table.turns)

        with ExitStack() as seated:
            yield play


def warm_up(encoder: BatchEncoder, every: Sequence[Settings]) -> None:
    """Compile once, here, what every worker will need. This also refuses impossible players."""
    plain = tuple({encoding._replace(compression="") for encoding in encoder.texts})
    with Threads(PlayJob(BatchEncoder(encoder.rules, plain)), 1) as pool:
        for _ in pool.map(Chunk(settings, range(0), 0) for settings in every):
            pass


def local_pool(
    job: Job, every: Sequence[Settings], games: int, workers: int, processes: bool = True
) -> Pool:
    """The pool for so many games of each of these settings."""
    names = {spec.name for settings in every for spec in settings.players}
    workers = min(workers, sum(games // chunk_size(settings) + 1 for settings in every))
    large = games * sum(map(game_seconds, every)) > SMALL_JOB_SECONDS
    if processes and ((large and workers > 1) or "gtp" in names):
        from connectgen.parallel.processes import Processes

        # The user's own code may have started threads, as PyTorch does.
        return Processes(job, workers, may_fork="python" not in names)
    return Threads(job, 1 if "python" in names else workers)  # nor need it be thread-safe
