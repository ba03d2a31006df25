"""Decoding the pieces of a dataset's files in parallel, and delivering them in order.

A *piece* is a part of a file that can be decoded alone, such as a row group. A *source* is an
opened file. A *hash* is the number that stands for a move in files.

An error takes the place of its piece, and is not raised here. So the reader meets it only after
all the games that come before it.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import NO_HASH, Batch
from connectgen.core.errors import DataError
from connectgen.datasets.formats.interface import Damage, Piece, Sifted
from connectgen.datasets.reading.datasets import Dataset
from connectgen.games.playing.replay import replay
from connectgen.parallel.pool import Apply, Pool, open_pool
from connectgen.parallel.threads import Inline, pool_for

MAX_DECODERS = 8  # one thread finds the pieces, and cannot feed more
MANY_RECORDS = 500  # fewer SGF records than this do not pay for starting processes


class Decoded(NamedTuple):
    """The games of one piece, with what was wrong or odd in its records."""

    sifted: Sifted
    bad_hash_row: int | None = None  # the first game with a move that is no position hash


def decoded_pieces(dataset: Dataset, workers: int, decoders: int) -> Iterator[tuple[Any, Any]]:
    """Yield each piece's source, and what `decode` made of it. None follows a file's last piece.

    The source is None too, for a file that could not be opened. `workers` is the user's limit on
    threads or processes. `decoders` further limits the threads, to save memory.
    """
    sources: deque[Any] = deque()  # of the pieces that are in the pool

    def tasks() -> Iterator[Piece | DataError | None]:
        """Yield the pieces. Their sources wait here, as they cannot go to another process."""
        for open_file in dataset.files():
            source = None
            try:
                source = open_file()
                for piece in source.pieces():
                    sources.append(source)
                    yield piece
            except DataError as error:
                sources.append(source)
                yield error
            sources.append(source)
            yield None

    with _pool(dataset, workers, min(workers, decoders, MAX_DECODERS)) as pool:
        for decoded in pool.map(tasks()):
            yield sources.popleft(), decoded


def _pool(dataset: Dataset, workers: int, threads: int) -> Pool:
    """Choose who decodes: threads, or processes for a format that is parsed in Python."""
    source = dataset.source
    if not (source and source.holds_gil):
        pool = pool_for(decode, threads)
        pool.window = min(pool.window, threads + 1)  # decoded pieces are large
        return pool
    # `at_most` is an upper bound on the source's games.
    if workers == 1 or (source.at_most or 0) <= MANY_RECORDS:
        return Inline(decode)
    # Imported games are checked by replaying them. Compile that here, and not in each worker.
    replay(dataset.known_rules(), Batch.of([]))
    # Where processes are not allowed, one thread will do, since parsing holds the GIL.
    return open_pool(Apply(decode), workers, wants_processes=True, on_threads=1)


def decode(piece: Piece | DataError | None) -> Any:
    """Return a piece as `Decoded`, or the error that it raised. What is no piece passes through."""
    if not isinstance(piece, Piece):
        return piece
    try:
        sifted = piece.decode()
    except (Damage, DataError) as error:
        return error
    if not isinstance(sifted, Sifted):
        sifted = Sifted(sifted, [])  # a bare batch, so there are no faulty records
    bad_moves = np.flatnonzero(sifted.batch.moves == NO_HASH)
    if not bad_moves.size:
        return Decoded(sifted)
    return Decoded(sifted, int(sifted.batch.offsets.searchsorted(bad_moves[0], "right")) - 1)
