"""Training data travels as `Rows`: numpy arrays of one length, by column name."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from connectgen.core.batch import Array, Regrouper, offsets_of

Rows = dict[str, Array]
PADDING = -1  # fills short rows of the column `tokens`, and stands for a missing `next_move`


def rows_of_plies(first: Array, counts: Array) -> tuple[Array, Array]:
    """Return each row's game and ply, where game g has `counts[g]` rows from ply `first[g]` on."""
    games = np.repeat(np.arange(len(counts)), counts)
    shifts = first - offsets_of(counts)[:-1]  # by game, from a row's index to its ply
    return games, np.arange(len(games)) + shifts.take(games)


def count_rows(rows: Rows) -> int:
    """Return the number of rows."""
    return len(next(iter(rows.values())))


def take_rows(rows: Rows, which: Array | slice) -> Rows:
    """Return the rows at these indices, or a view of those in a slice."""
    if isinstance(which, slice):
        return {name: column[which] for name, column in rows.items()}
    return {name: column.take(which, axis=0) for name, column in rows.items()}


def join_rows(parts: Sequence[Rows]) -> Rows:
    """Return the rows of all the parts, in order. They must have the same columns."""
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def row_bytes(rows: Rows) -> int:
    """Return the number of bytes that one row takes in memory."""
    return sum(column.itemsize * math.prod(column.shape[1:]) for column in rows.values())


def in_batches(pieces: Iterable[Rows], size: int) -> Iterator[Rows]:
    """Yield the same rows, `size` at a time. The last batch may be shorter."""
    cutter = Regrouper(
        size, count_rows, lambda rows, start, stop: take_rows(rows, slice(start, stop)), join_rows
    )
    return cutter.regroup(pieces)
