"""Training data travels as `Rows`: numpy arrays of one length, by column name."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from connectgen.core.batch import Array, Regrouper, offsets_of

Rows = dict[str, Array]
PADDING = -1  # fills short rows of `tokens`, and stands for a missing `next_move`


def rows_of_plies(first: Array, counts: Array) -> tuple[Array, Array]:
    """Each row's game and ply, where each game has so many rows, from its `first` ply on."""
    games = np.repeat(np.arange(len(counts)), counts)
    return games, np.arange(len(games)) + (first - offsets_of(counts)[:-1]).take(games)


def count_rows(rows: Rows) -> int:
    return len(next(iter(rows.values())))


def take_rows(rows: Rows, which: Array | slice) -> Rows:
    if isinstance(which, slice):
        return {name: column[which] for name, column in rows.items()}
    return {name: column.take(which, axis=0) for name, column in rows.items()}


def join_rows(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def row_bytes(rows: Rows) -> int:
    return sum(column.itemsize * math.prod(column.shape[1:]) for column in rows.values())


def in_batches(pieces: Iterable[Rows], size: int) -> Iterator[Rows]:
    """The same rows, `size` at a time."""
    cutter = Regrouper(size, count_rows, lambda rows, *at: take_rows(rows, slice(*at)), join_rows)
    return cutter.regroup(pieces)
